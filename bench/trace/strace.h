/* The strace reader's parts: strace_line.c knows the syntax, strace_call.c what calls do to files,
 * strace_task.c threads and processes, and strace.c the log's files. */
#pragma once

#include "trace/descriptors.h"
#include "trace/reader.h"

typedef struct {
    int64_t thread; /* 0 when the line does not say */
    Clock clock;
    double time;
    const char *body; /* a call, a part of one, a signal or an exit */
    size_t length;
} StraceLine;

/* False for a line that is not strace's. */
bool strace_line_parse(const char *text, size_t length, StraceLine *line);

typedef struct {
    const char *name;
    size_t name_length;
    const char *arguments, *arguments_end;
    const char *after_result;
    int64_t result; /* negative when it failed or never returned */
    double start;
    double seconds; /* NAN without -T */
} StraceCall;

/* TEXT is "name(arguments) = result <seconds>". */
bool strace_call_parse(const char *text, size_t length, StraceCall *call);

/* Appends the text at AT, up to CLOSER, with strace's escapes undone. */
void strace_unescape(const char *at, char closer, Text *text);

typedef struct {
    int64_t id;
    uint32_t process;
    Descriptors *descriptors; /* NULL before it is known whose child this is, and after its exit */
    Text unfinished;          /* the first half of a call */
    double unfinished_start;
    bool cloning; /* that call is a clone whose child has not been seen */
    bool seen;
    Text held; /* lines that wait until it is known whose child this is */
} Task;

/* Start from {.job = job}. */
typedef struct {
    TracedJob *job;
    Task **tasks;
    size_t task_count, task_capacity, cloning_count, holding_count;
    HashTable task_table;
    Text path, broken_line;
    uint64_t lines, unread_lines;
    uint64_t known_bytes, unknown_bytes; /* read from descriptors of known and unknown files */
    double latest, days_seconds;
    bool has_durations, has_clones, has_exit;
    bool in_summary; /* the table that -C adds */
} Strace;

void strace_take(Strace *strace, StraceLine line);

/* Notes in the source what the log lacked, and frees everything. */
void strace_end(Strace *strace);

/* For a call's first half, "name(arguments", and for a whole call. SPLIT: it had a first half. */
void strace_call_begin(Task *task, const char *text);
void strace_call_apply(Strace *strace, Task *task, const StraceCall *call, bool split);
