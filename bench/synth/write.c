#include "synth/write.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/units.h"
#include "base/watchdog.h"
#include "store/save.h"
#include "synth/output.h"
#include "synth/records.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

/* A writer waits for each of its writes, so there are more of them than CPUs. Small files are
 * synced in batches, which lets a filesystem commit many at once. */
enum { WRITERS_LEAST = 8, WRITERS_MOST = 48, BATCH_FILES = 256 };
#define BATCH_BYTES (16 * MIB)
#define SCRATCH_MEMORY_BYTES GIB
#define PROGRESS_STEP_BYTES (256 * KIB)

typedef struct WriteTask WriteTask;

typedef struct {
    WriteTask *job;
    uint8_t *scratch;
    Output output;
    Deflater *deflater;
    uint64_t unreported_bytes;
    uint64_t journal_bytes;
} Writer;

struct WriteTask {
    const GenerateRequest *request;
    const DatasetPlan *plan;
    const OutputFolder *folder;
    const Inventory *inventory;
    GeneratePart *part;
    Records records;
    uint64_t token; /* sets this process's drafts and journals apart */
    bool renames;   /* or else files are written in place */
    uint64_t batch_files;
    uint64_t start_ns;
    atomic_bool failed;
    pthread_mutex_t mutex; /* for the part's totals and the two below */
    uint64_t done_bytes;
    uint64_t next_progress_ns;
    Writer writers[WRITERS_MOST];
};

static void progress_add(Writer *writer)
{
    WriteTask *job = writer->job;
    uint64_t now_ns = clock_now_ns();
    pthread_mutex_lock(&job->mutex);
    job->done_bytes += writer->unreported_bytes;
    if (job->request->progress && now_ns >= job->next_progress_ns) {
        uint64_t total_bytes = job->inventory->missing_bytes;
        job->next_progress_ns = now_ns + 100 * NS_PER_MS;
        job->request->progress(job->request->progress_context, MIN(job->done_bytes, total_bytes),
                               total_bytes, clock_seconds(now_ns - job->start_ns));
    }
    pthread_mutex_unlock(&job->mutex);
    writer->unreported_bytes = 0;
}

/* Fails without an error when another writer has one. */
static bool writer_take(void *context, const uint8_t *data, size_t size, Error *error)
{
    Writer *writer = context;
    writer->unreported_bytes += size;
    if (writer->unreported_bytes >= PROGRESS_STEP_BYTES) {
        progress_add(writer);
        if (writer->job->failed || !interrupt_check(error) || !watchdog_check(error))
            return false;
    }
    return writer->deflater ? deflater_write(writer->deflater, data, size, error)
                            : output_write(&writer->output, data, size, error);
}

static bool writer_init(Writer *writer, WriteTask *job, Error *error)
{
    writer->job = job;
    writer->scratch = malloc(job->records.scratch_bytes);
    if (!writer->scratch)
        return error_no_memory(error);
    if (!output_init(&writer->output, error))
        return false;
    Compression compression = job->plan->shape.compression;
    if (compression == COMPRESSION_NONE)
        return true;
    writer->deflater = deflater_create(compression, output_write, &writer->output, error);
    return writer->deflater != NULL;
}

static void writer_free(Writer *writer)
{
    deflater_destroy(writer->deflater);
    output_free(&writer->output);
    watchdog_free(writer->scratch);
}

static void work_name(const WriteTask *job, const char *prefix, uint64_t number,
                      char name[PLAN_NAME_BYTES])
{
    snprintf(name, PLAN_NAME_BYTES, WORK_FOLDER "/%s%016" PRIx64 "-%" PRIu64, prefix, job->token,
             number);
}

/* Leaves the file at PATH open or, if it fails, nothing. */
static bool contents_write(Writer *writer, uint64_t file, const char *path, Error *error)
{
    const WriteTask *job = writer->job;
    if (output_open(&writer->output, path, plan_bytes(job->plan, file, file + 1), error) &&
        records_emit(&job->records, file, writer->scratch, (Sink){writer_take, writer}, error) &&
        (!writer->deflater || deflater_finish(writer->deflater, error)) &&
        output_finish(&writer->output, error))
        return true;
    store_discard(&writer->output.file);
    char name[PLAN_NAME_BYTES];
    plan_file_name(job->plan, file, name);
    if (error->kind == ERROR_DATA && watchdog_check(&(Error){0}))
        error_prefix(error, "%s/%s", job->folder->path, name);
    return false;
}

static bool draft_write(Writer *writer, uint64_t file, Receipt *receipt, Error *error)
{
    const WriteTask *job = writer->job;
    char name[PLAN_NAME_BYTES];
    char path[PATH_MAX];
    work_name(job, DRAFT_PREFIX, file, name);
    if (!contents_write(writer, file, folder_path(job->folder, name, path), error))
        return false;
    *receipt = writer->output.receipt;
    int failure = store_close(&writer->output.file);
    plan_file_name(job->plan, file, name);
    return !failure || error_system(error, failure, "%s/%s: cannot write", job->folder->path, name);
}

static void file_count(WriteTask *job, uint64_t file, Receipt receipt)
{
    pthread_mutex_lock(&job->mutex);
    job->part->written_files++;
    job->part->written_bytes += receipt.bytes;
    if (plan_has_shards(job->plan))
        job->part->receipts[file - job->part->first_file] = receipt;
    pthread_mutex_unlock(&job->mutex);
}

/* Such storage shows a file once it is closed, so the receipt is noted before that. It cannot
 * append either, so each receipt has a journal of its own. */
static bool file_write_in_place(Writer *writer, uint64_t file, Error *error)
{
    WriteTask *job = writer->job;
    Output *output = &writer->output;
    char name[PLAN_NAME_BYTES];
    char journal[PLAN_NAME_BYTES];
    char path[PATH_MAX];
    plan_file_name(job->plan, file, name);
    work_name(job, JOURNAL_PREFIX, file, journal);
    if (!contents_write(writer, file, folder_path(job->folder, name, path), error))
        return false;
    bool noted = !plan_has_shards(job->plan) || ledger_note(job->folder, journal, &(uint64_t){0},
                                                            file, &output->receipt, 1, error);
    int failure = noted ? store_finish(&output->file) : 0;
    store_discard(&output->file);
    if (failure == EEXIST) /* the receipt must not pass for that of another's file */
        store_remove(folder_path(job->folder, journal, path));
    if (!noted || failure)
        return noted && folder_refuses(job->folder, name, failure, error);
    file_count(job, file, output->receipt);
    return true;
}

static bool draft_publish(WriteTask *job, uint64_t file, Receipt receipt, Error *error)
{
    char draft[PLAN_NAME_BYTES];
    char name[PLAN_NAME_BYTES];
    work_name(job, DRAFT_PREFIX, file, draft);
    plan_file_name(job->plan, file, name);
    if (!folder_publish(job->folder, draft, name, error))
        return false;
    file_count(job, file, receipt);
    return true;
}

static bool batch_commit(WriteTask *job, unsigned thread, uint64_t first, const Receipt *receipts,
                         size_t count, Error *error)
{
    char name[PLAN_NAME_BYTES];
    for (size_t i = 0; i < count; i++) {
        work_name(job, DRAFT_PREFIX, first + i, name);
        if (receipts[i].bytes > 0 && !folder_sync(job->folder, name, error))
            return false;
    }
    work_name(job, JOURNAL_PREFIX, thread, name);
    if (plan_has_shards(job->plan) &&
        !ledger_note(job->folder, name, &job->writers[thread].journal_bytes, first, receipts, count,
                     error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (receipts[i].bytes > 0 && !draft_publish(job, first + i, receipts[i], error))
            return false;
    return true;
}

static bool budget_is_spent(const WriteTask *job)
{
    return job->request->budget_ns && clock_now_ns() - job->start_ns > job->request->budget_ns;
}

static bool batch_write(void *context, size_t batch, unsigned thread, Error *error)
{
    WriteTask *job = context;
    Writer *writer = &job->writers[thread];
    uint64_t offset = batch * job->batch_files;
    uint64_t first = job->inventory->first_file + offset;
    size_t count = MIN(job->batch_files, job->inventory->file_count - offset);
    Receipt receipts[BATCH_FILES] = {0};
    bool any = false;
    bool done = !job->failed;
    for (size_t i = 0; done && i < count && (offset + i == 0 || !budget_is_spent(job)); i++) {
        if (job->inventory->present[offset + i])
            continue;
        any = job->renames;
        done = (writer->job || writer_init(writer, job, error)) &&
               (job->renames ? draft_write(writer, first + i, &receipts[i], error)
                             : file_write_in_place(writer, first + i, error));
    }
    if (done && (!any || batch_commit(job, thread, first, receipts, count, error)))
        return true;
    job->failed = true;
    return error->kind == ERROR_NONE; /* the writer that failed first reports */
}

static bool job_run(WriteTask *job, Error *error)
{
    const Inventory *inventory = job->inventory;
    uint64_t begin_ns = clock_now_ns();
    if (getrandom(&job->token, sizeof job->token, GRND_NONBLOCK) < 0)
        job->token = begin_ns ^ (uint64_t)getpid() << 40;
    if (!records_init(&job->records, job->plan, job->request->cpus, error))
        return false;
    char names[2][PLAN_NAME_BYTES];
    work_name(job, DRAFT_PREFIX "trial-", 0, names[0]);
    work_name(job, DRAFT_PREFIX "trial-", 1, names[1]);
    job->renames = folder_can_rename(job->folder, names[0], names[1]);
    uint64_t writers = MIN(MAX(2 * job->request->cpus, WRITERS_LEAST), WRITERS_MOST);
    writers = MAX(MIN(writers, SCRATCH_MEMORY_BYTES / job->records.scratch_bytes), 1);
    /* With several batches each, the writers end together. */
    uint64_t files =
        MIN(BATCH_BYTES / plan_bytes(job->plan, 0, 1), inventory->file_count / writers / 4);
    job->batch_files = MIN(MAX(files, 1), BATCH_FILES);
    job->start_ns = clock_now_ns();
    bool done = parallel_for(divide_up(inventory->file_count, job->batch_files), (unsigned)writers,
                             batch_write, job, error);
    job->part->startup_ns = job->start_ns - begin_ns;
    job->part->write_ns = clock_now_ns() - job->start_ns;
    return done;
}

static GeneratePart *part_create(const Ledger *ledger, const Inventory *inventory)
{
    size_t receipts = ledger->receipts ? inventory->file_count : 0;
    size_t bytes = sizeof(GeneratePart) + receipts * sizeof(Receipt);
    GeneratePart *part = calloc(1, bytes);
    if (!part)
        return NULL;
    part->part_bytes = bytes;
    part->first_file = inventory->first_file;
    part->file_count = inventory->file_count;
    part->present_files = inventory->present_files;
    part->present_bytes = inventory->present_bytes;
    for (size_t i = 0; i < receipts; i++)
        if (inventory->present[i])
            part->receipts[i] = ledger->receipts[inventory->first_file + i];
    return part;
}

GeneratePart *part_write(const GenerateRequest *request, const Ledger *ledger,
                         const Inventory *inventory, Error *error)
{
    WriteTask job = {.request = request,
                     .plan = ledger->plan,
                     .folder = ledger->folder,
                     .inventory = inventory,
                     .part = part_create(ledger, inventory),
                     .mutex = PTHREAD_MUTEX_INITIALIZER};
    bool done = job.part ? inventory->present_files == inventory->file_count || job_run(&job, error)
                         : error_no_memory(error);
    for (size_t i = 0; i < WRITERS_MOST; i++)
        writer_free(&job.writers[i]);
    records_free(&job.records);
    if (done)
        return job.part;
    free(job.part);
    return NULL;
}
