/* Sweeps, qualifications and comparisons for the terminal, from their results alone. */
#pragma once

#include "base/units.h"
#include "json/json.h"

#include <stdio.h>

void terminal_print_sweep(FILE *stream, const Json *sweep);
void terminal_print_qualification(FILE *stream, const Json *qualification);
void terminal_print_checkpoint(FILE *stream, const Json *result);
void terminal_print_comparison(FILE *stream, const Json *comparison);

/* Whether one of a qualification's measurements is as much the client's as the storage's. */
bool measurement_is_of_client(const Json *measurement);

/* Its operations a second; or its samples, where it is the client's. */
double measurement_count(const Json *measurement);

/* A check of a sign-off, as every table of them words it. */
typedef struct {
    Quantity needed;
    Quantity measured;
    const char *outcome; /* "pass", "FAIL" or "not proven" */
} CheckCells;

CheckCells check_cells(const Json *check);

#define SWEEP_CSV_SIGNATURE "\"sweep_point\","

/* A line for each point. */
void sweep_to_csv(const Json *sweep, Text *csv);
