/* This process against the running kernel. */
#include "unit.h"

#include "base/units.h"
#include "host/host.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static cpu_set_t affinity(void)
{
    cpu_set_t set;
    assert_int_equal(sched_getaffinity(0, sizeof set, &set), 0);
    return set;
}

static void affinity_set(const cpu_set_t *set)
{
    assert_int_equal(sched_setaffinity(0, sizeof *set, set), 0);
}

TEST(the_inherited_affinity_bounds_the_topology)
{
    cpu_set_t inherited = affinity();
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    affinity_set(&one);
    Error error = {0};
    Topology *topology = topology_load(&error);
    affinity_set(&inherited);
    assert_int_equal(topology_usable_cpus(topology), 1);

    topology_bind_worker(topology, PIN_NONE, 0, 1);
    cpu_set_t bound = affinity();
    assert_true(CPU_EQUAL(&bound, &inherited));
    topology_bind_near(topology, PIN_CORE, 3, 4);
    bound = affinity();
    affinity_set(&inherited);
    assert_true(CPU_EQUAL(&bound, &one));
    topology_destroy(topology);
}

TEST(a_full_set_of_workers_covers_the_allowed_cpus)
{
    cpu_set_t inherited = affinity();
    Error error = {0};
    Topology *topology = topology_load(&error);
    unsigned count = (unsigned)CPU_COUNT(&inherited);
    bool under_quota = topology_cpus(topology).quota < count;
    cpu_set_t covered;
    CPU_ZERO(&covered);
    for (unsigned worker = 0; worker < count; worker++) {
        topology_bind_worker(topology, PIN_CORE, worker, count);
        cpu_set_t bound = affinity();
        assert_true(under_quota || CPU_COUNT(&bound) == 1);
        CPU_OR(&covered, &covered, &bound);
    }
    affinity_set(&inherited);
    assert_true(CPU_EQUAL(&covered, &inherited));
    topology_destroy(topology);
}

TEST(the_peak_outlasts_the_memory_until_it_is_reset)
{
    host_peak_rss_reset();
    double before = host_peak_rss_bytes();
    void *memory = mmap(NULL, 64 * MIB, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    assert_int_equal(munmap(memory, 64 * MIB), 0);
    double peak = host_peak_rss_bytes();
    assert_true(peak > before + 48 * MIB);
    host_peak_rss_reset();
    assert_true(host_peak_rss_bytes() < peak - 32 * MIB);
}

TEST(as_many_files_open_as_were_promised)
{
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){20, 60}), 0);
    uint64_t promised = host_open_files_available();
    int descriptors[60];
    size_t opened = 0;
    while (opened < 60 && (descriptors[opened] = dup(STDERR_FILENO)) >= 0)
        opened++;
    uint64_t left = host_open_files_available();
    for (size_t i = 0; i < opened; i++)
        close(descriptors[i]);
    assert_true(opened > 20);
    assert_int_equal(promised, opened);
    assert_int_equal(left, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_inherited_affinity_bounds_the_topology),
        cmocka_unit_test(a_full_set_of_workers_covers_the_allowed_cpus),
        cmocka_unit_test(the_peak_outlasts_the_memory_until_it_is_reset),
        cmocka_unit_test(as_many_files_open_as_were_promised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
