#include "report/terminal/prose.h"

#include "report/terminal/wording.h"

void terminal_print_sentences(FILE *stream, Style style, const Json *sentences)
{
    if (json_length(sentences) > 0)
        console_blank(stream);
    JSON_FOR_EACH (sentence, sentences)
        console_wrap(stream, style, 0, "%s", json_string(sentence, "", ""));
}

void terminal_print_list(FILE *stream, const char *heading, const Json *sentences)
{
    if (json_length(sentences) == 0)
        return;
    console_blank(stream);
    console_line(stream, STYLE_BOLD, "%s", heading);
    JSON_FOR_EACH (sentence, sentences) {
        console_print(stream, STYLE_PLAIN, "  - ");
        console_wrap(stream, STYLE_PLAIN, 4, "%s", json_string(sentence, "", ""));
    }
}

void terminal_print_answer(FILE *stream, const Json *result)
{
    const Json *answer = json_get(result, "answer");
    JSON_FOR_EACH (sentence, answer)
        console_wrap(stream, sentence == json_first(answer) ? STYLE_BOLD : STYLE_PLAIN, 0, "%s",
                     json_string(sentence, "", ""));
}

void terminal_print_doubts(FILE *stream, const Json *result)
{
    Json *doubts = wording_doubts(result);
    Text text = {0};
    JSON_FOR_EACH (doubt, doubts)
        text_format(&text, "%s%s", text.length ? " " : "", json_string(doubt, "", ""));
    if (text.length > 0)
        console_wrap(stream, STYLE_WARN, 0, "%s", text_string(&text));
    text_free(&text);
    json_free(doubts);
}

void terminal_flush_field(FILE *stream, const char *label, Text *text)
{
    if (text->length > 0)
        console_field(stream, label, "%s", text_string(text));
    text_free(text);
}
