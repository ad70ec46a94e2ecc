#include "pipeline/loader.h"

#include "base/array.h"
#include "base/pages.h"

#include <stdlib.h>

static void epoch_begin(Loader *loader, uint64_t epoch)
{
    if (epoch < loader->run->end_epoch)
        sequence_begin_epoch(&loader->sequence, epoch);
    loader->epoch = epoch;
}

bool loader_init(Loader *loader, RunContext *run, const Plan *plan, unsigned index)
{
    unsigned readers = plan_loader_readers(plan, index);
    *loader = (Loader){
        .run = run,
        .plan = plan,
        .number = plan->first_loader + index,
        .worker_count = (unsigned)plan_share(plan->workers, plan->loaders, index),
        .reader_count = readers,
        .inboxes = pages_map(readers * sizeof(Inbox)),
        .readers_left = readers,
    };
    for (unsigned i = 0; i < index; i++)
        loader->first_worker += (unsigned)plan_share(plan->workers, plan->loaders, i);
    loader->workers_left = loader->worker_count;
    parcel_queue_init(&loader->queue, loader->worker_count);
    if (!batches_init(&loader->batches, &plan->batches) || !loader->inboxes ||
        !sequence_init(&loader->sequence, &plan->order, loader->number))
        return false;
    epoch_begin(loader, loader->sequence.count > 0 ? run->first_epoch : run->end_epoch);
    return true;
}

void loader_free(Loader *loader)
{
    if (!loader->run)
        return;
    batches_free(&loader->batches);
    pages_unmap(loader->inboxes, loader->reader_count * sizeof(Inbox));
    sequence_free(&loader->sequence);
}

static void readers_wake(Loader *loader)
{
    for (unsigned i = 0; i < loader->reader_count; i++)
        inbox_wake(&loader->inboxes[i]);
}

void loader_reader_arrive(Loader *loader)
{
    RunContext *run = loader->run;
    if (++loader->readers_arrived < loader->reader_count)
        return;
    loader->readers_arrived = 0;
    recorder_reads_rest(run->recorder, loader->epoch, loader->epoch + 1 == loader->plan->epochs);
    epoch_begin(loader, loader->epoch + 1);
    if (loader->reader_count > 1)
        readers_wake(loader);
}

void loader_reader_leave(Loader *loader)
{
    if (--loader->readers_left == 0)
        parcel_queue_close(&loader->queue);
}

void loader_worker_leave(Loader *loader)
{
    if (--loader->workers_left == 0)
        batches_finish(&loader->batches);
}

void loader_stop(Loader *loader)
{
    parcel_queue_close(&loader->queue);
    batches_refuse(&loader->batches);
    readers_wake(loader);
}

Upstream loader_readers_on_storage(const Loader *loader, uint64_t now_ns)
{
    const Gauges *gauges = loader->reader_gauges;
    size_t count = loader->reader_count;
    return (Upstream){gauge_sum(gauges, count, COUNTER_READER_STORAGE, now_ns),
                      gauge_sum(gauges, count, COUNTER_READER_BUSY, now_ns) +
                          gauge_sum(gauges, count, COUNTER_READER_BLOCKED, now_ns)};
}

Upstream loader_workers_busy(const Loader *loader, uint64_t now_ns)
{
    return (Upstream){
        gauge_sum(loader->worker_gauges, loader->worker_count, COUNTER_WORKER_BUSY, now_ns),
        gauge_sum(loader->worker_gauges, loader->worker_count, COUNTER_WORKER_STARVED, now_ns)};
}
