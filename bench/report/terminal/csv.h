/* CSV that a spreadsheet opens safely. A comma goes before every cell but the first of a line. */
#pragma once

#include "base/text.h"

/* Quoted, with control characters escaped, and with an apostrophe before what would otherwise be
 * taken for a formula. NULL is the empty string. */
void csv_put_text(Text *csv, const char *string);

/* An unknown number leaves its cell empty. */
void csv_put_number(Text *csv, double number);

void csv_end_line(Text *csv);
