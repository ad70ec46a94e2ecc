/* A table for the terminal, whose columns are as wide as their cells. */
#pragma once

#include "console/console.h"
#include "json/json.h"

/* Start from {0}. The first row holds the headings. */
typedef struct {
    Json *rows;
    Json *row;
    size_t key_columns; /* where set, a table too wide goes on below, with these columns again */
} Table;

typedef enum { ALIGN_LEFT, ALIGN_RIGHT } Align;

void table_row(Table *table, Style style);

/* A row of HEADINGS, which end with NULL. */
void table_headings(Table *table, Align align, const char *const *headings);

void table_cell(Table *table, Align align, const char *format, ...) PRINTF_LIKE(3, 4);

/* Prints the table, without columns that are empty below their heading, and frees it. */
void table_print(Table *table, FILE *stream);
