/* A real accelerator does not wake late. So a step begins when its batch was ready and the step
 * before it was due to end, whenever this thread gets to notice that. */
#include "pipeline/accelerator.h"

#include "base/array.h"
#include "base/clock.h"

#include <math.h>

void meeting_init(Meeting *meeting, unsigned members)
{
    *meeting = (Meeting){.members = members};
    pthread_mutex_init(&meeting->mutex, NULL);
    condition_init(&meeting->released);
}

static void round_close_if_all_came(Meeting *meeting, const Stage *stage)
{
    const RunHooks *hooks = &stage->request.hooks;
    if (meeting->arrived == 0 || meeting->arrived < meeting->members)
        return;
    meeting->begin_ns = meeting->latest_ns;
    if (hooks->meet && stage->control.status == RUN_COMPLETE)
        meeting->begin_ns = hooks->meet(hooks->context, meeting->latest_ns, &stage->control.status);
    meeting->arrived = 0;
    meeting->round++;
    pthread_cond_broadcast(&meeting->released);
}

/* Returns when the step begins. */
static uint64_t meeting_attend(Meeting *meeting, const Stage *stage, uint64_t ready_ns)
{
    pthread_mutex_lock(&meeting->mutex);
    uint64_t round = meeting->round;
    meeting->latest_ns = MAX(meeting->latest_ns, ready_ns);
    meeting->arrived++;
    round_close_if_all_came(meeting, stage);
    while (meeting->round == round)
        pthread_cond_wait(&meeting->released, &meeting->mutex);
    uint64_t begin_ns = meeting->begin_ns;
    pthread_mutex_unlock(&meeting->mutex);
    return begin_ns;
}

/* The others waited for it until LEFT_NS. */
static void meeting_leave(Meeting *meeting, const Stage *stage, uint64_t left_ns)
{
    const RunHooks *hooks = &stage->request.hooks;
    pthread_mutex_lock(&meeting->mutex);
    meeting->latest_ns = MAX(meeting->latest_ns, left_ns);
    meeting->members--;
    round_close_if_all_came(meeting, stage);
    if (meeting->members == 0 && hooks->leave && stage->control.status == RUN_COMPLETE)
        hooks->leave(hooks->context, meeting->latest_ns, &stage->control.status);
    pthread_mutex_unlock(&meeting->mutex);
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

/* For a batch after the first, when the step before it ended at FREE_NS. */
static bool batch_await(Accelerator *accelerator, uint64_t free_ns, Batch *batch)
{
    Loader *loader = accelerator->loader;
    uint64_t now_ns = clock_now_ns();
    Upstream workers = loader_workers_busy(loader, now_ns);
    Upstream readers = loader_readers_on_storage(loader, now_ns);
    gauge_enter(accelerator->gauges, COUNTER_ACCELERATOR_WAIT, free_ns);
    bool fed = batches_take(&loader->batches, batch);
    if (!fed && !control_stopping(&loader->stage->control))
        return false;
    now_ns = clock_now_ns();
    uint64_t stall_ns = MAX(fed ? batch->ready_ns : now_ns, free_ns) - free_ns;
    histogram_add(&accelerator->wait_ns, stall_ns, 1);
    if (stall_ns > 0)
        stall_charge(accelerator->gauges, stall_ns,
                     upstream_share(workers, loader_workers_busy(loader, now_ns)),
                     upstream_share(readers, loader_readers_on_storage(loader, now_ns)));
    return fed;
}

static uint64_t step_duration_ns(const Workload *workload, const Batch *batch)
{
    double part = batch->partial && !workload->batch.batch_memory_bytes
                      ? (double)batch->claimed / (double)workload->batch.batch_size
                      : 1;
    return (uint64_t)(part * (double)workload->accelerators.step_ns);
}

/* Returns when it was through, or 0 if it never had a batch to wait for. */
static uint64_t accelerator_loop(Accelerator *accelerator)
{
    Stage *stage = accelerator->loader->stage;
    Gauges *gauges = accelerator->gauges;
    uint64_t cpu_ns = clock_thread_cpu_ns();
    uint64_t free_ns = 0;
    Batch batch;
    for (bool fed = batches_take(&accelerator->loader->batches, &batch); fed;
         fed = batch_await(accelerator, free_ns, &batch)) {
        uint64_t begin_ns = MAX(batch.ready_ns, free_ns);
        if (accelerator->meeting) {
            /* Before the first step, this is only the others' wait for their first batch. */
            gauge_enter(gauges, free_ns ? COUNTER_ACCELERATOR_MEET : GAUGE_NO_STATE, begin_ns);
            begin_ns = meeting_attend(accelerator->meeting, stage, begin_ns);
        }
        gauge_enter(gauges, COUNTER_ACCELERATOR_COMPUTE, begin_ns);
        free_ns = begin_ns + step_duration_ns(&stage->workload, &batch);
        gauge_set(gauges, COUNTER_CPU_OTHER, clock_thread_cpu_ns() - cpu_ns);
        if (!control_sleep_until(&stage->control, free_ns, false))
            break;
    }
    /* Waiting for a batch that never comes is a stall only if the run was cut short. */
    bool cut_short = control_stopping(&stage->control);
    uint64_t left_ns = cut_short ? clock_now_ns() : free_ns;
    gauge_enter(gauges, GAUGE_NO_STATE, left_ns);
    return left_ns;
}

void *accelerator_main(void *argument)
{
    Accelerator *accelerator = argument;
    Stage *stage = accelerator->loader->stage;
    uint64_t left_ns = control_await_start(&stage->control) ? accelerator_loop(accelerator) : 0;
    control_done(&stage->control, PENDING_WORK);
    if (accelerator->meeting)
        meeting_leave(accelerator->meeting, stage, left_ns);
    journal_latency(stage->journal, LATENCY_BATCH, &accelerator->wait_ns);
    control_done(&stage->control, PENDING_REPORT);
    return NULL;
}
