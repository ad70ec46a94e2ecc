/* Folding single calls into a Use and its Spans. */
#include "trace/job.h"

#include "base/units.h"

#include <math.h>

enum {
    SPARE_SPANS = 1 << 16,
    NEAR_BYTES = 64 << 10, /* read-ahead hides a shorter jump */
    NEAR_BLOCKS = 32,      /* how far a pool of threads reorders the blocks of one stream */
};

uint64_t size_bucket_limit(size_t bucket)
{
    static const uint64_t limits[SIZE_BUCKETS] = {
        100, KIB, 10 * KIB, 100 * KIB, MIB, 4 * MIB, 10 * MIB, 100 * MIB, GIB, UINT64_MAX};
    return limits[bucket];
}

void totals_add(Totals *into, const Totals *from)
{
    into->opens += from->opens;
    into->stats += from->stats;
    into->maps += from->maps;
    into->reads += from->reads;
    into->bytes += from->bytes;
    into->writes += from->writes;
    into->written_bytes += from->written_bytes;
    into->open_seconds += from->open_seconds;
    into->metadata_seconds += from->metadata_seconds;
    into->read_seconds += from->read_seconds;
    into->write_seconds += from->write_seconds;
}

/* There is room for one more span. */
static void span_place(TracedJob *job, Burst span)
{
    uint32_t *last = &job->uses[span.use].last_span[span.write];
    Burst *into = &job->spans[MIN(*last, job->span_count)];
    if (*last == NO_INDEX ||
        MAX(into->end, span.end) - MIN(into->start, span.start) >= job->grain) {
        *last = (uint32_t)job->span_count;
        job->spans[job->span_count++] = span;
        return;
    }
    into->start = MIN(into->start, span.start);
    into->end = MAX(into->end, span.end);
    if (span.calls) /* a wait has no offsets */
        into->low = into->calls ? MIN(into->low, span.low) : span.low;
    into->high = MAX(into->high, span.high);
    into->bytes += span.bytes;
    into->calls += span.calls;
}

void job_coarsen(TracedJob *job, double grain)
{
    size_t count = job->span_count;
    for (size_t i = 0; i < count; i++)
        job->uses[job->spans[i].use].last_span[job->spans[i].write] = NO_INDEX;
    job->grain = grain;
    job->span_count = 0;
    for (size_t i = 0; i < count; i++)
        span_place(job, job->spans[i]);
}

void job_add_span(TracedJob *job, Burst span)
{
    /* At the coarsest a use has two spans, so this ends, and leaves room for many more. */
    size_t budget = SPARE_SPANS + 3 * job->use_count;
    if (job->span_count >= budget) {
        while (job->span_count > budget / 4 * 3)
            job_coarsen(job, MAX(job->grain * 2, 1e-4));
    }
    if (job_allocated(
            job, array_reserve(&job->spans, &job->span_capacity, job->span_count + 1, sizeof span)))
        span_place(job, span);
}

static void transfer_note(TracedJob *job, const Use *use, const TracedTransfer *transfer,
                          bool write)
{
    job_add_span(job, (Burst){transfer->start, transfer->end, transfer->offset,
                              transfer->offset + transfer->bytes, transfer->bytes, 1,
                              (uint32_t)(use - job->uses), write});
}

/* Near 2^31 a double holds only a fifth of a microsecond, and the error would add up. */
static double transfer_seconds(const TracedTransfer *transfer)
{
    return rint((transfer->end - transfer->start) * 1e6) / 1e6;
}

void use_open(Use *use, double seconds)
{
    if (!use)
        return;
    use->totals.opens++;
    use->totals.open_seconds += seconds;
    use->totals.metadata_seconds += seconds;
    use->position = 0;
    use->reopened = true;
}

/* A look at a file's header before it is read is no pass of its own. */
void use_end_visit(Use *use)
{
    FileVisit ended = use->current;
    use->current = (FileVisit){0};
    if (use->visits[0].bytes < ended.bytes / 4) {
        use->visits[0] = ended;
        use->visits[1] = (FileVisit){0};
    } else if (!use->visits[1].bytes && ended.bytes >= use->visits[0].bytes / 4) {
        use->visits[1] = ended;
    }
}

static bool read_jumps(const Use *use, const TracedTransfer *read)
{
    uint64_t distance = MAX(read->offset, use->last_end) - MIN(read->offset, use->last_end);
    if (distance <= NEAR_BYTES)
        return false;
    uint64_t block = MAX(MAX(read->bytes, use->last_bytes), use->usual_bytes);
    bool pooled = use->threads & (use->threads - 1);
    return !(pooled && read->offset % block == 0 && distance / block <= NEAR_BLOCKS);
}

static void visit_extend(Use *use, const TracedTransfer *read)
{
    FileVisit *visit = &use->current;
    /* Formats such as HDF5 leave gaps unread, so a return to the start needs only most of it. */
    uint64_t range = use->extent - use->lowest;
    uint64_t needed = read->offset == use->lowest ? range - range / 10 : range;
    bool covered = visit->bytes && visit->bytes >= needed;
    bool again = read->offset < use->extent && read->offset + read->bytes > use->lowest;
    if (covered && again && (use->reopened || read->offset < use->last_end))
        use_end_visit(use);
    if (visit->bytes)
        use->jumps += read_jumps(use, read);
    else
        *visit = (FileVisit){read->start, read->end, 0};
    /* A look at a header, long before, is not where the pass began. */
    bool was_peek = use->reopened && visit->bytes < read->bytes;
    visit->start = was_peek ? read->start : MIN(visit->start, read->start);
    visit->end = MAX(visit->end, read->end);
    visit->bytes += read->bytes;
    use->reopened = false;
}

static void size_note(Use *use, const TracedTransfer *read)
{
    size_t bucket = 0;
    while (read->bytes > size_bucket_limit(bucket))
        bucket++;
    use->sizes[bucket]++;
    uint64_t end = read->offset + read->bytes;
    if (end > use->extent) {
        use->extent = end;
        use->small_tails = 0;
    }
    use->small_tails += end == use->extent && bucket < SMALL_BUCKETS;
    use->lowest = MIN(use->lowest, read->offset);
    use->last_end = end;
    use->last_bytes = read->bytes;

    /* A majority vote, weighted by bytes. */
    if (read->bytes == use->usual_bytes) {
        use->usual_lead += read->bytes;
    } else if (read->bytes > use->usual_lead) {
        use->usual_bytes = read->bytes;
        use->usual_lead = read->bytes - use->usual_lead;
    } else {
        use->usual_lead -= read->bytes;
    }
}

static void thread_note(TracedJob *job, Use *use, int64_t thread)
{
    uint64_t key = key_pair(use->process, (uint32_t)(thread ^ (thread >> 32)));
    uint32_t ordinal = table_get(&job->thread_table, key);
    if (ordinal == NO_INDEX) {
        ordinal = job->processes[use->process].threads++;
        job_allocated(job, table_put(&job->thread_table, key, ordinal));
    }
    use->threads |= UINT64_C(1) << (ordinal % 64);
}

void use_read(TracedJob *job, Use *use, const TracedTransfer *read)
{
    if (!use)
        return;
    use->totals.reads++;
    use->totals.bytes += read->bytes;
    use->totals.read_seconds += transfer_seconds(read);
    if (!read->bytes)
        return;
    if (read->thread >= 0)
        thread_note(job, use, read->thread);
    visit_extend(use, read);
    size_note(use, read);
    transfer_note(job, use, read, false);
}

void use_write(TracedJob *job, Use *use, const TracedTransfer *write)
{
    if (!use)
        return;
    use->totals.writes++;
    use->totals.written_bytes += write->bytes;
    use->totals.write_seconds += transfer_seconds(write);
    transfer_note(job, use, write, true);
}

void use_write_wait(TracedJob *job, Use *use, const TracedTransfer *wait)
{
    if (!use || !use->totals.writes)
        return;
    use->totals.write_seconds += transfer_seconds(wait);
    job_add_span(job, (Burst){.start = wait->start,
                              .end = wait->end,
                              .use = (uint32_t)(use - job->uses),
                              .write = true});
}
