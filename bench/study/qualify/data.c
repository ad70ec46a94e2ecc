/* The data of a qualification: finding it, or writing it, which is measured too. */
#include "study/qualify/session.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "base/watchdog.h"
#include "checkpoint/load.h"
#include "console/console.h"
#include "host/host.h"
#include "job/trial.h"
#include "pipeline/setup.h"

#include <math.h>

enum {
    PHOTOS_LEAST = 1000, /* fewer loose pictures are somebody's files rather than a dataset */
    SHARDS_LEAST = 16,
    SHARDS_MOST = 1024,
    PROBE_RECORD_BYTES = 64000,
    PROBE_GROWTH = 16,
    SMALL_FILE_BYTES = 16000,
    SMALL_FILES_MOST = 20000,
};

#define SHARD_BYTES 16e6
#define PROBE_BYTES_FIRST 2e6
#define DATASET_BYTES_LEAST 4e6
#define SMALL_FILES_PER_SECOND 1000.0

/* The dataset's size follows from the budget alone, so that two qualifications compare. It is this
 * many bytes for each second, and more of them in a longer one, where less goes to starting up. */
#define BUDGET_BYTES_LEAST 2e6
#define BUDGET_BYTES_MOST 27e6
#define BUDGET_BYTES_GROWTH 0.09e6

/* Generating may take this many times its share of the budget. */
#define OVERRUN_TIMES 1.5

static uint64_t shards_for(double bytes)
{
    return (uint64_t)fmin(fmax(bytes / SHARD_BYTES, SHARDS_LEAST * cluster_size()), SHARDS_MOST);
}

static bool holds_manifest(const Session *session, Error *error)
{
    Text path = {0};
    text_format(&path, "%s/" MANIFEST_NAME, session->request->folder);
    bool holds = store_stat(text_string(&path), &(StoreStatus){0}) == 0;
    text_free(&path);
    cluster_broadcast(&holds, sizeof holds, error);
    return holds;
}

static bool dataset_adopt(Session *session, Error *error)
{
    const QualifyRequest *request = session->request;
    bool found = !session->generated.generation.generation;
    session->dataset =
        trial_subset(session->whole,
                     found && request->size_bytes ? (double)request->size_bytes : INFINITY, error);
    if (!session->dataset)
        return false;
    if (!json_get(session->result, "dataset")) {
        json_put(session->result, "dataset", dataset_describe(session->whole));
        json_put_bool(session->result, "generated", !found);
    }
    if (!request->keep_shuffle)
        trial_trim_shuffle(&session->workload, session->dataset);
    if (session->dataset->shard_count < session->whole->shard_count)
        json_put_format(json_get(session->result, "notes"), NULL,
                        "The runs read %s of the dataset, in evenly spaced files.",
                        units_bytes((double)session->dataset->total_bytes).text);
    return true;
}

/* What every run would refuse, whatever its data. Checkpoints may go in the folder just made. */
static bool settings_check(const Session *session, Error *error)
{
    const Workload *workload = &session->workload;
    if (checkpoint_check(&workload->checkpoint, session->job->site.checkpoint_folder, error))
        setup_check_engine(workload->read.engine, error);
    return cluster_agree(error);
}

bool data_find(Session *session, Error *error)
{
    Error absence = {0};
    Dataset *found =
        job_find_dataset(session->job, &session->request->folder, 1, &session->workload, &absence);
    bool writable = session->unwritable.kind == ERROR_NONE;
    if (found && (!writable || !format_get(found->container.kind)->single_record ||
                  found->shard_count >= PHOTOS_LEAST || dataset_manifest_count(found) > 0)) {
        session->whole = found;
        console_note("Using the dataset in %s: %s.", session->request->folder,
                     units_bytes((double)found->total_bytes).text);
        return dataset_adopt(session, error);
    }
    dataset_free(found);
    if (absence.kind == ERROR_INTERRUPTED || absence.kind == ERROR_USAGE ||
        !watchdog_check(&(Error){0}) || holds_manifest(session, error))
        return error_set(error, absence.kind, "%s", absence.message);
    return false;
}

bool data_survey(Session *session, Error *error)
{
    if (!scratch_survey(session, error) || !settings_check(session, error))
        return false;
    if (session->request->target || data_find(session, error) || error->kind != ERROR_NONE)
        return error->kind == ERROR_NONE;
    if (session->unwritable.kind != ERROR_NONE)
        return error_set(error, ERROR_DATA,
                         "%s, and holds no dataset that can be read. Name a folder that you may "
                         "write, or one with a dataset",
                         session->unwritable.message);
    if (session->workload.shape.content == CONTENT_RANDOM &&
        session->workload.run.until == UNTIL_DECODE)
        return error_set(error, ERROR_USAGE,
                         "--content random makes records that cannot be decoded; add --until parse "
                         "or --until read");
    console_note("%s holds no dataset to use, so one will be generated.", session->request->folder);
    return error->kind == ERROR_NONE;
}

/* The largest piece of writing speaks for the storage. */
static void writing_record(Session *session, const GenerateReport *report)
{
    Json *json = session_measurement(session, "write");
    if ((double)report->written_bytes <= fmax(json_number(json, "bytes"), 0))
        return;
    json_put_number(json, "bytes_per_second",
                    (double)report->written_bytes / report->write_seconds);
    json_put_count(json, "bytes", report->written_bytes);
    json_put_string(json, "reason", NULL);
}

static DatasetShape random_shape(FormatKind format, uint64_t record_bytes)
{
    return (DatasetShape){.format = format,
                          .content = CONTENT_RANDOM,
                          .record_bytes = record_bytes,
                          .shards = SHARDS_MOST};
}

static double writing_speed(const Session *session)
{
    return json_number(session_measurement(session, "write"), "bytes_per_second");
}

/* Nothing is known of the speed, so it writes a little, and then more while there is time. */
bool data_measure_writing(Session *session, double seconds, Error *error)
{
    double end = session_elapsed(session, error) + seconds;
    Error *failure = &session->unwritable;
    double bytes = 0;
    double next = PROBE_BYTES_FIRST;
    while (next > 2 * bytes && failure->kind == ERROR_NONE && error->kind == ERROR_NONE) {
        bytes = next;
        DatasetShape shape = random_shape(FORMAT_TFRECORD, PROBE_RECORD_BYTES);
        shape.size_bytes = (uint64_t)bytes;
        shape.shards = shards_for(bytes);
        ScratchDataset scratch = {0};
        if (scratch_write(session, &scratch, &shape, "writing", seconds, failure))
            writing_record(session, &scratch.generation.report);
        scratch_remove(session, &scratch);
        double affordable = writing_speed(session) * (end - session_elapsed(session, error)) / 2;
        next = scratch_fit(session, fmin(affordable, PROBE_GROWTH * bytes), error);
    }
    session_sort_failure(failure, session->whole ? &(Error){0} : NULL, error);
    if (isnan(writing_speed(session)))
        session_record(session, "write", NULL, failure->message);
    return error->kind == ERROR_NONE;
}

/* For one of PARTS datasets. */
static double size_by_budget(const Session *session, double parts)
{
    double seconds = clock_seconds(session->request->budget_ns) / parts;
    double each = fmin(fmax(BUDGET_BYTES_GROWTH * seconds, BUDGET_BYTES_LEAST), BUDGET_BYTES_MOST);
    return fmin(fmax(each * seconds, DATASET_BYTES_LEAST),
                2 * host_memory_bytes() * cluster_size());
}

/* A size that is firm is written in full, and what that takes beyond SECONDS joins the budget. */
static bool dataset_write(Session *session, double bytes, uint64_t shards, double seconds,
                          Error *error)
{
    const QualifyRequest *request = session->request;
    DatasetShape shape = workload_shape(&session->workload);
    shape.size_bytes = (uint64_t)fmax(bytes, (double)shape.record_bytes);
    shape.records = 0;
    if (!request->keep_shards && shape.shard_records != 1) {
        shape.shards = shards;
        shape.shard_records = 0;
    }
    double start = session_elapsed(session, error);
    ScratchDataset *scratch = &session->generated;
    if (!scratch_write(session, scratch, &shape, "generating",
                       request->size_is_firm ? 0 : OVERRUN_TIMES * seconds, error))
        return false;
    const GenerateReport *report = &scratch->generation.report;
    if (request->size_is_firm)
        session->budget_seconds += fmax(session_elapsed(session, error) - start - seconds, 0);
    if (!report->complete)
        json_put_format(json_get(session->result, "notes"), NULL,
                        "There was time to generate only %s of %s.",
                        units_bytes((double)report->bytes).text, units_bytes(bytes).text);
    if (!format_get(shape.format)->single_record && shape.compression == COMPRESSION_NONE)
        writing_record(session, report);
    session->whole = scratch_find(session, scratch, error);
    return session->whole && dataset_adopt(session, error);
}

bool data_generate(Session *session, double seconds, Error *error)
{
    const QualifyRequest *request = session->request;
    double bytes = (double)request->size_bytes;
    double affordable = fmax(writing_speed(session) * OVERRUN_TIMES * seconds, DATASET_BYTES_LEAST);
    if (bytes == 0) {
        bytes = scratch_fit(session, size_by_budget(session, 1), error);
    } else if (!request->size_is_firm && affordable < bytes) {
        json_put_format(json_get(session->result, "notes"), NULL,
                        "--duration left time to generate %s, not the %s of --size. Without "
                        "--duration it is generated in full.",
                        units_bytes(affordable).text, units_bytes(bytes).text);
        bytes = affordable;
    }
    return dataset_write(session, bytes, shards_for(bytes), seconds, error);
}

bool data_generate_for_check(Session *session, double least_bytes, uint64_t least_shards,
                             double seconds, Error *reason, Error *error)
{
    const ClusterTarget *target = session->request->target;
    Error failure = session->unwritable;
    double bytes = (double)session->request->size_bytes;
    if (bytes == 0 && failure.kind == ERROR_NONE) {
        bytes = size_by_budget(session, (double)target->job_count + (target->tier != TIER_NONE));
        bytes = scratch_fit(session, fmax(bytes, least_bytes), &failure);
    }
    uint64_t shards = MAX(shards_for(bytes), (uint64_t)fmin((double)least_shards, bytes / MIB));
    if (failure.kind == ERROR_NONE && dataset_write(session, bytes, shards, seconds, &failure))
        return true;
    session_sort_failure(&failure, reason, error);
    return false;
}

Json *data_measure_decoding(Session *session, double bytes, double seconds, Error *error)
{
    Workload workload = session->workload;
    workload.read.cache = CACHE_WARM;
    workload.read.reading = READING_AHEAD;
    workload.read.shuffle_buffer = 0;
    workload.shape.size_bytes = (uint64_t)bytes * cluster_size();
    workload.shape.records = workload.shape.shard_records = 0;
    workload.shape.shards = shards_for(bytes);
    Error failure = session->unwritable;
    ScratchDataset scratch = {0};
    Dataset *pictures = NULL;
    if (session->whole && !session->generated.generation.generation)
        pictures = trial_subset(session->whole, bytes, &failure); /* the user's own */
    else if (failure.kind == ERROR_NONE &&
             scratch_write(session, &scratch, &workload.shape, "writing pictures", 0, &failure))
        pictures = scratch_find(session, &scratch, &failure);
    session_sort_failure(&failure, &(Error){0}, error);
    Json *run =
        pictures ? session_run(session, workload, pictures, "decoding", seconds, &(Error){0}, error)
                 : NULL;
    dataset_free(pictures);
    scratch_remove(session, &scratch);
    return run;
}

/* Writing the files and removing them take most of the time. */
bool data_measure_opens(Session *session, double seconds, Json *check, RecipeSite site,
                        Error *error)
{
    Error reason = session->unwritable;
    DatasetShape shape = random_shape(FORMAT_FILES, SMALL_FILE_BYTES);
    shape.records = (uint64_t)fmin(ceil(seconds * SMALL_FILES_PER_SECOND), SMALL_FILES_MOST);
    ScratchDataset scratch = {0};
    Dataset *files = NULL;
    if (reason.kind == ERROR_NONE &&
        scratch_write(session, &scratch, &shape, "writing small files", seconds / 3, &reason))
        files = scratch_find(session, &scratch, &reason);
    Workload workload = session->workload;
    workload.run.until = UNTIL_READ;
    workload.run.epochs = 1;
    Json *run =
        files ? session_run(session, workload, files, "small files", seconds / 3, &reason, error)
              : NULL;
    session_sort_failure(&reason, &(Error){0}, error);
    if (error->kind == ERROR_NONE)
        session_record(session, "small_files", run, reason.message);
    workload.shape = shape;
    workload.run.duration_ns = (uint64_t)(1e9 * seconds);
    if (run && check)
        recipe_put_reading(check, site, &workload, files);
    json_free(run);
    dataset_free(files);
    cluster_agree(error); /* no rank is still reading them */
    scratch_remove(session, &scratch);
    return error->kind == ERROR_NONE;
}

bool data_measure_small_files(Session *session, double seconds, Error *error)
{
    return data_measure_opens(session, seconds, NULL, (RecipeSite){0}, error);
}

void data_keep(Session *session)
{
    ScratchDataset *scratch = &session->generated;
    if (!session->request->keep_dataset || !scratch->generation.generation || !session->whole)
        return;
    json_put_bool(session->result, "kept", true);
    json_put_format(json_get(session->result, "notes"), NULL, "The dataset was kept in %s.%s",
                    scratch->folder,
                    scratch->generation.report.complete
                        ? ""
                        : " The budget cut it short, so read it with --allow-partial.");
    generation_destroy(scratch->generation.generation);
    scratch->generation.generation = NULL;
}

bool data_release(Session *session, Error *error)
{
    ScratchDataset *scratch = &session->generated;
    data_keep(session);
    if (interrupt_signal() && scratch->generation.generation)
        console_note("Removing %s; a second Ctrl-C would leave it behind.", scratch->folder);
    scratch_remove(session, scratch);
    dataset_free(session->dataset);
    dataset_free(session->whole);
    session->dataset = session->whole = NULL;
    return watchdog_check(error);
}
