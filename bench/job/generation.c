#include "job/generation.h"

#include "base/interrupt.h"

#include <stdlib.h>

static bool report_share(JobGeneration *generation, Error *error)
{
    if (generation->generation)
        generation->report = *generation_report(generation->generation);
    return cluster_broadcast(&generation->report, sizeof generation->report, error);
}

bool job_generation_prepare(Job *job, const GenerateRequest *request, JobGeneration *generation,
                            Error *error)
{
    GenerateRequest own = *request;
    own.cpus = topology_usable_cpus(job->topology);
    *generation = (JobGeneration){.generation = generation_create(&own, error)};
    if (generation->generation && cluster_is_leader())
        generation_prepare(generation->generation, error);
    return report_share(generation, error);
}

static bool parts_finish(Generation *generation, const ClusterPart *parts, Error *error)
{
    const GeneratePart **list = calloc(cluster_size(), sizeof(GeneratePart *));
    if (!list)
        return error_no_memory(error);
    for (unsigned rank = 0; rank < cluster_size(); rank++)
        list[rank] = parts[rank].bytes;
    bool finished = generation_finish(generation, list, cluster_size(), error);
    free(list);
    return finished;
}

bool job_generation_write(JobGeneration *generation, Error *error)
{
    interrupt_defer();
    GeneratePart *part =
        generation_write(generation->generation, cluster_rank(), cluster_size(), error);
    ClusterPart *parts = cluster_gather(part, part ? part->part_bytes : 0, error);
    if (parts && cluster_is_leader())
        parts_finish(generation->generation, parts, error);
    bool done = parts && report_share(generation, error);
    interrupt_resume();
    free(parts);
    free(part);
    return done;
}
