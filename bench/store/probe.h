/* Finds how a mount wants its requests issued, from a few opens and a few pages that it does not
 * leave in the page cache. A call that fails proves nothing, and is left for the run to report. */
#pragma once

#include "base/error.h"

typedef struct {
    bool opens_wait;  /* even a cached name takes a round trip to open, as on NFS and FUSE */
    bool reads_wait;  /* io_uring would make a read's round trip inside its submit */
    bool needs_order; /* it streams, and a read out of order costs far more than the next one */
} MountHabits;

/* Adds to HABITS what one file shows. It reads only once opens are known to wait, and then returns
 * true: more files would show nothing new. FLAGS are those that the run will open with. It may
 * hang, so it is not for the main thread. */
bool probe_file(const char *path, int flags, MountHabits *habits);
