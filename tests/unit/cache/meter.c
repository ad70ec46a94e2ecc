/* Measuring, evicting and loading, against the running kernel. */
#include "child.h"

#include "base/array.h"
#include "cache/pages.h"
#include "cache/survey.h"
#include "host/host.h"

enum { SHARDS = 16 };

static const ReadSettings buffered = {.cache = CACHE_KEEP};

/* One dataset serves every test, so a skip leaks nothing. */
static Dataset *data;

static void data_make(void)
{
    if (!data)
        data = shards_make("data", SHARDS, MIB + 1234, 0);
}

/* Leaves just the first COUNT shards cached, and all of them clean. */
static void data_cache(uint32_t count)
{
    data_make();
    for (uint32_t shard = 0; shard < SHARDS; shard++) {
        int descriptor = shard_open(data, shard);
        assert_int_equal(fdatasync(descriptor), 0);
        assert_int_equal(posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED), 0);
        shard_read(descriptor, shard < count ? UINT64_MAX : 0);
        close(descriptor);
    }
}

static void data_dirty(void)
{
    dataset_free(data);
    data = NULL;
    for (uint32_t shard = 0; shard < SHARDS; shard++) { /* ext4 flushes a file that is rewritten */
        char name[32];
        snprintf(name, sizeof name, "data/%04u.npz", shard);
        unlink(scratch_path(name));
    }
    data_make();
}

static void evict(const Dataset *dataset, Outcome *outcome)
{
    if (!cache_evict(dataset, &outcome->state, &(Error){0}))
        _exit(1);
}

static void load(const Dataset *dataset, Outcome *outcome)
{
    if (!cache_load(dataset, NULL, 0, &outcome->state, &(Error){0}))
        _exit(1);
}

/* Reads everything as a run would, and measures it by METHOD. */
static double hit_ratio(const Dataset *dataset, CacheMethod method)
{
    double fetched_before = host_fetched_bytes();
    double hit_bytes = 0;
    for (uint32_t shard = 0; shard < dataset->shard_count; shard++) {
        int descriptor = shard_open(dataset, shard);
        uint64_t bytes;
        bool known = cache_resident_bytes(descriptor, dataset_shard_bytes(dataset, shard), &bytes);
        hit_bytes += known ? (double)bytes : NAN;
        shard_read(descriptor, UINT64_MAX);
        close(descriptor);
    }
    if (method == CACHE_METHOD_ACCOUNTING)
        hit_bytes = (double)dataset->total_bytes - (host_fetched_bytes() - fetched_before);
    return hit_bytes / (double)dataset->total_bytes;
}

/* Finding the dataset read a little, with read-ahead; this undoes that for the cold shards. */
static void cool_from(const Dataset *dataset, uint32_t first)
{
    for (uint32_t shard = first; shard < dataset->shard_count; shard++) {
        int descriptor = shard_open(dataset, shard);
        shard_read(descriptor, UINT64_MAX);
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
        close(descriptor);
    }
}

static uint32_t cached_shards;

static void measure(const Dataset *dataset, Outcome *outcome)
{
    cool_from(dataset, cached_shards);
    cache_meter_choose(dataset, &buffered, &outcome->meter);
    outcome->hit_ratio = hit_ratio(dataset, outcome->meter.method);
}

static void measure_residency(const Dataset *dataset, Outcome *outcome)
{
    cool_from(dataset, cached_shards);
    outcome->hit_ratio = hit_ratio(dataset, CACHE_METHOD_RESIDENCY);
}

static void choose_direct(const Dataset *dataset, Outcome *outcome)
{
    cache_meter_choose(dataset, &(ReadSettings){.cache = CACHE_DIRECT}, &outcome->meter);
}

static void check_everything(unsigned circumstances)
{
    for (cached_shards = 0; cached_shards <= SHARDS; cached_shards += SHARDS / 2) {
        double share = (double)cached_shards / SHARDS;
        data_cache(cached_shards);
        Outcome outcome = child_run(circumstances, "data", measure);
        assert_int_equal(outcome.meter.method, CACHE_METHOD_ACCOUNTING);
        assert_near(outcome.hit_ratio, share, 0.01);
        outcome = child_run(circumstances, "data", measure_residency);
        /* Some old kernels tell a stranger the truth; none may be believed when it lies. */
        if (!(circumstances & AS_STRANGER && isnan(outcome.hit_ratio)))
            assert_near(outcome.hit_ratio, share, 0.001);
    }
    assert_int_equal(child_run(circumstances, "data", choose_direct).meter.method,
                     CACHE_METHOD_DIRECT);

    data_dirty();
    CacheState state = child_run(circumstances, "data", evict).state;
    assert_string_equal(state.note, "");
    assert_near(state.resident_share, 0, 0.01);
    assert_near(shards_cached_share(data), 0, 0.01);

    state = child_run(circumstances, "data", load).state;
    assert_string_equal(state.note, "");
    assert_near(state.resident_share, 1, 0);
    assert_near(shards_cached_share(data), 1, 0);
}

TEST(the_owner_measures_evicts_and_loads)
{
    check_everything(0);
}

TEST(so_does_a_kernel_without_cachestat)
{
    check_everything(NO_CACHESTAT);
}

TEST(so_does_a_process_with_three_free_descriptors)
{
    check_everything(FEW_DESCRIPTORS);
}

TEST(so_does_a_user_who_does_not_own_the_files)
{
    check_everything(AS_STRANGER);
    check_everything(AS_STRANGER | NO_CACHESTAT);
}

TEST(so_does_a_container_on_overlayfs)
{
    check_everything(ON_OVERLAY);
    check_everything(ON_OVERLAY | AS_STRANGER);
}

TEST(clean_files_are_evicted_without_a_sync)
{
    static const unsigned users[] = {0, NO_CACHESTAT, AS_STRANGER};
    for (size_t i = 0; i < COUNT_OF(users); i++) {
        data_cache(SHARDS);
        assert_near(child_run(users[i] | NO_FDATASYNC, "data", evict).state.resident_share, 0,
                    0.01);
    }
}

TEST(pages_that_another_process_holds_are_reported)
{
    static const unsigned users[] = {0, AS_STRANGER};
    data_cache(SHARDS);
    void *maps[SHARDS / 4];
    for (uint32_t i = 0; i < COUNT_OF(maps); i++) {
        int descriptor = shard_open(data, SHARDS - 1 - i);
        maps[i] = mmap(NULL, MIB, PROT_READ, MAP_SHARED | MAP_POPULATE, descriptor, 0);
        close(descriptor);
    }
    CacheState states[2];
    size_t count = geteuid() == 0 ? 2 : 1;
    for (size_t i = 0; i < count; i++)
        states[i] = child_run(users[i], "data", evict).state;
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        munmap(maps[i], MIB);
    for (size_t i = 0; i < count; i++) {
        assert_near(states[i].resident_share, 0.25, 0.02);
        assert_contains(states[i].note, "still cached");
    }
}

TEST(a_dataset_beyond_memory_is_loaded_in_part)
{
    data_cache(0);
    CacheState loaded = child_run(SMALL_MEMORY, "data", load).state;
    assert_contains(loaded.note, "does not fit");
    assert_near(loaded.resident_share, shards_cached_share(data), 0.01);
    assert_true(loaded.resident_share > 0.2 && loaded.resident_share < 0.9);
}

TEST(only_the_chosen_shards_are_loaded_and_a_vanished_one_is_no_error)
{
    data_cache(0);
    static const uint32_t chosen[] = {9, 2, 5, 7};
    assert_int_equal(rename(scratch_path("data/0005.npz"), scratch_path("away")), 0);
    CacheState loaded;
    bool done = cache_load(data, chosen, 3, &loaded, &(Error){0});
    assert_int_equal(rename(scratch_path("away"), scratch_path("data/0005.npz")), 0);
    assert_true(done);
    assert_near(loaded.resident_share, 1, 0);
    assert_near(shards_cached_share(data), 2.0 / SHARDS, 0.001);
    assert_near(shard_cached_bytes(data, 9), MIB + 1234, 0);
}

TEST(tmpfs_cannot_be_evicted_and_says_so)
{
    data_make();
    assert_int_equal(child_run(ON_TMPFS, "data", choose_direct).meter.method, CACHE_METHOD_MEMORY);
    CacheState evicted = child_run(ON_TMPFS, "data", evict).state;
    assert_near(evicted.resident_share, 1, 0);
    assert_contains(evicted.note, "tmpfs live in memory and cannot be evicted");
    assert_string_equal(child_run(ON_TMPFS, "data", load).state.note, "");
}

TEST(memory_under_an_overlay_is_not_taken_for_storage)
{
    data_make();
    CacheMeter meter = child_run(ON_TMPFS | ON_OVERLAY, "data", choose_direct).meter;
    assert_int_equal(meter.method, CACHE_METHOD_UNKNOWN);
    assert_contains(meter.reason, "may lie in memory");
    CacheState evicted = child_run(ON_TMPFS | ON_OVERLAY, "data", evict).state;
    assert_true(isnan(evicted.resident_share));
    assert_contains(evicted.note, "could not be checked");
}

TEST(tiny_files_are_measured_by_residency)
{
    Dataset *dataset = shards_make("tiny", 300, 700, 0);
    Outcome outcome = {0};
    evict(dataset, &outcome);
    cache_meter_choose(dataset, &buffered, &outcome.meter);
    assert_int_equal(outcome.meter.method, CACHE_METHOD_RESIDENCY);
    assert_near(hit_ratio(dataset, outcome.meter.method), 0, 0);
    assert_near(hit_ratio(dataset, outcome.meter.method), 1, 0);
    dataset_free(dataset);
}

/* The child dies if a probe maps a file. */
static void probe_without_mapping(const Dataset *dataset, Outcome *outcome)
{
    cool_from(dataset, 1);
    cache_meter_choose(dataset, &buffered, &outcome->meter);
    if (outcome->meter.maps || !syscall_answer(SYS_mincore, SECCOMP_RET_KILL_PROCESS))
        return;
    for (uint32_t shard = 0; shard < 2; shard++) {
        char path[PATH_MAX];
        StoreFile file = pages_open(dataset, shard, path);
        outcome->hit_ratio += cache_resident_share(&file, false, 0, MIB) / 2;
    }
}

TEST(a_probe_maps_a_file_only_where_cachestat_cannot_tell)
{
    data_cache(1);
    assert_true(child_run(NO_CACHESTAT, "data", probe_without_mapping).meter.maps);
    Outcome outcome = child_run(0, "data", probe_without_mapping);
    SKIP_UNLESS(!outcome.meter.maps, "this kernel has no cachestat");
    assert_near(outcome.hit_ratio, 0.5, 0);
    assert_true(child_run(ON_OVERLAY, "data", probe_without_mapping).meter.maps);
}

TEST(filesystems_are_known_by_type_and_options)
{
    static const struct {
        const char *filesystem;
        const char *options;
        FilesystemKind kind;
    } cases[] = {
        {"xfs", "rw,dax=never", FILESYSTEM_COUNTED},
        {"xfs", "rw,dax=always", FILESYSTEM_UNCACHED},
        {"ext4", "rw,data=journal", FILESYSTEM_BUFFERED},
        {"btrfs", "rw,compress=zstd:3", FILESYSTEM_BUFFERED},
        {"nfs4", "rw,vers=4.1", FILESYSTEM_NFS},
        {"nfs", "rw,fsc,vers=3", FILESYSTEM_OWN_CACHE},
        {"fuse.sshfs", "rw", FILESYSTEM_PAGED},
        {"fuse.rclone", "rw", FILESYSTEM_OWN_CACHE},
        {"fuse.juicefs", "rw", FILESYSTEM_OWN_CACHE},
        {"fuse", "rw", FILESYSTEM_PAGED},
        {"virtiofs", "rw,dax", FILESYSTEM_OWN_CACHE},
        {"zfs", "rw", FILESYSTEM_OWN_CACHE},
        {"gpfs", "rw", FILESYSTEM_OWN_CACHE},
        {"overlay", "rw", FILESYSTEM_UNTRIED},
        {"ext", "rw", FILESYSTEM_UNTRIED},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Mount mount = {.filesystem = cases[i].filesystem, .options = cases[i].options};
        assert_int_equal(filesystem_kind(&mount), cases[i].kind);
    }
    Mount unnamed = {.filesystem = "fuse", .source = "mountpoint-s3", .options = "rw"};
    assert_int_equal(filesystem_kind(&unnamed), FILESYSTEM_OWN_CACHE);
}

TEST(a_reread_fetches_the_range_and_compares_it)
{
    enum { OFFSET = 1000001, SIZE = MIB + 1234 - OFFSET };
    static uint8_t seen[SIZE + 1];
    data_cache(1);
    const char *path = scratch_path("data/0000.npz");
    int descriptor = shard_open(data, 0);
    assert_int_equal(pread(descriptor, seen, SIZE, OFFSET), SIZE);
    close(descriptor);
    double before = host_fetched_bytes();
    assert_int_equal(cache_reread(path, OFFSET, seen, SIZE), REREAD_SAME);
    assert_true(host_fetched_bytes() - before >= SIZE);
    assert_int_equal(cache_reread(path, OFFSET, seen, SIZE + 1), REREAD_UNKNOWN);
    assert_int_equal(cache_reread(scratch_path("none"), OFFSET, seen, SIZE), REREAD_UNKNOWN);
    seen[SIZE - 1] ^= 1;
    assert_int_equal(cache_reread(path, OFFSET, seen, SIZE), REREAD_DIFFERENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_owner_measures_evicts_and_loads),
        cmocka_unit_test(so_does_a_kernel_without_cachestat),
        cmocka_unit_test(so_does_a_process_with_three_free_descriptors),
        cmocka_unit_test(so_does_a_user_who_does_not_own_the_files),
        cmocka_unit_test(so_does_a_container_on_overlayfs),
        cmocka_unit_test(clean_files_are_evicted_without_a_sync),
        cmocka_unit_test(pages_that_another_process_holds_are_reported),
        cmocka_unit_test(a_dataset_beyond_memory_is_loaded_in_part),
        cmocka_unit_test(only_the_chosen_shards_are_loaded_and_a_vanished_one_is_no_error),
        cmocka_unit_test(tmpfs_cannot_be_evicted_and_says_so),
        cmocka_unit_test(memory_under_an_overlay_is_not_taken_for_storage),
        cmocka_unit_test(tiny_files_are_measured_by_residency),
        cmocka_unit_test(a_probe_maps_a_file_only_where_cachestat_cannot_tell),
        cmocka_unit_test(filesystems_are_known_by_type_and_options),
        cmocka_unit_test(a_reread_fetches_the_range_and_compares_it),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    dataset_free(data);
    return failed;
}
