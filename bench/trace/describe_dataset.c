/* The dataset's files, the other classes, request sizes and time. */
#include "trace/view.h"

#include "base/file.h"
#include "base/numbers.h"
#include "trace/scan.h"

#include <math.h>
#include <stdlib.h>

static void classes_describe(const View *view, Json *document)
{
    Json *classes = json_put_object(document, "classes");
    for (FileClass class = 0; class < CLASS_COUNT; class ++) {
        Totals totals = {0};
        uint64_t files = 0;
        uint64_t most = 0;
        const char *example = NULL;
        for (size_t i = 0; i < view->job->name_count; i++) {
            const FileRow *file = &view->files[i];
            if (!file->used || file->class != class)
                continue;
            totals_add(&totals, &file->totals);
            if (!files++ || file->totals.bytes + file->totals.written_bytes > most) {
                most = file->totals.bytes + file->totals.written_bytes;
                example = view->job->names[i].text;
            }
        }
        Json *entry = json_put_object(classes, class_name(class));
        json_put_count(entry, "files", files);
        totals_describe(&totals, entry);
        json_put_count(entry, "writes", totals.writes);
        json_put_count(entry, "written_bytes", totals.written_bytes);
        json_put_string(entry, "example", example);
    }
}

/* What a name says of a file's content: "files" is one sample to a file. */
static const char *container_of(const char *path)
{
    static const char *const samples[] = {".jpg", ".jpeg", ".png", ".webp", ".bmp",
                                          ".tif", ".tiff", ".ppm", ".wav",  ".flac",
                                          ".mp3", ".mp4",  ".dcm"};
    const char *name = path_name(path);
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < COUNT_OF(samples); i++) {
        if (strcasecmp(dot, samples[i]) == 0)
            return "files";
    }
    if (strstr(name, ".tar"))
        return "webdataset";
    return strstr(name, ".tfrec") || (!dot && strstr(name, "-of-")) ? "tfrecord" : NULL;
}

static void files_describe(const View *view, Json *document)
{
    double *sizes = view_allocate(view, view->file_count, sizeof *sizes);
    if (!sizes)
        return;
    double mean = ratio((double)view->dataset_bytes, (double)view->file_count);
    double squares = 0;
    size_t count = 0;
    const char *first = NULL;
    size_t common = 0;
    for (size_t i = 0; i < view->job->name_count; i++) {
        if (view->files[i].class != CLASS_DATASET)
            continue;
        const char *path = view->job->names[i].text;
        sizes[count] = (double)view->files[i].bytes;
        squares += pow(sizes[count++] - mean, 2);
        if (!first) {
            first = path;
            common = (size_t)(path_name(path) - path);
        }
        while (common && (strncmp(path, first, common) != 0 || first[common - 1] != '/'))
            common--;
    }
    numbers_sort(sizes, count);
    double median = count ? sizes[count / 2] : NAN;
    const char *container = container_of(json_string(document, "classes.dataset.example", ""));

    Json *dataset = json_get(document, "dataset");
    json_put_format(dataset, "folder", "%.*s", (int)(common - (common > 1)), first ? first : "");
    json_put_string(dataset, "container", container);
    json_put_count(dataset, "bytes", view->dataset_bytes);
    Json *spread = json_put_object(dataset, "file_bytes");
    json_put_number(spread, "least", count ? sizes[0] : NAN);
    json_put_number(spread, "median", median);
    json_put_number(spread, "mean", round(mean));
    json_put_number(spread, "greatest", count ? sizes[count - 1] : NAN);
    json_put_number(spread, "deviation", round(sqrt(ratio(squares, (double)count))));
    free(sizes);

    Json *evidence = evidence_add(document, "small_files");
    json_put_count(evidence, "files", count);
    json_put_number(evidence, "median_bytes", median);
    json_put_rounded(evidence, "bytes_per_open",
                     ratio((double)view->totals.bytes, (double)view->totals.opens));
    json_put(evidence, "one_sample_each", NULL);
    if (container)
        json_put_bool(evidence, "one_sample_each", strcmp(container, "files") == 0);
}

/* The median of the uses' usual sizes, weighted by bytes. */
static double usual_bytes_find(const View *view)
{
    uint64_t low = 0;
    uint64_t high = JOB_VALUE_LIMIT;
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        uint64_t below = 0;
        for (size_t i = 0; i < view->reading_count; i++)
            below += view->reading[i]->usual_bytes <= middle ? view->reading[i]->totals.bytes : 0;
        if (below > view->totals.bytes / 2)
            high = middle;
        else
            low = middle + 1;
    }
    return low && low < JOB_VALUE_LIMIT ? (double)low : NAN;
}

static void requests_describe(const View *view, Json *document)
{
    Json *requests = json_put_object(document, "requests");
    Json *histogram = json_put_array(requests, "histogram");
    uint64_t filled = 0;
    uint64_t small = 0;
    double small_bytes = 0;
    for (size_t bucket = 0; bucket < SIZE_BUCKETS; bucket++) {
        uint64_t reads = 0;
        for (size_t i = 0; i < view->reading_count; i++)
            reads += view->reading[i]->sizes[bucket];
        filled += reads;
        if (bucket < SMALL_BUCKETS) {
            small += reads;
            small_bytes += (double)reads * (double)size_bucket_limit(bucket);
        }
        Json *entry = json_put_object(histogram, NULL);
        json_put_count(entry, "least_bytes", bucket ? size_bucket_limit(bucket - 1) + 1 : 1);
        json_put_number(entry, "greatest_bytes",
                        bucket + 1 < SIZE_BUCKETS ? (double)size_bucket_limit(bucket) : NAN);
        json_put_count(entry, "reads", reads);
    }
    for (size_t i = 0; i < view->reading_count; i++)
        small -= view->reading[i]->small_tails;
    double usual = usual_bytes_find(view);
    json_put_count(requests, "empty_reads", view->totals.reads - MIN(filled, view->totals.reads));
    json_put_rounded(requests, "mean_bytes", ratio((double)view->totals.bytes, (double)filled));
    json_put_number(requests, "usual_bytes", usual);

    Json *evidence = evidence_add(document, "small_reads");
    json_put_count(evidence, "limit_bytes", size_bucket_limit(SMALL_BUCKETS - 1));
    json_put_count(evidence, "reads", small);
    json_put_rounded(evidence, "share", ratio((double)small, (double)filled));
    json_put_rounded(evidence, "greatest_share_of_bytes",
                     ratio(MIN(small ? small_bytes : 0, (double)view->totals.bytes),
                           (double)view->totals.bytes));
    json_put_number(evidence, "usual_bytes", usual);
}

static void time_describe(const View *view, Json *document)
{
    const Totals *totals = &view->totals;
    double seconds = view_seconds(view, view->reads.end - view->reads.start);
    Json *time = json_put_object(document, "time");
    json_put_number(time, "first_read", view_seconds(view, view->reads.start - view->origin));
    json_put_number(time, "reading_seconds", seconds);
    json_put_rounded(time, "bytes_per_second", ratio((double)totals->bytes, seconds));
    json_put_rounded(time, "open_seconds", totals->open_seconds);
    json_put_rounded(time, "metadata_seconds", totals->metadata_seconds);
    json_put_rounded(time, "read_seconds", totals->read_seconds);

    double worst = NAN;
    for (size_t i = 0; i < view->job->process_count; i++) {
        const ProcessRow *row = &view->processes[i];
        double threads = MAX(1, __builtin_popcountll(row->threads));
        double share = ratio(row->totals.metadata_seconds / threads,
                             view_seconds(view, row->last_read - row->first_read));
        if (view->job->processes[i].rank != RANK_SHARED && !isnan(share))
            worst = fmax(worst, MIN(share, 1));
    }
    Json *evidence = evidence_add(document, "metadata");
    json_put_rounded(evidence, "seconds", totals->metadata_seconds);
    json_put_rounded(evidence, "seconds_per_open",
                     ratio(totals->metadata_seconds, (double)totals->opens));
    json_put_rounded(evidence, "stats_per_open",
                     ratio((double)totals->stats, (double)totals->opens));
    json_put_rounded(
        evidence, "share_of_io",
        ratio(totals->metadata_seconds, totals->metadata_seconds + totals->read_seconds));
    json_put_rounded(evidence, "worst_process_share", worst);
}

void view_describe_dataset(const View *view, Json *document)
{
    classes_describe(view, document);
    files_describe(view, document);
    requests_describe(view, document);
    time_describe(view, document);
}
