/* The result of `verify` for the terminal. */
#pragma once

#include "json/json.h"

#include <stdio.h>

void terminal_print_verify(FILE *stream, const Json *result);
