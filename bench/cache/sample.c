#include "cache/sample.h"

#include "base/array.h"
#include "base/parallel.h"
#include "base/random.h"
#include "cache/pages.h"

#include <math.h>
#include <unistd.h>

/* The standard error of a share is then at most 0.022, and 0 when all or nothing is cached. */
enum { SPOT_LIMIT = 512 };

typedef struct {
    uint32_t shard;
    uint64_t offset; /* of a page */
    double fetched_bytes;
} Spot;

typedef struct {
    const Dataset *dataset;
    Spot spots[SPOT_LIMIT];
    size_t count;
} SpotList;

/* One random byte from each of some equal stretches, and no page twice. */
static void spots_choose(const Selection *selection, SpotList *sample)
{
    uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t stretch = MAX(divide_up(selection->bytes, SPOT_LIMIT), 1);
    Random random = {selection->bytes};
    uint64_t taken = 0;
    uint64_t position = random_below(&random, stretch);
    uint64_t start = 0;
    for (size_t i = 0; i < selection->count; i++) {
        uint32_t shard = selection_shard(selection, i);
        uint64_t end = start + dataset_shard_bytes(selection->dataset, shard);
        for (uint64_t previous = UINT64_MAX; position < end;) {
            uint64_t offset = (position - start) / page_bytes * page_bytes;
            if (offset != previous)
                sample->spots[sample->count++] = (Spot){shard, offset, NAN};
            previous = offset;
            position = ++taken * stretch + random_below(&random, stretch);
        }
        start = end;
    }
}

static bool spot_read(void *context, size_t index, unsigned thread, Error *error)
{
    (void)thread, (void)error;
    SpotList *sample = context;
    Spot *spot = &sample->spots[index];
    char path[PATH_MAX];
    StoreFile file = pages_open(sample->dataset, spot->shard, path);
    if (!file.is_open)
        return true;
    spot->fetched_bytes = pages_read_counted(&file, spot->offset, 1);
    if (spot->fetched_bytes > 0)
        pages_drop(&file, spot->offset, (uint64_t)sysconf(_SC_PAGESIZE));
    store_close(&file);
    return true;
}

bool sample_resident_share(const Selection *selection, unsigned threads, double *share,
                           Error *error)
{
    SpotList sample = {.dataset = selection->dataset};
    spots_choose(selection, &sample);
    if (!parallel_for(sample.count, threads, spot_read, &sample, error))
        return false;
    double hits = 0;
    double answers = 0;
    for (size_t i = 0; i < sample.count; i++) {
        hits += sample.spots[i].fetched_bytes == 0;
        answers += !isnan(sample.spots[i].fetched_bytes);
    }
    *share = answers > 0 ? hits / answers : NAN;
    return true;
}
