#include "pipeline/read/order.h"

#include "base/array.h"

#include <stdlib.h>

uint32_t order_count(const ShardOrder *order, unsigned loader)
{
    if (!order->split)
        return order->shard_count;
    return order->shard_count / order->loaders + (loader < order->shard_count % order->loaders);
}

void order_fill(const ShardOrder *order, unsigned loader, uint64_t epoch, uint32_t *shards)
{
    for (uint32_t i = 0; i < order->shard_count; i++)
        shards[i] = i;
    if (order->shuffled) {
        uint64_t seed = order_seed(order->seed, STREAM_OF_SHARDS, epoch);
        Random random = {random_derive(seed, order->split ? 0 : loader)};
        random_shuffle(&random, shards, order->shard_count);
    }
    for (size_t i = 0; order->split && i < order_count(order, loader); i++)
        shards[i] = shards[i * order->loaders + loader];
}

bool order_project_reuse(const ShardOrder *order, unsigned first_loader, unsigned loader_count,
                         const Dataset *dataset, ReuseCurve *curve, Error *error)
{
    size_t stride = order->shard_count;
    uint32_t *shards = calloc(loader_count, stride * sizeof *shards);
    if (!shards)
        return error_no_memory(error);
    ReuseTracker *tracker = reuse_tracker_create(dataset->shard_count, dataset->total_bytes, error);
    for (uint64_t epoch = 0; tracker && epoch < 2; epoch++) {
        for (unsigned i = 0; i < loader_count; i++)
            order_fill(order, first_loader + i, epoch, shards + i * stride);
        for (size_t turn = 0; turn < order_count(order, first_loader); turn++) {
            for (unsigned i = 0; i < loader_count && turn < order_count(order, first_loader + i);
                 i++) {
                uint32_t shard = shards[i * stride + turn];
                reuse_tracker_access(tracker, shard, dataset_shard_bytes(dataset, shard),
                                     epoch > 0);
            }
        }
    }
    free(shards);
    if (!tracker)
        return false;
    reuse_tracker_curve(tracker, curve);
    reuse_tracker_destroy(tracker);
    return true;
}
