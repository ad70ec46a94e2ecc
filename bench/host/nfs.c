#include "host/nfs.h"

#include "base/affix.h"
#include "host/kernel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool nfs_is_mount(const Mount *mount)
{
    return strcmp(mount->filesystem, "nfs") == 0 || strcmp(mount->filesystem, "nfs4") == 0;
}

static void put_option(Json *json, const char *key, const Mount *mount, const char *name)
{
    const char *value = kernel_option(mount->options, name);
    if (value)
        json_put_format(json, key, "%.*s", (int)strcspn(value, ","), value);
    else
        json_put(json, key, NULL);
}

static double option_number(const Mount *mount, const char *name)
{
    double number;
    kernel_numbers(kernel_option(mount->options, name), &number, 1);
    return number;
}

Json *nfs_describe(const Mount *mount)
{
    if (!nfs_is_mount(mount))
        return NULL;
    Json *json = json_new_object();
    put_option(json, "version", mount, "vers");
    put_option(json, "proto", mount, "proto");
    put_option(json, "security", mount, "sec");
    json_put_number(json, "rsize", option_number(mount, "rsize"));
    json_put_number(json, "wsize", option_number(mount, "wsize"));
    json_put_number(json, "nconnect", fmax(option_number(mount, "nconnect"), 1)); /* 1 is unsaid */
    json_put_number(json, "timeout_seconds", option_number(mount, "timeo") / 10);
    json_put_number(json, "retrans", option_number(mount, "retrans"));
    json_put_bool(json, "hard", kernel_option(mount->options, "hard") != NULL);
    json_put_bool(json, "attribute_cache", !kernel_option(mount->options, "noac"));
    json_put_bool(json, "fscache", kernel_option(mount->options, "fsc") != NULL);
    return json;
}

/* A section starts with "device SOURCE mounted on PATH with fstype TYPE". */
static bool section_is_of(const char *section, const Mount *mount)
{
    static const char before[] = " mounted on ";
    static const char after[] = " with fstype nfs";
    const char *start = memmem(section, strcspn(section, "\n"), before, strlen(before));
    if (!start)
        return false;
    start += strlen(before);
    size_t length = strcspn(start, " \n");
    char *path = starts_with(start + length, after) ? strndup(start, length) : NULL;
    if (path)
        kernel_unescape(path);
    bool same = path && strcmp(path, mount->path) == 0;
    free(path);
    return same;
}

/* The last section for the path, which hides any before it. The caller frees it. */
static char *section_copy(const char *mountstats, const Mount *mount)
{
    const char *found = NULL;
    for (const char *line = mountstats; line; line = kernel_next_line(line))
        if (section_is_of(line, mount))
            found = line;
    if (!found)
        return NULL;
    const char *end = strstr(found, "\ndevice ");
    return end ? strndup(found, (size_t)(end - found)) : strdup(found);
}

static void operation_add(const char *line, HostCounters *counters)
{
    enum { OPERATIONS = 0, TRANSMISSIONS = 1, QUEUE_MS = 5, ROUND_TRIP_MS = 6, FIELDS };
    double fields[FIELDS];
    kernel_numbers(line, fields, FIELDS);
    counters->nfs_reads += fields[OPERATIONS];
    counters->nfs_retransmissions += fields[TRANSMISSIONS] - fields[OPERATIONS];
    counters->nfs_queue_seconds += fields[QUEUE_MS] / 1e3;
    counters->nfs_round_trip_seconds += fields[ROUND_TRIP_MS] / 1e3;
}

void nfs_count(const char *mountstats, const Mount *const *mounts, size_t count,
               HostCounters *counters)
{
    counters->nfs_reads = counters->nfs_read_bytes = counters->nfs_retransmissions =
        counters->nfs_queue_seconds = counters->nfs_round_trip_seconds = count ? 0 : NAN;
    for (size_t i = 0; i < count; i++) {
        char *section = section_copy(mountstats, mounts[i]);
        enum { SERVER_READ_BYTES = 4, FIELDS };
        double bytes[FIELDS];
        kernel_numbers(kernel_value(section, "bytes"), bytes, FIELDS);
        counters->nfs_read_bytes += bytes[SERVER_READ_BYTES];
        operation_add(kernel_value(section, "READ"), counters);
        const char *read_plus = kernel_value(section, "READ_PLUS"); /* NFS 4.2 may read by it */
        if (read_plus)
            operation_add(read_plus, counters);
        free(section);
    }
}
