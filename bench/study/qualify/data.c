/* The steps that write. Each dataset gets a new folder, so nothing of the user's is touched. */
#include "study/qualify/session.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "console/console.h"
#include "host/host.h"
#include "job/trial.h"
#include "pipeline/checkpoint.h"
#include "pipeline/setup.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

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

/* Encoding the pictures' templates takes longer the larger the dataset, up to a few seconds. */
#define TEMPLATES_SECONDS 8.0
#define TEMPLATES_BYTES_PER_SECOND 30e6

static void progress_show(void *context, uint64_t done_bytes, uint64_t total_bytes, double seconds)
{
    console_progress("[%s] %s of %s  %s", (const char *)context,
                     units_bytes((double)done_bytes).text, units_bytes((double)total_bytes).text,
                     units_byte_rate((double)done_bytes / seconds).text);
}

/* A hidden folder is not taken for part of the user's dataset, even if a crash leaves it. */
static bool scratch_name(const Session *session, ScratchDataset *scratch, bool hidden, Error *error)
{
    int length = snprintf(scratch->folder, PATH_MAX, "%s/%s-%x-%x", session->request->folder,
                          hidden ? ".feedbench-qualify" : "feedbench-dataset", (unsigned)getpid(),
                          (unsigned)clock_now_ns());
    if (length >= PATH_MAX)
        error_system(error, ENAMETOOLONG, "%.200s", session->request->folder);
    return cluster_broadcast(scratch->folder, PATH_MAX, error);
}

/* SECONDS may be 0, for no limit. */
static bool scratch_write(Session *session, ScratchDataset *scratch, const DatasetShape *shape,
                          const char *label, double seconds, Error *error)
{
    bool hidden = scratch != &session->generated || !session->request->keep_dataset;
    GenerateRequest request = {.folder = scratch->folder,
                               .shape = *shape,
                               .seed = session->workload.run.seed + session->runs++,
                               .budget_ns = (uint64_t)(seconds * 1e9),
                               .progress = progress_show,
                               .progress_context = (void *)label};
    bool written = scratch_name(session, scratch, hidden, error) &&
                   job_generation_prepare(session->job, &request, &scratch->generation, error) &&
                   job_generation_write(&scratch->generation, error);
    console_progress_clear();
    return written;
}

static void scratch_remove(ScratchDataset *scratch)
{
    Error error = {0};
    if (scratch->generation.generation && cluster_is_leader()) {
        if (generation_remove(scratch->generation.generation, &error))
            rmdir(scratch->folder); /* if writing failed before the folder was claimed */
        else
            console_warn("%s; remove %s by hand", error.message, scratch->folder);
    }
    generation_destroy(scratch->generation.generation);
    scratch->generation.generation = NULL;
}

/* The budget may have cut the writing short. */
static Dataset *scratch_find(const Session *session, const ScratchDataset *scratch, Error *error)
{
    DatasetQuery query = {
        .split = "", .format = &session->workload.input.format, .allow_partial = true};
    Dataset *dataset = dataset_find(&(const char *){scratch->folder}, 1, &query, error);
    if (cluster_agree(error))
        return dataset;
    dataset_free(dataset);
    return NULL;
}

/* BYTES, or less if that would take over half of the free space; the leader's figure. */
static double size_fit(const Session *session, double bytes, Error *error)
{
    struct statvfs room;
    if (statvfs(session->request->folder, &room) == 0 && room.f_blocks > 0)
        bytes = fmin(bytes, (double)room.f_bavail * (double)room.f_frsize / 2);
    cluster_broadcast(&bytes, sizeof bytes, error);
    return bytes;
}

static uint64_t shards_for(double bytes)
{
    return (uint64_t)fmin(fmax(bytes / SHARD_BYTES, SHARDS_LEAST * cluster_size()), SHARDS_MOST);
}

static bool folder_survey(Session *session, Error *error)
{
    const char *folder = session->request->folder;
    session->made_folder = access(folder, F_OK) != 0 && mkdir(folder, 0777) == 0;
    int cause = errno;
    struct stat status;
    if (stat(folder, &status) != 0)
        return error_system(error, cause, "%s: the folder is missing, and cannot be made", folder);
    if (!S_ISDIR(status.st_mode))
        return error_set(error, ERROR_USAGE, "%s is no folder; qualify takes the folder to assess",
                         folder);
    if (access(folder, W_OK | X_OK) != 0)
        error_record(&session->unwritable, ERROR_DATA, errno, "%s: the folder is not writable",
                     folder);
    return true;
}

static bool holds_manifest(const Session *session, Error *error)
{
    Text path = {0};
    text_format(&path, "%s/" MANIFEST_NAME, session->request->folder);
    bool holds = access(text_string(&path), F_OK) == 0;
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
    json_put(session->result, "dataset", dataset_describe(session->whole));
    json_put_bool(session->result, "generated", !found);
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

bool data_survey(Session *session, Error *error)
{
    if (cluster_is_leader())
        folder_survey(session, error);
    if (!cluster_broadcast(&session->unwritable, sizeof session->unwritable, error) ||
        !settings_check(session, error))
        return false;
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
        holds_manifest(session, error))
        return error_set(error, absence.kind, "%s", absence.message);
    if (!writable)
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
        scratch_remove(&scratch);
        double affordable = writing_speed(session) * (end - session_elapsed(session, error)) / 2;
        next = size_fit(session, fmin(affordable, PROBE_GROWTH * bytes), error);
    }
    if (failure->kind != ERROR_NONE && (!session->whole || failure->kind == ERROR_INTERRUPTED))
        return error_set(error, failure->kind, "%s", failure->message);
    if (isnan(writing_speed(session)))
        session_record(session, "write", NULL, failure->message);
    return error->kind == ERROR_NONE;
}

static double size_choose(Session *session, double seconds, Error *error)
{
    const QualifyRequest *request = session->request;
    double wanted = (double)request->size_bytes;
    if (request->size_is_firm)
        return wanted;
    double affordable = writing_speed(session) * seconds * 2 / 3;
    if (wanted == 0 && seconds < TEMPLATES_SECONDS)
        affordable = fmin(affordable, seconds * TEMPLATES_BYTES_PER_SECOND);
    affordable = fmax(affordable, DATASET_BYTES_LEAST);
    if (wanted == 0)
        return size_fit(session, fmin(affordable, 2 * host_memory_bytes() * cluster_size()), error);
    if (affordable < wanted)
        json_put_format(json_get(session->result, "notes"), NULL,
                        "--duration left time to generate %s, not the %s of --size. Without "
                        "--duration it is generated in full.",
                        units_bytes(affordable).text, units_bytes(wanted).text);
    return fmin(affordable, wanted);
}

bool data_generate(Session *session, double seconds, Error *error)
{
    const QualifyRequest *request = session->request;
    DatasetShape shape = session->workload.shape;
    double bytes = size_choose(session, seconds, error);
    shape.size_bytes = (uint64_t)fmax(bytes, (double)shape.record_bytes);
    shape.records = 0;
    if (!request->keep_shards)
        shape.shards = shards_for(bytes);
    double start = session_elapsed(session, error);
    ScratchDataset *scratch = &session->generated;
    if (!scratch_write(session, scratch, &shape, "generating",
                       request->size_is_firm ? 0 : 1.5 * seconds, error))
        return false;
    if (request->size_is_firm)
        session->budget_seconds += fmax(session_elapsed(session, error) - start - seconds, 0);
    if (!format_get(shape.format)->single_record && shape.compression == COMPRESSION_NONE)
        writing_record(session, &scratch->generation.report);
    session->whole = scratch_find(session, scratch, error);
    return session->whole && dataset_adopt(session, error);
}

/* Writing the files and removing them take most of the time. */
bool data_measure_small_files(Session *session, double seconds, Error *error)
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
    if (reason.kind == ERROR_INTERRUPTED)
        error_record(error, reason.kind, 0, "%s", reason.message);
    if (error->kind == ERROR_NONE)
        session_record(session, "small_files", run, reason.message);
    json_free(run);
    dataset_free(files);
    cluster_agree(error); /* no rank is still reading them */
    scratch_remove(&scratch);
    return error->kind == ERROR_NONE;
}

void data_remove(Session *session, const Error *error)
{
    ScratchDataset *scratch = &session->generated;
    bool kept = session->request->keep_dataset && scratch->generation.generation && session->whole;
    json_put_bool(session->result, "kept", kept);
    if (kept) {
        json_put_format(json_get(session->result, "notes"), NULL, "The dataset was kept in %s.%s",
                        scratch->folder,
                        scratch->generation.report.complete
                            ? ""
                            : " The budget cut it short, so read it with --allow-partial.");
        generation_destroy(scratch->generation.generation);
        return;
    }
    if (error->kind == ERROR_INTERRUPTED && scratch->generation.generation)
        console_note("Removing %s; a second Ctrl-C would leave it behind.", scratch->folder);
    scratch_remove(scratch);
    if (session->made_folder)
        rmdir(session->request->folder);
}
