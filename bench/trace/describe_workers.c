/* Who read the dataset: how many at once, how evenly, and what held them up. */
#include "trace/view.h"

#include <math.h>
#include <stdlib.h>

static void concurrency_describe(const View *view, Json *document)
{
    bool threads_known = view->reading_count > 0;
    double in_flight = NAN;
    Period *visits = view_allocate(view, view->reading_count, sizeof *visits);
    if (!visits)
        return;
    for (size_t i = 0; i < view->reading_count; i++) {
        const Use *use = view->reading[i];
        visits[i] = (Period){use->visits[0].start, use->visits[0].end};
        threads_known &= use->threads != 0;
        if (use->most_in_flight && !view_source(view, use->process)->in_parts)
            in_flight = fmax(in_flight, use->most_in_flight);
    }
    double threads = 0;
    bool may_be_threads = false;
    for (uint32_t i = 0; i < view->job->process_count; i++) {
        threads = MAX(threads, __builtin_popcountll(view->processes[i].threads));
        may_be_threads |= view->processes[i].files && view_source(view, i)->lacks_clones;
    }
    /* Counters stretch a file's first pass to the end of its last. */
    bool passes_known = view->ordered && (!view->has_counters || view->epochs < 1.5);
    Json *evidence = evidence_add(document, "readers");
    json_put_count(evidence, "processes", view->reader_count);
    json_put_number(evidence, "concurrent_processes", view->concurrent);
    json_put_number(evidence, "threads_per_process", threads_known ? threads : NAN);
    json_put_bool(evidence, "processes_may_be_threads", may_be_threads);
    json_put_number(evidence, "files_at_once",
                    passes_known ? intervals_overlap(view, visits, view->reading_count, 0.5) : NAN);
    json_put_number(evidence, "reads_in_flight_per_file", in_flight);
    json_put_rounded(evidence, "busy_readers",
                     ratio(view->totals.read_seconds + view->totals.metadata_seconds,
                           json_number(document, "time.reading_seconds")));
    free(visits);
}

/* Neither began in the second half of the other's life, or after it. */
static bool processes_are_peers(const Process *a, const Process *b)
{
    return a->start <= (b->start + b->end) / 2 && b->start <= (a->start + a->end) / 2;
}

/* Restarted workers are compared within the busiest one's generation, so that a short last epoch
 * is not taken for imbalance. */
static void balance_describe(const View *view, Json *document)
{
    const TracedJob *job = view->job;
    size_t busiest = 0;
    for (size_t i = 0; i < job->process_count; i++) {
        if (view->processes[i].totals.bytes > view->processes[busiest].totals.bytes)
            busiest = i;
    }
    double least = NAN;
    double greatest = NAN;
    double sum = 0;
    double count = 0;
    bool restarted = (double)view->reader_count >= 2 * view->concurrent;
    for (size_t i = 0; !view->has_shared && i < job->process_count; i++) {

        double bytes = (double)view->processes[i].totals.bytes;
        if (!view->processes[i].files ||
            (restarted && !processes_are_peers(&job->processes[i], &job->processes[busiest])))
            continue;
        least = fmin(least, bytes);
        greatest = fmax(greatest, bytes);
        sum += bytes;
        count++;
    }
    Json *evidence = evidence_add(document, "imbalance");
    json_put_number(evidence, "processes", count > 0 ? count : NAN);
    json_put_number(evidence, "least_bytes", least);
    json_put_number(evidence, "mean_bytes", round(ratio(sum, count)));
    json_put_number(evidence, "greatest_bytes", greatest);
    json_put_rounded(evidence, "spread", ratio(greatest - least, greatest));
    json_put_rounded(evidence, "greatest_over_mean", ratio(greatest, ratio(sum, count)));
}

static void restarts_describe(const View *view, Json *document)
{
    Period *active = view_allocate(view, view->job->process_count, sizeof *active);
    if (!active)
        return;
    size_t count = 0;
    for (size_t i = 0; i < view->job->process_count; i++) {
        const ProcessRow *row = &view->processes[i];
        if (row->files && row->first_read <= row->last_read)
            active[count++] = (Period){row->first_read, row->last_read};
    }
    count = intervals_join(active, count);
    double idle = 0;
    for (size_t i = 1; i < count; i++)
        idle += active[i].start - active[i - 1].end;
    Json *evidence = evidence_add(document, "restarts");
    json_put_number(evidence, "generations",
                    round(ratio((double)view->reader_count, view->concurrent)));
    json_put_number(evidence, "idle_seconds", view_seconds(view, idle));
    json_put_rounded(evidence, "idle_share",
                     ratio(idle, json_number(document, "time.reading_seconds")));
    free(active);
}

void view_describe_workers(const View *view, Json *document)
{
    concurrency_describe(view, document);
    balance_describe(view, document);
    restarts_describe(view, document);
}

static bool span_is(const View *view, const Burst *span, FileClass class, bool write)
{
    uint32_t file = view->job->uses[span->use].file;
    return file != NO_INDEX && view->files[file].class == class && span->write == write;
}

/* Writes with less than a second between them belong to one checkpoint. */
static size_t checkpoints_find(const View *view, Period *windows, double *bytes)
{
    const double pause = 1;
    size_t count = 0;
    for (size_t i = 0; i < view->job->span_count; i++) {
        const Burst *span = &view->job->spans[i];
        if (span_is(view, span, CLASS_CHECKPOINTS, true)) {
            windows[count++] = (Period){span->start, span->end + pause};
            *bytes += (double)span->bytes;
        }
    }
    count = intervals_join(windows, count);
    for (size_t i = 0; i < count; i++)
        windows[i].end -= pause;
    return count;
}

/* The dataset's bytes that were read within the sorted WINDOWS. */
static double bytes_within(const View *view, const Period *windows, size_t count)
{
    double bytes = 0;
    for (size_t i = 0; count && i < view->job->span_count; i++) {
        const Burst *span = &view->job->spans[i];
        if (!span_is(view, span, CLASS_DATASET, false))
            continue;
        size_t first = 0;
        for (size_t end = count; first < end;) {
            size_t middle = (first + end) / 2;
            if (windows[middle].end <= span->start)
                first = middle + 1;
            else
                end = middle;
        }
        for (const Period *at = &windows[first]; at < windows + count && at->start < span->end;
             at++) {
            double shared = MIN(at->end, span->end) - MAX(at->start, span->start);
            bytes += (double)span->bytes * fmin(1, ratio(shared, span->end - span->start));
        }
    }
    return bytes;
}

void view_describe_checkpoints(const View *view, Json *document)
{
    Period *windows = view_allocate(view, view->job->span_count, sizeof *windows);
    if (!windows)
        return;
    double bytes = 0;
    size_t count = checkpoints_find(view, windows, &bytes);
    double seconds = 0;
    double amid = 0;
    for (size_t i = 0; i < count; i++) {
        seconds += windows[i].end - windows[i].start;
        amid +=
            MAX(0, MIN(windows[i].end, view->reads.end) - MAX(windows[i].start, view->reads.start));
    }
    double reading = json_number(document, "time.reading_seconds");
    double within = view->has_counters ? NAN : bytes_within(view, windows, count);
    double pace =
        ratio(ratio(within, amid), ratio((double)view->totals.bytes - within, reading - amid));
    double stalled = isnan(pace) ? NAN : amid * MAX(0, 1 - pace);

    Json *evidence = evidence_add(document, "checkpoints");
    json_put_number(evidence, "count", count && view->clock == CLOCK_NONE ? NAN : (double)count);
    json_put_number(evidence, "written_bytes", bytes);
    json_put_number(evidence, "seconds", view_seconds(view, seconds));
    json_put_number(evidence, "interval_seconds",
                    view_seconds(view, count > 1 ? (windows[count - 1].start - windows->start) /
                                                       (double)(count - 1)
                                                 : NAN));
    json_put_rounded(evidence, "read_pace", pace);
    json_put_rounded(evidence, "stalled_seconds", stalled);
    json_put_rounded(evidence, "stalled_share", ratio(stalled, reading));
    free(windows);
}
