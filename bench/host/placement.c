#include "host/placement.h"

#include "base/array.h"

unsigned placement_count_nodes(CpuList list)
{
    unsigned count = 0;
    for (unsigned i = 0; i < list.count; i++)
        count += i == 0 || list.cpus[i].node != list.cpus[i - 1].node;
    return count;
}

unsigned placement_count_cores(CpuList list)
{
    unsigned count = 0;
    for (unsigned i = 0; i < list.count; i++)
        count += !list.cpus[i].sibling;
    return count;
}

/* The place from FIRST on of the Nth sibling, or of the Nth core; the list's end without one. */
static unsigned cpu_find(CpuList list, unsigned first, bool sibling, unsigned n)
{
    for (unsigned i = first; i < list.count; i++)
        if (list.cpus[i].sibling == sibling && n-- == 0)
            return i;
    return list.count;
}

static unsigned portion(unsigned amount, unsigned part, unsigned whole)
{
    return whole ? (unsigned)divide_up((uint64_t)amount * part, whole) : 0;
}

/* How many workers go to the CPUs before END. They are spread evenly over the cores, and those
 * beyond one for each core over the siblings, so no node is overfull while another has room. */
static unsigned workers_before(CpuList list, unsigned end, unsigned worker_count)
{
    unsigned cores = placement_count_cores(list);
    unsigned cores_before = placement_count_cores((CpuList){.cpus = list.cpus, .count = end});
    if (worker_count <= cores)
        return portion(worker_count, cores_before, cores);
    if (worker_count <= list.count)
        return cores_before + portion(worker_count - cores, end - cores_before, list.count - cores);
    return portion(worker_count, end, list.count);
}

static Placement worker_node(CpuList list, unsigned worker, unsigned worker_count)
{
    for (unsigned first = 0, end = 0;; first = end) {
        while (end < list.count && list.cpus[end].node == list.cpus[first].node)
            end++;
        if (end == list.count || worker < workers_before(list, end, worker_count))
            return (Placement){first, end - first, true};
    }
}

/* Every process picks by this rule, so a worker has a CPU to itself only where its process fills
 * the cores. Otherwise it gets a set, in which the scheduler avoids other processes. */
Placement placement_choose(CpuList list, Pinning pinning, unsigned worker, unsigned worker_count)
{
    worker_count = MAX(worker_count, 1);
    worker %= worker_count;
    bool shared_machine = list.quota < list.count;
    if (pinning == PIN_NONE || (shared_machine && worker_count < placement_count_nodes(list)))
        return (Placement){0, list.count, true};

    Placement node = worker_node(list, worker, worker_count);
    if (pinning == PIN_NODE || shared_machine || worker_count > list.count)
        return node;
    if (worker_count < placement_count_cores(list))
        return (Placement){node.first, node.count, false};

    unsigned rank = worker - workers_before(list, node.first, worker_count);
    unsigned cores =
        placement_count_cores((CpuList){.cpus = list.cpus + node.first, .count = node.count});
    bool sibling = rank >= cores;
    return (Placement){cpu_find(list, node.first, sibling, sibling ? rank - cores : rank), 1, true};
}

Placement placement_share(CpuList list, unsigned index, unsigned count)
{
    count = MAX(count, 1);
    index %= count;
    if (count > list.count)
        return (Placement){(unsigned)((uint64_t)index * list.count / count), 1, true};
    unsigned cores = placement_count_cores(list);
    unsigned bounds[2];
    for (unsigned i = 0; i < 2; i++)
        bounds[i] = count <= cores ? cpu_find(list, 0, false, portion(cores, index + i, count))
                                   : portion(list.count, index + i, count);
    return (Placement){bounds[0], bounds[1] - bounds[0], true};
}
