/* Sweeps, qualifications and comparisons for the terminal, from their results alone. */
#pragma once

#include "console/console.h"
#include "json/json.h"

void terminal_print_sweep(FILE *stream, const Json *sweep);
void terminal_print_qualification(FILE *stream, const Json *qualification);
void terminal_print_comparison(FILE *stream, const Json *comparison);

/* After a blank line, each of an array's strings on a line of its own; nothing if it is empty. */
void terminal_print_sentences(FILE *stream, Style style, const Json *sentences);

/* Nothing for a document that has none. */
void terminal_print_blind_spots(FILE *stream, const Json *document);

#define SWEEP_CSV_SIGNATURE "\"sweep_point\","

/* A line for each point. */
void sweep_to_csv(const Json *sweep, Text *csv);
