#include "machine.h"

#include "base/array.h"
#include "base/units.h"
#include "host/host.h"

static HostCounters sample(const char *root, const char *const *paths, size_t count)
{
    Error error = {0};
    HostSampler *sampler = host_sampler_create_at(root, paths, count, &error);
    assert_non_null(sampler);
    HostCounters counters;
    host_sampler_read(sampler, &counters);
    host_sampler_destroy(sampler);
    return counters;
}

/* Mounts three filesystems on the folders "m/a", "m/b" and "m/c c", and samples them all. */
static HostCounters sample_mounts(const char *machine, const char *filesystem,
                                  const char *const devices[3])
{
    static const char *const names[] = {"m/a", "m/b", "m/c c"};
    static const char *const escaped[] = {"a", "b", "c\\040c"};
    const char *paths[3];
    char folder[PATH_MAX];
    Text mounts = {0};
    for (size_t i = 0; i < 3; i++) {
        mount_point_make(names[i], folder);
        mount_point_make("m", folder);
        paths[i] = scratch_path(names[i]);
        text_format(&mounts, "90000%zu 1 %s / %s/%s rw - %s source rw\n", i, devices[i], folder,
                    escaped[i], filesystem);
    }
    machine_write(machine, "proc/self/mountinfo", text_string(&mounts));
    text_free(&mounts);
    return sample(scratch_path(machine), paths, 3);
}

TEST(each_device_is_counted_once)
{
    machine_write("disks", "proc/diskstats",
                  "   8       0 sda 7 7 7 7 7 7 7 7 7 7 7\n"
                  "   8       1 sda1 100 5 2048 1500 9 9 9 9 0 3000 9 0 0 0 0\n"
                  "   8      16 sdb 7 7 7 7 7 7 7 7 7 7 7\n"
                  " 253       1 dm-1 20 0 4096 500 9 9 9 9 0 1000 9\n");
    HostCounters counters = sample_mounts("disks", "xfs", (const char *[]){"8:1", "8:1", "253:1"});
    assert_near(counters.device_reads, 120, 0);
    assert_near(counters.device_read_bytes, 3 * MIB, 0);
    assert_near(counters.device_read_seconds, 2, 0);
    assert_near(counters.device_busy_seconds, 2, 0);
    assert_true(isnan(counters.nfs_reads));
}

static void section_add(Text *text, const char *name, const char *operations)
{
    char folder[PATH_MAX];
    mount_point_make("m", folder);
    text_format(text,
                "device nas:/x mounted on %s/%s with fstype nfs4 statvers=1.1\n"
                "\topts:\trw,vers=4.2\n\tbytes:\t9 9 9 9 1000000 9 9 9\n"
                "\tper-op statistics\n\t    READLINK: 7 7 7 7 7 7 7 7\n%s\n"
                "device proc mounted on /proc with fstype proc\n",
                folder, name, operations);
}

TEST(each_nfs_share_is_counted_once)
{
    Text text = {0};
    section_add(&text, "a", "\t        READ: 7 7 7 7 7 7 7 7\n"); /* mounted over */
    section_add(&text, "a", "\t        READ: 100 103 0 9 9 250 1500 1800\n");
    section_add(&text, "b", "\t        READ: 100 103 0 9 9 250 1500 1800\n");
    section_add(&text, "c\\040c",
                "\t        READ: 0 0 0 0 0 0 0 0 0\n\t   READ_PLUS: 50 51 0 9 9 250 500 800 0\n");
    section_add(&text, "other", "\t        READ: 7 7 7 7 7 7 7 7\n");
    machine_write("nfs", "proc/self/mountstats", text_string(&text));
    text_free(&text);
    HostCounters counters = sample_mounts("nfs", "nfs4", (const char *[]){"0:50", "0:50", "0:51"});
    assert_near(counters.nfs_reads, 150, 0);
    assert_near(counters.nfs_read_bytes, 2e6, 0);
    assert_near(counters.nfs_retransmissions, 4, 0);
    assert_near(counters.nfs_queue_seconds, 0.5, 0);
    assert_near(counters.nfs_round_trip_seconds, 2, 0);
    assert_true(isnan(counters.device_reads));
}

TEST(steal_and_waiting_are_not_busy_and_guests_count_once)
{
    machine_write("cpu", "proc/stat", "cpu  100 20 30 1000 500 4 6 70 90 10\ncpu0 1 1 1 1\n");
    machine_write("cpu", "proc/vmstat", "pswpin_x 99\npswpin 3\npswpout 4\n");
    machine_write("cpu", "proc/self/statm", "900 25 3 1 0 8 0\n");
    HostCounters counters = sample(scratch_path("cpu"), NULL, 0);
    double tick = 1 / (double)sysconf(_SC_CLK_TCK);
    assert_near(counters.cpu_busy_seconds, 160 * tick, 1e-9);
    assert_near(counters.cpu_steal_seconds, 70 * tick, 1e-9);
    assert_near(counters.cpu_total_seconds, 1730 * tick, 1e-9);
    assert_near(counters.swapped_bytes, 7 * (double)sysconf(_SC_PAGESIZE), 0);
    assert_near(counters.rss_bytes, 25 * (double)sysconf(_SC_PAGESIZE), 0);
}

TEST(what_the_kernel_does_not_show_is_unknown)
{
    HostCounters counters = sample_mounts("bare", "nfs", (const char *[]){"0:5", "0:6", "8:1"});
    const double unknown[] = {
        counters.cpu_busy_seconds, counters.throttled_seconds, counters.swapped_bytes,
        counters.device_reads,     counters.nfs_reads,         counters.nfs_read_bytes,
        counters.rss_bytes,        counters.page_cache_bytes,  counters.available_bytes,
    };
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        assert_true(isnan(unknown[i]));
}

TEST(this_kernel_s_files_are_understood)
{
    HostCounters counters = sample("", NULL, 0);
    assert_true(counters.cpu_busy_seconds > 0);
    assert_true(counters.cpu_total_seconds >= counters.cpu_busy_seconds);
    assert_true(counters.rss_bytes > 0 && counters.page_cache_bytes >= 0);
    assert_true(counters.available_bytes > 0 && counters.available_bytes <= host_memory_bytes());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_device_is_counted_once),
        cmocka_unit_test(each_nfs_share_is_counted_once),
        cmocka_unit_test(steal_and_waiting_are_not_busy_and_guests_count_once),
        cmocka_unit_test(what_the_kernel_does_not_show_is_unknown),
        cmocka_unit_test(this_kernel_s_files_are_understood),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
