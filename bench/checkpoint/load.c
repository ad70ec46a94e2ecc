#include "checkpoint/load.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/random.h"
#include "base/units.h"
#include "checkpoint/writers.h"
#include "store/store.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MEMORY_BYTES (32 * MIB) /* for all writers */

enum { WRITERS_MOST = 8 };

typedef struct {
    RunContext *run;
    Gauges *gauges; /* one for each writer, and one for the thread that starts them */
    char folder[PATH_MAX + 64];
    Checkpoint checkpoint;
    Writers writers;
} Checkpointer;

bool checkpoint_check(const CheckpointSettings *settings, const char *folder, Error *error)
{
    if (settings->bytes == 0)
        return !*folder ||
               error_set(error, ERROR_USAGE, "--checkpoint-dir needs --checkpoint-size");
    if (!*folder)
        return error_set(error, ERROR_USAGE, "checkpoints need a folder: give --checkpoint-dir");
    StoreStatus status;
    if (store_abilities(folder)->folders && store_stat(folder, &status) == 0 &&
        status.kind != STORE_FOLDER)
        return error_set(error, ERROR_DATA, "%s: --checkpoint-dir is not a folder", folder);
    return checkpoint_check_space(folder, settings->bytes, &(double){0}, error);
}

/* A save that the end of the run cuts short is no failure of the run's. */
static bool bytes_count(void *context, size_t part, uint64_t bytes, Error *error)
{
    const Checkpointer *checkpointer = context;
    gauge_add(&checkpointer->gauges[part], COUNTER_CHECKPOINT_BYTES, bytes);
    return !control_stopping(&checkpointer->run->control) ||
           error_set(error, ERROR_INTERRUPTED, "the run is over");
}

/* Makes the bytes of the next save, while the accelerators still work. */
static bool save_prepare(Checkpointer *checkpointer, Error *error)
{
    const RunContext *run = checkpointer->run;
    Checkpoint *checkpoint = &checkpointer->checkpoint;
    checkpoint->seed =
        random_derive(random_derive(clock_now_ns(), (uint64_t)getpid()), run->request.rank);
    snprintf(checkpointer->folder, sizeof checkpointer->folder,
             "%s/" CHECKPOINT_PREFIX "%012" PRIx64, run->site.checkpoint_folder,
             checkpoint->seed >> 16);
    return writers_fill(&checkpointer->writers, checkpoint, error);
}

static bool save_make(Checkpointer *checkpointer, Error *error)
{
    RunContext *run = checkpointer->run;
    const Checkpoint *checkpoint = &checkpointer->checkpoint;
    bool blocks = run->workload.checkpoint.mode == CHECKPOINT_BLOCKING;
    bool goes_on = !blocks || control_hold(&run->control);
    Snapshot start = recorder_snapshot(run->recorder);
    bool saved = goes_on && store_make_folders(checkpoint->folder, error) &&
                 writers_save(&checkpointer->writers, checkpoint, error) &&
                 checkpoint_commit(checkpoint, error);
    Snapshot end = recorder_snapshot(run->recorder);
    if (blocks)
        control_release(&run->control);
    if (!goes_on)
        return false;
    Snapshot span = snapshot_between(&start, &end);
    if (saved || error->kind == ERROR_INTERRUPTED)
        recorder_checkpoint(run->recorder, &span, saved);
    checkpoint_remove(checkpoint);
    for (size_t i = 0; saved && i < checkpointer->writers.count; i++)
        gauge_add(&checkpointer->gauges[checkpoint->writers], COUNTER_CPU_OTHER,
                  checkpointer->writers.parts[i].cpu_ns);
    return saved;
}

static void *checkpointer_main(void *argument)
{
    Checkpointer *checkpointer = argument;
    RunContext *run = checkpointer->run;
    uint64_t interval_ns = run->workload.checkpoint.interval_ns;
    Error error = {0};
    bool ready = save_prepare(checkpointer, &error);
    if (control_await_start(&run->control) && ready) {
        for (uint64_t due_ns = clock_now_ns() + interval_ns;
             control_sleep_until(&run->control, due_ns, true) && save_make(checkpointer, &error) &&
             save_prepare(checkpointer, &error);) {
            /* After a blocking save that outlasted the interval, the job still gets its turn. */
            due_ns += interval_ns;
            bool blocks = run->workload.checkpoint.mode == CHECKPOINT_BLOCKING;
            if (due_ns < clock_now_ns())
                due_ns = clock_now_ns() + (blocks ? interval_ns : 0);
        }
    }
    if (error.kind != ERROR_NONE && error.kind != ERROR_INTERRUPTED)
        run_fail(run, &error);
    control_done(&run->control, PENDING_REPORT);
    control_done(&run->control, PENDING_IO);
    return NULL;
}

static void *checkpointer_open(RunContext *run, Measurement *measurement, Error *error)
{
    (void)measurement;
    uint64_t bytes = run->workload.checkpoint.bytes;
    if (!checkpoint_check(&run->workload.checkpoint, run->site.checkpoint_folder, error))
        return NULL;
    Checkpointer *checkpointer = calloc(1, sizeof *checkpointer);
    if (!checkpointer) {
        error_no_memory(error);
        return NULL;
    }
    /* Each accelerator is a training rank. */
    unsigned writers = (unsigned)MIN(MAX(run->workload.accelerators.count, 1), WRITERS_MOST);
    checkpointer->run = run;
    checkpointer->checkpoint = (Checkpoint){
        .folder = checkpointer->folder,
        .bytes = bytes,
        .writers = writers,
        .block_bytes = checkpoint_block_bytes(bytes, writers, MEMORY_BYTES / WRITERS_MOST),
    };
    return checkpointer;
}

static bool checkpointer_prepare(void *load, Error *error)
{
    Checkpointer *checkpointer = load;
    RunContext *run = checkpointer->run;
    const Checkpoint *checkpoint = &checkpointer->checkpoint;
    if (checkpoint->bytes == 0)
        return true;
    Writers *writers = &checkpointer->writers;
    *writers = (Writers){.advance = bytes_count, .context = checkpointer};
    if (!writers_open(writers, checkpoint->writers, checkpoint->block_bytes, error))
        return false;
    for (unsigned i = 0; i < checkpoint->writers; i++)
        writers->parts[i].writer = i;
    checkpointer->gauges = run_gauges(run, checkpoint->writers + 1, error);
    return checkpointer->gauges && run_thread_start(run, "checkpoint", checkpointer_main,
                                                    checkpointer, OWES(PENDING_IO), error);
}

static void checkpointer_release(void *load)
{
    writers_close(&((Checkpointer *)load)->writers);
}

static void checkpointer_finish(void *load, Measurement *measurement)
{
    const Checkpointer *checkpointer = load;
    const Workload *workload = &checkpointer->run->workload;
    if (workload->checkpoint.mode == CHECKPOINT_BLOCKING && workload->checkpoint.bytes > 0 &&
        workload->accelerators.count == 0)
        measurement_note(measurement, "Blocking checkpoints had no emulated GPUs to stop.");
    if (checkpointer->checkpoint.bytes > 0 && measurement->checkpoints.count == 0)
        measurement_note(measurement,
                         "The run ended before a checkpoint was complete. Run for longer, "
                         "or lower --checkpoint-interval.");
}

const LoadType checkpoint_load = {
    .open = checkpointer_open,
    .prepare = checkpointer_prepare,
    .release = checkpointer_release,
    .finish = checkpointer_finish,
    .close = free,
};
