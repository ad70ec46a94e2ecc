/* From the traces of a real job to one JSON document, and from that to a workload.
 * docs/reference/results.md describes the document. */
#pragma once

#include "model/option.h"

typedef struct {
    char dataset[1024]; /* patterns joined by commas; empty: tell the dataset by its reads */
    char exclude[1024];
} TraceSettings;

extern const OptionGroup trace_options;

/* PATHS are files or folders. Returns {summary, job}, which the caller frees. A bad file is listed
 * in job.skipped and job.warnings; the call fails when no file could be read. */
Json *trace_analyze(const char *const *paths, size_t count, const TraceSettings *settings,
                    Error *error);

/* The same for one trace in memory, gzipped or not. NAME is for messages. */
Json *trace_analyze_memory(const char *name, const void *data, size_t size,
                           const TraceSettings *settings, Error *error);

/* A workload with the job's I/O, for workload_from_json. Appends to the array UNKNOWNS a sentence
 * for each thing that the trace could not tell. Fails when DOCUMENT has no dataset. */
Json *trace_workload(const Json *document, Json *unknowns, Error *error);
