/* What the bed does to an open, a read or a write: the delay, the faults and the record. */
#include "bed.h"

#include "base/array.h"
#include "base/clock.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* A link makes up for time lost to the scheduler, but saves none while nobody uses it. */
#define IDLE_NS (25 * NS_PER_MS)
#define CATCH_UP_NS (100 * NS_PER_MS)
#define HANG_POLL_NS (10 * NS_PER_MS)

static void event_log(const Bed *bed, const char *kind, const char *name, off_t offset, size_t size,
                      uint64_t arrival_ns)
{
    if (bed->log >= 0)
        dprintf(bed->log, "%s %" PRIu64 " %jd %zu %s%c", kind, arrival_ns, (intmax_t)offset, size,
                name, '\0');
}

static void link_transfer(Bed *bed, Link *link, size_t size, uint64_t arrival_ns)
{
    uint64_t rate = (uint64_t)link->bytes_per_second;
    pthread_mutex_lock(&bed->lock);
    bool idle = link->waiting == 0 && arrival_ns > link->last_reply_ns + IDLE_NS;
    link->free_ns = MAX(link->free_ns, idle ? arrival_ns : arrival_ns - CATCH_UP_NS);
    link->free_ns += rate ? size * NS_PER_SECOND / rate : 0;
    uint64_t reply_ns = MAX(link->free_ns, arrival_ns + (uint64_t)link->latency_ns);
    if (++link->waiting > link->most_waiting)
        link->most_waiting = link->waiting;
    pthread_mutex_unlock(&bed->lock);

    clock_sleep_until(reply_ns);

    pthread_mutex_lock(&bed->lock);
    link->waiting--;
    link->last_reply_ns = clock_now_ns();
    pthread_mutex_unlock(&bed->lock);
    link->requests++;
    link->bytes += (int64_t)size;
}

/* Takes the link's time without waiting for it. */
static void link_queue(Bed *bed, Link *link, size_t size, uint64_t arrival_ns)
{
    uint64_t rate = (uint64_t)link->bytes_per_second;
    pthread_mutex_lock(&bed->lock);
    link->free_ns = MAX(link->free_ns, arrival_ns) + (rate ? size * NS_PER_SECOND / rate : 0);
    pthread_mutex_unlock(&bed->lock);
    link->requests++;
}

void bed_sync(Bed *bed)
{
    pthread_mutex_lock(&bed->lock);
    uint64_t safe_ns = bed->write_back ? bed->write.free_ns : 0;
    pthread_mutex_unlock(&bed->lock);
    clock_sleep_until(safe_ns);
    bed->syncs++;
}

static bool fault_covers(const Fault *fault, off_t offset, size_t size)
{
    if (fault->offset < 0 || fault->kind == FAULT_VANISH)
        return true;
    return fault->offset < offset + (off_t)size &&
           (fault->offset >= offset || fault->kind == FAULT_SHRINK);
}

/* Whether a fault of KIND strikes this request; if so, STRUCK is a copy of it. */
static bool fault_strikes(Bed *bed, FaultKind kind, const char *name, off_t offset, size_t size,
                          Fault *struck)
{
    bool found = false;
    pthread_mutex_lock(&bed->lock);
    for (size_t i = 0; i < bed->fault_count && !found; i++) {
        Fault *fault = &bed->faults[i];
        if (fault->kind != kind || !fault_covers(fault, offset, size) ||
            fnmatch(fault->pattern, name, 0) != 0)
            continue;
        int64_t strike = ++fault->matches - fault->after;
        found = strike > 0 && (fault->times < 0 || strike <= fault->times);
        *struck = *fault;
    }
    pthread_mutex_unlock(&bed->lock);
    return found;
}

bool bed_fault_add(Bed *bed, const Fault *fault)
{
    pthread_mutex_lock(&bed->lock);
    bool fits = bed->fault_count < FAULT_LIMIT;
    if (fits)
        bed->faults[bed->fault_count++] = *fault;
    pthread_mutex_unlock(&bed->lock);
    return fits;
}

void bed_release(Bed *bed)
{
    pthread_mutex_lock(&bed->lock);
    bed->fault_count = 0;
    bed->releases++;
    pthread_mutex_unlock(&bed->lock);
}

int bed_status_adjust(Bed *bed, const char *name, struct stat *status)
{
    int result = 0;
    pthread_mutex_lock(&bed->lock);
    for (size_t i = 0; i < bed->fault_count; i++) {
        const Fault *fault = &bed->faults[i];
        if (fault->matches <= fault->after || fault->times >= 0 || !S_ISREG(status->st_mode) ||
            fnmatch(fault->pattern, name, 0) != 0)
            continue;
        if (fault->kind == FAULT_VANISH)
            result = -ENOENT;
        if (fault->kind == FAULT_SHRINK)
            status->st_size = MIN(status->st_size, MAX(fault->offset, 0));
    }
    pthread_mutex_unlock(&bed->lock);
    return result;
}

int bed_open(Bed *bed, const char *name)
{
    uint64_t arrival_ns = clock_now_ns();
    clock_sleep_until(arrival_ns + (uint64_t)bed->open_latency_ns);
    Fault fault;
    if (fault_strikes(bed, FAULT_VANISH, name, 0, 0, &fault))
        return -ENOENT;
    bed->opens++;
    event_log(bed, "open", name, 0, 0, arrival_ns);
    return 0;
}

/* False when a signal ended the wait, as one ends a wait on a hard NFS mount. */
static bool read_hang(Bed *bed, const char *name, off_t offset, size_t size)
{
    int64_t releases = bed->releases;
    Fault fault;
    if (!fault_strikes(bed, FAULT_HANG, name, offset, size, &fault))
        return true;
    bed->hanging++;
    while (bed->releases == releases && !fuse_interrupted())
        clock_sleep_until(clock_now_ns() + HANG_POLL_NS);
    bed->hanging--;
    return bed->releases != releases;
}

int bed_read(Bed *bed, const char *name, int descriptor, char *data, size_t size, off_t offset)
{
    Fault fault;
    if (!read_hang(bed, name, offset, size))
        return -EINTR;
    if (fault_strikes(bed, FAULT_SLOW, name, offset, size, &fault))
        clock_sleep_until(clock_now_ns() + (uint64_t)fault.value);
    uint64_t arrival_ns = clock_now_ns();
    if (fault_strikes(bed, FAULT_EIO, name, offset, size, &fault))
        return -EIO;
    if (fault_strikes(bed, FAULT_ESTALE, name, offset, size, &fault))
        return -ESTALE;
    if (fault_strikes(bed, FAULT_SHORT, name, offset, size, &fault))
        size = MIN(size, (size_t)fault.value);
    if (fault_strikes(bed, FAULT_SHRINK, name, offset, size, &fault))
        size = (size_t)MAX(fault.offset - offset, 0);

    ssize_t done = pread(descriptor, data, size, offset);
    if (done < 0)
        return -errno;
    if (done > 0 && fault_strikes(bed, FAULT_CORRUPT, name, offset, (size_t)done, &fault))
        data[MAX(fault.offset - offset, 0)] ^= 0x55;
    link_transfer(bed, &bed->read, (size_t)done, arrival_ns);
    event_log(bed, "read", name, offset, (size_t)done, arrival_ns);
    return (int)done;
}

int bed_write(Bed *bed, const char *name, int descriptor, const char *data, size_t size,
              off_t offset)
{
    uint64_t arrival_ns = clock_now_ns();
    int64_t space = atomic_fetch_sub(&bed->space_bytes, (int64_t)size);
    if (space <= 0)
        return -ENOSPC;
    ssize_t done = pwrite(descriptor, data, MIN(size, (size_t)space), offset);
    if (done < 0)
        return -errno;
    size_t paced = atomic_fetch_sub(&bed->burst_bytes, done) > 0 ? 0 : (size_t)done;
    if (bed->write_back)
        link_queue(bed, &bed->write, paced, arrival_ns);
    else
        link_transfer(bed, &bed->write, paced, arrival_ns);
    bed->write.bytes += done - (bed->write_back ? 0 : (int64_t)paced);
    event_log(bed, "write", name, offset, (size_t)done, arrival_ns);
    return (int)done;
}
