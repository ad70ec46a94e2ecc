/* Large machines, as hwloc makes them up. */
#include "unit.h"

#include "base/array.h"
#include "host/topology.h"

#include <stdlib.h>

/* Two sockets of 20 cores, numbered as Linux does: CPUs 0 to 39, then their siblings. */
#define TWO_SOCKETS "package:2 [numa] core:20 pu:2(indexes=2*40:1*2)"
#define EIGHT_NODES "package:2 group:4 [numa] l3:2 core:8 pu:2"

enum { CPU_LIMIT = 256 };

static Topology *machine(const char *description)
{
    assert_int_equal(setenv("HWLOC_SYNTHETIC", description, 1), 0);
    Error error = {0};
    Topology *topology = topology_load(&error);
    assert_non_null(topology);
    return topology;
}

static CpuList without_quota(const Topology *topology)
{
    CpuList list = topology_cpus(topology);
    list.quota = NAN;
    return list;
}

static void assert_placement(Placement placement, unsigned first, unsigned count, bool siblings)
{
    assert_int_equal(placement.first, first);
    assert_int_equal(placement.count, count);
    assert_int_equal(placement.siblings, siblings);
}

/* From one worker for each core to one for each CPU. */
static void assert_cores_fill_first(CpuList list)
{
    unsigned cores = placement_count_cores(list);
    for (unsigned count = cores; count <= list.count; count++) {
        bool taken[CPU_LIMIT] = {0};
        unsigned on_siblings = 0;
        unsigned node = 0;
        for (unsigned worker = 0; worker < count; worker++) {
            Placement placement = placement_choose(list, PIN_CORE, worker, count);
            assert_int_equal(placement.count, 1);
            assert_in_range(placement.first, 0, list.count - 1);
            assert_false(taken[placement.first]);
            taken[placement.first] = true;
            const Cpu *cpu = &list.cpus[placement.first];
            on_siblings += cpu->sibling;
            assert_true(cpu->node >= node);
            node = cpu->node;
            assert_int_equal(list.cpus[placement_choose(list, PIN_NODE, worker, count).first].node,
                             node);
        }
        assert_int_equal(on_siblings, count - cores);
    }
}

TEST(physical_cores_fill_before_their_siblings)
{
    const char *const machines[] = {TWO_SOCKETS, EIGHT_NODES, "package:2 [numa] core:5 pu:4",
                                    "package:2 [numa] [numa] core:6 pu:1", "pu:7"};
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        Topology *topology = machine(machines[i]);
        assert_cores_fill_first(without_quota(topology));
        topology_share(topology, 1, 3); /* now the nodes are uneven */
        assert_cores_fill_first(without_quota(topology));
        topology_destroy(topology);
    }
    const Cpu hybrid[] = {{0, 0, 0, false}, {1, 0, 0, true},  {2, 0, 1, false},
                          {3, 1, 2, false}, {4, 1, 3, false}, {5, 1, 4, false}};
    assert_cores_fill_first((CpuList){hybrid, COUNT_OF(hybrid), NAN});
}

TEST(one_worker_for_each_core_takes_the_low_numbers)
{
    Topology *topology = machine(TWO_SOCKETS);
    CpuList list = without_quota(topology);
    for (unsigned worker = 0; worker < 40; worker++) {
        const Cpu *cpu = &list.cpus[placement_choose(list, PIN_CORE, worker, 40).first];
        assert_int_equal(cpu->number, worker);
        assert_int_equal(cpu->node, worker / 20);
    }
    topology_destroy(topology);
}

TEST(few_workers_spread_over_the_nodes_and_leave_the_choice_of_core)
{
    Topology *topology = machine(EIGHT_NODES);
    CpuList list = without_quota(topology);
    for (unsigned worker = 0; worker < 24; worker++)
        assert_placement(placement_choose(list, PIN_CORE, worker, 24), worker / 3 * 32, 32, false);
    assert_placement(placement_choose(list, PIN_CORE, 0, 1), 0, 32, false);
    assert_placement(placement_choose(list, PIN_CORE, 1, 2), 128, 32, false);
    topology_destroy(topology);
}

TEST(too_many_workers_or_a_quota_get_whole_nodes)
{
    Topology *topology = machine(TWO_SOCKETS);
    CpuList list = without_quota(topology);
    assert_placement(placement_choose(list, PIN_CORE, 49, 100), 0, 40, true);
    assert_placement(placement_choose(list, PIN_CORE, 50, 100), 40, 40, true);
    assert_placement(placement_choose(list, PIN_NONE, 50, 100), 0, 80, true);
    list.quota = 40;
    assert_placement(placement_choose(list, PIN_CORE, 20, 40), 40, 40, true);
    assert_placement(placement_choose(list, PIN_CORE, 0, 1), 0, 80, true);
    list.quota = 80;
    assert_int_equal(placement_choose(list, PIN_CORE, 20, 40).count, 1);
    topology_destroy(topology);
}

TEST(shares_cover_the_machine_without_overlap)
{
    Topology *topology = machine(TWO_SOCKETS);
    CpuList list = without_quota(topology);
    for (unsigned count = 1; count <= 80; count++) {
        unsigned next = 0;
        for (unsigned index = 0; index < count; index++) {
            Placement part = placement_share(list, index, count);
            assert_int_equal(part.first, next);
            assert_in_range(part.count, MAX(80 / count - 1, 1), 80 / count + 2);
            assert_true(count > 40 || !list.cpus[part.first].sibling);
            next += part.count;
        }
        assert_int_equal(next, 80);
    }
    assert_placement(placement_share(list, 83, 100), 66, 1, true);
    topology_destroy(topology);
}

TEST(a_share_is_described_beside_the_whole_machine)
{
    Topology *topology = machine(EIGHT_NODES);
    topology_share(topology, 3, 4);
    Json *cpu = topology_describe(topology);
    assert_near(json_number(cpu, "packages"), 2, 0);
    assert_near(json_number(cpu, "cores"), 128, 0);
    assert_near(json_number(cpu, "threads"), 256, 0);
    assert_near(json_number(cpu, "numa_nodes"), 8, 0);
    assert_near(json_number(cpu, "allowed"), 64, 0);
    assert_near(json_number(cpu, "allowed_cores"), 32, 0);
    assert_near(json_number(cpu, "allowed_numa_nodes"), 2, 0);
    assert_int_equal(topology_cpus(topology).cpus[0].node, 6);
    json_free(cpu);
    topology_destroy(topology);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(physical_cores_fill_before_their_siblings),
        cmocka_unit_test(one_worker_for_each_core_takes_the_low_numbers),
        cmocka_unit_test(few_workers_spread_over_the_nodes_and_leave_the_choice_of_core),
        cmocka_unit_test(too_many_workers_or_a_quota_get_whole_nodes),
        cmocka_unit_test(shares_cover_the_machine_without_overlap),
        cmocka_unit_test(a_share_is_described_beside_the_whole_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
