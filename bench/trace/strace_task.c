#include "trace/strace.h"

#include "trace/scan.h"

#include <math.h>
#include <stdlib.h>

#define UNFINISHED " <unfinished ...>"

enum { TASK_LIMIT = 1 << 22, HELD_LIMIT = 1 << 20, DAY_SECONDS = 86400 };

static void task_take(Strace *strace, Task *task, const StraceLine *line);

static Task *task_find(Strace *strace, int64_t id)
{
    uint32_t index = table_get(&strace->task_table, (uint64_t)id);
    if (index != NO_INDEX)
        return strace->tasks[index];
    Task *task = strace->task_count < TASK_LIMIT ? calloc(1, sizeof *task) : NULL;
    if (!task ||
        !array_reserve(&strace->tasks, &strace->task_capacity, strace->task_count + 1,
                       sizeof(Task *)) ||
        !table_put(&strace->task_table, (uint64_t)id, (uint32_t)strace->task_count)) {
        free(task);
        job_allocated(strace->job, false);
        return NULL;
    }
    task->id = id;
    return strace->tasks[strace->task_count++] = task;
}

static bool call_is_clone(const char *text)
{
    return scan_word(&text, "clone(") || scan_word(&text, "clone3(") || scan_word(&text, "fork(") ||
           scan_word(&text, "vfork(");
}

static void cloning_set(Strace *strace, Task *task, bool cloning)
{
    strace->cloning_count += (size_t)cloning - (size_t)task->cloning;
    task->cloning = cloning;
}

/* CALL is the clone that made it. With no PARENT it is a process of its own. */
static void task_start(Strace *strace, Task *task, const Task *parent, const char *call)
{
    bool thread = parent && strstr(call, "CLONE_THREAD");
    task->process = thread ? parent->process
                           : job_add_process(strace->job, task->id ? task->id : -1, RANK_NONE);
    task->descriptors = parent && strstr(call, "CLONE_FILES")
                            ? descriptors_share(parent->descriptors)
                            : descriptors_copy(parent ? parent->descriptors : NULL);
    job_allocated(strace->job, task->descriptors != NULL);
}

/* Each held line is a StraceLine and then its body, with the NUL. */
static void line_hold(Strace *strace, Task *task, const StraceLine *line)
{
    strace->holding_count += !task->held.length;
    text_append_bytes(&task->held, line, sizeof *line);
    text_append_bytes(&task->held, line->body, line->length + 1);
    job_allocated(strace->job, !task->held.failed);
}

/* Takes the held lines of tasks whose parent is now known, or with ALL of every task. */
static void held_release(Strace *strace, bool all)
{
    for (size_t i = strace->task_count; strace->holding_count && i-- > 0;) {
        Task *task = strace->tasks[i];
        Text held = task->held;
        if (!held.length || !(task->descriptors || all || held.length > HELD_LIMIT))
            continue;
        task->held = (Text){0};
        strace->holding_count--;
        for (size_t at = 0; at < held.length && !strace->job->failure;) {
            StraceLine line;
            memcpy(&line, held.data + at, sizeof line);
            line.body = held.data + at + sizeof line;
            at += sizeof line + line.length + 1;
            if (!task->descriptors)
                task_start(strace, task, NULL, "");
            task_take(strace, task, &line);
        }
        text_free(&held);
    }
}

static void call_take(Strace *strace, Task *task, const char *text, size_t length, double start)
{
    StraceCall call;
    if (!strace_call_parse(text, length, &call)) {
        strace->unread_lines += !ends_with(text, length, "<detached ...>");
        return;
    }
    bool split = text == task->unfinished.data;
    call.start = start;
    strace->has_durations |= !isnan(call.seconds);
    if (isnan(call.seconds))
        call.seconds = 0;
    if (!call_is_clone(text)) {
        strace_call_apply(strace, task, &call, split);
        return;
    }
    strace->has_clones = true;
    bool child_awaited = !split || task->cloning;
    Task *child = call.result > 0 && child_awaited ? task_find(strace, call.result) : NULL;
    if (child && !child->descriptors)
        task_start(strace, child, task, text);
}

static void task_exit(Strace *strace, Task *task)
{
    strace->has_exit |= task == strace->tasks[0];
    cloning_set(strace, task, false);
    descriptors_release(task->descriptors);
    task->descriptors = NULL;
    text_free(&task->unfinished);
}

static void task_take(Strace *strace, Task *task, const StraceLine *line)
{
    if (strace->job->failure)
        return;
    const char *at = line->body;
    Text *unfinished = &task->unfinished;
    task->seen = true;
    job_process_alive(strace->job, task->process, line->time, line->time);
    if (*at == '+') {
        if (!starts_with(at, "+++ superseded"))
            task_exit(strace, task);
    } else if (*at == '<') {
        at = strchr(at, '>');
        if (at && unfinished->length) {
            text_append(unfinished, at + 1);
            call_take(strace, task, unfinished->data, unfinished->length, task->unfinished_start);
        }
        unfinished->length = 0;
        cloning_set(strace, task, false);
    } else if (ends_with(at, line->length, UNFINISHED)) {
        unfinished->length = 0;
        text_append_bytes(unfinished, at, line->length - strlen(UNFINISHED));
        task->unfinished_start = line->time;
        cloning_set(strace, task, call_is_clone(at));
        strace_call_begin(task, at);
    } else if (*at != '-') {
        strace->has_exit |= task == strace->tasks[0] && starts_with(at, "exit_group(");
        call_take(strace, task, at, line->length, line->time);
    }
    job_allocated(strace->job, !unfinished->failed);
}

/* A child can appear before its parent's clone returns. With one clone under way, that is it. */
static void task_adopt(Strace *strace, Task *task)
{
    Task *parent = NULL;
    for (size_t i = 0; strace->cloning_count && !parent && i < strace->task_count; i++)
        parent = strace->tasks[i]->cloning ? strace->tasks[i] : NULL;
    task_start(strace, task, parent, parent ? text_string(&parent->unfinished) : "");
    if (parent)
        cloning_set(strace, parent, false);
}

/* On standard error, strace names the first process only while there are others. */
static Task *task_of_line(Strace *strace, const StraceLine *line)
{
    Task *first = strace->task_count ? strace->tasks[0] : NULL;
    if (first && !first->id && line->thread && first->descriptors &&
        table_get(&strace->task_table, (uint64_t)line->thread) == NO_INDEX &&
        (!first->cloning || *line->body == '<')) {
        first->id = strace->job->processes[first->process].pid = line->thread;
        job_allocated(strace->job, table_put(&strace->task_table, (uint64_t)line->thread, 0));
    }
    return task_find(strace, line->thread);
}

static void time_settle(Strace *strace, StraceLine *line)
{
    Source *source = job_source(strace->job);
    if (!strace->lines++)
        source->clock = line->clock;
    if (source->clock == CLOCK_NONE) {
        line->time = (double)strace->lines * 1e-6;
    } else if (line->clock != source->clock) {
        line->time = strace->latest;
    } else if (line->clock == CLOCK_OF_DAY) {
        if (line->time + strace->days_seconds < strace->latest - DAY_SECONDS / 2.0)
            strace->days_seconds += DAY_SECONDS;
        line->time += strace->days_seconds;
    }
    strace->latest = line->time;
}

void strace_take(Strace *strace, StraceLine line)
{
    time_settle(strace, &line);
    Task *task = task_of_line(strace, &line);
    if (!task)
        return;
    if (!task->descriptors && (strace->cloning_count > 1 || strace->holding_count) &&
        strace->cloning_count) {
        line_hold(strace, task, &line);
    } else {
        if (!task->descriptors)
            task_adopt(strace, task);
        task_take(strace, task, &line);
    }
    held_release(strace, !strace->cloning_count);
}

void strace_end(Strace *strace)
{
    held_release(strace, true);
    Source *source = job_source(strace->job);
    source->format = SOURCE_STRACE;
    source->lacks_durations = !strace->has_durations;
    source->lacks_clones = !strace->has_clones && strace->task_count > 1;
    source->gaps |= (unsigned)!strace->has_exit << GAP_NO_END;
    source->gaps |= (unsigned)(strace->unread_lines > 0) << GAP_LINES;
    /* Pipes and sockets are unknown too, but carry little. */
    source->gaps |= (unsigned)(strace->unknown_bytes > strace->known_bytes / 20) << GAP_DESCRIPTORS;
    for (size_t i = 0; i < strace->task_count; i++) {
        Task *task = strace->tasks[i];
        source->gaps |= (unsigned)!task->seen << GAP_CHILDREN;
        descriptors_release(task->descriptors);
        text_free(&task->unfinished);
        text_free(&task->held);
        free(task);
    }
    free(strace->tasks);
    table_free(&strace->task_table);
    text_free(&strace->path);
    text_free(&strace->broken_line);
}
