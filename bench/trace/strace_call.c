#include "trace/strace.h"

#include "trace/scan.h"

#include <math.h>
#include <stdio.h>

typedef enum {
    CALL_READ,
    CALL_WRITE,
    CALL_OPEN,
    CALL_CLOSE,
    CALL_CLOSE_RANGE,
    CALL_SEEK,
    CALL_STAT,
    CALL_SYNC,
    CALL_DUPLICATE,
    CALL_CONTROL,
    CALL_MAP,
    CALL_EXEC,
    CALL_SUBMIT,
} SyscallKind;

typedef struct {
    const char *name;
    SyscallKind kind;
    int offset_place; /* of the argument, counted from the last as 1; 0 for none */
} CallType;

/* The commonest first. */
static const CallType call_types[] = {
    {"read", CALL_READ, 0},        {"pread64", CALL_READ, 1},
    {"openat", CALL_OPEN, 0},      {"close", CALL_CLOSE, 0},
    {"lseek", CALL_SEEK, 0},       {"newfstatat", CALL_STAT, 0},
    {"fstat", CALL_STAT, 0},       {"write", CALL_WRITE, 0},
    {"stat", CALL_STAT, 0},        {"lstat", CALL_STAT, 0},
    {"statx", CALL_STAT, 0},       {"mmap", CALL_MAP, 0},
    {"readv", CALL_READ, 0},       {"preadv", CALL_READ, 1},
    {"preadv2", CALL_READ, 2},     {"pwrite64", CALL_WRITE, 1},
    {"writev", CALL_WRITE, 0},     {"pwritev", CALL_WRITE, 1},
    {"pwritev2", CALL_WRITE, 2},   {"open", CALL_OPEN, 0},
    {"openat2", CALL_OPEN, 0},     {"creat", CALL_OPEN, 0},
    {"fsync", CALL_SYNC, 0},       {"fdatasync", CALL_SYNC, 0},
    {"dup", CALL_DUPLICATE, 0},    {"dup2", CALL_DUPLICATE, 0},
    {"dup3", CALL_DUPLICATE, 0},   {"fcntl", CALL_CONTROL, 0},
    {"execve", CALL_EXEC, 0},      {"close_range", CALL_CLOSE_RANGE, 0},
    {"io_submit", CALL_SUBMIT, 0}, {"io_uring_enter", CALL_SUBMIT, 0},
};

static const CallType *call_type_find(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(call_types); i++) {
        const char *known = call_types[i].name;
        if (*known == *name && strncmp(known, name, length) == 0 && !known[length])
            return &call_types[i];
    }
    return NULL;
}

static uint32_t path_intern(Strace *strace)
{
    Text *path = &strace->path;
    job_allocated(strace->job, !path->failed);
    return job_name(strace->job, text_string(path), path->length);
}

/* AT follows a descriptor's number, where -y puts <path>. */
static uint32_t annotation_file(Strace *strace, const char *at, const TracedFile *open)
{
    if (!scan_word(&at, "<") || !(*at == '/' || starts_with(at, "\\x2f")))
        return NO_INDEX;
    size_t length = strcspn(at, "<>\\");
    if (at[length] == '\\') {
        strace->path.length = 0;
        strace_unescape(at, '>', &strace->path);
        return path_intern(strace);
    }
    const char *known = open ? strace->job->names[open->file].text : "";
    if (open && strncmp(known, at, length) == 0 && !known[length])
        return open->file;
    return job_name(strace->job, at, length);
}

/* The descriptor at AT. What -y says overrules the table, which misses calls that were not traced.
 */
static TracedFile *descriptor_find(Strace *strace, Task *task, const char *at)
{
    int64_t number;
    if (!scan_integer(&at, &number))
        return NULL;
    TracedFile *open = descriptors_get(task->descriptors, number);
    if (*at != '<')
        return open;
    uint32_t file = annotation_file(strace, at, open);
    if (file == NO_INDEX)
        return NULL;
    if (!open || open->file != file)
        job_allocated(strace->job, descriptors_open(task->descriptors, number, file, false));
    return descriptors_get(task->descriptors, number);
}

/* The file that a call's first arguments name: a path, a descriptor, or a folder and a path. */
static uint32_t argument_file(Strace *strace, Task *task, const StraceCall *call)
{
    const char *at = call->arguments;
    const char *quote = memchr(at, '"', (size_t)(call->arguments_end - at));
    const char *name = quote ? quote + 1 : "\"";
    uint32_t base = NO_INDEX;
    bool relative = *name != '/' && !starts_with(name, "\\x2f");
    /* -X raw and -X verbose give AT_FDCWD as its number. */
    if (relative && (scan_word(&at, "AT_FDCWD") || scan_word(&at, "-100"))) {
        scan_word(&at, " /* AT_FDCWD */");
        base = annotation_file(strace, at, NULL);
    } else if (relative) {
        const TracedFile *open = descriptor_find(strace, task, at);
        base = open ? open->file : NO_INDEX;
    }
    if (*name == '"')
        return base;
    strace->path.length = 0;
    if (base != NO_INDEX) {
        const char *folder = strace->job->names[base].text;
        text_append(&strace->path, folder);
        text_append(&strace->path, strcmp(folder, "/") == 0 ? "" : "/");
    }
    if (!scan_word(&name, "./"))
        scan_word(&name, "\\x2e\\x2f");
    strace_unescape(name, '"', &strace->path);
    return path_intern(strace);
}

/* Where the argument begins that is PLACE from the end. */
static const char *argument_from_end(const StraceCall *call, int place)
{
    const char *at = call->arguments_end;
    while (at > call->arguments && place)
        place -= *--at == ',';
    return at + 1;
}

static TracedTransfer transfer_of(const Task *task, const StraceCall *call)
{
    return (TracedTransfer){
        .start = call->start, .end = call->start + call->seconds, .thread = task->id};
}

static void transfer_apply(Strace *strace, Task *task, const StraceCall *call, const CallType *type,
                           bool split)
{
    bool read = type->kind == CALL_READ;
    TracedFile *open = descriptor_find(strace, task, call->arguments);
    uint32_t in_flight = open ? open->reads_in_flight + !split : 0;
    if (open && read && split && open->reads_in_flight)
        open->reads_in_flight--;
    if (call->result < 0 || call->result > INT32_MAX)
        return;
    TracedTransfer transfer = transfer_of(task, call);
    transfer.bytes = (uint64_t)call->result;
    if (!open) {
        if (read && call->arguments[strspn(call->arguments, "0123456789")] != '<')
            strace->unknown_bytes += transfer.bytes;
        return;
    }
    int64_t offset = -1;
    const char *at = argument_from_end(call, type->offset_place);
    if (type->offset_place)
        scan_integer(&at, &offset);
    transfer.offset = (offset < 0 ? open->position : (uint64_t)offset) % JOB_VALUE_LIMIT;
    if (offset < 0)
        open->position += transfer.bytes;
    Use *use = job_use(strace->job, task->process, open->file);
    if (use && read) {
        strace->known_bytes += transfer.bytes;
        use->most_in_flight = MAX(use->most_in_flight, in_flight);
    }
    (read ? use_read : use_write)(strace->job, use, &transfer);
}

static void open_apply(Strace *strace, Task *task, const StraceCall *call)
{
    uint32_t file = annotation_file(strace, call->after_result, NULL);
    if (file == NO_INDEX)
        file = argument_file(strace, task, call);
    if (file == NO_INDEX)
        return;
    bool close_on_exec = strstr(call->arguments, "O_CLOEXEC") != NULL;
    job_allocated(strace->job,
                  descriptors_open(task->descriptors, call->result, file, close_on_exec));
    use_open(job_use(strace->job, task->process, file), call->seconds);
}

static void stat_apply(Strace *strace, Task *task, const StraceCall *call)
{
    Use *use = job_use(strace->job, task->process, argument_file(strace, task, call));
    if (!use)
        return;
    use->totals.stats++;
    use->totals.metadata_seconds += call->seconds;
    const char *at = strstr(call->arguments, "S_IFREG");
    int64_t size;
    if (at && (at = strstr(at, "_size=")) && scan_word(&at, "_size=") && scan_integer(&at, &size))
        use->file_bytes = (uint64_t)size % JOB_VALUE_LIMIT;
}

/* The calls that act on one open file and move no data. */
static void descriptor_call_apply(Strace *strace, Task *task, const StraceCall *call,
                                  SyscallKind kind)
{
    const char *at = kind == CALL_MAP ? argument_from_end(call, 2) : call->arguments;
    TracedFile *open = descriptor_find(strace, task, at);
    Use *use = open ? job_use(strace->job, task->process, open->file) : NULL;
    if (!use)
        return;
    if (kind == CALL_SYNC) {
        TracedTransfer wait = transfer_of(task, call);
        use_write_wait(strace->job, use, &wait);
        return;
    }
    use->totals.metadata_seconds += call->seconds;
    use->totals.maps += kind == CALL_MAP;
    if (kind == CALL_SEEK)
        open->position = (uint64_t)call->result;
}

static void exec_apply(Strace *strace, Task *task, const StraceCall *call)
{
    descriptors_exec(task->descriptors);
    Source *source = job_source(strace->job);
    if (*source->command || *call->arguments != '"')
        return;
    strace->path.length = 0;
    strace_unescape(call->arguments + 1, '"', &strace->path);
    snprintf(source->command, sizeof source->command, "%s", text_string(&strace->path));
}

/* A close takes effect as it begins: another thread may get the number before it returns. */
void strace_call_begin(Task *task, const char *text)
{
    size_t length = strcspn(text, "(");
    const CallType *type = call_type_find(text, length);
    const char *at = text + length;
    int64_t number;
    if (!type || !scan_word(&at, "(") || !scan_integer(&at, &number))
        return;
    TracedFile *open = descriptors_get(task->descriptors, number);
    if (type->kind == CALL_CLOSE)
        descriptors_close(task->descriptors, number, number);
    else if (type->kind == CALL_READ && open)
        open->reads_in_flight++;
}

static void table_call_apply(Strace *strace, Task *task, const StraceCall *call, SyscallKind kind)
{
    const char *at = call->arguments;
    int64_t number;
    if (!scan_integer(&at, &number))
        return;
    bool close_on_exec = kind != CALL_CLOSE && strstr(at, "CLOEXEC");
    int64_t last = kind == CALL_CLOSE ? number : INT32_MAX;
    if (kind == CALL_CLOSE_RANGE && (at = strchr(at, ',')) && scan_word(&at, ","))
        scan_integer(&at, &last);
    if (kind == CALL_CLOSE || kind == CALL_CLOSE_RANGE) {
        if (!close_on_exec)
            descriptors_close(task->descriptors, number, last);
    } else if (kind == CALL_DUPLICATE || strstr(at, "F_DUPFD")) {
        job_allocated(strace->job, descriptors_duplicate(task->descriptors, number, call->result,
                                                         close_on_exec));
    } else if (strstr(at, "F_SETFD")) {
        job_allocated(strace->job,
                      descriptors_duplicate(task->descriptors, number, number, close_on_exec));
    }
}

void strace_call_apply(Strace *strace, Task *task, const StraceCall *call, bool split)
{
    const CallType *type = call_type_find(call->name, call->name_length);
    if (!type || (call->result < 0 && type->kind != CALL_READ))
        return;
    switch (type->kind) {
    case CALL_READ:
    case CALL_WRITE:
        transfer_apply(strace, task, call, type, split);
        break;
    case CALL_OPEN:
        open_apply(strace, task, call);
        break;
    case CALL_STAT:
        stat_apply(strace, task, call);
        break;
    case CALL_SEEK:
    case CALL_SYNC:
    case CALL_MAP:
        descriptor_call_apply(strace, task, call, type->kind);
        break;
    case CALL_CLOSE:
        if (!split) {
            descriptor_call_apply(strace, task, call, type->kind);
            table_call_apply(strace, task, call, type->kind);
        }
        break;
    case CALL_CLOSE_RANGE:
    case CALL_DUPLICATE:
    case CALL_CONTROL:
        table_call_apply(strace, task, call, type->kind);
        break;
    case CALL_EXEC:
        exec_apply(strace, task, call);
        break;
    case CALL_SUBMIT:
        job_source(strace->job)->gaps |= 1U << GAP_ASYNCHRONOUS;
        break;
    }
}
