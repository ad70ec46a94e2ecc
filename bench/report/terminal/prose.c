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

void terminal_print_opening(FILE *stream, const Json *result)
{
    static const Style styles[] = {[TONE_PLAIN] = STYLE_BOLD,
                                   [TONE_GOOD] = STYLE_GOOD,
                                   [TONE_UNSURE] = STYLE_WARN,
                                   [TONE_BAD] = STYLE_BAD};
    Opening opening = wording_opening(result);
    /* Whole, so that the first line names the filesystem however long its path. */
    if (json_equals(result, "kind", "qualify"))
        console_line(stream, styles[opening.tone], "%s", text_string(&opening.answer));
    else
        console_wrap(stream, styles[opening.tone], 0, "%s", text_string(&opening.answer));
    JSON_FOR_EACH (warning, opening.warnings)
        console_wrap(stream, STYLE_WARN, 0, "%s", json_string(warning, "", ""));
    JSON_FOR_EACH (line, opening.lines)
        console_wrap(stream, STYLE_PLAIN, 0, "%s", json_string(line, "", ""));
    opening_free(&opening);
}

void terminal_flush_field(FILE *stream, const char *label, Text *text)
{
    if (text->length > 0)
        console_field(stream, label, "%s", text_string(text));
    text_free(text);
}
