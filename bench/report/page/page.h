/* Results and analysed traces as one self-contained HTML page, as Markdown or as CSV. Any member of
 * a document may be missing or null. docs/reports.md describes the output. */
#pragma once

#include "json/json.h"

/* How each kind of output begins, for output_check_file. */
#define PAGE_SIGNATURE "<!DOCTYPE html>\n<!-- feedbench report -->\n"
#define MARKDOWN_SIGNATURE "<!-- feedbench report -->\n"
#define CSV_SIGNATURE "\"feedbench_result\",\"kind\",\"scope\",\"name\","

typedef struct {
    const char *name; /* tells it from the others, as its file's name does; may be NULL */
    const Json *json;
} ReportDocument;

/* Each appends the report on COUNT documents to TEXT, and fails only when memory runs out. */
bool page_write(const ReportDocument *documents, size_t count, Text *text, Error *error);
bool page_write_markdown(const ReportDocument *documents, size_t count, Text *text, Error *error);
bool page_write_csv(const ReportDocument *documents, size_t count, Text *text, Error *error);
