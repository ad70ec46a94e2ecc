/* The view of a traced job on a terminal. */
#pragma once

#include "json/json.h"

#include <stdio.h>

/* DOCUMENT has `summary` and `job`. Warnings go to standard error. */
void job_view_print(FILE *stream, const Json *document);
