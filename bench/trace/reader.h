/* The readers. Each adds one trace to the job's last source, which the caller discards if the
 * reader fails. Errors give the place and the cause, but not the file. HEAD is from input_head. */
#pragma once

#include "trace/input.h"
#include "trace/job.h"

bool darshan_log_detect(const char *head, size_t size);
bool darshan_log_read(TracedJob *job, Input *input, Error *error);

/* The text of darshan-parser or of darshan-dxt-parser. */
bool darshan_text_detect(const char *head);
bool darshan_text_read(TracedJob *job, Input *input, Error *error);

/* After the last source: counts each log once, and joins its counters with its DXT reads. */
void darshan_reconcile(TracedJob *job);

bool dftracer_detect(const char *head);
bool dftracer_read(TracedJob *job, Input *input, Error *error);

bool strace_detect(const char *head);
bool strace_read(TracedJob *job, Input *input, Error *error);

/* One of the files that `strace -ff` wrote. */
typedef struct {
    const char *path;
    int64_t thread;
    double start;
} StracePart;

/* Whether a log is such a part, by its head and name. If so, fills PART. */
bool strace_part_detect(const char *head, const char *path, StracePart *part);

/* Sorts the parts and reads them as one log. On failure *FAILED indexes the part at fault. */
bool strace_parts_read(TracedJob *job, StracePart *parts, size_t count, size_t *failed,
                       Error *error);

/* Reads files and folders. Fails when none of them held a trace. */
bool job_load(TracedJob *job, const char *const *paths, size_t count, Error *error);
bool job_load_memory(TracedJob *job, const char *name, const void *data, size_t size, Error *error);
