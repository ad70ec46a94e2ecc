#include "report/terminal/table.h"

#include "base/array.h"

#include <stdarg.h>

enum { COLUMNS_MOST = 32, CELL_BYTES = 512, GAP = 2 };

void table_row(Table *table, Style style)
{
    if (!table->rows)
        table->rows = json_new_array();
    Json *row = json_put_object(table->rows, NULL);
    json_put_count(row, "style", style);
    table->row = json_put_array(row, "cells");
}

void table_cell(Table *table, Align align, const char *format, ...)
{
    char raw[CELL_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    if (json_length(table->row) == COLUMNS_MOST)
        return;
    Text text = {0};
    text_append_printable(&text, raw);
    Json *cell = json_put_object(table->row, NULL);
    json_put_string(cell, "text", text_string(&text));
    json_put_bool(cell, "right", align == ALIGN_RIGHT);
    text_free(&text);
}

void table_headings(Table *table, Align align, const char *const *headings)
{
    table_row(table, STYLE_DIM);
    for (; *headings; headings++)
        table_cell(table, align, "%s", *headings);
}

static int cell_width(const Json *cell)
{
    int width = 0;
    for (const char *at = json_string(cell, "text", ""); *at; at++)
        width += (*at & 0xC0) != 0x80;
    return width;
}

static void widths_measure(const Table *table, int widths[COLUMNS_MOST])
{
    JSON_FOR_EACH (row, table->rows) {
        int *width = widths;
        JSON_FOR_EACH (cell, row == json_first(table->rows) ? NULL : json_get(row, "cells")) {
            *width = MAX(*width, cell_width(cell));
            width++;
        }
    }
    JSON_FOR_EACH (heading, json_get(table->rows, "0.cells")) {
        *widths = *widths ? MAX(*widths, cell_width(heading)) : 0;
        widths++;
    }
}

static void row_print(const Json *row, const int *widths, FILE *stream)
{
    Text line = {0};
    int owed = 0; /* spaces that are written only if something follows */
    JSON_FOR_EACH (cell, json_get(row, "cells")) {
        int width = *widths++;
        if (width == 0)
            continue;
        int padding = width - cell_width(cell);
        bool leads = json_is_true(cell, "right") || padding == width;
        owed += GAP + (leads ? padding : 0);
        if (padding == width)
            continue;
        text_format(&line, "%*s%s", owed, "", json_string(cell, "text", ""));
        owed = leads ? 0 : padding;
    }
    console_line(stream, (Style)json_number(row, "style"), "%s", text_string(&line));
    text_free(&line);
}

/* Sets SHOWN to the widths of the key columns, and of those from FIRST on that fit in ROOM, but
 * one at least. Gives the first column that is left. */
static size_t columns_fit(const Table *table, const int *widths, size_t first, long room,
                          int *shown)
{
    bool any = false;
    for (size_t i = 0; i < COLUMNS_MOST; i++) {
        bool is_key = i < table->key_columns;
        if (widths[i] == 0 || (!is_key && i < first))
            continue;
        room -= GAP + widths[i];
        if (room < 0 && any && table->key_columns > 0)
            return i;
        shown[i] = widths[i];
        any = !is_key;
    }
    return COLUMNS_MOST;
}

void table_print(Table *table, FILE *stream)
{
    int widths[COLUMNS_MOST] = {0};
    widths_measure(table, widths);
    for (size_t first = 0; first < COLUMNS_MOST;) {
        if (first > 0)
            console_blank(stream);
        int shown[COLUMNS_MOST] = {0};
        first = columns_fit(table, widths, first, console_width(stream), shown);
        JSON_FOR_EACH (row, table->rows)
            row_print(row, shown, stream);
    }
    json_free(table->rows);
    *table = (Table){0};
}
