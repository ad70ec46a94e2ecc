#include "report/page/outline.h"

#include "base/array.h"
#include "base/units.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SENTENCES_MOST = 12, UNFOLDED_ROWS_MOST = 24, ROWS_MOST = 1024 };

BlockType block_type(const Json *block)
{
    double type = json_number(block, "type");
    return type >= 0 ? (BlockType)type : BLOCK_TYPE_COUNT;
}

static Json *block_new(BlockType type)
{
    Json *block = json_new_object();
    json_put_count(block, "type", type);
    return block;
}

static Json *block_add(Json *outline, BlockType type)
{
    return json_put(outline, NULL, block_new(type));
}

PRINTF_LIKE(3, 0)
static Json *text_add(Json *outline, BlockType type, const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        return NULL;
    Json *block = block_add(outline, type);
    json_put_string(block, "text", text);
    free(text);
    return block;
}

Json *outline_text(Json *outline, BlockType type, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Json *block = text_add(outline, type, format, arguments);
    va_end(arguments);
    return block;
}

Json *outline_title(Json *outline, const char *kind, const char *text, const char *detail)
{
    Json *block = outline_text(outline, BLOCK_TITLE, "%s", text);
    json_put_string(block, "kind", kind);
    json_put_string(block, "detail", detail);
    return block;
}

const char *tone_name(Tone tone)
{
    static const char *const names[] = {"plain", "good", "warn", "bad"};
    return names[tone];
}

Json *outline_verdict(Json *outline, Tone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Json *block = text_add(outline, BLOCK_VERDICT, format, arguments);
    va_end(arguments);
    json_put_string(block, "tone", tone_name(tone));
    json_put_array(block, "warnings");
    json_put_array(block, "lines");
    return block;
}

Json *outline_commands(Json *outline, const char *text)
{
    return json_put_array(outline_text(outline, BLOCK_COMMAND, "%s", text), "lines");
}

void outline_sentences(Json *outline, BlockType type, const Json *list, const char *path)
{
    size_t count = 0;
    JSON_FOR_EACH (item, list) {
        if (*json_string(item, path, "") && ++count <= SENTENCES_MOST)
            outline_text(outline, type, "%s", json_string(item, path, ""));
    }
    if (count > SENTENCES_MOST)
        outline_text(outline, type, "And %zu more.", count - SENTENCES_MOST);
}

/* The array KEY of the last block, if that is of TYPE, and else of a new one. */
static Json *block_continue(Json *outline, BlockType type, const char *key)
{
    Json *last = NULL;
    JSON_FOR_EACH (block, outline)
        last = block;
    return block_type(last) == type ? json_get(last, key)
                                    : json_put_array(block_add(outline, type), key);
}

void outline_figures(Json *outline, const Headline *figures, const Json *source)
{
    Json *items = NULL;
    for (const Headline *figure = figures; figure->main.title; figure++) {
        if (!field_is_known(&figure->main, source))
            continue;
        if (!items)
            items = block_continue(outline, BLOCK_FIGURES, "items");
        Json *item = json_put_object(items, NULL);
        json_put_string(item, "title", figure->main.title);
        field_put(item, "value", &figure->main, source);
        if (figure->note.title && field_is_known(&figure->note, source)) {
            Text note = {0};
            field_format(&figure->note, source, &note);
            json_put_format(item, "note", "%s%s%s", text_string(&note),
                            *figure->note.title ? " " : "", figure->note.title);
            text_free(&note);
        }
    }
}

static bool column_is_known(const Field *field, const Json *items)
{
    JSON_FOR_EACH (item, items) {
        if (field_is_known(field, item))
            return true;
    }
    return false;
}

static void column_add(Json *table, const Field *field, const Json *items)
{
    Json *column = json_put_object(json_get(table, "columns"), NULL);
    json_put_string(column, "title", field->title);
    json_put_bool(column, "numeric", field_is_numeric(field));
    json_put_bool(column, "date", field->unit == AS_DATE);
    json_put_bool(column, "status", field->unit == AS_STATUS);
    const Json *item = json_first(items);
    JSON_FOR_EACH (row, json_get(table, "rows")) {
        if (field_is_known(field, item))
            field_put(json_get(row, "cells"), NULL, field, item);
        else
            json_put_string(json_get(row, "cells"), NULL, "–");
        item = json_next(item);
    }
}

void outline_table(Json *outline, const char *caption, const Field *fields, const Json *items)
{
    Json *table = block_new(BLOCK_TABLE);
    size_t count = json_length(items);
    if (count > ROWS_MOST)
        json_put_format(table, "text", "%s (the first %s of %s)", caption,
                        units_count(ROWS_MOST).text, units_count((double)count).text);
    else
        json_put_string(table, "text", caption);
    json_put_bool(table, "folded", count > UNFOLDED_ROWS_MOST);
    Json *columns = json_put_array(table, "columns");
    Json *rows = json_put_array(table, "rows");
    const Json *item = json_first(items);
    for (size_t i = 0; i < MIN(count, ROWS_MOST); i++, item = json_next(item)) {
        Json *row = json_put_object(rows, NULL);
        json_put_array(row, "cells");
        json_put_string(row, "mark", json_string(json_probe(item, "mark"), "", NULL));
        json_put_string(row, "tone", json_string(json_probe(item, "tone"), "", NULL));
    }
    for (const Field *field = fields; field->title; field++) {
        if (column_is_known(field, items))
            column_add(table, field, items);
    }
    if (json_first(columns))
        json_put(outline, NULL, table);
    else
        json_free(table);
}

/* Makes *GROUP with its first fact. */
static void fact_add(Json *outline, Json **group, const Field *field, const Json *source)
{
    if (!field_is_known(field, source))
        return;
    if (!*group) {
        *group = json_put_object(block_continue(outline, BLOCK_FACTS, "groups"), NULL);
        json_put_array(*group, "items");
    }
    Json *item = json_put_object(json_get(*group, "items"), NULL);
    json_put_string(item, "title", field->title);
    field_put(item, "value", field, source);
}

void outline_facts(Json *outline, const char *title, const Field *fields, const Json *source)
{
    Json *group = NULL;
    for (const Field *field = fields; field->title; field++)
        fact_add(outline, &group, field, source);
    json_put_string(group, "title", title);
}

void outline_members(Json *outline, const char *title, const Json *object, bool folded)
{
    Json *group = NULL;
    JSON_FOR_EACH (member, json_type(object) == JSON_OBJECT ? object : NULL)
        fact_add(outline, &group, &(Field){json_key(member), "", AS_TEXT}, member);
    json_put_string(group, "title", title);
    json_put_bool(group, "wide", true);
    json_put_bool(group, "folded", folded);
}

void chart_data_copy(Json *data, const Json *source, const char *const *paths)
{
    for (; *paths; paths++)
        json_put(data, *paths, json_copy(json_get(source, *paths)));
}

Json *outline_chart(Json *outline, const char *name, const Json *source, const char *const *paths)
{
    Json *block = block_add(outline, BLOCK_CHART);
    json_put_string(block, "name", name);
    Json *data = json_put_object(block, "data");
    chart_data_copy(data, source, paths);
    return data;
}

size_t code_length(const char *at)
{
    if (*at != '`' || at[1] == ' ')
        return 0;
    size_t length = 1;
    while (isalnum((unsigned char)at[length]) ||
           (at[length] && strchr(" -_=.,:/+%()'\"*", at[length])))
        length++;
    return length > 1 && at[length] == '`' ? length + 1 : 0;
}

bool block_is_idle_heading(const Json *block, bool with_charts)
{
    if (block_type(block) != BLOCK_HEADING)
        return false;
    const Json *next = json_next(block);
    while (!with_charts && block_type(next) == BLOCK_CHART)
        next = json_next(next);
    return !next || block_type(next) == BLOCK_HEADING || block_type(next) == BLOCK_TITLE;
}
