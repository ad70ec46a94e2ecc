#include "host/topology.h"

#include "host/cgroup.h"

#include <errno.h>
#include <hwloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct Topology {
    hwloc_topology_t machine;
    Cpu *cpus;
    unsigned count;
    double quota;
    bool binds_memory;
};

/* Caches and devices are left out, and so is the x86 probe, which visits every CPU in turn. */
static bool machine_load(hwloc_topology_t *machine)
{
    if (hwloc_topology_init(machine) != 0) {
        *machine = NULL;
        return false;
    }
    hwloc_topology_set_cache_types_filter(*machine, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_components(*machine, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_flags(*machine, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    return hwloc_topology_load(*machine) == 0;
}

static unsigned machine_count(hwloc_topology_t machine, hwloc_obj_type_t type)
{
    int count = hwloc_get_nbobjs_by_type(machine, type);
    return count > 0 ? (unsigned)count : 0;
}

/* `numactl --interleave` and its kin are the user's choice, and stay. */
static bool machine_wants_memory_bound(hwloc_topology_t machine, hwloc_bitmap_t scratch)
{
    hwloc_membind_policy_t policy;
    return machine_count(machine, HWLOC_OBJ_NUMANODE) > 1 &&
           hwloc_get_membind(machine, scratch, &policy, HWLOC_MEMBIND_THREAD) == 0 &&
           (policy == HWLOC_MEMBIND_DEFAULT || policy == HWLOC_MEMBIND_FIRSTTOUCH);
}

static Cpu cpu_from_thread(hwloc_topology_t machine, hwloc_obj_t thread)
{
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_CORE, thread);
    hwloc_obj_t holder = thread;
    while (holder && !holder->memory_first_child)
        holder = holder->parent;
    return (Cpu){
        .number = thread->os_index,
        .node = holder ? holder->memory_first_child->os_index : 0,
        .core = (core ? core : thread)->logical_index,
    };
}

static int cpu_compare(const void *left, const void *right)
{
    const Cpu *a = left;
    const Cpu *b = right;
    if (a->node != b->node)
        return a->node < b->node ? -1 : 1;
    if (a->core != b->core)
        return a->core < b->core ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static void siblings_mark(Topology *topology)
{
    for (unsigned i = 0; i < topology->count; i++)
        topology->cpus[i].sibling = i > 0 && topology->cpus[i].core == topology->cpus[i - 1].core;
}

static void cpus_list(Topology *topology, hwloc_bitmap_t allowed)
{
    hwloc_topology_t machine = topology->machine;
    hwloc_const_cpuset_t cpuset = hwloc_topology_get_allowed_cpuset(machine);
    if (hwloc_get_cpubind(machine, allowed, HWLOC_CPUBIND_THREAD) != 0 ||
        !hwloc_bitmap_intersects(allowed, cpuset))
        hwloc_bitmap_fill(allowed);
    hwloc_obj_t thread = NULL;
    while ((thread = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, thread)))
        if (hwloc_bitmap_isset(allowed, thread->os_index) &&
            hwloc_bitmap_isset(cpuset, thread->os_index))
            topology->cpus[topology->count++] = cpu_from_thread(machine, thread);
    qsort(topology->cpus, topology->count, sizeof(Cpu), cpu_compare);
    siblings_mark(topology);
}

static bool topology_fill(Topology *topology, hwloc_bitmap_t scratch, Error *error)
{
    if (!machine_load(&topology->machine))
        return error_system(error, errno, "hwloc cannot read this machine's CPUs from /sys");
    topology->cpus = calloc(machine_count(topology->machine, HWLOC_OBJ_PU) + 1, sizeof(Cpu));
    if (!topology->cpus)
        return error_no_memory(error);
    cpus_list(topology, scratch);
    topology->binds_memory = machine_wants_memory_bound(topology->machine, scratch);
    Cgroup cgroup;
    cgroup_load("", &cgroup);
    topology->quota = cgroup.cpu_quota;
    return topology->count > 0 ||
           error_set(error, ERROR_DATA,
                     "hwloc finds no CPU that this process may use; try HWLOC_ALLOW=all");
}

Topology *topology_load(Error *error)
{
    Topology *topology = calloc(1, sizeof *topology);
    hwloc_bitmap_t scratch = hwloc_bitmap_alloc();
    bool loaded =
        topology && scratch ? topology_fill(topology, scratch, error) : error_no_memory(error);
    hwloc_bitmap_free(scratch);
    if (loaded)
        return topology;
    topology_destroy(topology);
    return NULL;
}

void topology_destroy(Topology *topology)
{
    if (!topology)
        return;
    if (topology->machine)
        hwloc_topology_destroy(topology->machine);
    free(topology->cpus);
    free(topology);
}

CpuList topology_cpus(const Topology *topology)
{
    return (CpuList){topology->cpus, topology->count, topology->quota};
}

void topology_share(Topology *topology, unsigned index, unsigned count)
{
    Placement part = placement_share(topology_cpus(topology), index, count);
    memmove(topology->cpus, topology->cpus + part.first, part.count * sizeof(Cpu));
    topology->count = part.count;
    topology->quota /= fmax(count, 1);
    siblings_mark(topology);
}

/* Rounded up, since two workers can spend a quota of 1.5 CPUs and one cannot. */
unsigned topology_usable_cpus(const Topology *topology)
{
    return (unsigned)fmin(topology->count, ceil(topology->quota));
}

/* Without HWLOC_MEMBIND_STRICT the node is only preferred: a reader's page cache follows this
 * policy too, and must be able to spill into the other nodes. */
static void memory_bind(const Topology *topology, unsigned node, hwloc_bitmap_t scratch)
{
    if (topology->binds_memory && hwloc_bitmap_only(scratch, node) == 0)
        hwloc_set_membind(topology->machine, scratch, HWLOC_MEMBIND_BIND,
                          HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET);
}

void topology_bind_worker(const Topology *topology, Pinning pinning, unsigned worker,
                          unsigned worker_count)
{
    hwloc_bitmap_t set = pinning == PIN_NONE ? NULL : hwloc_bitmap_alloc();
    if (!set)
        return;
    Placement placement = placement_choose(topology_cpus(topology), pinning, worker, worker_count);
    const Cpu *cpus = topology->cpus + placement.first;
    for (unsigned i = 0; i < placement.count; i++)
        if (placement.siblings || !cpus[i].sibling)
            hwloc_bitmap_set(set, cpus[i].number);
    if (hwloc_set_cpubind(topology->machine, set, HWLOC_CPUBIND_THREAD) == 0 &&
        cpus[0].node == cpus[placement.count - 1].node)
        memory_bind(topology, cpus[0].node, set);
    hwloc_bitmap_free(set);
}

void topology_bind_near(const Topology *topology, Pinning pinning, unsigned worker,
                        unsigned worker_count)
{
    topology_bind_worker(topology, pinning == PIN_NONE ? PIN_NONE : PIN_NODE, worker, worker_count);
}

/* Arm kernels give no name, only the codes of the maker and the design. */
static void put_model(Json *json, hwloc_topology_t machine)
{
    hwloc_obj_t package = hwloc_get_obj_by_type(machine, HWLOC_OBJ_PACKAGE, 0);
    hwloc_obj_t holder = package ? package : hwloc_get_root_obj(machine);
    const char *model = hwloc_obj_get_info_by_name(holder, "CPUModel");
    const char *maker = hwloc_obj_get_info_by_name(holder, "CPUImplementer");
    const char *part = hwloc_obj_get_info_by_name(holder, "CPUPart");
    if (!model && maker && part)
        json_put_format(json, "model", "Arm implementer %s part %s", maker, part);
    else
        json_put_string(json, "model", model);
}

static void put_count(Json *json, const char *key, hwloc_topology_t machine, hwloc_obj_type_t type)
{
    unsigned count = machine_count(machine, type);
    json_put_number(json, key, count ? (double)count : NAN);
}

Json *topology_describe(const Topology *topology)
{
    Json *json = json_new_object();
    put_model(json, topology->machine);
    put_count(json, "packages", topology->machine, HWLOC_OBJ_PACKAGE);
    put_count(json, "cores", topology->machine, HWLOC_OBJ_CORE);
    put_count(json, "threads", topology->machine, HWLOC_OBJ_PU);
    put_count(json, "numa_nodes", topology->machine, HWLOC_OBJ_NUMANODE);
    json_put_count(json, "allowed", topology->count);
    json_put_count(json, "allowed_cores", placement_count_cores(topology_cpus(topology)));
    json_put_count(json, "allowed_numa_nodes", placement_count_nodes(topology_cpus(topology)));
    json_put_count(json, "usable", topology_usable_cpus(topology));
    json_put_number(json, "quota", topology->quota);
    return json;
}

const char *topology_library_version(void)
{
    return HWLOC_VERSION;
}
