#include "cluster/cluster.h"

#include <stdlib.h>
#include <string.h>

unsigned cluster_rank(void)
{
    return 0;
}

unsigned cluster_size(void)
{
    return 1;
}

bool cluster_is_leader(void)
{
    return cluster_rank() == 0;
}

bool cluster_agree(Error *error)
{
    return error->kind == ERROR_NONE;
}

bool cluster_broadcast(void *bytes, size_t size, Error *error)
{
    (void)bytes;
    (void)size;
    return cluster_agree(error);
}

Json *cluster_broadcast_json(const Json *json, Error *error)
{
    return cluster_agree(error) ? json_copy(json) : NULL;
}

ClusterPart *cluster_gather(const void *bytes, size_t size, Error *error)
{
    ClusterPart *part = cluster_agree(error) ? malloc(sizeof *part + size) : NULL;
    if (!part) {
        error_no_memory(error);
        return NULL;
    }
    *part = (ClusterPart){size ? memcpy(part + 1, bytes, size) : part + 1, size};
    return part;
}

Json *cluster_gather_json(const Json *json, Error *error)
{
    Json *all = cluster_agree(error) ? json_new_array() : NULL;
    json_put(all, NULL, json_copy(json));
    return all;
}
