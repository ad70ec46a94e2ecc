/* The machine, as a result records it. */
#include "host/host.h"

#include "host/cgroup.h"
#include "host/device.h"
#include "host/kernel.h"
#include "host/nfs.h"

#include <math.h>
#include <stdlib.h>
#include <sys/utsname.h>

static Json *mount_describe(const char *root, const Mount *mount)
{
    Json *json = json_new_object();
    json_put_string(json, "path", mount->path);
    json_put_string(json, "filesystem", mount->filesystem);
    Text text = {0};
    mount_public_source(mount, &text);
    json_put_string(json, "source", text_string(&text));
    text_free(&text);
    mount_public_options(mount, &text);
    json_put_string(json, "options", text_string(&text));
    text_free(&text);
    json_put_number(json, "read_ahead_bytes", device_read_ahead_bytes(root, mount));
    json_put(json, "device", device_describe(root, device_of_mount(root, mount)));
    json_put(json, "nfs", nfs_describe(mount));
    return json;
}

static void put_mounts(Json *array, const char *root, const char *const *paths, size_t path_count)
{
    MountTable table;
    mount_table_load(root, &table);
    const Mount **mounts = calloc(path_count + 1, sizeof(const Mount *));
    size_t count = mounts ? mount_table_select(&table, paths, path_count, mounts) : 0;
    for (size_t i = 0; i < count; i++)
        json_put(array, NULL, mount_describe(root, mounts[i]));
    free(mounts);
    mount_table_free(&table);
}

static void put_limits(Json *host, const char *root)
{
    Text text = {0};
    double memory_kib = kernel_field(kernel_read(root, "proc/meminfo", &text), "MemTotal");
    text_free(&text);
    json_put_number(host, "memory_bytes", 1024 * memory_kib);

    Cgroup cgroup;
    cgroup_load(root, &cgroup);
    json_put_number(host, "usable_memory_bytes", cgroup_memory(root, &cgroup).total_bytes);
    Json *json = json_put_object(host, "cgroup");
    json_put_number(json, "version", cgroup.version ? (double)cgroup.version : NAN);
    json_put_number(json, "cpu_quota", cgroup.cpu_quota);
    json_put_number(json, "memory_limit_bytes", cgroup.memory_limit_bytes);
}

Json *host_describe_at(const char *root, const Topology *topology, const char *const *paths,
                       size_t path_count)
{
    Json *host = json_new_object();
    struct utsname names = {0};
    uname(&names);
    json_put_string(host, "name", names.nodename);
    json_put_string(host, "kernel", names.release);
    json_put_string(host, "architecture", names.machine);
    json_put(host, "cpu", topology_describe(topology));
    put_limits(host, root);
    put_mounts(json_put_array(host, "mounts"), root, paths, path_count);
    return host;
}

Json *host_describe(const Topology *topology, const char *const *paths, size_t path_count)
{
    return host_describe_at("", topology, paths, path_count);
}
