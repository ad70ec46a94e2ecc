#include "pipeline/work/scaler.h"

#include "base/array.h"

#include <math.h>

/* The gap between the two keeps the count from swinging. */
#define GROW_BUSY_SHARE 0.93
#define SHRINK_BUSY_SHARE 0.85

unsigned scaler_decide(const Snapshot *span, double queued, unsigned active, unsigned most)
{
    double busy_workers = snapshot_ratio(span, COUNTER_WORKER_BUSY, COUNTER_SECONDS);
    if (busy_workers >= GROW_BUSY_SHARE * active && queued >= 1)
        return MIN(active + MAX(active / 2, 1), most);
    double needed = ceil(busy_workers / SHRINK_BUSY_SHARE);
    return needed < active ? MAX((unsigned)needed, MAX(active / 2, 1)) : active;
}
