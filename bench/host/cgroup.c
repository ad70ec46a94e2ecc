#include "host/cgroup.h"

#include "base/file.h"
#include "host/kernel.h"
#include "host/mount.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Version 1 writes "no memory limit" as a number just below 2^63. */
#define MEMORY_UNLIMITED_BYTES 0x1p62

typedef struct {
    int version;
    char folder[PATH_MAX];
    size_t top_length; /* of the folder's part that is the mount point */
} ControlGroup;

/* Lines are "ID:CONTROLLERS:PATH". A controller that none of them lists is in version 2. */
static int membership_find(char *lines, const char *controller, const char **path)
{
    int version = 0;
    while (lines && version != 1) {
        char *line = strsep(&lines, "\n");
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && (!*controllers || kernel_option(controllers, controller))) {
            version = *controllers ? 1 : 2;
            *path = line;
        }
    }
    return version;
}

static bool mount_has_controller(const Mount *mount, int version, const char *controller)
{
    if (version == 2)
        return strcmp(mount->filesystem, "cgroup2") == 0;
    return strcmp(mount->filesystem, "cgroup") == 0 && kernel_option(mount->options, controller);
}

/* A container mounts only its own part of the tree, while its membership may name the whole path.
 */
static void group_find(const char *root, const MountTable *table, const char *controller,
                       ControlGroup *group)
{
    *group = (ControlGroup){0};
    Text text = {0};
    kernel_read(root, "proc/self/cgroup", &text);
    const char *path = "";
    int version = membership_find(text.data, controller, &path);
    bool contained = false;
    for (size_t i = 0; version && i < table->count; i++) {
        const Mount *mount = &table->mounts[i];
        const char *below = path_below(path, "/..") ? NULL : path_below(path, mount->subtree);
        if (!mount_has_controller(mount, version, controller) || (contained && !below))
            continue;
        contained = below != NULL;
        group->version = version;
        group->top_length = strlen(root) + strlen(mount->path);
        snprintf(group->folder, PATH_MAX, "%s%s%s", root, mount->path, below ? below : "");
    }
    text_free(&text);
}

static bool group_ascend(ControlGroup *group)
{
    char *slash = strrchr(group->folder, '/');
    if (!slash || (size_t)(slash - group->folder) < group->top_length)
        return false;
    *slash = '\0';
    return true;
}

static double group_cpu_quota(const ControlGroup *group)
{
    double quota[2]; /* time, and the period that it is granted in */
    if (group->version == 1) {
        quota[0] = kernel_number(group->folder, "cpu.cfs_quota_us");
        quota[1] = kernel_number(group->folder, "cpu.cfs_period_us");
    } else {
        Text text = {0};
        kernel_numbers(kernel_read(group->folder, "cpu.max", &text), quota, 2);
        text_free(&text);
    }
    return quota[0] > 0 && quota[1] > 0 ? quota[0] / quota[1] : NAN;
}

static double group_memory_limit(const ControlGroup *group)
{
    if (group->version == 2)
        return fmin(kernel_number(group->folder, "memory.max"),
                    kernel_number(group->folder, "memory.high"));
    Text text = {0}; /* the hierarchical limit covers groups above a container's view */
    kernel_read(group->folder, "memory.stat", &text);
    double limit = fmin(kernel_number(group->folder, "memory.limit_in_bytes"),
                        kernel_field(text_string(&text), "hierarchical_memory_limit"));
    text_free(&text);
    return limit < MEMORY_UNLIMITED_BYTES ? limit : NAN;
}

/* Of equal limits the outer one binds first, since it counts the neighbours too. */
static double group_tightest(ControlGroup *group, double limit_of(const ControlGroup *),
                             char folder[PATH_MAX])
{
    double tightest = NAN;
    memcpy(folder, group->folder, PATH_MAX);
    for (bool more = group->version != 0; more; more = group_ascend(group)) {
        double limit = limit_of(group);
        if (!isnan(limit) && !(limit > tightest)) {
            tightest = limit;
            memcpy(folder, group->folder, PATH_MAX);
        }
    }
    return tightest;
}

void cgroup_load(const char *root, Cgroup *cgroup)
{
    MountTable table;
    mount_table_load(root, &table);
    ControlGroup group;
    group_find(root, &table, "memory", &group);
    cgroup->memory_version = group.version;
    cgroup->memory_limit_bytes = group_tightest(&group, group_memory_limit, cgroup->memory_folder);
    group_find(root, &table, "cpu", &group);
    cgroup->version = group.version ? group.version : cgroup->memory_version;
    cgroup->cpu_quota = group_tightest(&group, group_cpu_quota, cgroup->cpu_folder);
    mount_table_free(&table);
}

Throttling cgroup_throttling(const Cgroup *cgroup)
{
    Text text = {0};
    const char *stat =
        *cgroup->cpu_folder ? kernel_read(cgroup->cpu_folder, "cpu.stat", &text) : "";
    Throttling throttling = {
        .seconds = cgroup->version == 1 ? kernel_field(stat, "throttled_time") / 1e9
                                        : kernel_field(stat, "throttled_usec") / 1e6,
        .throttled_periods = kernel_field(stat, "nr_throttled"),
        .periods = kernel_field(stat, "nr_periods"),
    };
    text_free(&text);
    return throttling;
}

static void memory_confine(const Cgroup *cgroup, Memory *memory)
{
    bool first = cgroup->memory_version == 1;
    Text text = {0};
    const char *stat = kernel_read(cgroup->memory_folder, "memory.stat", &text);
    memory->total_bytes = cgroup->memory_limit_bytes;
    memory->page_cache_bytes = kernel_field(stat, first ? "total_active_file" : "active_file") +
                               kernel_field(stat, first ? "total_inactive_file" : "inactive_file");
    text_free(&text);
    double used_bytes =
        kernel_number(cgroup->memory_folder, first ? "memory.usage_in_bytes" : "memory.current");
    double held_bytes = fmax(used_bytes - memory->page_cache_bytes, 0);
    memory->available_bytes =
        fmin(memory->available_bytes, fmax(memory->total_bytes - held_bytes, 0));
}

Memory cgroup_memory(const char *root, const Cgroup *cgroup)
{
    Text text = {0};
    const char *info = kernel_read(root, "proc/meminfo", &text);
    Memory memory = {
        .total_bytes = 1024 * kernel_field(info, "MemTotal"),
        .available_bytes = 1024 * kernel_field(info, "MemAvailable"),
        .page_cache_bytes =
            1024 * (kernel_field(info, "Active(file)") + kernel_field(info, "Inactive(file)")),
    };
    text_free(&text);
    if (!isnan(cgroup->memory_limit_bytes) && !(cgroup->memory_limit_bytes >= memory.total_bytes))
        memory_confine(cgroup, &memory);
    return memory;
}
