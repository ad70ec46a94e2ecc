/* The CPUs that this process may use, and where its threads go. */
#pragma once

#include "host/placement.h"
#include "json/json.h"

typedef struct Topology Topology;

/* Inside the inherited affinity and the cgroup's CPU set. */
Topology *topology_load(Error *error);
void topology_destroy(Topology *topology);

/* Keeps only part INDEX of COUNT, for processes that inherited the same CPUs. Parts overlap only
 * when there are more of them than CPUs. The cgroup's quota is shared likewise. */
void topology_share(Topology *topology, unsigned index, unsigned count);

/* What affinity and the cgroup's quota allow; at least 1. */
unsigned topology_usable_cpus(const Topology *topology);

/* Bind the calling thread, and the memory that it touches from then on. Of WORKER_COUNT workers,
 * neighbours share a NUMA node, and physical cores fill before their siblings. topology_bind_near
 * gives a helper thread the whole node of a worker. A refusal leaves the thread unbound. */
void topology_bind_worker(const Topology *topology, Pinning pinning, unsigned worker,
                          unsigned worker_count);
void topology_bind_near(const Topology *topology, Pinning pinning, unsigned worker,
                        unsigned worker_count);

/* Valid until the topology is shared or destroyed. */
CpuList topology_cpus(const Topology *topology);

/* The "cpu" member of a host: the machine's counts, and the part of it that is allowed. */
Json *topology_describe(const Topology *topology);

const char *topology_library_version(void);
