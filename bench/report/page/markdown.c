/* The outline as GitHub's Markdown, without the charts. */
#include "report/page/parts.h"

#include <stdlib.h>
#include <string.h>

/* Whether the character AT, in the text that begins at START, could be read as markup: anywhere,
 * as a list's marker, or as the part of an address that makes it a link. */
static bool is_markup(const char *start, const char *at)
{
    bool leading = strspn(start, " 0123456789") == (size_t)(at - start);
    return strchr("\\`*_[]<>|&~$#@", *at) || (at == start && strchr("+-=", *at)) ||
           (leading && strchr(".)", *at) && (!at[1] || at[1] == ' ')) ||
           strncmp(at, "://", 3) == 0 || (at - start >= 3 && strncasecmp(at - 3, "www.", 4) == 0);
}

static void string_write(Text *text, const char *opening, const char *string, const char *closing,
                         bool keeps_code)
{
    Text printable = {0};
    text_append_printable(&printable, string);
    const char *start = text_string(&printable) + strspn(text_string(&printable), " ");
    text_append(text, *start ? opening : "");
    for (const char *at = start; *at;) {
        size_t code = keeps_code ? code_length(at) : 0;
        text_append(text, !code && is_markup(start, at) ? "\\" : "");
        text_append_bytes(text, at, code ? code : 1);
        at += code ? code : 1;
    }
    text_append(text, *start ? closing : "");
    text->failed |= printable.failed;
    text_free(&printable);
}

/* The string at PATH between OPENING and CLOSING, or nothing when it is missing. */
static void member_write(Text *text, const char *opening, const Json *json, const char *path,
                         const char *closing)
{
    string_write(text, opening, json_string(json, path, ""), closing, false);
}

/* The same, with its `code` left as code. */
static void sentence_write(Text *text, const char *opening, const Json *json, const char *path,
                           const char *closing)
{
    string_write(text, opening, json_string(json, path, ""), closing, true);
}

static void title_write(Text *text, const Json *block)
{
    member_write(text, "\n# ", block, "kind", ": ");
    member_write(text, "", block, "text", "\n");
    member_write(text, "\n", block, "detail", "\n");
}

static void verdict_write(Text *text, const Json *block)
{
    sentence_write(text, "\n**", block, "text", "**\n");
    JSON_FOR_EACH (warning, json_get(block, "warnings"))
        sentence_write(text, "\n> **Note:** ", warning, "", "\n");
    JSON_FOR_EACH (line, json_get(block, "lines"))
        sentence_write(text, "\n", line, "", "\n");
}

static void items_write(Text *text, const Json *items, bool sentences)
{
    text_append(text, json_first(items) ? "\n" : "");
    JSON_FOR_EACH (item, items) {
        member_write(text, "- ", item, "title", ": ");
        char *code = json_is_true(item, "code")
                         ? string_format("`%s`", json_string(item, "value", ""))
                         : NULL;
        string_write(text, "", code && code_length(code) ? code : json_string(item, "value", ""),
                     "", sentences);
        free(code);
        member_write(text, " (", item, "note", ")");
        text_append(text, "\n");
    }
}

static void finding_write(Text *text, const Json *block)
{
    member_write(text, "\n### ", block, "level", "");
    member_write(text, ": ", block, "text", "");
    member_write(text, " (", block, "id", ")");
    text_append(text, "\n");
    sentence_write(text, "\n", block, "message", "\n");
    items_write(text, json_get(block, "items"), true);
}

/* An indented block, unlike a fenced one, cannot be ended by what it holds. */
static void command_write(Text *text, const Json *block)
{
    sentence_write(text, "\n", block, "text", "\n\n");
    JSON_FOR_EACH (line, json_get(block, "lines")) {
        text_append(text, "    ");
        text_append_printable(text, json_string(line, "", ""));
        text_append(text, "\n");
    }
}

static void table_write(Text *text, const Json *block)
{
    member_write(text, "\n### ", block, "text", "\n\n|");
    JSON_FOR_EACH (column, json_get(block, "columns"))
        member_write(text, " ", column, "title", " |");
    text_append(text, "\n|");
    JSON_FOR_EACH (column, json_get(block, "columns"))
        text_append(text, json_is_true(column, "numeric") ? "--:|" : "---|");
    JSON_FOR_EACH (row, json_get(block, "rows")) {
        text_append(text, "\n|");
        JSON_FOR_EACH (cell, json_get(row, "cells")) {
            member_write(text, " ", cell, "", "");
            if (cell == json_get(row, "cells.0"))
                member_write(text, " **(", row, "mark", ")**");
            text_append(text, " |");
        }
    }
    text_append(text, "\n");
}

static void facts_write(Text *text, const Json *block)
{
    JSON_FOR_EACH (group, json_get(block, "groups")) {
        member_write(text, "\n### ", group, "title", "\n");
        items_write(text, json_get(group, "items"), false);
    }
}

static void block_write(Text *text, const Json *block)
{
    switch (block_type(block)) {
    case BLOCK_TITLE:
        title_write(text, block);
        break;
    case BLOCK_VERDICT:
        verdict_write(text, block);
        break;
    case BLOCK_CAUTION:
        sentence_write(text, "\n> **Note:** ", block, "text", "\n");
        break;
    case BLOCK_FIGURES:
        items_write(text, json_get(block, "items"), false);
        break;
    case BLOCK_FINDING:
        finding_write(text, block);
        break;
    case BLOCK_HEADING:
        member_write(text, "\n## ", block, "text", "\n");
        break;
    case BLOCK_PARAGRAPH:
        sentence_write(text, "\n", block, "text", "\n");
        break;
    case BLOCK_COMMAND:
        command_write(text, block);
        break;
    case BLOCK_TABLE:
        table_write(text, block);
        break;
    case BLOCK_FACTS:
        facts_write(text, block);
        break;
    case BLOCK_CHART:
    case BLOCK_TYPE_COUNT:
        break;
    }
}

bool page_write_markdown(const Report *report, Text *text, Error *error)
{
    Json *outline = report_outline(report);
    if (!outline)
        return error_no_memory(error);
    text_append(text, MARKDOWN_SIGNATURE);
    JSON_FOR_EACH (block, outline) {
        if (!block_is_idle_heading(block, false))
            block_write(text, block);
    }
    json_free(outline);
    return !text->failed || error_no_memory(error);
}
