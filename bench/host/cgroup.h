/* The limits that this process's control groups set, in version 1, 2 or a mix of them. */
#pragma once

#include <limits.h>

/* A limit is the tightest from the process's own group up, and NAN when there is none. */
typedef struct {
    int version;      /* of the CPU controller, or else the memory controller; 0 without either */
    double cpu_quota; /* in CPUs */
    double memory_limit_bytes;
    int memory_version;
    char cpu_folder[PATH_MAX]; /* the group that sets the limit, or else the own; "" if none */
    char memory_folder[PATH_MAX];
} Cgroup;

void cgroup_load(const char *root, Cgroup *cgroup);

typedef struct {
    double seconds;
    double throttled_periods;
    double periods;
} Throttling;

Throttling cgroup_throttling(const Cgroup *cgroup);

/* Of the machine or, where it has less, of the group. */
typedef struct {
    double total_bytes;
    double available_bytes; /* free, or held by a page cache that would give way */
    double page_cache_bytes;
} Memory;

Memory cgroup_memory(const char *root, const Cgroup *cgroup);
