/* A real accelerator does not wake late. So a step begins when its batch was ready and the step
 * before it was due to end, whenever this thread gets to notice that. */
#include "meter/accelerator.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/pause.h"

#include <math.h>
#include <stdlib.h>

/* Where accelerators meet before each step, as in synchronous training. One that has run out of
 * batches leaves, so an uneven split cannot hang the others. */
typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t released;
    unsigned members;
    unsigned arrived;
    uint64_t round;
    uint64_t latest_ns; /* of this round's arrivals */
    uint64_t begin_ns;  /* of the step after the last round */
} Barrier;

/* How far an accelerator has come. */
typedef struct {
    uint64_t first_ns; /* when it was first ready for a step, or left without one; 0 before */
    uint64_t steps;    /* these two are finished */
    uint64_t images;
    uint64_t step_images; /* these three are of the step in hand */
    uint64_t begin_ns;
    uint64_t step_ns;
    uint64_t left_ns; /* 0 before */
} Progress;

typedef struct {
    RunContext *run;
    Load load;
    unsigned loader;
    Barrier *barrier; /* or NULL */
    Gauges *gauges;
    Histogram wait_ns;
    uint64_t paused_ns;    /* the process's pauses that it has allowed for */
    pthread_mutex_t mutex; /* held to change the progress, and by other threads to read it */
    Progress progress;
} Accelerator;

struct Accelerators {
    RunContext *run;
    Barrier barrier;
    _Atomic uint64_t flowing_ns; /* when the loaders were first seen to make an image */
    Accelerator each[];
};

double upstream_share(Upstream before, Upstream after)
{
    double cause = (double)MAX(after.cause - before.cause, 0);
    double all = cause + (double)MAX(after.other - before.other, 0);
    return all > 0 ? cause / all : NAN;
}

static void barrier_init(Barrier *barrier, unsigned members)
{
    *barrier = (Barrier){.members = members};
    pthread_mutex_init(&barrier->mutex, NULL);
    condition_init(&barrier->released);
}

static void round_close_if_all_came(Barrier *barrier, const RunContext *run)
{
    const RunHooks *hooks = &run->request.hooks;
    if (barrier->arrived == 0 || barrier->arrived < barrier->members)
        return;
    barrier->begin_ns = barrier->latest_ns;
    if (hooks->meet && run->control.status == RUN_COMPLETE)
        barrier->begin_ns = hooks->meet(hooks->context, barrier->latest_ns, &run->control.status);
    barrier->arrived = 0;
    barrier->round++;
    pthread_cond_broadcast(&barrier->released);
}

/* Returns when the step begins. */
static uint64_t barrier_wait(Barrier *barrier, const RunContext *run, uint64_t ready_ns)
{
    pthread_mutex_lock(&barrier->mutex);
    uint64_t round = barrier->round;
    barrier->latest_ns = MAX(barrier->latest_ns, ready_ns);
    barrier->arrived++;
    round_close_if_all_came(barrier, run);
    while (barrier->round == round)
        pthread_cond_wait(&barrier->released, &barrier->mutex);
    uint64_t begin_ns = barrier->begin_ns;
    pthread_mutex_unlock(&barrier->mutex);
    return begin_ns;
}

/* The others waited for it until LEFT_NS. */
static void barrier_leave(Barrier *barrier, const RunContext *run, uint64_t left_ns)
{
    const RunHooks *hooks = &run->request.hooks;
    pthread_mutex_lock(&barrier->mutex);
    barrier->latest_ns = MAX(barrier->latest_ns, left_ns);
    barrier->members--;
    round_close_if_all_came(barrier, run);
    if (barrier->members == 0 && hooks->leave && run->control.status == RUN_COMPLETE)
        hooks->leave(hooks->context, barrier->latest_ns, &run->control.status);
    pthread_mutex_unlock(&barrier->mutex);
}

/* A stall is the CPU's as far as the workers were busy; the rest is whatever held the readers. */
static void stall_charge(Gauges *gauges, uint64_t stall_ns, double busy_share, double storage_share)
{
    gauge_add(gauges, COUNTER_STALLS, 1);
    if (isnan(busy_share))
        return;
    double starved_ns = (double)stall_ns * (1 - busy_share);
    gauge_add(gauges, COUNTER_STALL_CPU, stall_ns - (uint64_t)starved_ns);
    if (isnan(storage_share))
        return;
    gauge_add(gauges, COUNTER_STALL_STORAGE, (uint64_t)(starved_ns * storage_share));
    gauge_add(gauges, COUNTER_STALL_READER, (uint64_t)(starved_ns * (1 - storage_share)));
}

static bool batch_take(const Accelerator *accelerator, TakenBatch *batch)
{
    return accelerator->load.type->take(accelerator->load.state, accelerator->loader, batch);
}

static LoaderStates loader_states(const Accelerator *accelerator, uint64_t now_ns)
{
    if (!accelerator->load.type->states)
        return (LoaderStates){0};
    return accelerator->load.type->states(accelerator->load.state, accelerator->loader, now_ns);
}

/* A pause is neither work nor a stall: it is taken out of the present state, and what the
 * accelerator was about to do moves by as much. Returns its length. */
static uint64_t pause_take(Accelerator *accelerator)
{
    uint64_t pause_ns = pause_total_ns() - accelerator->paused_ns;
    accelerator->paused_ns += pause_ns;
    if (accelerator->gauges->state != GAUGE_NO_STATE)
        gauge_shift(accelerator->gauges, accelerator->gauges->state, -2 * (int64_t)pause_ns);
    return pause_ns;
}

static void progress_set(Accelerator *accelerator, const Progress *progress)
{
    pthread_mutex_lock(&accelerator->mutex);
    accelerator->progress = *progress;
    pthread_mutex_unlock(&accelerator->mutex);
}

/* For a batch after the first, when the step before it ended at *FREE_NS. */
static bool batch_await(Accelerator *accelerator, uint64_t *free_ns, TakenBatch *batch)
{
    const Control *control = &accelerator->run->control;
    if (control_stopping(control))
        return false;
    LoaderStates before = loader_states(accelerator, clock_now_ns());
    gauge_enter(accelerator->gauges, COUNTER_ACCELERATOR_WAIT, *free_ns);
    bool fed = batch_take(accelerator, batch);
    *free_ns += pause_take(accelerator);
    /* Waiting for a batch that never comes is a stall only if the run was cut short. */
    if (!fed && !control_stopping(control))
        return false;
    uint64_t now_ns = clock_now_ns();
    LoaderStates after = loader_states(accelerator, now_ns);
    uint64_t stall_ns = MAX(fed ? batch->ready_ns : now_ns, *free_ns) - *free_ns;
    *free_ns += stall_ns;
    histogram_add(&accelerator->wait_ns, stall_ns, 1);
    if (stall_ns > 0)
        stall_charge(accelerator->gauges, stall_ns,
                     upstream_share(before.workers_busy, after.workers_busy),
                     upstream_share(before.readers_on_storage, after.readers_on_storage));
    return fed;
}

static uint64_t step_duration_ns(const Workload *workload, const TakenBatch *batch)
{
    double part = batch->partial && !workload->batch.batch_memory_bytes
                      ? (double)batch->samples / (double)workload->batch.batch_size
                      : 1;
    return (uint64_t)(part * (double)workload->accelerators.step_ns);
}

/* When the others let a step begin for which the accelerator is ready at READY_NS. */
static uint64_t turn_await(Accelerator *accelerator, uint64_t ready_ns, uint64_t step_ns)
{
    RunContext *run = accelerator->run;
    Progress progress = accelerator->progress;
    if (accelerator->barrier) {
        /* Before the first step, this is only the others' wait for their first batch. */
        gauge_enter(accelerator->gauges,
                    progress.first_ns ? COUNTER_ACCELERATOR_MEET : GAUGE_NO_STATE, ready_ns);
        uint64_t met_ns = barrier_wait(accelerator->barrier, run, ready_ns);
        ready_ns += pause_take(accelerator);
        ready_ns = MAX(ready_ns, met_ns);
    }
    if (!progress.first_ns) {
        progress.first_ns = ready_ns;
        progress_set(accelerator, &progress);
    }
    gauge_enter(accelerator->gauges, COUNTER_ACCELERATOR_CHECKPOINT, ready_ns);
    uint64_t begin_ns = control_begin_step(&run->control, ready_ns, step_ns);
    ready_ns += pause_take(accelerator);
    return MAX(ready_ns, begin_ns);
}

/* The accelerator has had BATCH since *FREE_NS, which becomes the time at which it is through.
 * False when the run ended first. */
static bool step_take(Accelerator *accelerator, const TakenBatch *batch, uint64_t *free_ns)
{
    Control *control = &accelerator->run->control;
    uint64_t step_ns = step_duration_ns(&accelerator->run->workload, batch);
    if (control_stopping(control))
        return false;
    *free_ns = turn_await(accelerator, *free_ns, step_ns);
    if (control_stopping(control))
        return false;
    Progress progress = accelerator->progress;
    progress.step_images = batch->samples;
    progress.begin_ns = *free_ns;
    progress.step_ns = step_ns;
    gauge_enter(accelerator->gauges, COUNTER_ACCELERATOR_COMPUTE, progress.begin_ns);
    for (uint64_t pause_ns = 1; pause_ns > 0; progress.begin_ns += pause_ns) {
        progress_set(accelerator, &progress);
        bool slept = control_sleep_until(control, progress.begin_ns + step_ns, false);
        pause_ns = pause_take(accelerator);
        *free_ns = progress.begin_ns + step_ns;
        if (!slept) {
            *free_ns = MIN(*free_ns + pause_ns, clock_now_ns());
            return false;
        }
    }
    progress.steps++;
    progress.images += progress.step_images;
    progress.step_images = 0;
    progress_set(accelerator, &progress);
    return true;
}

/* Returns when it was through. */
static uint64_t accelerator_loop(Accelerator *accelerator)
{
    uint64_t cpu_ns = clock_thread_cpu_ns();
    TakenBatch batch;
    bool fed = batch_take(accelerator, &batch);
    uint64_t free_ns = fed ? batch.ready_ns : clock_now_ns();
    accelerator->paused_ns = pause_total_ns();
    while (fed && step_take(accelerator, &batch, &free_ns)) {
        gauge_set(accelerator->gauges, COUNTER_CPU_OTHER, clock_thread_cpu_ns() - cpu_ns);
        fed = batch_await(accelerator, &free_ns, &batch);
    }
    bool stopped = control_stopping(&accelerator->run->control);
    Progress progress = accelerator->progress;
    if (!progress.first_ns)
        progress.first_ns = free_ns = clock_now_ns();
    progress.left_ns = free_ns;
    progress_set(accelerator, &progress);
    gauge_enter(accelerator->gauges, stopped ? COUNTER_ACCELERATOR_STOPPED : GAUGE_NO_STATE,
                free_ns);
    return free_ns;
}

static void *accelerator_main(void *argument)
{
    Accelerator *accelerator = argument;
    RunContext *run = accelerator->run;
    uint64_t left_ns = control_await_start(&run->control) ? accelerator_loop(accelerator) : 0;
    control_done(&run->control, PENDING_WORK);
    if (accelerator->barrier)
        barrier_leave(accelerator->barrier, run, left_ns);
    recorder_latency(run->recorder, LATENCY_BATCH, &accelerator->wait_ns);
    control_done(&run->control, PENDING_REPORT);
    return NULL;
}

bool accelerators_start(RunContext *run, const Load *load, unsigned loaders,
                        Accelerators **accelerators, Error *error)
{
    const AcceleratorSettings *settings = &run->workload.accelerators;
    Accelerators *all = *accelerators =
        calloc(1, sizeof *all + settings->count * sizeof(Accelerator));
    Gauges *gauges = all ? run_gauges(run, settings->count, error) : NULL;
    if (!gauges)
        return error_no_memory(error);
    all->run = run;
    barrier_init(&all->barrier, (unsigned)settings->count);
    for (unsigned i = 0; i < settings->count; i++) {
        Accelerator *accelerator = &all->each[i];
        pthread_mutex_init(&accelerator->mutex, NULL);
        accelerator->run = run;
        accelerator->load = *load;
        accelerator->loader = i % loaders;
        accelerator->barrier = settings->synchronize ? &all->barrier : NULL;
        accelerator->gauges = &gauges[i];
        if (!run_thread_start(run, "accelerator", accelerator_main, accelerator, OWES(PENDING_WORK),
                              error))
            return false;
    }
    return true;
}

static Progress progress_get(Accelerator *accelerator)
{
    pthread_mutex_lock(&accelerator->mutex);
    Progress progress = accelerator->progress;
    pthread_mutex_unlock(&accelerator->mutex);
    return progress;
}

static double images_used(const Progress *progress, uint64_t now_ns)
{
    uint64_t until_ns = progress->left_ns ? progress->left_ns : now_ns;
    double part =
        (double)(until_ns - MIN(until_ns, progress->begin_ns)) / (double)MAX(progress->step_ns, 1);
    return (double)progress->images + (double)progress->step_images * fmin(part, 1);
}

void accelerators_count(Accelerators *all, uint64_t start_ns, uint64_t now_ns, Snapshot *raw)
{
    const AcceleratorSettings *settings = &all->run->workload.accelerators;
    uint64_t unset = 0;
    if (raw->of[COUNTER_IMAGES] > 0)
        atomic_compare_exchange_strong(&all->flowing_ns, &unset, now_ns);
    uint64_t due_ns = all->flowing_ns ? all->flowing_ns + settings->step_ns : UINT64_MAX;
    raw->of[LEVEL_ACCELERATORS] = (double)settings->count;
    raw->of[COUNTER_DELIVERED_IMAGES] = settings->count ? 0 : raw->of[COUNTER_IMAGES];
    for (size_t i = 0; i < settings->count; i++) {
        Progress progress = progress_get(&all->each[i]);
        uint64_t first_ns = MAX(progress.first_ns ? progress.first_ns : now_ns, start_ns);
        raw->of[COUNTER_DELIVERED_IMAGES] += images_used(&progress, now_ns);
        raw->of[COUNTER_ACCELERATOR_STARTUP] += clock_seconds(MIN(first_ns, due_ns) - start_ns);
        raw->of[COUNTER_ACCELERATOR_WAIT] += clock_seconds(first_ns - MIN(first_ns, due_ns));
    }
}

void accelerators_report(Accelerators *all, Steps *steps)
{
    size_t count = all->run->workload.accelerators.count;
    uint64_t least = count ? UINT64_MAX : 0;
    uint64_t most = 0;
    for (size_t i = 0; i < count; i++) {
        Progress progress = progress_get(&all->each[i]);
        steps->count += progress.steps;
        steps->images += progress.images;
        least = MIN(least, progress.steps);
        most = MAX(most, progress.steps);
    }
    steps->least += least;
    steps->most += most;
}
