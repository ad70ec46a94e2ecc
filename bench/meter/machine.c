#include "meter/machine.h"

#include "base/array.h"
#include "host/mount.h"
#include "image/transform.h"
#include "store/engine.h"

#include <stdlib.h>

enum { DEVICES_MOST = 64 };

/* One shard on each of the dataset's filesystems. */
typedef struct {
    size_t count;
    const char *paths[DEVICES_MOST];
    char storage[DEVICES_MOST][PATH_MAX];
} DevicePaths;

static DevicePaths *device_paths_list(const Dataset *dataset)
{
    DevicePaths *list = malloc(sizeof *list);
    if (!list)
        return NULL;
    list->count = MIN(dataset_device_count(dataset), DEVICES_MOST);
    for (size_t i = 0; i < list->count; i++) {
        dataset_shard_path(dataset, dataset_device_shard(dataset, i), list->storage[i]);
        list->paths[i] = list->storage[i];
    }
    return list;
}

HostSampler *machine_sampler(const Dataset *dataset, Error *error)
{
    DevicePaths *list = device_paths_list(dataset);
    HostSampler *sampler = list ? host_sampler_create(list->paths, list->count, error) : NULL;
    if (!sampler)
        error_no_memory(error);
    free(list);
    return sampler;
}

Json *machine_describe_libraries(void)
{
    Json *libraries = json_new_object();
    json_put_string(libraries, "libjpeg-turbo", image_jpeg_version());
    json_put_string(libraries, "libpng", image_png_version());
    json_put_string(libraries, "liburing", io_uring_library_version());
    json_put_string(libraries, "ISA-L", format_crc_version());
    json_put_string(libraries, "zlib", format_zlib_version());
    json_put_string(libraries, "hwloc", topology_library_version());
    json_put_string(libraries, "cJSON", json_library_version());
    return libraries;
}

/* A bucket is listed among the mounts, with its server as the source. */
static void bucket_describe(Json *mounts, const char *path)
{
    Text server = {0};
    store_describe(path, &server);
    MountIdentity identity;
    if (server.length > 0 && mount_identify(path, &identity, &(Error){0})) {
        Json *mount = json_put_object(mounts, NULL);
        json_put_string(mount, "path", identity.source);
        json_put_string(mount, "filesystem", identity.filesystem);
        json_put_string(mount, "source", text_string(&server));
        json_put_string(mount, "options", "");
    }
    text_free(&server);
}

Json *machine_describe(const Topology *topology, const Dataset *dataset)
{
    DevicePaths *list = device_paths_list(dataset);
    Json *host = list ? host_describe(topology, list->paths, list->count) : NULL;
    for (size_t i = 0; list && i < list->count; i++)
        bucket_describe(json_get(host, "mounts"), list->paths[i]);
    free(list);
    json_put(host, "libraries", machine_describe_libraries());
    return host;
}
