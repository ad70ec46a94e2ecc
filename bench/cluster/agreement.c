#include "cluster/agreement.h"

#include "base/units.h"
#include "cluster/cluster.h"
#include "measure/measurement.h"
#include "model/version.h"

#include <string.h>

/* Names the first setting that differs. */
static void settings_compare(const Json *own, const Json *leaders, Error *error)
{
    JSON_FOR_EACH (member, own) {
        const Json *other = json_get(leaders, json_key(member));
        if (json_type(member) == JSON_OBJECT) {
            settings_compare(member, other, error);
            continue;
        }
        Text here = {0};
        Text there = {0};
        json_print(member, false, &here);
        json_print(other, false, &there);
        if (strcmp(text_string(&here), text_string(&there)) != 0)
            error_record(error, ERROR_USAGE, 0,
                         "%s is %s here and %s on rank 0; every rank needs the same feedbench, "
                         "flags and workload file",
                         json_key(member), text_string(&here), text_string(&there));
        text_free(&here);
        text_free(&there);
    }
}

bool agreement_on_workload(const Workload *workload, Error *error)
{
    if (cluster_size() == 1)
        return cluster_agree(error);
    Json *own = json_new_object();
    json_put_string(own, "version", version_number);
    json_put_string(own, "commit", version_commit);
    json_put_count(own, "measurement_bytes", sizeof(Measurement));
    json_put(own, "workload", workload_to_json(workload));
    Json *leaders = cluster_broadcast_json(own, error);
    if (leaders)
        settings_compare(own, leaders, error);
    bool agreed = leaders && cluster_agree(error);
    json_free(leaders);
    json_free(own);
    return agreed;
}

/* A scale-out server has many names, and a local disk another on each host, so only the path of a
 * share, as in server:/path, must be the same. */
static const char *share_path(const MountIdentity *mount)
{
    const char *path = strstr(mount->source, ":/");
    return path ? path : "";
}

bool agreement_on_mount(const char *path, const MountIdentity *mount, Error *error)
{
    MountIdentity leaders = *mount;
    if (!cluster_broadcast(&leaders, sizeof leaders, error))
        return false;
    if (strcmp(mount->filesystem, leaders.filesystem) != 0 ||
        strcmp(share_path(mount), share_path(&leaders)) != 0)
        error_record(error, ERROR_USAGE, 0,
                     "%s is on %s (%s) here, but on %s (%s) on %s; mount the same storage there on "
                     "every host",
                     path, mount->filesystem, mount->source, leaders.filesystem, leaders.source,
                     cluster_host_name(0));
    return cluster_agree(error);
}

bool agreement_on_dataset(const Dataset *dataset, Error *error)
{
    if (cluster_size() == 1)
        return cluster_agree(error);
    struct {
        uint64_t fingerprint;
        double files;
        double bytes;
    } own = {0}, leaders;
    if (dataset) {
        own.fingerprint = dataset_fingerprint(dataset);
        own.files = dataset->shard_count;
        own.bytes = (double)dataset->total_bytes;
    }
    leaders = own;
    if (!cluster_broadcast(&leaders, sizeof leaders, error))
        return false;
    if (own.fingerprint != leaders.fingerprint)
        error_record(error, ERROR_DATA, 0,
                     "the dataset differs from rank 0's in its names or sizes: %s files of %s "
                     "bytes here, and %s files of %s bytes there. Every rank must see the same "
                     "files; check the mounts",
                     units_count(own.files).text, units_count(own.bytes).text,
                     units_count(leaders.files).text, units_count(leaders.bytes).text);
    return cluster_agree(error);
}
