#include "trace/strace.h"

#include "trace/scan.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { HEAD_LINES = 20 };

/* The job's own output may come first. */
static bool head_parse(const char *head, StraceLine *line)
{
    for (int i = 0; i < HEAD_LINES && *head; i++) {
        size_t length = strcspn(head, "\n");
        char text[1024];
        StraceCall call;
        size_t kept = MIN(length, sizeof text - 1);
        memcpy(text, head, kept);
        text[kept] = '\0';
        if (strace_line_parse(text, kept, line) &&
            (line->thread || line->clock != CLOCK_NONE || starts_with(text, "+++ exited with") ||
             strace_call_parse(line->body, line->length, &call)))
            return true;
        head += length + (head[length] != '\0');
    }
    return false;
}

bool strace_detect(const char *head)
{
    StraceLine line;
    return head_parse(head, &line);
}

/* On standard error, strace's note of a new process lands in the middle of a line. */
static const char *line_mend(Strace *strace, const char *text, size_t *length)
{
    Text *broken = &strace->broken_line;
    const char *note =
        ends_with(text, *length, " attached") ? strstr(text, "strace: Process ") : NULL;
    if (!note && !broken->length)
        return text;
    if (broken->length < INPUT_LINE_LIMIT)
        text_append_bytes(broken, text, note ? (size_t)(note - text) : *length);
    job_allocated(strace->job, !broken->failed);
    *length = note ? 0 : broken->length;
    broken->length -= *length;
    return note ? "" : text_string(broken);
}

/* strace's own remarks, the stacks of -k, and the dumps of -e read= and -e write=. */
static bool line_is_aside(const char *text)
{
    return starts_with(text, "strace: ") || starts_with(text, " > ") || starts_with(text, " | ") ||
           starts_with(text, " * ");
}

/* False at the end, and on failure. */
static bool line_next(Strace *strace, Input *input, StraceLine *line, Error *error)
{
    size_t length;
    for (const char *text; !strace->job->failure && (text = input_line(input, &length, error));) {
        if (!input_line_ended(input))
            return input_fail(input, "the log is cut short; drop this line to use the rest", error);
        if (!job_source(strace->job)->in_parts)
            text = line_mend(strace, text, &length);
        if (strace_line_parse(text, length, line))
            return true;
        strace->in_summary |= starts_with(text, "% time");
        strace->unread_lines += length && !strace->in_summary && !line_is_aside(text);
    }
    return false;
}

bool strace_read(TracedJob *job, Input *input, Error *error)
{
    Strace strace = {.job = job};
    for (StraceLine line = {0}; line_next(&strace, input, &line, error);)
        strace_take(&strace, line);
    strace_end(&strace);
    return !error->kind;
}

bool strace_part_detect(const char *head, const char *path, StracePart *part)
{
    size_t end = strlen(path);
    end -= ends_with(path, end, ".gz") ? strlen(".gz") : 0;
    const char *at = memrchr(path, '.', end);
    StraceLine line;
    if (!at || !scan_word(&at, ".") || !scan_integer(&at, &part->thread) || at != path + end ||
        part->thread <= 0 || !head_parse(head, &line) || line.thread || strstr(head, "\n[pid "))
        return false;
    part->path = path;
    part->start = line.clock == CLOCK_NONE ? 0 : line.time;
    return true;
}

/* A part that is being read, and its next line. */
typedef struct {
    Input *input;
    size_t part;
    StraceLine line;
    double due;
} Cursor;

typedef struct {
    Strace strace;
    const StracePart *parts;
    Cursor *cursors;
    size_t count; /* of cursors */
} Merge;

static int part_compare(const void *left, const void *right)
{
    const StracePart *a = left;
    const StracePart *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->thread > b->thread) - (a->thread < b->thread);
}

/* An open takes its number as it ends, which may be after another thread's close has begun. */
static double line_due(const StraceLine *line)
{
    StraceCall call;
    if (line->clock == CLOCK_NONE || !line->body)
        return 0;
    bool open = starts_with(line->body, "open") &&
                strace_call_parse(line->body, line->length, &call) && !isnan(call.seconds);
    return line->time + (open ? call.seconds : 0);
}

static void cursor_advance(Merge *merge, Cursor *cursor, Error *error)
{
    if (line_next(&merge->strace, cursor->input, &cursor->line, error)) {
        cursor->line.thread = merge->parts[cursor->part].thread;
        cursor->due = line_due(&cursor->line);
        return;
    }
    job_source(merge->strace.job)->fingerprint += input_fingerprint(cursor->input);
    input_close(cursor->input);
    *cursor = merge->cursors[--merge->count];
}

/* By time, so that threads see each other's descriptors. A part is open only while it is due. */
bool strace_parts_read(TracedJob *job, StracePart *parts, size_t count, size_t *failed,
                       Error *error)
{
    qsort(parts, count, sizeof *parts, part_compare);
    Merge merge = {{.job = job}, parts, calloc(count, sizeof(Cursor)), 0};
    *failed = 0;
    job_source(job)->in_parts = count > 1;
    if (!merge.cursors)
        return error_no_memory(error);
    for (size_t next = 0; !error->kind && (merge.count || next < count);) {
        Cursor *cursor = merge.cursors;
        for (size_t i = 1; i < merge.count; i++)
            cursor = merge.cursors[i].due < cursor->due ? &merge.cursors[i] : cursor;
        if (next < count && (!merge.count || parts[next].start < cursor->due)) {
            *failed = next;
            Input *input = input_open(parts[next].path, error);
            if (!input)
                break;
            cursor = &merge.cursors[merge.count++];
            *cursor = (Cursor){.input = input, .part = next++};
        } else {
            *failed = cursor->part;
            strace_take(&merge.strace, cursor->line);
        }
        cursor_advance(&merge, cursor, error);
    }
    for (size_t i = 0; i < merge.count; i++)
        input_close(merge.cursors[i].input);
    free(merge.cursors);
    strace_end(&merge.strace);
    return !error->kind;
}
