/* The outline as a page. All but the charts is plain markup, which reads without the script. */
#include "report/page/parts.h"

#include "model/embedded.h"

#include <string.h>

/* A longer cell may break anywhere, as a path must. */
enum { LONG_CELL_BYTES = 32 };

extern const EmbeddedFile page_policy[], page_styles[], page_scripts[];

static void escaped_append(Text *html, const char *string)
{
    static const char special[] = "&<>\"";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
    Text printable = {0};
    text_append_printable(&printable, string);
    for (const char *at = text_string(&printable); *at; at++) {
        const char *found = strchr(special, *at);
        if (found)
            text_append(html, entities[found - special]);
        else
            text_append_bytes(html, at, 1);
    }
    html->failed |= printable.failed;
    text_free(&printable);
}

/* The string at PATH between OPENING and CLOSING, or nothing when it is missing. */
static void member_write(Text *html, const char *opening, const Json *json, const char *path,
                         const char *closing)
{
    const char *string = json_string(json, path, "");
    if (!*string)
        return;
    text_append(html, opening);
    escaped_append(html, string);
    text_append(html, closing);
}

/* The same, with its `code` in the style of code. */
static void sentence_write(Text *html, const char *opening, const Json *json, const char *path,
                           const char *closing)
{
    const char *at = json_string(json, path, "");
    if (!*at)
        return;
    text_append(html, opening);
    while (*at) {
        size_t code = code_length(at);
        size_t length = code ? code : 1 + strcspn(at + 1, "`");
        Text piece = {0};
        text_append_bytes(&piece, at + (code > 0), code ? code - 2 : length);
        text_append(html, code ? "<code>" : "");
        escaped_append(html, text_string(&piece));
        text_append(html, code ? "</code>" : "");
        html->failed |= piece.failed;
        text_free(&piece);
        at += length;
    }
    text_append(html, closing);
}

/* Numbers the parts and, where there are several, links to them. */
static void navigation_write(Text *html, Json *outline)
{
    size_t count = 0;
    JSON_FOR_EACH (block, outline) {
        if (block_type(block) == BLOCK_TITLE)
            json_put_format(block, "id", "part-%zu", ++count);
    }
    if (count < 2)
        return;
    text_append(html, "<nav>");
    JSON_FOR_EACH (block, outline) {
        if (block_type(block) != BLOCK_TITLE)
            continue;
        member_write(html, "<a href=\"#", block, "id", "\">");
        member_write(html, "", block, json_string(block, "name", NULL) ? "name" : "kind", "");
        text_append(html, "</a>");
    }
    text_append(html, "</nav>\n");
}

static void title_write(Text *html, const Json *block)
{
    member_write(html, "<header id=\"", block, "id", "\">");
    member_write(html, "<p class=\"kind\"><b>feedbench</b> ", block, "kind", "</p>");
    member_write(html, "<h1>", block, "text", "</h1>");
    member_write(html, "<p class=\"detail\">", block, "detail", "</p>");
    text_append(html, "</header>");
}

static void verdict_write(Text *html, const Json *block)
{
    member_write(html, "<div class=\"verdict ", block, "tone", "\">");
    sentence_write(html, "<p class=\"headline\"><strong>", block, "text", "</strong></p>");
    JSON_FOR_EACH (warning, json_get(block, "warnings"))
        sentence_write(html, "<p class=\"warning\">", warning, "", "</p>");
    JSON_FOR_EACH (line, json_get(block, "lines"))
        sentence_write(html, "<p>", line, "", "</p>");
    text_append(html, "</div>");
}

static void caution_write(Text *html, const Json *block)
{
    sentence_write(html, "<p class=\"caution\"><b>Note</b> ", block, "text", "</p>");
}

static void figures_write(Text *html, const Json *block)
{
    text_append(html, "<dl class=\"figures\">");
    JSON_FOR_EACH (item, json_get(block, "items")) {
        member_write(html, "<div><dt>", item, "title", "</dt>");
        member_write(html, "<dd class=\"value\">", item, "value", "</dd>");
        member_write(html, "<dd class=\"detail\">", item, "note", "</dd>");
        text_append(html, "</div>");
    }
    text_append(html, "</dl>");
}

static void items_write(Text *html, const Json *items, bool sentences)
{
    text_append(html, "<dl>");
    JSON_FOR_EACH (item, items) {
        text_append(html, "<div>");
        member_write(html, "<dt>", item, "title", "</dt>");
        if (json_is_true(item, "code"))
            member_write(html, "<dd><code>", item, "value", "</code></dd>");
        else
            (sentences ? sentence_write : member_write)(html, "<dd>", item, "value", "</dd>");
        text_append(html, "</div>\n");
    }
    text_append(html, "</dl>");
}

static void finding_write(Text *html, const Json *block)
{
    member_write(html, "<details class=\"finding ", block, "level",
                 json_is_true(block, "folded") ? "\">" : "\" open>");
    member_write(html, "<summary><span class=\"level\">", block, "level", "</span> ");
    member_write(html, "<strong>", block, "text", "</strong> ");
    member_write(html, "<code class=\"id\">", block, "id", "</code> ");
    sentence_write(html, "<span class=\"message\">", block, "message", "</span>");
    text_append(html, "</summary>");
    items_write(html, json_get(block, "items"), true);
    text_append(html, "</details>");
}

static void heading_write(Text *html, const Json *block)
{
    member_write(html, "<h2>", block, "text", "</h2>");
}

static void paragraph_write(Text *html, const Json *block)
{
    sentence_write(html, "<p>", block, "text", "</p>");
}

static void command_write(Text *html, const Json *block)
{
    paragraph_write(html, block);
    text_append(html, "<pre>");
    JSON_FOR_EACH (line, json_get(block, "lines"))
        member_write(html, "", line, "", json_next(line) ? "\n" : "");
    text_append(html, "</pre>");
}

static void row_write(Text *html, const Json *row, const Json *columns)
{
    text_append(html, json_string(row, "mark", NULL) ? "<tr class=\"marked\">" : "<tr>");
    const Json *cell = json_get(row, "cells.0");
    JSON_FOR_EACH (column, columns) {
        const char *value = json_string(cell, "", "");
        if (json_is_true(column, "numeric"))
            text_append(html, "<td class=\"number\">");
        else if (json_is_true(column, "date"))
            text_append(html, "<td class=\"date\">");
        else if (json_is_true(column, "status") && *json_string(row, "tone", ""))
            member_write(html, "<td class=\"status ", row, "tone", "\">");
        else
            text_append(html, strlen(value) > LONG_CELL_BYTES ? "<td class=\"long\">" : "<td>");
        escaped_append(html, value);
        if (column == json_first(columns))
            member_write(html, " <mark>", row, "mark", "</mark>");
        text_append(html, "</td>");
        cell = json_next(cell);
    }
    text_append(html, "</tr>\n");
}

static void table_write(Text *html, const Json *block)
{
    text_format(html, "<details class=\"card\"%s>", json_is_true(block, "folded") ? "" : " open");
    member_write(html, "<summary>", block, "text", "</summary>");
    text_append(html, "<div class=\"scroll\"><table><thead><tr>");
    JSON_FOR_EACH (column, json_get(block, "columns"))
        member_write(html, json_is_true(column, "numeric") ? "<th class=\"number\">" : "<th>",
                     column, "title", "</th>");
    text_append(html, "</tr></thead><tbody>\n");
    JSON_FOR_EACH (row, json_get(block, "rows"))
        row_write(html, row, json_get(block, "columns"));
    text_append(html, "</tbody></table></div></details>");
}

static void facts_write(Text *html, const Json *block)
{
    text_append(html, "<div class=\"facts\">");
    JSON_FOR_EACH (group, json_get(block, "groups")) {
        text_format(html, "<details class=\"card%s\"%s>",
                    json_is_true(group, "wide") ? " wide" : "",
                    json_is_true(group, "folded") ? "" : " open");
        member_write(html, "<summary>", group, "title", "</summary>");
        items_write(html, json_get(group, "items"), false);
        text_append(html, "</details>");
    }
    text_append(html, "</div>");
}

/* Without a literal "<", no string can end the element or open a comment in it. */
static void chart_write(Text *html, const Json *block)
{
    member_write(html, "<div data-chart=\"", block, "name",
                 "\"><script type=\"application/json\">");
    Text data = {0};
    json_print(json_get(block, "data"), false, &data);
    for (const char *at = text_string(&data); *at;) {
        size_t length = strcspn(at, "<");
        text_append_bytes(html, at, length);
        text_append(html, at[length] ? "\\u003c" : "");
        at += length + (at[length] != '\0');
    }
    html->failed |= data.failed;
    text_free(&data);
    text_append(html, "</script><p class=\"detail\">The charts need JavaScript: open this file in "
                      "a browser.</p></div>");
}

static void files_write(Text *html, const char *tag, const EmbeddedFile *files)
{
    for (const EmbeddedFile *file = files; file->name; file++)
        text_format(html, "<%s>%s</%s>\n", tag, file->bytes, tag);
}

static void head_write(Text *html, const Json *title)
{
    text_append(html, PAGE_SIGNATURE "<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n");
    text_format(html, "<meta http-equiv=\"Content-Security-Policy\" content=\"%s\">\n",
                page_policy->bytes);
    text_append(html, "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                      "<link rel=\"icon\" href=\"data:,\">\n<title>feedbench");
    member_write(html, ": ", title, "text", "");
    text_append(html, "</title>\n");
    files_write(html, "style", page_styles);
    text_append(html, "</head>\n");
}

bool page_write(const Report *report, Text *text, Error *error)
{
    static void (*const writers[BLOCK_TYPE_COUNT])(Text *, const Json *) = {
        [BLOCK_TITLE] = title_write,         [BLOCK_VERDICT] = verdict_write,
        [BLOCK_CAUTION] = caution_write,     [BLOCK_FIGURES] = figures_write,
        [BLOCK_FINDING] = finding_write,     [BLOCK_HEADING] = heading_write,
        [BLOCK_PARAGRAPH] = paragraph_write, [BLOCK_COMMAND] = command_write,
        [BLOCK_TABLE] = table_write,         [BLOCK_FACTS] = facts_write,
        [BLOCK_CHART] = chart_write,
    };
    Json *outline = report_outline(report);
    if (!outline)
        return error_no_memory(error);
    head_write(text, json_first(outline));
    text_append(text, "<body>\n");
    navigation_write(text, outline);
    text_append(text, "<main>\n");
    JSON_FOR_EACH (block, outline) {
        if (block_type(block) >= BLOCK_TYPE_COUNT || block_is_idle_heading(block, true))
            continue;
        writers[block_type(block)](text, block);
        text_append(text, "\n");
    }
    text_append(text, "</main>\n");
    files_write(text, "script", page_scripts);
    text_append(text, "</body>\n</html>\n");
    json_free(outline);
    return !text->failed || error_no_memory(error);
}
