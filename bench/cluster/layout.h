/* Which ranks share a host, its cores and its mounts. These are collective. */
#pragma once

#include "cluster/collect.h"

/* Leaves TOPOLOGY with this rank's part of the CPUs that it and its neighbours inherited. *CPUS is
 * how many that is: a fraction, where there are more such ranks than CPUs. */
bool layout_share_cpus(Topology *topology, double *cpus, Error *error);

/* How many of the first RANKS ranks run on this host. Not collective. */
unsigned layout_count_neighbours(unsigned ranks);

typedef struct {
    RankLocation *locations; /* by rank */
    unsigned *order;         /* the ranks, as collector_add wants them */
    bool cpus_alike;
    char warning[NOTE_BYTES]; /* "" or that a rank has too few cores */
} RankLayout;

/* For a run of the first RANKS ranks. Call layout_free whatever the outcome. */
bool layout_make(RankLayout *layout, const Topology *topology, const Workload *workload,
                 const Dataset *dataset, unsigned ranks, Error *error);
void layout_free(RankLayout *layout);
