/* The settings and counters of the kernel's NFS client. */
#pragma once

#include "host/host.h"
#include "host/mount.h"

bool nfs_is_mount(const Mount *mount);

/* NULL for any other filesystem. */
Json *nfs_describe(const Mount *mount);

/* Sets the nfs_ counters from the text of /proc/self/mountstats. */
void nfs_count(const char *mountstats, const Mount *const *mounts, size_t count,
               HostCounters *counters);
