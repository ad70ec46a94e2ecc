#include "pipeline/prepare.h"

#include "console/console.h"

#include <math.h>
#include <stdlib.h>

static void phase_show(const RunContext *run, const char *phase)
{
    if (run->request.label)
        console_progress("%s  %s", run->request.label, phase);
}

/* Under a limit, a warm cache holds the shards that an epoch before the first read last. */
static bool limit_warm(RunContext *run, CacheState *state, Error *error)
{
    const Dataset *dataset = run->request.dataset;
    uint32_t *shards = calloc(dataset->shard_count, sizeof *shards);
    if (!shards)
        return error_no_memory(error);
    ShardOrder order = run->plan.order;
    order.split = false;
    order_fill(&order, 0, UINT64_MAX, shards);
    size_t first = dataset->shard_count;
    for (uint64_t bytes = 0; first > 0; first--) {
        bytes += dataset_shard_bytes(dataset, shards[first - 1]);
        if (bytes > run->workload.read.cache_limit_bytes)
            break;
    }
    for (size_t i = first; i < dataset->shard_count; i++)
        cache_limit_preload(run->cache_limit, shards[i]);
    bool loaded = cache_evict(dataset, state, error) &&
                  cache_load(dataset, shards + first, dataset->shard_count - first, state, error);
    free(shards);
    return loaded;
}

bool prepare_caches(RunContext *run, Measurement *measurement, Error *error)
{
    const Dataset *dataset = run->request.dataset;
    const ReadSettings *read = &run->workload.read;
    CacheMode mode = run->first_epoch == 0 ? read->cache : CACHE_COLD;
    if (run->site.flush_command[0]) {
        phase_show(run, "running the flush command");
        if (!cache_flush_command(run->site.flush_command, error))
            return false;
    }
    if (read->cache_limit_bytes > 0) {
        run->cache_limit = cache_limit_create(dataset, read->cache_limit_bytes, error);
        if (!run->cache_limit)
            return false;
    }
    CacheState state = {.resident_share = NAN};
    bool prepared = true;
    if (mode == CACHE_COLD) {
        phase_show(run, "evicting the dataset from the page cache");
        prepared = cache_evict(dataset, &state, error);
    } else if (mode == CACHE_WARM) {
        phase_show(run, "loading the dataset into the page cache");
        prepared = run->cache_limit ? limit_warm(run, &state, error)
                                    : cache_load(dataset, NULL, 0, &state, error);
    }
    if (run->first_epoch == 0)
        measurement->cache_state = state;
    if (state.note[0])
        measurement_note(measurement, "%s", state.note);
    return prepared;
}
