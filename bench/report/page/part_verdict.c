/* The box that a part opens with. */
#include "report/page/parts.h"

#include "model/result.h"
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

/* Appends those thresholds that were MET, or else those that were not. */
static void thresholds_describe(const Json *document, bool met, Text *text)
{
    JSON_FOR_EACH (threshold, json_get(document, "thresholds")) {
        if (json_is_true(threshold, "met") != met)
            continue;
        text_append(text, text->length ? "; " : "");
        result_describe_threshold(threshold, text);
    }
}

/* A result that was asked for a threshold answers that first; else an unsound one says so. A
 * sign-off has weighed its doubts itself, and only a missed threshold overrules it. */
static Json *overruling_add(Json *outline, const Json *document, const Json *doubts)
{
    Text texts[2] = {0};
    thresholds_describe(document, false, &texts[0]);
    thresholds_describe(document, true, &texts[1]);
    const char *asked = text_string(&texts[texts[0].length == 0]);
    bool is_sign_off = json_get(document, "checks.0") != NULL;
    Json *verdict = NULL;
    if (*asked && json_first(doubts))
        verdict = outline_verdict(outline, TONE_UNSURE, "NOT PROVEN: %s.", asked);
    else if (texts[0].length > 0)
        verdict = outline_verdict(outline, TONE_BAD, "FAIL: %s.", asked);
    else if (*asked && !is_sign_off)
        verdict = outline_verdict(outline, TONE_GOOD, "PASS: %s.", asked);
    else if (json_first(doubts) && !is_sign_off)
        verdict = outline_verdict(outline, TONE_UNSURE, "%s", json_string(doubts, "0", ""));
    text_free(&texts[0]);
    text_free(&texts[1]);
    return verdict;
}

Json *part_add_verdict(Json *outline, const Json *document, Tone tone, const char *headline)
{
    Json *doubts = wording_doubts(document);
    Json *cautions = wording_cautions(document);
    if (json_is_true(document, "partial") && json_string(document, "error", NULL))
        json_put_format(cautions, NULL, "It ended early: %s", json_string(document, "error", ""));
    Json *verdict = overruling_add(outline, document, doubts);
    if (verdict)
        json_put_string(json_get(verdict, "lines"), NULL, headline);
    else
        verdict =
            outline_verdict(outline, tone == TONE_GOOD && json_first(cautions) ? TONE_UNSURE : tone,
                            "%s", headline);
    verdict_append(verdict, "warnings", json_get(doubts, "1"));
    verdict_append(verdict, "warnings", json_first(cautions));
    json_free(doubts);
    json_free(cautions);
    return verdict;
}

Json *part_add_answer(Json *outline, const Json *study, Tone tone, const char *otherwise)
{
    Json *verdict =
        part_add_verdict(outline, study, tone, json_string(study, "answer.0", otherwise));
    verdict_append(verdict, "lines", json_get(study, "answer.1"));
    return verdict;
}
