#include "unit.h"

#include "base/random.h"
#include "cache/reuse.h"
#include "lru.h"

static void compare_with_lru(uint32_t shard_count, uint64_t largest_bytes)
{
    Random random = {shard_count};
    uint64_t sizes[LRU_SHARD_LIMIT];
    uint64_t total_bytes = 0;
    for (uint32_t shard = 0; shard < shard_count; shard++) {
        sizes[shard] = shard == 3 ? 0 : 1 + random_below(&random, largest_bytes);
        total_bytes += sizes[shard];
    }
    static Lru caches[REUSE_POINTS];
    for (uint64_t point = 0; point < REUSE_POINTS; point++)
        caches[point] = (Lru){.limit_bytes = total_bytes * point / (REUSE_POINTS - 1)};

    Error error = {0};
    ReuseTracker *tracker = reuse_tracker_create(shard_count, total_bytes, &error);
    ReuseCurve expected = {0};
    for (unsigned access = 0; access < 2000; access++) {
        uint32_t shard = (uint32_t)random_below(&random, 1 + random_below(&random, shard_count));
        bool counted = access >= 50;
        reuse_tracker_access(tracker, shard, sizes[shard], counted);
        double bytes = counted ? (double)sizes[shard] : 0;
        expected.counted_bytes += bytes;
        for (size_t point = 0; point < REUSE_POINTS; point++)
            expected.hit_bytes[point] += lru_access(&caches[point], shard, sizes[shard]) * bytes;
    }
    ReuseCurve curve;
    reuse_tracker_curve(tracker, &curve);
    reuse_tracker_destroy(tracker);
    assert_near(curve.counted_bytes, expected.counted_bytes, 0);
    for (size_t point = 0; point < REUSE_POINTS; point++)
        assert_near(curve.hit_bytes[point], expected.hit_bytes[point], 0);
}

TEST(every_point_equals_an_lru_cache_of_that_size)
{
    compare_with_lru(1, 100);
    compare_with_lru(2, 1);
    compare_with_lru(7, 10);
    compare_with_lru(50, 1);
    compare_with_lru(64, UINT64_C(1) << 40);
}

TEST(reshuffled_epochs_give_the_known_curve)
{
    enum { SHARDS = 20000, SHARD_BYTES = 1400000000 };
    static uint32_t order[SHARDS];
    for (uint32_t i = 0; i < SHARDS; i++)
        order[i] = i;
    Error error = {0};
    ReuseTracker *tracker = reuse_tracker_create(SHARDS, (uint64_t)SHARDS * SHARD_BYTES, &error);
    Random random = {1};
    for (unsigned epoch = 0; epoch < 6; epoch++) {
        random_shuffle(&random, order, SHARDS);
        for (uint32_t i = 0; i < SHARDS; i++)
            reuse_tracker_access(tracker, order[i], SHARD_BYTES, epoch > 0);
    }
    ReuseCurve curve;
    reuse_tracker_curve(tracker, &curve);
    reuse_tracker_destroy(tracker);
    for (unsigned point = 0; point < REUSE_POINTS; point++)
        assert_near(curve.hit_bytes[point] / curve.counted_bytes,
                    lru_reshuffled_hit_ratio((double)point / (REUSE_POINTS - 1)), 0.005);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_point_equals_an_lru_cache_of_that_size),
        cmocka_unit_test(reshuffled_epochs_give_the_known_curve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
