#include "trace/view.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>

void *view_allocate(const View *view, size_t count, size_t item_size)
{
    void *items = calloc(count + 1, item_size);
    job_allocated(view->job, items != NULL);
    return items;
}

const Source *view_source(const View *view, uint32_t process)
{
    return &view->job->sources[view->job->processes[process].source];
}

double view_seconds(const View *view, double seconds)
{
    return view->clock == CLOCK_NONE ? NAN : round(seconds * 1e6) / 1e6;
}

double intervals_overlap(const View *view, const Period *intervals, size_t count, double share)
{
    double *starts = count ? view_allocate(view, 2 * count, sizeof *starts) : NULL;
    if (!starts)
        return NAN;
    double *ends = starts + count;
    for (size_t i = 0; i < count; i++) {
        starts[i] = intervals[i].start;
        ends[i] = intervals[i].end;
    }
    numbers_sort(starts, count);
    numbers_sort(ends, count);
    for (size_t i = 0, ended = 0; i < count; i++) {
        while (ended < i && ends[ended] <= starts[i])
            ended++;
        starts[i] = (double)(i + 1 - ended);
    }
    numbers_sort(starts, count);
    double overlap = starts[(size_t)ceil(share * (double)(count - 1))];
    free(starts);
    return overlap;
}

size_t intervals_join(Period *intervals, size_t count)
{
    qsort(intervals, count, sizeof *intervals, number_compare); /* by their first member */
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept && intervals[i].start <= intervals[kept - 1].end)
            intervals[kept - 1].end = MAX(intervals[kept - 1].end, intervals[i].end);
        else
            intervals[kept++] = intervals[i];
    }
    return kept;
}

void totals_describe(const Totals *totals, Json *object)
{
    json_put_count(object, "opens", totals->opens);
    json_put_count(object, "reads", totals->reads);
    json_put_count(object, "bytes", totals->bytes);
    json_put_rounded(object, "read_seconds", totals->read_seconds);
    json_put_rounded(object, "metadata_seconds", totals->metadata_seconds);
}

Json *evidence_add(Json *document, const char *name)
{
    return json_put_object(json_get(document, "evidence"), name);
}

static void clock_settle(View *view)
{
    const TracedJob *job = view->job;
    bool dated = false;
    bool several = false;
    view->origin = INFINITY;
    view->end = -INFINITY;
    for (uint32_t i = 0; i < job->process_count; i++) {
        const Source *source = view_source(view, i);
        if (source->repeats != NO_INDEX)
            continue;
        view->clock = MAX(view->clock, source->clock);
        dated |= source->clock < CLOCK_OF_DAY;
        several |= source->in_parts || source != view_source(view, 0);
        view->origin = MIN(view->origin, job->processes[i].start);
        view->end = MAX(view->end, job->processes[i].end);
    }
    if (dated && view->clock == CLOCK_OF_DAY)
        view->clock = CLOCK_NONE;
    view->ordered = view->clock != CLOCK_NONE || !several;
}

static void files_sum(View *view)
{
    for (size_t i = 0; i < view->job->use_count; i++) {
        Use *use = &view->job->uses[i];
        if (use->file == NO_INDEX)
            continue;
        Totals *totals = &use->totals;
        if (view_source(view, use->process)->lacks_durations)
            totals->open_seconds = totals->metadata_seconds = totals->read_seconds =
                totals->write_seconds = NAN;
        FileRow *file = &view->files[use->file];
        totals_add(&file->totals, totals);
        file->used = true;
        file->extent = MAX(file->extent, use->extent);
        file->bytes = MAX(file->bytes, MAX(use->extent, use->file_bytes));
    }
}

static void dataset_use_add(View *view, const Use *use)
{
    ProcessRow *row = &view->processes[use->process];
    totals_add(&view->totals, &use->totals);
    totals_add(&row->totals, &use->totals);
    if (!use->totals.bytes)
        return;
    view->reading[view->reading_count++] = use;
    view->has_counters |= use->from_counters;
    view->has_shared |= view->job->processes[use->process].rank == RANK_SHARED;
    row->files++;
    row->threads |= use->threads;
}

static void spans_sum(View *view)
{
    const TracedJob *job = view->job;
    view->reads = (Period){INFINITY, -INFINITY};
    for (size_t i = 0; i < job->span_count; i++) {
        const Burst *span = &job->spans[i];
        const Use *use = &job->uses[span->use];
        if (use->file == NO_INDEX)
            continue;
        ProcessRow *row = &view->processes[use->process];
        FileClass class = view->files[use->file].class;
        view->origin = MIN(view->origin, span->start);
        view->end = MAX(view->end, span->end);
        row->listed |= class == (span->write ? CLASS_CHECKPOINTS : CLASS_DATASET);
        if (span->write || class != CLASS_DATASET)
            continue;
        row->first_read = MIN(row->first_read, span->start);
        row->last_read = MAX(row->last_read, span->end);
        view->reads.start = MIN(view->reads.start, span->start);
        view->reads.end = MAX(view->reads.end, span->end);
    }
}

/* A record is shared only when every rank of its log used the file. */
static void readers_count(View *view)
{
    const TracedJob *job = view->job;
    uint64_t *readers = view_allocate(view, job->source_count, sizeof *readers);
    for (uint32_t i = 0; readers && i < job->process_count; i++) {
        const Source *source = view_source(view, i);
        if (view->processes[i].totals.reads)
            readers[source->log] += job->processes[i].rank == RANK_SHARED ? source->ranks : 1;
    }
    for (size_t i = 0; readers && i < job->source_count; i++) {
        uint32_t ranks = job->sources[i].ranks;
        view->reader_count += ranks ? MIN(readers[i], ranks) : readers[i];
    }
    free(readers);
}

bool view_build(View *view, TracedJob *job, const TraceSettings *settings, Json *document,
                Error *error)
{
    *view = (View){.job = job};
    view->files = view_allocate(view, job->name_count, sizeof(FileRow));
    view->processes = view_allocate(view, job->process_count, sizeof(ProcessRow));
    view->reading = view_allocate(view, job->use_count, sizeof(Use *));
    if (!view->files || !view->processes || !view->reading)
        return error_no_memory(error);
    clock_settle(view);
    files_sum(view);
    view_classify(view, settings, document);
    for (size_t i = 0; i < job->process_count; i++)
        view->processes[i] = (ProcessRow){.first_read = INFINITY, .last_read = -INFINITY};
    for (size_t i = 0; i < job->use_count; i++) {
        const Use *use = &job->uses[i];
        if (use->file != NO_INDEX && view->files[use->file].class == CLASS_DATASET)
            dataset_use_add(view, use);
    }
    for (size_t i = 0; i < job->name_count; i++) {
        if (view->files[i].class == CLASS_DATASET) {
            view->file_count++;
            view->dataset_bytes += view->files[i].bytes;
        }
    }
    spans_sum(view);
    readers_count(view);
    view_find_passes(view);
    return true;
}

void view_free(View *view)
{
    free(view->files);
    free(view->processes);
    free(view->reading);
}
