#include "python/listener.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/pause.h"
#include "base/units.h"
#include "console/console.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define WARNING_NS (30 * NS_PER_SECOND)
#define TRACEBACK_NS (200 * NS_PER_MS)
#define EPOCH_LOOK_BUDGET 0.02 /* an epoch's ends are worth a look of their own */

bool listener_open(Listener *listener, RunContext *run, const LoaderPlace *place, Error *error)
{
    listener->run = run;
    listener->place = *place;
    listener->first_batch_seconds = listener->shortest_turn_seconds = NAN;
    pthread_mutex_init(&listener->mutex, NULL);
    condition_init(&listener->changed);
    if (!python_process_start(&listener->process, &run->request, place, error))
        return false;
    listener->waiting = calloc(MAX(place->credits, 1), sizeof *listener->waiting);
    listener->tree = tree_create(listener->process.keeper);
    return (listener->waiting && listener->tree) || error_no_memory(error);
}

void listener_close(Listener *listener)
{
    python_process_end(&listener->process);
    tree_destroy(listener->tree);
    free(listener->waiting);
}

/* How long the loader has had nothing to say. Pauses do not count. */
typedef struct {
    uint64_t since_ns;
    bool warned;
} Silence;

static Silence silence_begin(void)
{
    uint64_t paused_ns = pause_total_ns();
    return (Silence){clock_now_ns() - paused_ns, false};
}

/* False at --stall-timeout, after each process has printed where it is. */
static bool silence_check(Silence *silence, Listener *listener, const char *what, Error *error)
{
    uint64_t timeout_ns = listener->run->workload.run.stall_timeout_ns;
    uint64_t silent_ns = MAX(silence_begin().since_ns, silence->since_ns) - silence->since_ns;
    Quantity time = units_seconds(clock_seconds(silent_ns));
    if (timeout_ns == 0 || silent_ns < timeout_ns) {
        if (!silence->warned && silent_ns >= WARNING_NS)
            console_warn("the loader has %s for %s", what, time.text);
        silence->warned = silent_ns >= WARNING_NS;
        return true;
    }
    console_progress_clear();
    pthread_mutex_lock(&listener->mutex);
    tree_read(listener->tree, 1);
    tree_signal(listener->tree, SIGURG, TRACEBACK_NS);
    pthread_mutex_unlock(&listener->mutex);
    return error_set(error, ERROR_DATA,
                     "the loader has %s for %s, so it was ended as stalled (--stall-timeout); the "
                     "tracebacks above show where it was",
                     what, time.text);
}

bool listener_takes(const Listener *listener, const char *between_commas)
{
    return strstr(listener->ready.keywords, between_commas) != NULL;
}

bool listener_await_ready(Listener *listener, Error *error)
{
    Silence silence = silence_begin();
    Heard heard;
    while ((heard = python_process_hear(&listener->process, &listener->ready, error)) ==
           HEARD_NOTHING) {
        if (!interrupt_check(error) || !silence_check(&silence, listener, "been starting", error))
            return false;
    }
    if (listener_takes(listener, ",workers,"))
        tree_limit_workers(listener->tree, listener->place.workers);
    return heard == HEARD_READY;
}

TreeUsage listener_usage(Listener *listener)
{
    if (listener->finished)
        return listener->last_usage;
    TreeUsage usage = tree_read(listener->tree, listener->look_budget);
    listener->most_workers = MAX(listener->most_workers, usage.workers);
    return usage;
}

/* The state of one epoch. */
typedef struct {
    uint64_t number;
    uint64_t batches;
    uint64_t samples;
    uint64_t turns;
    uint64_t last_ns;
} Epoch;

static void epoch_open(Listener *listener, const Epoch *epoch, double seconds)
{
    unsigned workers = tree_read(listener->tree, epoch->number ? EPOCH_LOOK_BUDGET : 1).workers;
    listener->most_workers = MAX(listener->most_workers, workers);
    if (epoch->number == 0) {
        listener->first_batch_seconds = seconds;
    } else {
        listener->gap_seconds += seconds - listener->epoch_end_seconds;
        listener->gaps++;
    }
}

static void batch_note(Listener *listener, Epoch *epoch, const PythonMessage *batch)
{
    const RunContext *run = listener->run;
    double seconds = control_seconds(&run->control, batch->ready_ns);
    pthread_mutex_lock(&listener->mutex);
    if (epoch->batches++ == 0)
        epoch_open(listener, epoch, seconds);
    epoch->samples += batch->samples;
    double turn_start = listener->turns.last.seconds;
    turns_add_batch(&listener->turns, seconds, batch->samples, listener->most_workers);
    if (listener->turns.batches == 0 && epoch->turns++ > 0)
        listener->shortest_turn_seconds =
            fmin(listener->shortest_turn_seconds, seconds - turn_start);
    listener->largest_batch = MAX(listener->largest_batch, batch->samples);
    listener->batch_bytes = MAX(listener->batch_bytes, batch->bytes);
    bool partial = listener->largest_batch == run->workload.batch.batch_size &&
                   batch->samples < listener->largest_batch;
    listener->waiting[listener->batches++ % MAX(listener->place.credits, 1)] =
        (TakenBatch){batch->samples, partial, batch->ready_ns};
    if (listener->place.credits == 0)
        listener->taken++;
    pthread_cond_signal(&listener->changed);
    pthread_mutex_unlock(&listener->mutex);
}

/* A loader that waits for the accelerators is not stalled. */
static bool is_held_back(Listener *listener)
{
    pthread_mutex_lock(&listener->mutex);
    bool held = listener->taken < listener->batches;
    pthread_mutex_unlock(&listener->mutex);
    return held;
}

/* False when the run ended before the epoch did. */
static bool epoch_hear(Listener *listener, Epoch *epoch, Histogram *gaps_ns)
{
    RunContext *run = listener->run;
    Silence silence = silence_begin();
    Error error = {0};
    PythonMessage message;
    while (!control_stopping(&run->control)) {
        Heard heard = python_process_hear(&listener->process, &message, &error);
        if (heard == HEARD_END)
            return true;
        if (heard == HEARD_FAILURE)
            run_fail(run, &error);
        if (heard == HEARD_BATCH) {
            if (epoch->batches > 0)
                histogram_add(gaps_ns, message.ready_ns - epoch->last_ns, 1);
            epoch->last_ns = message.ready_ns;
            batch_note(listener, epoch, &message);
        }
        if (heard != HEARD_NOTHING || is_held_back(listener))
            silence = silence_begin();
        else if (!silence_check(&silence, listener, "given no batch", &error))
            control_abort(&run->control, RUN_STALLED, &error);
    }
    return false;
}

static void epoch_close(Listener *listener, const Epoch *epoch, bool complete)
{
    RunContext *run = listener->run;
    bool last = !complete || epoch->number + 1 == run->end_epoch;
    pthread_mutex_lock(&listener->mutex);
    listener->epoch_end_seconds = control_seconds(&run->control, clock_now_ns());
    if (complete)
        turns_end_epoch(&listener->turns);
    listener->last_usage = tree_read(listener->tree, last ? 1 : EPOCH_LOOK_BUDGET);
    listener->finished = last;
    double bytes = fmax(tree_bytes(&listener->last_usage) - listener->reported_bytes, 0);
    listener->reported_bytes += bytes;
    if (last)
        pthread_cond_broadcast(&listener->changed);
    pthread_mutex_unlock(&listener->mutex);

    recorder_bytes_read(run->recorder, epoch->number, (uint64_t)bytes);
    recorder_tally(run->recorder, epoch->number, &(Tally){.images = epoch->samples},
                   epoch->samples);
    if (!complete)
        return;
    if (epoch->samples == 0 && listener->place.world_size == 1) {
        Error error = {0};
        error_record(&error, ERROR_DATA, 0, "epoch %" PRIu64 " of the loader delivered nothing",
                     epoch->number + 1);
        run_fail(run, &error);
    }
    recorder_reads_rest(run->recorder, epoch->number,
                        epoch->number + 1 == request_epochs(&run->request));
    recorder_epoch_read(run->recorder, epoch->number, epoch->samples);
}

static void *listener_main(void *argument)
{
    Listener *listener = argument;
    RunContext *run = listener->run;
    Histogram gaps_ns = {0};
    bool going = control_await_start(&run->control);
    for (uint64_t number = run->first_epoch; going && number < run->end_epoch; number++) {
        Epoch epoch = {.number = number};
        recorder_epoch_begun(run->recorder, number);
        python_process_allow(&listener->process, ALLOW_EPOCH);
        going = epoch_hear(listener, &epoch, &gaps_ns);
        epoch_close(listener, &epoch, going);
    }
    control_done(&run->control, PENDING_WORK);
    if (listener->place.credits == 0)
        recorder_latency(run->recorder, LATENCY_BATCH, &gaps_ns);
    control_done(&run->control, PENDING_REPORT);
    return NULL;
}

bool listener_start(Listener *listener, Error *error)
{
    listener->finished = false;
    tree_restart(listener->tree);
    TreeUsage usage = tree_read(listener->tree, 0);
    listener->reported_bytes = tree_bytes(&usage);
    if (listener->run->first_epoch == 0)
        listener->import_bytes = listener->reported_bytes;
    return run_thread_start(listener->run, "listener", listener_main, listener, OWES(PENDING_WORK),
                            error);
}

bool listener_take(Listener *listener, TakenBatch *batch)
{
    pthread_mutex_lock(&listener->mutex);
    while (listener->taken == listener->batches && !listener->finished)
        pthread_cond_wait(&listener->changed, &listener->mutex);
    bool found = listener->taken < listener->batches;
    if (found)
        *batch = listener->waiting[listener->taken++ % listener->place.credits];
    pthread_mutex_unlock(&listener->mutex);
    if (found)
        python_process_allow(&listener->process, ALLOW_BATCH);
    return found;
}
