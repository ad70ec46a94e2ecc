#include "pipeline/caching.h"

#include "base/units.h"
#include "host/host.h"

#include <math.h>
#include <stdlib.h>

#define NEGLIGIBLE_SHARE 0.01
#define MUCH_FETCHED_SHARE 0.25

bool caching_plan(RunContext *run, const ReadingSetup *reading, Error *error)
{
    const Dataset *dataset = run->request.dataset;
    ReadSettings *read = &run->workload.read;
    if (read->cache_limit_bytes == 0 || !dataset->indexed)
        return true;
    if (read->cache_limit_bytes >= dataset->total_bytes && reading->overfetching) {
        read->cache_limit_bytes = 0;
        return true;
    }
    if ((double)read->cache_limit_bytes <= NEGLIGIBLE_SHARE * (double)dataset->total_bytes) {
        read->cache_limit_bytes = 0;
        read->cache = CACHE_COLD;
        read->evict_each_epoch = true;
        return true;
    }
    if (!reading->overfetching && dataset->extent_count < UINT32_MAX - 1)
        return true;
    return error_set(error, ERROR_USAGE,
                     "--cache-limit cannot be kept here: a random read of one of these samples "
                     "also brings its neighbours into the page cache. Use --evict-each-epoch, or "
                     "limit the memory itself, as with systemd-run --scope -p MemoryMax=SIZE");
}

bool caching_warm_limited(const RunContext *run, const Plan *plan, CacheState *state, Error *error)
{
    const Dataset *dataset = run->request.dataset;
    ExtentOrder order = plan->order;
    order.split = false;
    ExtentSequence sequence;
    uint32_t *extents = calloc(dataset->extent_count, sizeof *extents);
    if (!extents || !sequence_init(&sequence, &order, 0)) {
        free(extents);
        return error_no_memory(error);
    }
    sequence_begin_epoch(&sequence, UINT64_MAX);
    size_t first = dataset->extent_count;
    for (uint64_t bytes = 0; first > 0; first--) {
        extents[first - 1] = (uint32_t)sequence_extent(&sequence, first - 1);
        bytes += dataset_extent(dataset, extents[first - 1]).bytes;
        if (bytes > run->workload.read.cache_limit_bytes)
            break;
    }
    sequence_free(&sequence);
    bool loaded = cache_evict(dataset, state, error) &&
                  cache_limit_load(run->cache_limit, extents + first, dataset->extent_count - first,
                                   state, error);
    free(extents);
    return loaded;
}

/* Where the kernel counts no fetches, as on FUSE, a cold run fetched what is cached after it. That
 * holds while nothing has had to leave. */
static double fetched_bytes_find(const RunContext *run, const Measurement *measurement)
{
    const Dataset *dataset = run->request.dataset;
    double share;
    if (run->cache_method != CACHE_METHOD_RESIDENCY || run->request.ranks > 1 ||
        run->first_epoch > 0 || run->workload.read.cache_limit_bytes > 0 ||
        measurement->status != RUN_COMPLETE || !run->began_cold ||
        !cache_measure(dataset, &share, &(Error){0}))
        return 0;
    double bytes = share * (double)dataset->total_bytes;
    double counted = measurement_end(measurement)->of[COUNTER_FETCHED_BYTES];
    return bytes >= counted && bytes < host_memory_available_bytes() / 2 ? round(bytes) : 0;
}

void caching_finish(const RunContext *run, const Plan *plan, Measurement *measurement)
{
    const Dataset *dataset = run->request.dataset;
    ReadingSetup *reading = &measurement->setup.reading;
    if (reading->scattered_bytes > 0)
        reading->found_fetched_bytes = fetched_bytes_find(run, measurement);
    double fetched_bytes =
        fmax(reading->found_fetched_bytes, measurement_end(measurement)->of[COUNTER_FETCHED_BYTES]);
    if (reading->overfetching && run->cache_method != CACHE_METHOD_DIRECT &&
        fetched_bytes >= MUCH_FETCHED_SHARE * (double)dataset->total_bytes)
        measurement_note(measurement,
                         "The run fetched %s of the dataset, so many samples had already come in "
                         "with their neighbours. A larger dataset would be slower, and would fetch "
                         "more for each byte used.",
                         units_percent(fmin(fetched_bytes / (double)dataset->total_bytes, 1)).text);
    if (!measurement->epochs[1].complete || plan->order.of_samples)
        measurement->reuse_projected =
            order_project_reuse(&plan->order, plan->first_loader, plan->loaders, dataset,
                                &measurement->reuse, &(Error){0});
}
