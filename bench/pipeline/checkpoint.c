#include "pipeline/checkpoint.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/pages.h"
#include "base/random.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define WRITE_BYTES (4 * MIB)

typedef struct {
    RunContext *run;
    Gauges *gauges;
} Checkpointer;

bool checkpoint_check(const CheckpointSettings *settings, const char *folder, Error *error)
{
    if (settings->bytes == 0)
        return !*folder ||
               error_set(error, ERROR_USAGE, "--checkpoint-dir needs --checkpoint-size");
    if (!*folder)
        return error_set(error, ERROR_USAGE, "checkpoints need a folder: give --checkpoint-dir");
    struct stat status;
    struct statvfs space;
    if (stat(folder, &status) != 0 || access(folder, W_OK) != 0 || statvfs(folder, &space) != 0)
        return error_system(error, errno, "%s: cannot write checkpoints there", folder);
    if (!S_ISDIR(status.st_mode))
        return error_set(error, ERROR_DATA, "%s: --checkpoint-dir is not a folder", folder);
    double free_bytes = (double)space.f_bavail * (double)space.f_frsize;
    if (space.f_blocks > 0 && free_bytes < (double)settings->bytes)
        return error_set(error, ERROR_DATA, "%s: a checkpoint takes %s and %s is free", folder,
                         units_bytes((double)settings->bytes).text, units_bytes(free_bytes).text);
    return true;
}

/* Returns 0 or an errno value. It stops early when the run does. */
static int checkpoint_fill(const Checkpointer *checkpointer, int descriptor, uint64_t *buffer,
                           uint64_t *written_bytes)
{
    const RunContext *run = checkpointer->run;
    uint64_t bytes = run->workload.checkpoint.bytes;
    Random random = {random_derive(clock_now_ns(), run->request.rank)};
    while (*written_bytes < bytes && !control_stopping(&run->control)) {
        size_t size = MIN(bytes - *written_bytes, WRITE_BYTES);
        for (size_t i = 0; i < divide_up(size, sizeof *buffer); i++)
            buffer[i] = random_next(&random);
        int failure = file_write_all(descriptor, buffer, size);
        if (failure)
            return failure;
        *written_bytes += size;
        gauge_add(checkpointer->gauges, COUNTER_CHECKPOINT_BYTES, size);
    }
    return *written_bytes == bytes && fsync(descriptor) != 0 ? errno : 0;
}

static bool checkpoint_write(const Checkpointer *checkpointer, uint64_t *buffer, Error *error)
{
    RunContext *run = checkpointer->run;
    char *path = string_format("%s/.feedbench-checkpoint-XXXXXX", run->site.checkpoint_folder);
    if (!path)
        return error_no_memory(error);
    Snapshot start = recorder_snapshot(run->recorder);
    uint64_t written_bytes = 0;
    int descriptor = mkostemp(path, O_CLOEXEC);
    int failure =
        descriptor < 0 ? errno : checkpoint_fill(checkpointer, descriptor, buffer, &written_bytes);
    Snapshot end = recorder_snapshot(run->recorder);
    if (descriptor >= 0) {
        close(descriptor);
        unlink(path);
    }
    if (failure)
        error_system(error, failure, "%s: cannot write a checkpoint", path);
    free(path);
    Snapshot span = snapshot_between(&start, &end);
    if (!failure)
        recorder_checkpoint(run->recorder, &span, written_bytes == run->workload.checkpoint.bytes);
    return !failure;
}

static void *checkpoint_main(void *argument)
{
    const Checkpointer *checkpointer = argument;
    RunContext *run = checkpointer->run;
    Error error = {0};
    uint64_t *buffer = pages_map(WRITE_BYTES);
    if (buffer)
        pages_touch(buffer, WRITE_BYTES);
    else
        error_no_memory(&error);
    if (control_await_start(&run->control)) {
        uint64_t interval_ns = run->workload.checkpoint.interval_ns;
        uint64_t cpu_ns = clock_thread_cpu_ns();
        for (uint64_t due_ns = clock_now_ns() + interval_ns;
             buffer && control_sleep_until(&run->control, due_ns, true) &&
             checkpoint_write(checkpointer, buffer, &error);
             due_ns = MAX(due_ns + interval_ns, clock_now_ns()))
            gauge_set(checkpointer->gauges, COUNTER_CPU_OTHER, clock_thread_cpu_ns() - cpu_ns);
    }
    if (error.kind != ERROR_NONE)
        run_fail(run, &error);
    pages_unmap(buffer, WRITE_BYTES);
    control_done(&run->control, PENDING_REPORT);
    control_done(&run->control, PENDING_IO);
    return NULL;
}

static void *checkpointer_open(RunContext *run, Measurement *measurement, Error *error)
{
    (void)measurement;
    if (!checkpoint_check(&run->workload.checkpoint, run->site.checkpoint_folder, error))
        return NULL;
    Checkpointer *checkpointer = calloc(1, sizeof *checkpointer);
    if (checkpointer)
        checkpointer->run = run;
    else
        error_no_memory(error);
    return checkpointer;
}

static bool checkpointer_prepare(void *load, Error *error)
{
    Checkpointer *checkpointer = load;
    RunContext *run = checkpointer->run;
    if (run->workload.checkpoint.bytes == 0)
        return true;
    checkpointer->gauges = run_gauges(run, 1, error);
    return checkpointer->gauges && run_thread_start(run, "checkpoint", checkpoint_main,
                                                    checkpointer, OWES(PENDING_IO), error);
}

static void checkpointer_finish(void *load, Measurement *measurement)
{
    const Checkpointer *checkpointer = load;
    if (checkpointer->run->workload.checkpoint.bytes > 0 && measurement->checkpoints.count == 0)
        measurement_note(measurement,
                         "The run ended before a checkpoint was complete. Run for longer, "
                         "or lower --checkpoint-interval.");
}

const LoadType checkpoint_load = {
    .open = checkpointer_open,
    .prepare = checkpointer_prepare,
    .finish = checkpointer_finish,
    .close = free,
};
