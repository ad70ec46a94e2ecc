#include "cluster/layout.h"

#include "base/random.h"
#include "base/units.h"
#include "cluster/cluster.h"
#include "cluster/launcher.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UNBIND_ADVICE "Give mpirun --bind-to none, or srun more --cpus-per-task"

typedef struct {
    uint64_t device;
    unsigned cpus;
    bool confined; /* to one core, though the host has more for it */
} RankPlace;

static bool share_a_host(unsigned rank, unsigned other)
{
    return strcmp(cluster_host_name(rank), cluster_host_name(other)) == 0;
}

unsigned layout_count_neighbours(unsigned ranks)
{
    unsigned count = 0;
    for (unsigned rank = 0; rank < ranks; rank++)
        count += share_a_host(rank, cluster_rank());
    return count;
}

bool layout_share_cpus(Topology *topology, double *cpus, Error *error)
{
    CpuList list = topology_cpus(topology);
    uint64_t own = 0;
    for (unsigned i = 0; i < list.count; i++)
        own = random_derive(own, list.cpus[i].number);
    ClusterPart *parts = cluster_gather(&own, sizeof own, error);
    if (!parts)
        return false;
    unsigned index = 0;
    unsigned count = 0;
    for (unsigned rank = 0; rank < cluster_size(); rank++) {
        bool alike =
            share_a_host(rank, cluster_rank()) && *(const uint64_t *)parts[rank].bytes == own;
        index += alike && rank < cluster_rank();
        count += alike;
    }
    free(parts);
    if (count > 1)
        topology_share(topology, index, count);
    *cpus = count > list.count ? (double)list.count / count : topology_cpus(topology).count;
    return true;
}

static RankPlace place_find(const Topology *topology, const Dataset *dataset)
{
    char path[PATH_MAX];
    StoreStatus status = {0};
    dataset_shard_path(dataset, 0, path);
    if (cluster_size() > 1)
        store_stat(path, &status);
    Json *cpu = topology_describe(topology);
    bool confined = json_number(cpu, "allowed_cores") == 1 &&
                    json_number(cpu, "cores") >= 2 * layout_count_neighbours(cluster_size());
    json_free(cpu);
    return (RankPlace){status.device, topology_usable_cpus(topology), confined};
}

static void warning_make(char warning[NOTE_BYTES], unsigned rank, const RankPlace *place,
                         uint64_t workers)
{
    bool counted = workers != WORKERS_AUTO && workers != WORKERS_CPUS;
    if (counted && workers > place->cpus)
        snprintf(warning, NOTE_BYTES,
                 "Rank %u on %s is bound to %u CPU%s, fewer than its %" PRIu64
                 " workers. " UNBIND_ADVICE ", or start fewer ranks on each host.",
                 rank, cluster_host_name(rank), place->cpus, units_plural(place->cpus), workers);
    else if (!counted && place->confined)
        snprintf(warning, NOTE_BYTES,
                 "Rank %u on %s is bound to one core, which leaves others of its host "
                 "unused. " UNBIND_ADVICE ".",
                 rank, cluster_host_name(rank));
}

static int rank_compare(const void *left, const void *right, void *locations)
{
    const RankLocation *a = (const RankLocation *)locations + *(const unsigned *)left;
    const RankLocation *b = (const RankLocation *)locations + *(const unsigned *)right;
    if (a->host != b->host)
        return a->host < b->host ? -1 : 1;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static void locations_fill(RankLayout *layout, const ClusterPart *parts)
{
    for (unsigned rank = 0; rank < cluster_size(); rank++) {
        unsigned host = 0;
        while (!share_a_host(host, rank))
            host++;
        layout->locations[rank] =
            (RankLocation){rank, host, ((const RankPlace *)parts[rank].bytes)->device};
        layout->order[rank] = rank;
    }
    qsort_r(layout->order, cluster_size(), sizeof(unsigned), rank_compare, layout->locations);
}

bool layout_make(RankLayout *layout, const Topology *topology, const Workload *workload,
                 const Dataset *dataset, unsigned ranks, Error *error)
{
    *layout = (RankLayout){.locations = calloc(cluster_size(), sizeof(RankLocation)),
                           .order = calloc(cluster_size(), sizeof(unsigned)),
                           .cpus_alike = true};
    bool allocated = (layout->locations && layout->order) || error_no_memory(error);
    RankPlace own = place_find(topology, dataset);
    ClusterPart *parts = cluster_gather(&own, sizeof own, error);
    bool made = parts && allocated;
    if (made)
        locations_fill(layout, parts);
    for (unsigned rank = 0; made && rank < ranks; rank++) {
        const RankPlace *place = parts[rank].bytes;
        layout->cpus_alike &= place->cpus == ((const RankPlace *)parts[0].bytes)->cpus;
        if (launcher_ranks() > 0 && !layout->warning[0])
            warning_make(layout->warning, rank, place, workload->batch.workers);
    }
    free(parts);
    return made;
}

void layout_free(RankLayout *layout)
{
    free(layout->locations);
    free(layout->order);
}
