/* What was read, what was not, and what the traces are known to lack. */
#include "trace/view.h"

#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *id;
    bool incomplete; /* the totals may be too low */
    const char *message;
} Warning;

static const Warning gap_warnings[GAP_COUNT] = {
    [GAP_RECORDS] = {"out-of-records", true,
                     "Darshan ran out of records, so files are missing; raise MAX_RECORDS, MODMEM "
                     "and NAMEMEM in its configuration, or use NAME_EXCLUDE for Python's files"},
    [GAP_SEGMENTS] = {"out-of-segments", true,
                      "DXT ran out of memory, so single reads are missing; raise MODMEM"},
    [GAP_DXT_VERSION] = {"dxt-version", false,
                         "its DXT records are of an unknown version and were left out; pass the "
                         "text of both parsers instead"},
    [GAP_NO_END] = {"no-end", true,
                    "it stops before the process ends, so it may be cut short and its totals low"},
    [GAP_LINES] = {"unread-lines", true,
                   "some lines are not strace's and were left out; record with -o FILE"},
    [GAP_DESCRIPTORS] = {"unknown-files", true,
                         "some reads name no file and were left out; record with strace -y, or "
                         "DFTRACER_INC_METADATA=1"},
    [GAP_CHILDREN] = {"missed-workers", true,
                      "it started threads or processes that were not traced; use strace -f, and "
                      "pass every file of -ff"},
    [GAP_ASYNCHRONOUS] = {"asynchronous-io", true,
                          "the job uses io_uring or AIO, whose reads strace cannot see"},
    [GAP_AGGREGATED] = {"aggregated-calls", true,
                        "calls were recorded as sums, which are left out; record without "
                        "DFTRACER_ENABLE_AGGREGATION"},
};

const char *gap_message(Gap gap)
{
    return gap_warnings[gap].message;
}

static void warning_add(Json *document, Warning warning, const char *path, size_t others)
{
    Json *entry = json_put_object(json_get(document, "warnings"), NULL);
    json_put_string(entry, "id", warning.id);
    if (others)
        json_put_format(entry, "message", "%s and %s more: %s", path,
                        units_count((double)others).text, warning.message);
    else
        json_put_format(entry, "message", "%s%s%s", path, *path ? ": " : "", warning.message);
    if (warning.incomplete)
        json_put_bool(document, "incomplete", true);
}

static bool source_counts(const Source *source)
{
    return !source->problem && source->repeats == NO_INDEX;
}

static void source_list(const TracedJob *job, const Source *source, Json *document)
{
    static const char *const formats[] = {"darshan", "darshan-parser", "darshan-dxt-parser",
                                          "dftracer", "strace"};
    Json *entry =
        json_put_object(json_get(document, source->problem ? "skipped" : "sources"), NULL);
    json_put_string(entry, "path", source->path);
    if (source->problem) {
        Text message = {0};
        text_format(&message, "skipped: %s", source->problem);
        json_put_string(entry, "reason", source->problem);
        warning_add(document, (Warning){"skipped", !source->stray, text_string(&message)},
                    source->path, 0);
        text_free(&message);
        return;
    }
    json_put_string(entry, "format", formats[source->format]);
    json_put_string(entry, "command", *source->command ? source->command : NULL);
    json_put_string(entry, "repeats",
                    source->repeats == NO_INDEX ? NULL : job->sources[source->repeats].path);
}

static void gaps_warn(const TracedJob *job, Json *document)
{
    for (unsigned gap = 0; gap < GAP_COUNT; gap++) {
        const char *first = NULL;
        size_t count = 0;
        for (size_t i = 0; i < job->source_count; i++) {
            const Source *source = &job->sources[i];
            if (source_counts(source) && source->gaps >> gap & 1 && !count++)
                first = source->path;
        }
        if (first)
            warning_add(document, gap_warnings[gap], first, count - 1);
    }
}

/* A job's first process outlives its workers, and they all run one command. */
static bool holds_several_jobs(const View *view)
{
    const TracedJob *job = view->job;
    Period *lives = view_allocate(view, job->process_count, sizeof *lives);
    size_t count = 0;
    const char *command = NULL;
    bool commands_differ = false;
    for (uint32_t i = 0; lives && i < job->process_count; i++) {
        const Source *source = view_source(view, i);
        if (!source_counts(source) || !(job->processes[i].end >= job->processes[i].start))
            continue;
        lives[count++] = (Period){job->processes[i].start, job->processes[i].end};
        if (view->processes[i].totals.bytes > 0 && *source->command) {
            commands_differ |= command && strcmp(command, source->command) != 0;
            command = source->command;
        }
    }
    bool apart = view->clock == CLOCK_EXACT && job->source_count > 1 && lives &&
                 intervals_join(lives, count) > 1;
    free(lives);
    return apart || commands_differ;
}

static void job_warn(const View *view, Json *document)
{
    const TracedJob *job = view->job;
    uint64_t forks = 0;
    uint64_t forkers = 0;
    bool lacks_opens = false;
    for (size_t i = 0; i < job->source_count; i++) {
        if (source_counts(&job->sources[i])) {
            forks += job->sources[i].forks;
            forkers += job->sources[i].forks > 0;
        }
    }
    uint64_t mapped = 0;
    for (size_t i = 0; i < job->name_count; i++) {
        const FileRow *file = &view->files[i];
        /* A file that was also read through was more likely mapped to ask what is cached. */
        mapped += file->totals.maps && file->totals.bytes <= file->bytes / 2 &&
                  (file->class == CLASS_DATASET || file->class == CLASS_OTHER);
        lacks_opens |= file->class == CLASS_DATASET && !file->totals.opens;
    }
    const struct {
        bool applies;
        Warning warning;
    } checks[] = {
        {!view->file_count,
         {"no-dataset", true,
          "no dataset was read in these traces. The workers may have been missed: Darshan needs "
          "DARSHAN_ENABLE_NONMPI=1 and version 3.4.5 or later, and ignores /var, /opt and /usr; "
          "strace needs -f. Or name the dataset with --dataset"}},
        {holds_several_jobs(view),
         {"several-jobs", false,
          "these traces seem to be of several jobs, which ran different commands or at different "
          "times, and are added up as one; pass each job's traces on their own"}},
        {forks && job->process_count <= forkers,
         {"missed-workers", true,
          "the job forked processes that left no trace here; if they were loader workers, their "
          "reads are missing"}},
        {mapped > 0,
         {"mapped-files", true, "data files were mapped with mmap, and no trace shows such reads"}},
        {lacks_opens,
         {"no-opens", true,
          "some files were read but never seen opened; darshan-dxt-parser's text needs "
          "darshan-parser's beside it, and strace must trace openat from the start"}},
        {view->has_counters,
         {"no-dxt", false,
          "Darshan's counters do not hold single reads, so order and timeline are rough; record "
          "with DXT_ENABLE_IO_TRACE=1, and pass the DXT text with the parser's"}},
        {view->clock == CLOCK_SECONDS && view->reader_count > 1,
         {"coarse-clock", false,
          "Darshan's text and older logs give a start in whole seconds, so logs line up only that "
          "well"}},
        {view->clock == CLOCK_NONE,
         {"no-clock", false, "the traces have no common clock; record with strace -ttt -T"}},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        if (checks[i].applies)
            warning_add(document, checks[i].warning, "", 0);
    }
}

void view_describe_sources(const View *view, Json *document)
{
    static const char *const clocks[] = {"exact", "seconds", "time-of-day", "none"};
    json_put_array(document, "sources");
    json_put_array(document, "skipped");
    json_put_array(document, "warnings");
    json_put_bool(document, "incomplete", false);
    for (size_t i = 0; i < view->job->source_count; i++)
        source_list(view->job, &view->job->sources[i], document);
    gaps_warn(view->job, document);
    job_warn(view, document);
    json_put_string(document, "clock", clocks[view->clock]);
    json_put_number(document, "start", view->clock < CLOCK_OF_DAY ? view->origin : NAN);
    json_put_number(document, "seconds", view_seconds(view, view->end - view->origin));
}
