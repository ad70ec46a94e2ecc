/* A document's findings[] on a terminal. */
#pragma once

#include "json/json.h"

#include <stdio.h>

/* The few gravest, in brief, after a blank line; nothing where there are none. SAVED is whether
 * the document is kept, for `advise` to read. */
void findings_print_top(FILE *stream, const Json *document, bool saved);

/* Every one, with the flags that test it and what to change in a real job. */
void findings_print_all(FILE *stream, const Json *document);
