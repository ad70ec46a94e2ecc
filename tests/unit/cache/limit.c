#include "shards.h"

#include "base/parallel.h"
#include "cache/limit.h"
#include "host/host.h"
#include "lru.h"

#define FILE_OF(number) file_of(&(StoreFile){0}, number)

static StoreFile *file_of(StoreFile *file, int descriptor)
{
    *file = store_file("a shard");
    file->descriptor = descriptor;
    file->is_open = true;
    return file;
}

static CacheLimit *limit_make(const Dataset *dataset, uint64_t bytes)
{
    SKIP_UNLESS(!isnan(host_fetched_bytes()), "this kernel does not count reads");
    Error error = {0};
    CacheLimit *limit = cache_limit_create(dataset, bytes, &error);
    assert_non_null(limit);
    return limit;
}

/* Returns the share of the shard that the kernel had to fetch. */
static double shard_visit(CacheLimit *limit, const Dataset *dataset, uint32_t shard)
{
    int descriptor = shard_open(dataset, shard);
    cache_limit_opened(limit, shard, FILE_OF(descriptor));
    double before = host_thread_fetched_bytes();
    uint64_t offset = 0;
    for (uint64_t got; (got = shard_read(descriptor, MIB)) > 0;) {
        offset += got;
        cache_limit_advanced(limit, shard, FILE_OF(descriptor), offset);
    }
    double fetched_bytes = host_thread_fetched_bytes() - before;
    cache_limit_closed(limit, shard, FILE_OF(descriptor));
    close(descriptor);
    return fetched_bytes / (double)offset;
}

TEST(the_kernel_fetches_just_what_an_lru_cache_misses)
{
    Dataset *dataset = shards_make("uneven", 12, 64 * KIB, 64 * KIB);
    Lru lru = {.limit_bytes = dataset->total_bytes / 2};
    CacheLimit *limit = limit_make(dataset, lru.limit_bytes);
    Random random = {5};
    for (unsigned access = 0; access < 200; access++) {
        uint32_t shard = (uint32_t)random_below(&random, 12);
        bool hit = lru_access(&lru, shard, dataset_shard_bytes(dataset, shard));
        assert_near(shard_visit(limit, dataset, shard), !hit, 0.2);
    }
    assert_true(cache_limit_cpu_ns(limit) > 0);
    cache_limit_destroy(limit);
    for (uint32_t shard = 0; shard < 12; shard++)
        assert_near(shard_cached_bytes(dataset, shard),
                    lru.used_at[shard] ? (double)lru.bytes[shard] : 0, 0);
    dataset_free(dataset);
}

TEST(reshuffled_epochs_hit_as_the_theory_says)
{
    enum { SHARDS = 256, EPOCHS = 5 };
    Dataset *dataset = shards_make("even", SHARDS, 64 * KIB, 0);
    CacheState evicted;
    Error error = {0};
    assert_true(cache_evict(dataset, &evicted, &error));
    CacheLimit *limit = limit_make(dataset, dataset->total_bytes * 3 / 4);
    uint32_t order[SHARDS];
    for (uint32_t i = 0; i < SHARDS; i++)
        order[i] = i;
    Random random = {1};
    double hits = 0;
    for (unsigned epoch = 0; epoch < EPOCHS; epoch++) {
        random_shuffle(&random, order, SHARDS);
        for (uint32_t i = 0; i < SHARDS; i++)
            hits += 1 - shard_visit(limit, dataset, order[i]);
    }
    cache_limit_destroy(limit);
    assert_near(hits / SHARDS / (EPOCHS - 1), lru_reshuffled_hit_ratio(0.75), 0.03);
    assert_near(shards_cached_share(dataset), 0.75, 0);
    dataset_free(dataset);
}

TEST(a_shard_beyond_the_limit_is_dropped_behind_its_reader)
{
    Dataset *dataset = shards_make("large", 1, 16 * MIB, 0);
    CacheLimit *limit = limit_make(dataset, 4 * MIB);
    int descriptor = shard_open(dataset, 0);
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_RANDOM); /* read-ahead would blur the count */
    cache_limit_opened(limit, 0, FILE_OF(descriptor));
    for (uint64_t offset = MIB; shard_read(descriptor, MIB) > 0; offset += MIB) {
        cache_limit_advanced(limit, 0, FILE_OF(descriptor), offset);
        assert_true(shard_cached_bytes(dataset, 0) <= 4 * MIB);
    }
    cache_limit_closed(limit, 0, FILE_OF(descriptor));
    close(descriptor);
    assert_near(shard_cached_bytes(dataset, 0), 0, 0);
    assert_near(shard_visit(limit, dataset, 0), 1, 0.02); /* and nothing is fetched twice */
    cache_limit_destroy(limit);
    dataset_free(dataset);
}

TEST(only_preloaded_shards_start_warm)
{
    Dataset *dataset = shards_make("warm", 4, 256 * KIB, 0);
    CacheLimit *limit = limit_make(dataset, 512 * KIB);
    for (uint32_t shard = 0; shard < 3; shard++)
        cache_limit_preload(limit, shard);
    static const double fetched[][2] = {{1, 0}, {2, 0}, {0, 1}, {3, 1}, {0, 0}};
    for (size_t i = 0; i < 5; i++)
        assert_near(shard_visit(limit, dataset, (uint32_t)fetched[i][0]), fetched[i][1], 0.1);
    cache_limit_destroy(limit);
    dataset_free(dataset);
}

TEST(a_hit_that_falls_out_while_open_is_still_served)
{
    Dataset *dataset = shards_make("open", 2, 256 * KIB, 0);
    CacheLimit *limit = limit_make(dataset, 256 * KIB);
    cache_limit_preload(limit, 0);
    int descriptor = shard_open(dataset, 0);
    cache_limit_opened(limit, 0, FILE_OF(descriptor));
    cache_limit_opened(limit, 0, FILE_OF(descriptor));
    shard_visit(limit, dataset, 1);
    cache_limit_closed(limit, 0, FILE_OF(descriptor));
    assert_near(shard_cached_bytes(dataset, 0), 256 * KIB, 0);
    cache_limit_closed(limit, 0, FILE_OF(descriptor));
    assert_near(shard_cached_bytes(dataset, 0), 0, 0);
    close(descriptor);
    cache_limit_destroy(limit);
    dataset_free(dataset);
}

typedef struct {
    CacheLimit *limit;
    const Dataset *dataset;
} Crowd;

static bool crowd_visit(void *context, size_t index, unsigned thread, Error *error)
{
    (void)thread, (void)error;
    Crowd *crowd = context;
    shard_visit(crowd->limit, crowd->dataset, (uint32_t)(random_derive(1, index) % 16));
    return true;
}

TEST(many_readers_leave_no_more_than_the_limit)
{
    Dataset *dataset = shards_make("crowd", 16, 64 * KIB, 0);
    Crowd crowd = {limit_make(dataset, dataset->total_bytes / 4), dataset};
    Error error = {0};
    assert_true(parallel_for(1000, 8, crowd_visit, &crowd, &error));
    cache_limit_destroy(crowd.limit);
    assert_true(shards_cached_share(dataset) <= 0.25);
    dataset_free(dataset);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_kernel_fetches_just_what_an_lru_cache_misses),
        cmocka_unit_test(reshuffled_epochs_hit_as_the_theory_says),
        cmocka_unit_test(a_shard_beyond_the_limit_is_dropped_behind_its_reader),
        cmocka_unit_test(only_preloaded_shards_start_warm),
        cmocka_unit_test(a_hit_that_falls_out_while_open_is_still_served),
        cmocka_unit_test(many_readers_leave_no_more_than_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
