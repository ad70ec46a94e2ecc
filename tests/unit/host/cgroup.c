#include "machine.h"

#include "base/units.h"
#include "host/cgroup.h"

#define UNIFIED "30 1 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
#define MEMINFO                                                                                    \
    "MemTotal:       16777216 kB\nMemAvailable:    8388608 kB\nActive:  9 kB\n"                    \
    "Active(file):    1048576 kB\nInactive(file):  2097152 kB\n"

static Cgroup load(const char *machine, const char *membership, const char *mounts)
{
    machine_write(machine, "proc/self/cgroup", membership);
    machine_write(machine, "proc/self/mountinfo", mounts);
    machine_write(machine, "proc/meminfo", MEMINFO);
    Cgroup cgroup;
    cgroup_load(scratch_path(machine), &cgroup);
    return cgroup;
}

TEST(the_tightest_ancestor_sets_the_limit_and_counts_the_throttling)
{
    machine_write("nested", "cg/job/cpu.max", "250000 100000\n");
    machine_write("nested", "cg/job/cpu.stat",
                  "usage_usec 9\nnr_periods 40\nnr_throttled 10\nthrottled_usec 1500000\n");
    machine_write("nested", "cg/job/memory.max", "max\n");
    machine_write("nested", "cg/job/step/cpu.max", "max 100000\n");
    machine_write("nested", "cg/job/step/memory.max", "4294967296\n");
    machine_write("nested", "cg/job/step/task/cpu.max", "400000 50000\n");
    machine_write("nested", "cg/job/step/task/cpu.stat", "nr_periods 1\nnr_throttled 0\n");
    machine_write("nested", "cpu.max", "1000 100000\n"); /* above the mount point */
    Cgroup cgroup = load("nested", "0::/job/step/task\n", UNIFIED);
    assert_int_equal(cgroup.version, 2);
    assert_near(cgroup.cpu_quota, 2.5, 0);
    assert_near(cgroup.memory_limit_bytes, 4 * GIB, 0);
    Throttling throttling = cgroup_throttling(&cgroup);
    assert_near(throttling.seconds, 1.5, 0);
    assert_near(throttling.throttled_periods, 10, 0);
    assert_near(throttling.periods, 40, 0);
}

TEST(a_group_s_page_cache_counts_as_available)
{
    machine_write("namespace", "cg/memory.max", "8589934592\n");
    machine_write("namespace", "cg/memory.high", "4294967296\n");
    machine_write("namespace", "cg/memory.current", "3221225472\n");
    machine_write("namespace", "cg/memory.stat",
                  "anon 5\ninactive_file 1610612736\nactive_file 536870912\n");
    Cgroup cgroup = load("namespace", "0::/\n", UNIFIED);
    Memory memory = cgroup_memory(scratch_path("namespace"), &cgroup);
    assert_near(memory.total_bytes, 4 * GIB, 0);
    assert_near(memory.page_cache_bytes, 2 * GIB, 0);
    assert_near(memory.available_bytes, 3 * GIB, 0);
}

TEST(a_version_1_container_sees_its_own_group_at_the_mount_point)
{
    machine_write("docker", "cg/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
    machine_write("docker", "cg/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    machine_write("docker", "cg/cpu,cpuacct/in:ner/cpu.cfs_quota_us", "25000\n");
    machine_write("docker", "cg/cpu,cpuacct/in:ner/cpu.cfs_period_us", "100000\n");
    machine_write("docker", "cg/cpu,cpuacct/in:ner/cpu.stat", "throttled_time 2000000000\n");
    machine_write("docker", "cg/memory/memory.limit_in_bytes", "9223372036854771712\n");
    machine_write("docker", "cg/memory/memory.usage_in_bytes", "805306368\n");
    machine_write("docker", "cg/memory/memory.stat",
                  "active_file 1\nhierarchical_memory_limit 1073741824\n"
                  "total_inactive_file 268435456\ntotal_active_file 268435456\n");
    Cgroup cgroup =
        load("docker",
             "5:cpuset:/x\n4:cpu,cpuacct:/docker/ab/in:ner\n3:memory:/docker/ab\n0::/docker/ab\n",
             "40 1 0:30 /docker/ab /cg/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"
             "41 1 0:31 /x /cg/cpuset ro - cgroup cgroup rw,cpuset\n"
             "42 1 0:32 /docker/ab /cg/memory ro - cgroup cgroup rw,memory\n" UNIFIED);
    assert_int_equal(cgroup.version, 1);
    assert_near(cgroup.cpu_quota, 0.25, 0);
    assert_near(cgroup_throttling(&cgroup).seconds, 2, 0);
    assert_near(cgroup.memory_limit_bytes, GIB, 0);
    assert_near(cgroup_memory(scratch_path("docker"), &cgroup).available_bytes, 768 * MIB, 0);
}

TEST(no_limit_is_not_a_number)
{
    machine_write("free", "cg/cpu/cpu.cfs_quota_us", "-1\n");
    machine_write("free", "cg/cpu/cpu.cfs_period_us", "100000\n");
    machine_write("free", "cg/memory/memory.limit_in_bytes", "9223372036854771712\n");
    Cgroup cgroup = load("free", "2:cpu:/\n1:memory:/\n",
                         "40 1 0:30 / /cg/cpu rw - cgroup cgroup rw,cpu\n"
                         "42 1 0:32 / /cg/memory rw - cgroup cgroup rw,memory\n");
    assert_true(isnan(cgroup.cpu_quota));
    assert_true(isnan(cgroup.memory_limit_bytes));
    Memory memory = cgroup_memory(scratch_path("free"), &cgroup);
    assert_near(memory.total_bytes, 16 * GIB, 0);
    assert_near(memory.available_bytes, 8 * GIB, 0);
    assert_near(memory.page_cache_bytes, 3 * GIB, 0);
}

TEST(damaged_files_give_no_group)
{
    Cgroup cgroup = load("damaged", "nonsense\n:\n\n", "1 2 - \n - \nx y z a b c - d e f\n\n");
    assert_int_equal(cgroup.version, 0);
    assert_true(isnan(cgroup.cpu_quota));
    assert_true(isnan(cgroup_throttling(&cgroup).seconds));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_ancestor_sets_the_limit_and_counts_the_throttling),
        cmocka_unit_test(a_group_s_page_cache_counts_as_available),
        cmocka_unit_test(a_version_1_container_sees_its_own_group_at_the_mount_point),
        cmocka_unit_test(no_limit_is_not_a_number),
        cmocka_unit_test(damaged_files_give_no_group),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
