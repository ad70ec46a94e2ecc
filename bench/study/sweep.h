/* Measuring a grid. Collective, as job_run is. */
#pragma once

#include "job/job.h"
#include "study/grid.h"
#include "study/points.h"

typedef struct {
    const Workload *workload; /* what the points share; it need not be valid alone */
    const Grid *grid;
    const Dataset *dataset;
    Target target;
    bool keep_shuffle;   /* the user chose the shuffle buffer */
    bool keep_seed;      /* and the seed */
    bool open_workers;   /* the workers are the default list, of which a real loader may need only a
                            part */
    const Json *earlier; /* a sweep to resume, or NULL */
} SweepRequest;

/* A list of worker counts that suits a host. */
void sweep_default_workers(unsigned cpus, bool blocking, Text *list);

/* A result of kind "sweep", without findings. Every point is checked before any is run. A sweep
 * that ends early gives both its finished points and the error. */
Json *sweep_run(Job *job, const SweepRequest *request, Error *error);
