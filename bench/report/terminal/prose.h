/* Sentences and fields, as every command prints them. */
#pragma once

#include "console/console.h"
#include "json/json.h"

/* After a blank line, each of an array's strings on a line of its own; nothing if it is empty. */
void terminal_print_sentences(FILE *stream, Style style, const Json *sentences);

/* The same under a heading, as a list. */
void terminal_print_list(FILE *stream, const char *heading, const Json *sentences);

/* What every command begins with: see wording_opening. */
void terminal_print_opening(FILE *stream, const Json *result);

/* Prints TEXT, unless it is empty, as a field's value, and frees it. */
void terminal_flush_field(FILE *stream, const char *label, Text *text);
