/* From a job's document to a workload that repeats its I/O. */
#include "trace/trace.h"

#include "base/array.h"
#include "base/units.h"

#include <math.h>

enum { RECORD_BYTES = 100000, BATCH_BYTES = 4 << 20, SAMPLE_FILE_BYTES = 1 << 20, TOKEN_BYTES = 4 };

typedef struct {
    const Json *job;
    Json *workload;
    Json *unknowns;
    double files, record_bytes;
    bool loose; /* one sample to a file */
} WorkloadDraft;

static void unknown_add(const WorkloadDraft *draft, const char *sentence)
{
    json_put_string(draft->unknowns, NULL, sentence);
}

/* Sets KEY to VALUE, or the nearest that a workload allows; NAN gives the least. Returns that. */
static double count_put(const WorkloadDraft *draft, const char *key, double value, double least,
                        double greatest)
{
    double allowed = fmin(fmax(round(value), least), greatest);
    if (value > greatest)
        json_put_format(draft->unknowns, NULL, "The job's %s of %s is more than a workload allows.",
                        key, units_count(value).text);
    json_put_number(draft->workload, key, allowed);
    return allowed;
}

static bool files_are_read_whole(const Json *job)
{
    return json_number(job, "requests.usual_bytes") >=
           0.9 * json_number(job, "dataset.file_bytes.median");
}

static double request_bytes(const Json *job)
{
    double usual = json_number(job, "requests.usual_bytes");
    return isnan(usual) ? json_number(job, "requests.mean_bytes") : usual;
}

/* Token files give reads of any one size at random places, and need no index. */
static void random_reads_derive(WorkloadDraft *draft)
{
    const Json *job = draft->job;
    json_put_string(draft->workload, "format", "tokens");
    json_put_string(draft->workload, "access", "random");
    json_put_string(draft->workload, "until", "read");
    count_put(draft, "shards", draft->files, 1, 1e7);
    count_put(draft, "size", json_number(job, "dataset.bytes"), 1, 0x1p53);
    draft->record_bytes = TOKEN_BYTES * count_put(draft, "sequence_length",
                                                  request_bytes(job) / TOKEN_BYTES, 1, 0x1p26);
    unknown_add(draft, "What the files hold, and the CPU cost of decoding it: the workload reads "
                       "token files of the same size at random, in reads of the job's usual size.");
    json_put_string(draft->workload, "reading", "blocking");
    json_put_string(draft->workload, "engine", "threads");
    const Json *readers = json_get(job, "evidence.readers");
    count_put(draft, "workers",
              json_number(readers, "concurrent_processes") *
                  fmax(json_number(readers, "threads_per_process"), 1),
              1, 1024);
}

static void shape_derive(WorkloadDraft *draft)
{
    const Json *dataset = json_get(draft->job, "dataset");
    const char *container = json_string(dataset, "container", NULL);
    double mean = json_number(dataset, "file_bytes.mean");
    draft->loose = container ? json_equals(dataset, "container", "files")
                             : mean < SAMPLE_FILE_BYTES || files_are_read_whole(draft->job);
    if (!container) {
        container = draft->loose ? "files" : "tfrecord";
        json_put_format(draft->unknowns, NULL,
                        "The files' format: the workload uses \"%s\" with the same sizes.",
                        container);
    }
    json_put_string(draft->workload, "format", container);
    json_put_string(draft->workload, "content", "random");
    json_put_string(draft->workload, "until", "read");
    unknown_add(draft, "What the files hold, and the CPU cost of decoding it: the workload reads "
                       "random bytes and decodes nothing.");
    if (draft->loose) {
        json_put_bool(draft->workload, "loose_files", true);
        json_put_count(draft->workload, "classes", 0);
        json_put_number(draft->workload, "records", draft->files);
        draft->record_bytes = count_put(draft, "record_size", mean, 1, 2e9);
        count_put(draft, "record_deviation", json_number(dataset, "file_bytes.deviation"), 0, 2e9);
    } else {
        count_put(draft, "shards", draft->files, 1, 1e7);
        count_put(draft, "size", json_number(dataset, "bytes"), 1, 0x1p53);
        draft->record_bytes =
            count_put(draft, "record_size", fmin(RECORD_BYTES, mean / 16), 1, 2e9);
        unknown_add(draft, "The size of a record inside a shard. Shards are generated at the job's "
                           "mean size, with records of at most 100 kB.");
    }
    if (json_number(draft->job, "epochs") < 1.5)
        unknown_add(draft, "Whether the dataset has more files: the trace holds no second epoch, "
                           "and the workload has only the files that were read.");
}

static void reads_derive(const WorkloadDraft *draft, double loaders)
{
    const Json *job = draft->job;
    double usual = request_bytes(job);
    /* Where files are read whole, what came back is the file's size and not the request's. */
    if (files_are_read_whole(job))
        usual = ceil(json_number(job, "dataset.file_bytes.greatest") / 4096) * 4096;
    count_put(draft, "read_size", usual, 512, 0x1p30);
    if (!json_equals(job, "order.within_files", "sequential"))
        unknown_add(draft, "Where the job jumped inside its files: most bytes were read in order, "
                           "so the workload reads each "
                           "from front to back.");

    const Json *readers = json_get(job, "evidence.readers");
    double at_once = json_number(readers, "files_at_once");
    double processes = json_number(readers, "concurrent_processes");
    double depth = json_number(readers, "reads_in_flight_per_file");
    if (isnan(at_once))
        unknown_add(draft, "How many files were read at once: the workload reads one for each "
                           "process.");
    if (isnan(depth))
        unknown_add(draft, "How many reads were in flight in one file: the workload keeps one.");
    count_put(draft, "interleave", fmax(at_once, processes) / loaders, 1, 4096);
    count_put(draft, "queue_depth", depth, 1, 1024);
    json_put_count(draft->workload, "open_ahead", 0);
    json_put_string(draft->workload, "engine", "threads");
}

static void order_derive(const WorkloadDraft *draft)
{
    const Json *job = draft->job;
    double epochs = json_number(job, "epochs");
    if (isnan(epochs)) {
        epochs = json_number(job, "evidence.duplicate_reads.times_read");
        unknown_add(draft, "Whether files were read again in a new epoch or by another process: "
                           "the workload takes it for epochs.");
    }
    count_put(draft, "epochs", epochs, 1, 1e9);
    json_put_bool(draft->workload, "shuffle_shards",
                  !json_equals(job, "order.across_files", "sorted"));
    json_put_count(draft->workload, "shuffle_buffer", 0);
    if (!json_string(job, "order.across_files", NULL))
        unknown_add(draft, "The order of files: the workload shuffles them.");
}

/* Accelerators that take batches at the job's mean rate. Returns how many loaders feed them. */
static double pace_derive(const WorkloadDraft *draft)
{
    double rate = json_number(draft->job, "time.bytes_per_second");
    if (!(rate > 0)) {
        unknown_add(draft, "The pace: the workload runs as fast as it goes, with one loader.");
        return 1;
    }
    double loaders = count_put(draft, "accelerators",
                               json_number(draft->job, "evidence.duplicate_reads.copies"), 1, 1024);
    double batch_bytes = fmin(BATCH_BYTES, json_number(draft->job, "dataset.bytes") / 32);
    double batch =
        count_put(draft, "batch_size", fmin(batch_bytes / draft->record_bytes, 256), 1, 256);
    json_put_rounded(draft->workload, "step_time",
                     fmin(fmax(batch * draft->record_bytes * loaders / rate, 1e-6), 3600));
    if (loaders > 1) {
        json_put_string(draft->workload, "loaders", "each");
        json_put_string(draft->workload, "sharding", "all");
    }
    json_put_format(draft->unknowns, NULL,
                    "The batch size, the step time, and how fast the job could have gone: they are "
                    "set to its mean of %s, which its storage or the tracer may have held down.",
                    units_byte_rate(rate).text);
    return loaders;
}

static void checkpoints_derive(const WorkloadDraft *draft)
{
    const Json *checkpoints = json_get(draft->job, "evidence.checkpoints");
    double bytes = json_number(checkpoints, "written_bytes");
    double interval = json_number(checkpoints, "interval_seconds");
    if (bytes > 0 && interval > 0) {
        count_put(draft, "checkpoint_size", bytes / json_number(checkpoints, "count"), 1, 0x1p53);
        json_put_rounded(draft->workload, "checkpoint_interval", fmin(interval, 1e6));
        unknown_add(draft, "Where checkpoints should go now: give `run` a --checkpoint-dir.");
    } else if (bytes > 0) {
        unknown_add(draft, "How often checkpoints are written: the workload writes none.");
    }
}

Json *trace_workload(const Json *document, Json *unknowns, Error *error)
{
    WorkloadDraft draft = {.job = json_get(document, "job"),
                           .unknowns = unknowns,
                           .files = json_number(document, "summary.files")};
    if (!draft.job || !(draft.files > 0)) {
        (void)error_set(error, ERROR_DATA,
                        "the traces show no dataset to make a workload of; name it with --dataset");
        return NULL;
    }
    draft.workload = json_new_object();
    if (!draft.workload) {
        (void)error_no_memory(error);
        return NULL;
    }
    json_put_string(draft.workload, "name", "traced");
    json_put_format(draft.workload, "description", "The I/O of a traced job: %s files, %s",
                    units_count(draft.files).text,
                    units_bytes(json_number(draft.job, "dataset.bytes")).text);
    if (json_is_true(draft.job, "incomplete"))
        unknown_add(&draft, "What the incomplete trace missed: the job may have read more.");
    order_derive(&draft);
    if (json_number(draft.job, "evidence.random_reads.share_of_bytes") >= 0.5) {
        random_reads_derive(&draft);
        pace_derive(&draft);
    } else {
        shape_derive(&draft);
        reads_derive(&draft, pace_derive(&draft));
    }
    checkpoints_derive(&draft);
    unknown_add(&draft, "Whether the job's reads came from storage or from the page cache.");
    return draft.workload;
}
