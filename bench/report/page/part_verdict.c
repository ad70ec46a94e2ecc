/* The box that a part opens with. */
#include "report/page/parts.h"

#include "report/terminal/wording.h"

enum { SENTENCES_MOST = 24 };

void verdict_append(Json *verdict, const char *key, const Json *first)
{
    size_t count = 0;
    for (const Json *sentence = first; sentence; sentence = json_next(sentence)) {
        if (++count <= SENTENCES_MOST)
            json_put_string(json_get(verdict, key), NULL, json_string(sentence, "", NULL));
    }
    if (count > SENTENCES_MOST)
        json_put_format(json_get(verdict, key), NULL, "And %zu more.", count - SENTENCES_MOST);
}

Json *part_add_opening(Json *outline, const Json *document)
{
    Opening opening = wording_opening(document);
    if (json_is_true(document, "partial") && json_string(document, "error", NULL))
        json_put_format(opening.warnings, NULL, "It ended early: %s",
                        json_string(document, "error", ""));
    Json *verdict = outline_verdict(outline, opening.tone, "%s", text_string(&opening.answer));
    verdict_append(verdict, "warnings", json_first(opening.warnings));
    verdict_append(verdict, "lines", json_first(opening.lines));
    opening_free(&opening);
    return verdict;
}
