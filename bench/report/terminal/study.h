/* Sweeps, qualifications and comparisons for the terminal, from their results alone. */
#pragma once

#include "json/json.h"

#include <stdio.h>

void terminal_print_sweep(FILE *stream, const Json *sweep);
void terminal_print_qualification(FILE *stream, const Json *qualification);
void terminal_print_checkpoint(FILE *stream, const Json *result);
void terminal_print_comparison(FILE *stream, const Json *comparison);

#define SWEEP_CSV_SIGNATURE "\"sweep_point\","

/* A line for each point. */
void sweep_to_csv(const Json *sweep, Text *csv);
