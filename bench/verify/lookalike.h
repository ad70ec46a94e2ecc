/* A workload from which `generate` makes data like that which was verified. */
#pragma once

#include "json/json.h"

/* How every such workload begins. */
#define LOOKALIKE_SIGNATURE "{\n  \"name\": \"look-alike\",\n"

/* Appends the workload to TEXT, and warns of what it cannot imitate. It holds only figures from
 * the description in RESULT, which has at least one sound record. */
void lookalike_print(const Json *result, Text *text);
