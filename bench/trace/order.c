/* Passes over the dataset: epochs against duplicates, and the order within and across files. */
#include "trace/view.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_FILES_FOR_ORDER = 6 };

#define MOST 0.9

static bool visit_is_whole(const View *view, const Use *use, size_t visit)
{
    return (double)use->visits[visit].bytes >= MOST * (double)view->files[use->file].extent;
}

/* Of the processes that CHOSEN marks, or of all readers. The ends of a life are left off, since a
 * worker may linger while its successor starts. */
static double processes_alive_at_once(const View *view, const bool *chosen)
{
    Period *lives = view_allocate(view, view->job->process_count, sizeof *lives);
    size_t count = 0;
    for (size_t i = 0; lives && i < view->job->process_count; i++) {
        const Process *process = &view->job->processes[i];
        double margin = (process->end - process->start) / 10;
        if (chosen ? chosen[i] : view->processes[i].files > 0)
            lives[count++] = (Period){process->start + margin, process->end - margin};
    }
    double most = intervals_overlap(view, lives, count, 1);
    free(lives);
    return most;
}

/* Processes that live at once and each read nearly every file before any file twice. With shuffled
 * epochs a worker also comes to every file in the end, but repeats some long before. */
static double whole_readers_count(const View *view)
{
    size_t count = view->job->process_count;
    struct {
        double first_repeat;
        uint64_t files;
    } *passes = view_allocate(view, count, sizeof *passes);
    bool *whole = view_allocate(view, count, sizeof *whole);
    double readers = NAN;
    if (passes && whole) {
        for (size_t i = 0; i < count; i++)
            passes[i].first_repeat = INFINITY;
        for (size_t i = 0; i < view->reading_count; i++) {
            const Use *use = view->reading[i];
            double *repeat = &passes[use->process].first_repeat;
            /* Counters do not say when a second pass began, only that it was before the end. */
            if (use->from_counters && use->totals.bytes / 2 >= use->extent)
                *repeat = MIN(*repeat, use->visits[0].end);
            else if (use->visits[1].bytes)
                *repeat = MIN(*repeat, use->visits[1].end);
        }
        for (size_t i = 0; i < view->reading_count; i++) {
            const Use *use = view->reading[i];
            uint64_t *files = &passes[use->process].files;
            *files += visit_is_whole(view, use, 0) && use->jumps <= use->totals.reads / 2 &&
                      use->visits[0].start <= passes[use->process].first_repeat;
            whole[use->process] = (double)*files >= MOST * (double)view->file_count;
        }
        readers = processes_alive_at_once(view, whole);
    }
    free(passes);
    free(whole);
    return isnan(readers) ? 0 : readers;
}

typedef struct {
    uint32_t file, process;
    const char *name;
    double start;
    double again; /* when the next epoch came to the file */
    double place;
} FilePass;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_start(const void *left, const void *right)
{
    return COMPARE(((const FilePass *)left)->start, ((const FilePass *)right)->start);
}

static int by_file(const void *left, const void *right)
{
    int order = COMPARE(((const FilePass *)left)->file, ((const FilePass *)right)->file);
    return order ? order : by_start(left, right);
}

static int by_again(const void *left, const void *right)
{
    return COMPARE(((const FilePass *)left)->again, ((const FilePass *)right)->again);
}

static int by_name(const void *left, const void *right)
{
    return strverscmp(((const FilePass *)left)->name, ((const FilePass *)right)->name);
}

/* The known passes through whole files, by file and then by time. */
static FilePass *passes_list(const View *view, size_t *count)
{
    FilePass *passes = view_allocate(view, 2 * view->reading_count, sizeof *passes);
    *count = 0;
    if (!passes)
        return NULL;
    for (size_t i = 0; i < 2 * view->reading_count; i++) {
        const Use *use = view->reading[i / 2];
        if (visit_is_whole(view, use, i % 2))
            passes[(*count)++] = (FilePass){use->file,
                                            use->process,
                                            view->job->names[use->file].text,
                                            use->visits[i % 2].start,
                                            NAN,
                                            0};
    }
    qsort(passes, *count, sizeof *passes, by_file);
    return passes;
}

/* Passes begun for each file by the time that most files had one. It shows ranks that each read
 * everything through workers that share it out. */
static double early_copies(const View *view)
{
    size_t count;
    FilePass *passes = passes_list(view, &count);
    double *firsts = view_allocate(view, count, sizeof *firsts);
    size_t files = 0;
    for (size_t i = 0; passes && firsts && i < count; i++) {
        if (!i || passes[i].file != passes[i - 1].file)
            firsts[files++] = passes[i].start;
    }
    double copies = 1;
    if (files >= LEAST_FILES_FOR_ORDER) {
        numbers_sort(firsts, files);
        size_t covered = (size_t)(MOST * (double)files);
        size_t early = 0;
        for (size_t i = 0; i < count; i++)
            early += passes[i].start < firsts[covered];
        copies = round((double)early / (double)covered);
    }
    free(passes);
    free(firsts);
    return copies;
}

void view_find_passes(View *view)
{
    double times_read = ratio((double)view->totals.bytes, (double)view->dataset_bytes);
    view->concurrent = NAN;
    if (view->has_shared)
        view->concurrent = (double)view->reader_count;
    else if (view->ordered)
        view->concurrent = processes_alive_at_once(view, NULL);
    if (times_read < 1.5 || (view->reader_count == 1 && !view->ordered))
        view->copies = 1;
    else if (view->has_shared || !view->ordered || !view->file_count)
        view->copies = NAN;
    else
        view->copies = fmax(1, fmax(whole_readers_count(view), early_copies(view)));
    view->epochs = times_read / view->copies;
}

/* Spearman's, between the order of `start` and the one that OTHER gives. */
static double order_correlation(FilePass *passes, size_t count,
                                int (*other)(const void *, const void *))
{
    if (count < LEAST_FILES_FOR_ORDER)
        return NAN;
    qsort(passes, count, sizeof *passes, by_start);
    for (size_t i = 0; i < count; i++)
        passes[i].place = (double)i;
    qsort(passes, count, sizeof *passes, other);
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += pow(passes[i].place - (double)i, 2);
    double n = (double)count;
    return 1 - 6 * squares / (n * (n * n - 1));
}

/* Parallel readers blur an order that repeats, so the bar is as low as chance allows: three
 * standard deviations of a shuffle's correlation. */
static bool orders_agree(double correlation, size_t count)
{
    return correlation >= fmin(fmax(3 / sqrt((double)count - 1), 0.5), 0.8);
}

/* The share of steps from a file to a process's next that go up by name. */
static double ascending_share(const View *view, FilePass *passes, size_t count)
{
    const FilePass **last = view_allocate(view, view->job->process_count, sizeof(FilePass *));
    double steps = 0;
    double ascents = 0;
    qsort(passes, count, sizeof *passes, by_start);
    for (size_t i = 0; last && i < count; i++) {
        const FilePass **before = &last[passes[i].process];
        steps += *before != NULL;
        ascents += *before && by_name(*before, &passes[i]) < 0;
        *before = &passes[i];
    }
    free(last);
    return steps >= LEAST_FILES_FOR_ORDER ? ascents / steps : NAN;
}

static void across_files_describe(const View *view, Json *order, Json *reshuffle)
{
    size_t count;
    FilePass *passes = passes_list(view, &count);
    if (!passes)
        return;
    size_t copies = view->copies >= 1 ? (size_t)view->copies : count;
    size_t files = 0;
    for (size_t i = 0; view->ordered && i < count; i++) {
        if (files && passes[i].file == passes[files - 1].file)
            continue;
        FilePass first = passes[i];
        if (i + copies < count && passes[i + copies].file == first.file && !view->has_counters)
            first.again = passes[i + copies].start;
        passes[files++] = first;
    }
    double by_names = order_correlation(passes, files, by_name);
    bool sorted = orders_agree(by_names, files) || ascending_share(view, passes, files) > MOST;
    json_put_string(order, "across_files", isnan(by_names) ? NULL : sorted ? "sorted" : "shuffled");
    json_put_rounded(order, "name_correlation", by_names);

    size_t repeated = 0;
    for (size_t i = 0; i < files; i++) {
        if (!isnan(passes[i].again))
            passes[repeated++] = passes[i];
    }
    double by_epochs = order_correlation(passes, repeated, by_again);
    json_put_count(reshuffle, "files_compared", repeated);
    json_put_rounded(reshuffle, "order_correlation", by_epochs);
    json_put(reshuffle, "reshuffled", NULL);
    if (!isnan(by_epochs))
        json_put_bool(reshuffle, "reshuffled", !orders_agree(by_epochs, repeated));
    free(passes);
}

static void within_files_describe(const View *view, Json *order, Json *evidence)
{
    uint64_t jumps = 0;
    uint64_t reads = 0;
    double jumping_bytes = 0;
    bool known = true;
    for (size_t i = 0; i < view->reading_count; i++) {
        const Use *use = view->reading[i];
        uint64_t filled = 0;
        for (size_t bucket = 0; bucket < SIZE_BUCKETS; bucket++)
            filled += use->sizes[bucket];
        jumps += MIN(use->jumps, filled);
        reads += filled;
        known &= view->ordered || __builtin_popcountll(use->threads) < 2;
        jumping_bytes += filled && use->jumps > filled / 2 ? (double)use->totals.bytes : 0;
    }
    if (!known)
        jumping_bytes = NAN;
    double share = known ? ratio((double)jumps, (double)reads) : NAN;
    const char *word = share < 0.1 ? "sequential" : share < 0.5 ? "mixed" : "random";
    json_put_string(order, "within_files", isnan(share) ? NULL : word);
    json_put_number(evidence, "reads", known ? (double)jumps : NAN);
    json_put_rounded(evidence, "share", share);
    json_put_rounded(evidence, "share_of_bytes", ratio(jumping_bytes, (double)view->totals.bytes));
    json_put_bool(evidence, "estimated", view->has_counters);
}

void view_describe_order(const View *view, Json *document)
{
    json_put_rounded(document, "epochs", view->epochs);
    Json *order = json_put_object(document, "order");
    within_files_describe(view, order, evidence_add(document, "random_reads"));
    across_files_describe(view, order, evidence_add(document, "reshuffle"));

    Json *evidence = evidence_add(document, "duplicate_reads");
    json_put_rounded(evidence, "times_read",
                     ratio((double)view->totals.bytes, (double)view->dataset_bytes));
    json_put_number(evidence, "copies", view->copies);
    json_put_number(evidence, "wasted_bytes",
                    round((double)view->totals.bytes * (1 - 1 / view->copies)));
}
