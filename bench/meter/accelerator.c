/* A real accelerator does not wake late. So a step begins when its batch was ready and the step
 * before it was due to end, whenever this thread gets to notice that. */
#include "meter/accelerator.h"

#include "base/array.h"
#include "base/clock.h"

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

typedef struct {
    RunContext *run;
    Load load;
    unsigned loader;
    Barrier *barrier; /* or NULL */
    Gauges *gauges;
    Histogram wait_ns;
} Accelerator;

struct Accelerators {
    Barrier barrier;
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
    return accelerator->load.type->states(accelerator->load.state, accelerator->loader, now_ns);
}

/* For a batch after the first, when the step before it ended at FREE_NS. */
static bool batch_await(Accelerator *accelerator, uint64_t free_ns, TakenBatch *batch)
{
    LoaderStates before = loader_states(accelerator, clock_now_ns());
    gauge_enter(accelerator->gauges, COUNTER_ACCELERATOR_WAIT, free_ns);
    bool fed = batch_take(accelerator, batch);
    if (!fed && !control_stopping(&accelerator->run->control))
        return false;
    uint64_t now_ns = clock_now_ns();
    LoaderStates after = loader_states(accelerator, now_ns);
    uint64_t stall_ns = MAX(fed ? batch->ready_ns : now_ns, free_ns) - free_ns;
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

/* Returns when it was through, or 0 if it never had a batch to wait for. */
static uint64_t accelerator_loop(Accelerator *accelerator)
{
    RunContext *run = accelerator->run;
    Gauges *gauges = accelerator->gauges;
    uint64_t cpu_ns = clock_thread_cpu_ns();
    uint64_t free_ns = 0;
    TakenBatch batch;
    for (bool fed = batch_take(accelerator, &batch); fed;
         fed = batch_await(accelerator, free_ns, &batch)) {
        uint64_t begin_ns = MAX(batch.ready_ns, free_ns);
        if (accelerator->barrier) {
            /* Before the first step, this is only the others' wait for their first batch. */
            gauge_enter(gauges, free_ns ? COUNTER_ACCELERATOR_MEET : GAUGE_NO_STATE, begin_ns);
            begin_ns = barrier_wait(accelerator->barrier, run, begin_ns);
        }
        gauge_enter(gauges, COUNTER_ACCELERATOR_COMPUTE, begin_ns);
        free_ns = begin_ns + step_duration_ns(&run->workload, &batch);
        gauge_set(gauges, COUNTER_CPU_OTHER, clock_thread_cpu_ns() - cpu_ns);
        if (!control_sleep_until(&run->control, free_ns, false))
            break;
    }
    /* Waiting for a batch that never comes is a stall only if the run was cut short. */
    bool cut_short = control_stopping(&run->control);
    uint64_t left_ns = cut_short ? clock_now_ns() : free_ns;
    gauge_enter(gauges, GAUGE_NO_STATE, left_ns);
    return left_ns;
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
    barrier_init(&all->barrier, (unsigned)settings->count);
    for (unsigned i = 0; i < settings->count; i++) {
        Accelerator *accelerator = &all->each[i];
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
