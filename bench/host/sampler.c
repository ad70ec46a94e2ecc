/* The kernel's counters for the host, the process and the storage under some paths. */
#include "host/host.h"

#include "host/cgroup.h"
#include "host/device.h"
#include "host/kernel.h"
#include "host/nfs.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

struct HostSampler {
    const char *root;
    Cgroup cgroup;
    MountTable table;
    dev_t *devices;
    size_t device_count;
    const Mount **shares; /* NFS */
    size_t share_count;
};

/* Two mounts of one filesystem show the same counters, which must be added only once. */
static void sampler_watch(HostSampler *sampler, const Mount *mount)
{
    dev_t device = device_of_mount(sampler->root, mount);
    for (size_t i = 0; i < sampler->device_count; i++)
        if (sampler->devices[i] == device)
            return;
    for (size_t i = 0; i < sampler->share_count; i++)
        if (sampler->shares[i]->device == mount->device)
            return;
    if (device != 0)
        sampler->devices[sampler->device_count++] = device;
    else if (nfs_is_mount(mount))
        sampler->shares[sampler->share_count++] = mount;
}

HostSampler *host_sampler_create_at(const char *root, const char *const *paths, size_t path_count,
                                    Error *error)
{
    HostSampler *sampler = calloc(1, sizeof *sampler);
    if (sampler) {
        sampler->devices = calloc(path_count + 1, sizeof(dev_t));
        sampler->shares = calloc(path_count + 1, sizeof(const Mount *));
    }
    if (!sampler || !sampler->devices || !sampler->shares) {
        host_sampler_destroy(sampler);
        (void)error_no_memory(error);
        return NULL;
    }
    sampler->root = root;
    cgroup_load(root, &sampler->cgroup);
    mount_table_load(root, &sampler->table);
    for (size_t i = 0; i < path_count; i++) {
        const Mount *mount = mount_table_find(&sampler->table, paths[i]);
        if (mount)
            sampler_watch(sampler, mount);
    }
    return sampler;
}

HostSampler *host_sampler_create(const char *const *paths, size_t path_count, Error *error)
{
    return host_sampler_create_at("", paths, path_count, error);
}

void host_sampler_destroy(HostSampler *sampler)
{
    if (!sampler)
        return;
    mount_table_free(&sampler->table);
    free(sampler->devices);
    free(sampler->shares);
    free(sampler);
}

static void cpu_count(const HostSampler *sampler, Text *text, HostCounters *counters)
{
    /* The guest times that follow these are already part of USER and NICE. */
    enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, IRQ, SOFT_IRQ, STEAL, FIELDS };
    double ticks[FIELDS];
    kernel_numbers(kernel_value(kernel_read(sampler->root, "proc/stat", text), "cpu"), ticks,
                   FIELDS);
    double per_second = (double)sysconf(_SC_CLK_TCK);
    double busy = ticks[USER] + ticks[NICE] + ticks[SYSTEM] + ticks[IRQ] + ticks[SOFT_IRQ];
    counters->cpu_busy_seconds = busy / per_second;
    counters->cpu_steal_seconds = ticks[STEAL] / per_second;
    counters->cpu_total_seconds = (busy + ticks[IDLE] + ticks[IO_WAIT] + ticks[STEAL]) / per_second;

    Throttling throttling = cgroup_throttling(&sampler->cgroup);
    counters->throttled_seconds = throttling.seconds;
    counters->throttled_periods = throttling.throttled_periods;
    counters->quota_periods = throttling.periods;
}

static void memory_count(const HostSampler *sampler, Text *text, HostCounters *counters)
{
    double page_bytes = (double)sysconf(_SC_PAGESIZE);
    const char *vmstat = kernel_read(sampler->root, "proc/vmstat", text);
    counters->swapped_bytes =
        page_bytes * (kernel_field(vmstat, "pswpin") + kernel_field(vmstat, "pswpout"));

    double pages[2]; /* mapped, resident */
    kernel_numbers(kernel_read(sampler->root, "proc/self/statm", text), pages, 2);
    counters->rss_bytes = page_bytes * pages[1];

    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    counters->major_faults = (double)usage.ru_majflt;

    Memory memory = cgroup_memory(sampler->root, &sampler->cgroup);
    counters->page_cache_bytes = memory.page_cache_bytes;
    counters->available_bytes = memory.available_bytes;
}

void host_sampler_read(HostSampler *sampler, HostCounters *counters)
{
    const char *root = sampler->root;
    Text text = {0};
    cpu_count(sampler, &text, counters);
    memory_count(sampler, &text, counters);
    device_count(sampler->device_count ? kernel_read(root, "proc/diskstats", &text) : "",
                 sampler->devices, sampler->device_count, counters);
    nfs_count(sampler->share_count ? kernel_read(root, "proc/self/mountstats", &text) : "",
              sampler->shares, sampler->share_count, counters);
    text_free(&text);
}
