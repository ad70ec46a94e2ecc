/* Results and analysed traces as one self-contained HTML page, as Markdown or as CSV. Any member of
 * a document may be missing or null. docs/reference/reports.md describes the output. */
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

typedef struct {
    const ReportDocument *documents;
    size_t count;
    const Json *comparison; /* of those that can be compared, as `compare` makes it; or NULL */
    const Json *history;    /* in its place, for documents in order of date: see history_compare */
} Report;

/* Each appends the report to TEXT, and fails only when memory runs out. */
bool page_write(const Report *report, Text *text, Error *error);
bool page_write_markdown(const Report *report, Text *text, Error *error);
bool page_write_csv(const Report *report, Text *text, Error *error);

/* Appends the sentence that the report opens with. */
void page_describe_answer(const Report *report, Text *text);

/* Replaces the names of hosts, users and paths throughout an array of documents, each by the same
 * made-up name wherever it stands. Fails only when memory runs out. */
bool page_redact(Json *documents, Error *error);
