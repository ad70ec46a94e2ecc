#include "trace/darshan.h"

#include "base/file.h"
#include "base/units.h"
#include "trace/scan.h"

#include <math.h>
#include <stdio.h>

static bool time_is_sound(double seconds)
{
    return fabs(seconds) < 1e12;
}

/* Only the file's name has the pid: USER_PROGRAM_idJOB-PID_DATE... */
static int64_t pid_from_name(const char *path, int64_t job_id)
{
    char mark[32];
    snprintf(mark, sizeof mark, "_id%lld-", (long long)job_id);
    const char *at = strstr(path_name(path), mark);
    int64_t pid;
    return at && scan_word(&at, mark) && scan_integer(&at, &pid) ? pid : -1;
}

uint32_t darshan_process(TracedJob *job, const DarshanHeader *header, int64_t rank)
{
    if (rank < RANK_SHARED || rank >= header->ranks)
        return NO_INDEX;
    bool alone = header->ranks == 1;
    if (alone)
        rank = RANK_NONE;
    size_t known = job->process_count;
    uint32_t process = job_process(job, (uint64_t)rank, -1, rank);
    if (alone && job->process_count > known)
        job->processes[process].pid = pid_from_name(job_source(job)->path, header->job_id);
    job_process_alive(job, process, header->start, header->start + header->seconds);
    return process;
}

bool darshan_begin(TracedJob *job, const DarshanHeader *header)
{
    if (header->ranks < 1 || header->ranks > INT32_MAX || !time_is_sound(header->start) ||
        !time_is_sound(header->seconds))
        return false;
    char seconds[32]; /* as the parsers print it */
    snprintf(seconds, sizeof seconds, "%.4f", header->seconds);
    int64_t marks[] = {header->job_id,     header->ranks,     header->start_second,
                       header->end_second, header->job_bytes, header->name_bytes,
                       header->posix_bytes};
    Source *source = job_source(job);
    source->log_identity = hash_bytes(hash_bytes(0, marks, sizeof marks), seconds, strlen(seconds));
    source->ranks = (uint32_t)header->ranks;
    darshan_process(job, header, 0);
    return true;
}

/* -1 means that Darshan did not measure it. */
static uint64_t counter(const PosixRecord *record, size_t place)
{
    return (uint64_t)MAX(record->counters[place], 0);
}

static uint64_t less(uint64_t value, uint64_t part)
{
    return value - MIN(value, part);
}

/* Counters put reads that returned nothing with the smallest, and count no passes. The list of
 * common sizes leaves the empty reads out, so while it has a free place it gives their number. */
static void pattern_estimate(Use *use, const PosixRecord *record)
{
    const Totals *totals = &use->totals;
    uint64_t listed = 0;
    for (size_t i = 0; i < POSIX_ACCESSES; i++) {
        uint64_t size = counter(record, POSIX_ACCESS + i);
        uint64_t count = size ? counter(record, POSIX_ACCESS_COUNT + i) : 0;
        if (count > totals->reads + totals->writes || size > totals->bytes + totals->written_bytes)
            continue; /* Darshan 3.2.0 left junk in the unused places */
        listed += count;
        if (size * count > use->usual_lead) {
            use->usual_bytes = size;
            use->usual_lead = size * count;
        }
    }
    use->lowest = 0;
    use->extent = totals->bytes ? counter(record, POSIX_MAX_BYTE_READ) + 1 : 0;
    uint64_t passes = use->extent ? MAX(1, (totals->bytes + use->extent / 2) / use->extent) : 0;
    bool all_listed = listed && !counter(record, POSIX_ACCESS_COUNT + 3) && !totals->writes;
    uint64_t small = 0;
    for (size_t i = 0; i < SIZE_BUCKETS; i++) {
        use->sizes[i] = counter(record, POSIX_SIZE_READ + i);
        if (i == 0)
            use->sizes[0] = less(use->sizes[0], all_listed ? less(totals->reads, listed) : passes);
        small += i < SMALL_BUCKETS ? use->sizes[i] : 0;
    }
    use->small_tails = MIN(small, passes);
    if (use->extent > MIB)
        use->jumps =
            less(totals->reads, counter(record, POSIX_CONSEC_READS) + MAX(passes, totals->opens));
}

bool darshan_add_record(TracedJob *job, const DarshanHeader *header, const PosixRecord *record,
                        uint32_t file)
{
    const double *times = record->times;
    for (size_t i = 0; i <= POSIX_META_TIME; i++) {
        if (!time_is_sound(times[i]))
            return false;
    }
    Use *use = job_add_use(job, darshan_process(job, header, record->rank), file);
    if (!use)
        return false;
    use->from_counters = true;
    use->totals = (Totals){.opens = counter(record, POSIX_OPENS),
                           .stats = counter(record, POSIX_STATS),
                           .maps = counter(record, POSIX_MMAPS),
                           .reads = counter(record, POSIX_READS),
                           .bytes = counter(record, POSIX_BYTES_READ),
                           .writes = counter(record, POSIX_WRITES),
                           .written_bytes = counter(record, POSIX_BYTES_WRITTEN),
                           .open_seconds = NAN,
                           .metadata_seconds = MAX(times[POSIX_META_TIME], 0),
                           .read_seconds = MAX(times[POSIX_READ_TIME], 0),
                           .write_seconds = MAX(times[POSIX_WRITE_TIME], 0)};
    pattern_estimate(use, record);
    double start = header->start + times[POSIX_READ_START];
    use->visits[0] =
        (FileVisit){start, MAX(start, header->start + times[POSIX_READ_END]), use->totals.bytes};
    use->first_write = header->start + times[POSIX_WRITE_START];
    use->last_write = MAX(use->first_write, header->start + times[POSIX_WRITE_END]);
    return use->totals.bytes < JOB_VALUE_LIMIT && use->totals.reads < JOB_VALUE_LIMIT &&
           use->extent < JOB_VALUE_LIMIT;
}

bool darshan_add_segment(TracedJob *job, const DarshanHeader *header, Use *use, bool write,
                         const DxtSegment *segment, int64_t thread)
{
    if (!use || segment->length < 0 || segment->length > JOB_VALUE_LIMIT ||
        segment->offset > JOB_VALUE_LIMIT || !time_is_sound(segment->start) ||
        !time_is_sound(segment->end))
        return false;
    TracedTransfer transfer = {(uint64_t)MAX(segment->offset, 0), (uint64_t)segment->length,
                               header->start + segment->start,
                               header->start + MAX(segment->start, segment->end), thread};
    (write ? use_write : use_read)(job, use, &transfer);
    return true;
}
