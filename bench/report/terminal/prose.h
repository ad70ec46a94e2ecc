/* Sentences and fields, as every command prints them. */
#pragma once

#include "console/console.h"
#include "json/json.h"

/* After a blank line, each of an array's strings on a line of its own; nothing if it is empty. */
void terminal_print_sentences(FILE *stream, Style style, const Json *sentences);

/* The same under a heading, as a list. */
void terminal_print_list(FILE *stream, const char *heading, const Json *sentences);

/* The sentences of `answer`, the first in bold. */
void terminal_print_answer(FILE *stream, const Json *result);

/* Why the result is not to be judged by, if it is not. This follows an output's first line. */
void terminal_print_doubts(FILE *stream, const Json *result);

/* Prints TEXT, unless it is empty, as a field's value, and frees it. */
void terminal_flush_field(FILE *stream, const char *label, Text *text);
