#include "report/terminal/csv.h"

#include <math.h>
#include <string.h>

static bool line_is_empty(const Text *csv)
{
    return csv->length == 0 || csv->data[csv->length - 1] == '\n';
}

void csv_put_text(Text *csv, const char *string)
{
    Text printable = {0};
    text_append_printable(&printable, string ? string : "");
    const char *cell = text_string(&printable);
    char first = cell[strspn(cell, " ")];
    text_append(csv, line_is_empty(csv) ? "\"" : ",\"");
    if (first && strchr("=+-@", first))
        text_append(csv, "'");
    for (; *cell; cell++)
        text_append_bytes(csv, *cell == '"' ? "\"\"" : cell, *cell == '"' ? 2 : 1);
    text_append(csv, "\"");
    csv->failed |= printable.failed;
    text_free(&printable);
}

void csv_put_number(Text *csv, double number)
{
    if (isfinite(number))
        text_format(csv, "%s%.15g", line_is_empty(csv) ? "" : ",", number);
    else
        text_append(csv, line_is_empty(csv) ? "\"\"" : ",");
}

void csv_end_line(Text *csv)
{
    text_append(csv, "\n");
}
