/* A run's result as a short summary for the terminal. */
#pragma once

#include "json/json.h"

#include <stdio.h>

void terminal_print_run(FILE *stream, const Json *result);

/* The fields that say what was measured: the dataset and the workload. */
void terminal_print_subject(FILE *stream, const Json *result);

/* "1,024 tfrecord shards, 1.02 GB, on ext4", from a result's dataset and hosts. */
void terminal_describe_dataset(const Json *result, Text *text);
