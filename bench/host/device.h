/* The block device under a mount. */
#pragma once

#include "host/host.h"
#include "host/mount.h"

/* 0 when the filesystem has none, as on a network. */
dev_t device_of_mount(const char *root, const Mount *mount);

/* NULL for device 0, or one that /sys does not show. */
Json *device_describe(const char *root, dev_t device);

double device_read_ahead_bytes(const char *root, const Mount *mount);

/* Sets the device_ counters from the text of /proc/diskstats. */
void device_count(const char *diskstats, const dev_t *devices, size_t count,
                  HostCounters *counters);
