/* What a page draws: rows of processes and files, a timeline and an access map, all bounded. */
#include "trace/view.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PROCESS_ROWS = 4096, TIMELINE_ROWS = 256, BINS = 200, ACCESSES = 5000 };

typedef struct {
    const View *view;
    uint32_t *process_rows; /* each process's place in the document, plus one */
    uint32_t *file_rows;
    uint32_t process_count;
} TraceDrawing;

static void process_describe(const View *view, uint32_t index, Json *entry)
{
    const TracedJob *job = view->job;
    const Process *process = &job->processes[index];
    const ProcessRow *row = &view->processes[index];
    if (process->rank == RANK_SHARED)
        json_put_string(entry, "name", "all ranks");
    else if (process->rank >= 0)
        json_put_format(entry, "name", "rank %lld", (long long)process->rank);
    else if (process->pid >= 0)
        json_put_format(entry, "name", "pid %lld", (long long)process->pid);
    else
        json_put_format(entry, "name", "process %u", index + 1);
    json_put_number(entry, "pid", process->pid >= 0 ? (double)process->pid : NAN);
    json_put_number(entry, "rank", process->rank != RANK_NONE ? (double)process->rank : NAN);
    json_put_string(entry, "host",
                    process->host == NO_INDEX ? NULL
                                              : job->names[job->names[process->host].meaning].text);
    json_put_number(entry, "start", view_seconds(view, process->start - view->origin));
    json_put_number(entry, "end", view_seconds(view, process->end - view->origin));
    json_put_number(entry, "first_read", view_seconds(view, row->first_read - view->origin));
    json_put_number(entry, "last_read", view_seconds(view, row->last_read - view->origin));
    json_put_number(entry, "threads",
                    row->threads ? (double)__builtin_popcountll(row->threads) : NAN);
    json_put_count(entry, "files", row->files);
    totals_describe(&row->totals, entry);
}

static void processes_describe(TraceDrawing *picture, Json *document)
{
    const View *view = picture->view;
    Json *rows = json_put_array(document, "processes");
    uint64_t omitted = 0;
    for (uint32_t i = 0; i < view->job->process_count; i++) {
        if (!view->processes[i].listed && !view->processes[i].totals.opens)
            continue;
        if (picture->process_count == PROCESS_ROWS) {
            omitted++;
            continue;
        }
        picture->process_rows[i] = ++picture->process_count;
        process_describe(view, i, json_put_object(rows, NULL));
    }
    json_put_count(document, "processes_omitted", omitted);
}

/* Reads of the dataset, and writes of checkpoints. */
static bool span_is_drawn(const View *view, const Burst *span)
{
    uint32_t file = view->job->uses[span->use].file;
    return file != NO_INDEX &&
           view->files[file].class == (span->write ? CLASS_CHECKPOINTS : CLASS_DATASET);
}

typedef struct {
    double bytes[BINS];
} Series;

/* FROM and TO are in bins. */
static void series_add(Series *series, double from, double to, double bytes)
{
    size_t first = (size_t)fmin(fmax(from, 0), BINS - 1);
    size_t last = (size_t)fmin(fmax(to, 0), BINS - 1);
    for (size_t bin = first; bin <= last; bin++) {
        double shared = fmin(to, (double)bin + 1) - fmax(from, (double)bin);
        series->bytes[bin] += first == last ? bytes : bytes * shared / (to - from);
    }
}

static void series_describe(const Series *series, Json *array)
{
    for (size_t bin = 0; bin < BINS; bin++)
        json_put_number(array, NULL, round(series->bytes[bin]));
}

static void timeline_describe(const TraceDrawing *picture, Json *document)
{
    const View *view = picture->view;
    const TracedJob *job = view->job;
    Period range = {INFINITY, -INFINITY};
    for (size_t i = 0; i < job->span_count; i++) {
        const Burst *span = &job->spans[i];
        if (span_is_drawn(view, span))
            range = (Period){MIN(range.start, span->start), MAX(range.end, span->end)};
    }
    json_put(document, "timeline", NULL);
    if (view->clock == CLOCK_NONE || range.start > range.end)
        return;
    size_t rows = MIN(picture->process_count, TIMELINE_ROWS);
    Series *series = view_allocate(view, 2 + rows, sizeof *series); /* read, written, then rows */
    if (!series)
        return;
    double width = MAX((range.end - range.start) / BINS, 1e-6);
    for (size_t i = 0; i < job->span_count; i++) {
        const Burst *span = &job->spans[i];
        if (!span_is_drawn(view, span))
            continue;
        double from = (span->start - range.start) / width;
        double to = (span->end - range.start) / width;
        uint32_t row = picture->process_rows[job->uses[span->use].process];
        series_add(&series[span->write], from, to, (double)span->bytes);
        if (!span->write && row && row <= rows)
            series_add(&series[1 + row], from, to, (double)span->bytes);
    }
    Json *timeline = json_put_object(document, "timeline");
    json_put_number(timeline, "start", view_seconds(view, range.start - view->origin));
    json_put_rounded(timeline, "bin_seconds", width);
    series_describe(&series[0], json_put_array(timeline, "bytes"));
    series_describe(&series[1], json_put_array(timeline, "written_bytes"));
    Json *processes = json_put_array(timeline, "processes");
    for (size_t row = 0; row < rows; row++)
        series_describe(&series[2 + row], json_put_array(processes, NULL));
    free(series);
}

static bool span_is_mapped(const TraceDrawing *picture, const Burst *span)
{
    return span_is_drawn(picture->view, span) &&
           picture->process_rows[picture->view->job->uses[span->use].process];
}

/* Merges spans while that helps and stays finer than the timeline. Returns how many are left. */
static size_t spans_reduce(const TraceDrawing *picture)
{
    const View *view = picture->view;
    TracedJob *job = view->job;
    double coarsest = (view->reads.end - view->reads.start) / BINS;
    for (;;) {
        size_t count = 0;
        for (size_t i = 0; i < job->span_count; i++)
            count += span_is_mapped(picture, &job->spans[i]);
        double grain = MAX(job->grain * 2, coarsest / 16);
        if (count <= ACCESSES || !(grain > 0 && grain <= coarsest))
            return count;
        job_coarsen(job, grain);
    }
}

static int file_compare(const void *left, const void *right, void *context)
{
    const Name *names = context;
    return strverscmp(names[*(const uint32_t *)left].text, names[*(const uint32_t *)right].text);
}

/* Lists the files that `file_rows` marks, by name, and numbers them there. */
static void files_describe(const TraceDrawing *picture, Json *document)
{
    const View *view = picture->view;
    uint32_t files[ACCESSES];
    uint32_t count = 0;
    for (uint32_t i = 0; i < view->job->name_count && count < ACCESSES; i++) {
        if (picture->file_rows[i])
            files[count++] = i;
    }
    qsort_r(files, count, sizeof *files, file_compare, view->job->names);
    Json *rows = json_put_array(document, "files");
    for (uint32_t i = 0; i < count; i++) {
        const FileRow *file = &view->files[files[i]];
        Json *entry = json_put_object(rows, NULL);
        picture->file_rows[files[i]] = i;
        json_put_string(entry, "path", view->job->names[files[i]].text);
        json_put_string(entry, "class", class_name(file->class));
        json_put_count(entry, "file_bytes", MAX(file->bytes, file->totals.written_bytes));
        totals_describe(&file->totals, entry);
    }
}

static void accesses_describe(const TraceDrawing *picture, Json *document)
{
    const View *view = picture->view;
    const TracedJob *job = view->job;
    size_t total = spans_reduce(picture);
    const Burst *chosen[ACCESSES];
    size_t count = 0;
    Random random = {1};
    for (size_t i = 0, left = total; left && count < ACCESSES; i++) {
        const Burst *span = &job->spans[i];
        if (span_is_mapped(picture, span) && random_below(&random, left--) < ACCESSES - count) {
            chosen[count++] = span;
            picture->file_rows[job->uses[span->use].file] = 1;
        }
    }
    files_describe(picture, document);
    Json *map = json_put_object(document, "access_map");
    json_put_count(map, "total", total);
    Json *columns = json_put_array(map, "columns");
    static const char *const titles[] = {"process",    "file",  "start", "end",  "offset",
                                         "end_offset", "bytes", "calls", "write"};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        json_put_string(columns, NULL, titles[i]);
    Json *rows = json_put_array(map, "rows");
    for (size_t i = 0; i < count; i++) {
        const Burst *span = chosen[i];
        const Use *use = &job->uses[span->use];
        const double cells[COUNT_OF(titles)] = {picture->process_rows[use->process] - 1,
                                                picture->file_rows[use->file],
                                                view_seconds(view, span->start - view->origin),
                                                view_seconds(view, span->end - view->origin),
                                                (double)span->low,
                                                (double)span->high,
                                                (double)span->bytes,
                                                (double)span->calls,
                                                span->write};
        Json *row = json_put_array(rows, NULL);
        for (size_t cell = 0; cell < COUNT_OF(cells); cell++)
            json_put_number(row, NULL, cells[cell]);
    }
}

void view_describe_picture(const View *view, Json *document)
{
    TraceDrawing picture = {view, view_allocate(view, view->job->process_count, sizeof(uint32_t)),
                            view_allocate(view, view->job->name_count, sizeof(uint32_t)), 0};
    if (picture.process_rows && picture.file_rows) {
        processes_describe(&picture, document);
        timeline_describe(&picture, document);
        accesses_describe(&picture, document);
    }
    free(picture.process_rows);
    free(picture.file_rows);
}
