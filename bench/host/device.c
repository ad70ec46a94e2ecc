#include "host/device.h"

#include "base/file.h"
#include "host/kernel.h"

#include <glob.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum { SECTOR_BYTES = 512 };

dev_t device_of_mount(const char *root, const Mount *mount)
{
    if (major(mount->device) != 0)
        return mount->device;
    /* btrfs makes up a number, and names its first device as the source. */
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", root, mount->source);
    struct stat status;
    bool named = path_below(mount->source, "/dev") && stat(path, &status) == 0;
    return named && S_ISBLK(status.st_mode) ? status.st_rdev : 0;
}

static bool device_folder(const char *root, dev_t device, char folder[PATH_MAX])
{
    char link[PATH_MAX];
    snprintf(link, sizeof link, "%s/sys/dev/block/%u:%u", root, major(device), minor(device));
    return device != 0 && realpath(link, folder);
}

/* A partition's queue and model are those of its disk, one folder up. */
static void folder_to_disk(char *folder)
{
    char *slash = strrchr(folder, '/');
    if (slash && !isnan(kernel_number(folder, "partition")))
        *slash = '\0';
}

/* FOLDER/PATTERN, where only PATTERN has wildcards. The caller frees MATCHES. */
static size_t folder_match(const char *folder, const char *pattern, glob_t *matches)
{
    *matches = (glob_t){0};
    char *whole = string_format("%s/%s", folder, pattern);
    size_t count = whole && glob(whole, 0, NULL, matches) == 0 ? matches->gl_pathc : 0;
    free(whole);
    return count;
}

static void put_file(Json *json, const char *key, const char *folder, const char *name)
{
    Text text = {0};
    const char *value = kernel_read(folder, name, &text);
    char *chosen = strchr(value, '['); /* as in "none [mq-deadline] kyber" */
    if (chosen && strcmp(key, "scheduler") == 0) {
        chosen[strcspn(chosen, "]")] = '\0';
        value = chosen + 1;
    }
    json_put_string(json, key, *value ? value : NULL);
    text_free(&text);
}

static void put_flag(Json *json, const char *key, double flag)
{
    if (isnan(flag))
        json_put(json, key, NULL);
    else
        json_put_bool(json, key, flag != 0);
}

/* The node belongs to the bus device, some folders above the disk. */
static double disk_numa_node(const char *disk)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", disk);
    double node = kernel_number(folder, "device/numa_node");
    for (char *slash; isnan(node) && (slash = strrchr(folder, '/')) && slash != folder;) {
        *slash = '\0';
        node = kernel_number(folder, "numa_node");
    }
    return node >= 0 ? node : NAN;
}

static void put_members(Json *members, const char *disk)
{
    glob_t matches;
    size_t count = folder_match(disk, "slaves/*", &matches);
    for (size_t i = 0; i < count; i++)
        json_put_string(members, NULL, path_name(matches.gl_pathv[i]));
    globfree(&matches);
}

Json *device_describe(const char *root, dev_t device)
{
    char folder[PATH_MAX];
    if (!device_folder(root, device, folder))
        return NULL;
    Json *json = json_new_object();
    json_put_string(json, "name", path_name(folder));
    json_put_number(json, "bytes", SECTOR_BYTES * kernel_number(folder, "size"));
    folder_to_disk(folder);
    put_file(json, "model", folder, "device/model");
    put_flag(json, "rotational", kernel_number(folder, "queue/rotational"));
    put_file(json, "scheduler", folder, "queue/scheduler");
    json_put_number(json, "numa_node", disk_numa_node(folder));
    json_put_number(json, "queue_requests", kernel_number(folder, "queue/nr_requests"));
    json_put_number(json, "max_request_bytes",
                    1024 * kernel_number(folder, "queue/max_sectors_kb"));
    json_put_number(json, "block_bytes", kernel_number(folder, "queue/logical_block_size"));
    put_file(json, "raid_level", folder, "md/level");
    put_members(json_put_array(json, "members"), folder);
    put_file(json, "loop_file", folder, "loop/backing_file");
    put_flag(json, "loop_direct", kernel_number(folder, "loop/dio"));
    return json;
}

/* btrfs reads ahead by a setting of its own, not by its devices'. */
static double btrfs_read_ahead_kib(const char *root, const char *device_name)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "sys/fs/btrfs/*/devices/%.255s", device_name);
    glob_t matches;
    char *devices = folder_match(root, pattern, &matches) ? path_folder(matches.gl_pathv[0]) : NULL;
    double kib = devices ? kernel_number(devices, "../bdi/read_ahead_kb") : NAN;
    free(devices);
    globfree(&matches);
    return kib;
}

double device_read_ahead_bytes(const char *root, const Mount *mount)
{
    char folder[PATH_MAX];
    bool fuse = strcmp(mount->filesystem, "fuseblk") == 0;
    if (fuse || !device_folder(root, device_of_mount(root, mount), folder)) {
        snprintf(folder, sizeof folder, "%s/sys/class/bdi/%u:%u%s", root, major(mount->device),
                 minor(mount->device), fuse ? "-fuseblk" : "");
        return 1024 * kernel_number(folder, "read_ahead_kb");
    }
    if (strcmp(mount->filesystem, "btrfs") == 0)
        return 1024 * btrfs_read_ahead_kib(root, path_name(folder));
    folder_to_disk(folder);
    return 1024 * kernel_number(folder, "queue/read_ahead_kb");
}

/* What follows "MAJOR MINOR NAME" on the device's line, or NULL. */
static const char *diskstats_find(const char *diskstats, dev_t device)
{
    for (const char *line = diskstats; line; line = kernel_next_line(line)) {
        double numbers[2];
        kernel_numbers(line, numbers, 2);
        if (numbers[0] == major(device) && numbers[1] == minor(device)) {
            const char *name = line + strspn(line, " 0123456789");
            return name + strcspn(name, " \n");
        }
    }
    return NULL;
}

void device_count(const char *diskstats, const dev_t *devices, size_t count, HostCounters *counters)
{
    enum { READS = 0, READ_SECTORS = 2, READ_MS = 3, BUSY_MS = 9, FIELDS };
    double sums[FIELDS];
    for (size_t field = 0; field < FIELDS; field++)
        sums[field] = count ? 0 : NAN;
    for (size_t i = 0; i < count; i++) {
        double fields[FIELDS];
        kernel_numbers(diskstats_find(diskstats, devices[i]), fields, FIELDS);
        for (size_t field = 0; field < FIELDS; field++)
            sums[field] += fields[field];
    }
    counters->device_reads = sums[READS];
    counters->device_read_bytes = sums[READ_SECTORS] * SECTOR_BYTES;
    counters->device_read_seconds = sums[READ_MS] / 1e3;
    counters->device_busy_seconds = sums[BUSY_MS] / 1e3 / fmax((double)count, 1);
}
