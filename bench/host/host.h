/* What this machine is, and what its kernel counts. An unknown figure is NAN. */
#pragma once

#include "host/topology.h"

/* One entry of a result's hosts[]: name, kernel, cpu, memory_bytes, cgroup, and mounts[], the
 * filesystems that hold PATHS, with their options, read-ahead and device. */
Json *host_describe(const Topology *topology, const char *const *paths, size_t path_count);

/* What a process may use: the least of the machine's figure and the cgroups' limits. */
double host_memory_bytes(void);
double host_memory_available_bytes(void);

/* Raises the soft limit on open files to the hard one, and returns how many more can be opened. */
uint64_t host_open_files_available(void);

/* Peak resident memory since the last reset, or since the start where the kernel cannot reset. */
void host_peak_rss_reset(void);
double host_peak_rss_bytes(void);

typedef struct {
    /* Totals that only grow. */
    double cpu_busy_seconds; /* the whole host's, summed over CPUs, without steal */
    double cpu_total_seconds;
    double cpu_steal_seconds;
    double throttled_seconds; /* by the cgroup's CPU quota */
    double throttled_periods;
    double quota_periods;
    double major_faults;  /* this process's */
    double swapped_bytes; /* in and out, by the whole host */
    double device_reads;  /* of the block devices under the paths */
    double device_read_bytes;
    double device_read_seconds;
    double device_busy_seconds; /* the mean over the devices */
    double nfs_reads;           /* READ operations of the NFS mounts under the paths */
    double nfs_read_bytes;
    double nfs_round_trip_seconds;
    double nfs_queue_seconds;
    double nfs_retransmissions;
    /* Levels. */
    double rss_bytes;
    double page_cache_bytes;
    double available_bytes;
} HostCounters;

/* Reading is cheap enough for ten times a second, and never touches the paths' filesystems. */
typedef struct HostSampler HostSampler;

HostSampler *host_sampler_create(const char *const *paths, size_t path_count, Error *error);
void host_sampler_read(HostSampler *sampler, HostCounters *counters);
void host_sampler_destroy(HostSampler *sampler);

/* The bytes that this process has caused to be fetched from storage. Any thread may ask. */
double host_fetched_bytes(void);
double host_thread_fetched_bytes(void); /* the calling thread's part of them */

/* The same for a made-up machine, whose /proc and /sys lie in the folder ROOT. */
Json *host_describe_at(const char *root, const Topology *topology, const char *const *paths,
                       size_t path_count);
HostSampler *host_sampler_create_at(const char *root, const char *const *paths, size_t path_count,
                                    Error *error);
