/* One Darshan log can arrive as a binary and as two texts, and it tells of each file twice: in
 * counters, which are the totals, and in DXT's single calls, which give the pattern. */
#include "trace/darshan.h"

#include <math.h>
#include <stdlib.h>

static bool source_is_log(const Source *source)
{
    return source->log_identity && !source->problem && source->repeats == NO_INDEX;
}

/* Workers forked together can agree in all that a header says. Sources of one format with
 * different content are therefore different logs: a log takes one source of each format. */
static void logs_match(TracedJob *job)
{
    HashTable logs = {0};
    HashTable taken = {0};
    for (SourceFormat format = SOURCE_DARSHAN; format <= SOURCE_DXT_TEXT; format++) {
        for (uint32_t i = 0; i < job->source_count; i++) {
            Source *source = &job->sources[i];
            if (!source_is_log(source) || source->format != format)
                continue;
            uint64_t key = source->log_identity;
            uint32_t log;
            while ((log = table_get(&logs, key)) != NO_INDEX &&
                   table_get(&taken, key_pair(log, format)) != NO_INDEX)
                key++;
            if (log == NO_INDEX) {
                log = i;
                job_allocated(job, table_put(&logs, key, i));
            }
            job_allocated(job, table_put(&taken, key_pair(log, format), i));
            source->log = log;
            if (log != i && job->sources[log].format == SOURCE_DARSHAN)
                source->repeats = log;
        }
    }
    table_free(&logs);
    table_free(&taken);
}

static void use_clear(Use *use)
{
    *use = (Use){.process = use->process, .file = NO_INDEX, .last_span = {NO_INDEX, NO_INDEX}};
}

/* Moves the uses of a DXT text to the processes of the same log's counters. */
static void processes_join(TracedJob *job)
{
    HashTable ranks = {0};
    for (uint32_t i = 0; i < job->process_count; i++) {
        Process *process = &job->processes[i];
        const Source *source = &job->sources[process->source];
        uint64_t key = key_pair(source->log, (uint32_t)process->rank);
        if (source_is_log(source) &&
            (source->log == process->source || table_get(&ranks, key) == NO_INDEX))
            job_allocated(job, table_put(&ranks, key, i));
    }
    for (size_t i = 0; i < job->use_count && !job->failure; i++) {
        Use *use = &job->uses[i];
        const Process *process = &job->processes[use->process];
        const Source *source = &job->sources[process->source];
        if (source->repeats != NO_INDEX) {
            use_clear(use);
        } else if (source->log != process->source) {
            use->process = table_get(&ranks, key_pair(source->log, (uint32_t)process->rank));
            job->processes[use->process].host = process->host;
        }
    }
    table_free(&ranks);
}

/* What one log says of one file: [0] in single calls, [1] in counters. */
typedef struct {
    uint64_t calls[2], bytes[2];
    bool counted;
} Account;

static Account *account_find(TracedJob *job, HashTable *table, Account *accounts, const Use *use)
{
    const Source *source = &job->sources[job->processes[use->process].source];
    if (use->file == NO_INDEX || !source->log_identity)
        return NULL;
    uint64_t key = key_pair(source->log, use->file);
    uint32_t index = table_get(table, key);
    if (index == NO_INDEX) {
        index = (uint32_t)table->count;
        if (!job_allocated(job, table_put(table, key, index)))
            return NULL;
    }
    return &accounts[index];
}

static void counters_draw(TracedJob *job, const Use *use)
{
    const Totals *totals = &use->totals;
    uint32_t index = (uint32_t)(use - job->uses);
    if (totals->bytes)
        job_add_span(job, (Burst){use->visits[0].start, use->visits[0].end, 0, use->extent,
                                  totals->bytes, totals->reads, index, false});
    if (totals->writes)
        job_add_span(job, (Burst){use->first_write, use->last_write, 0, totals->written_bytes,
                                  totals->written_bytes, totals->writes, index, true});
}

/* Where DXT holds every call it gives the reads and writes; otherwise the counters do. Opens and
 * times always come from the counters. */
static void use_settle(TracedJob *job, Use *use, const Account *account)
{
    bool traced = account->calls[0] == account->calls[1] && account->bytes[0] == account->bytes[1];
    if (use->from_counters && traced) {
        Totals kept = use->totals;
        kept.reads = kept.bytes = kept.writes = kept.written_bytes = 0;
        uint32_t file = use->file;
        use_clear(use);
        use->file = file;
        use->totals = kept;
    } else if (use->from_counters) {
        counters_draw(job, use);
    } else if (!account->counted) {
        use->totals.open_seconds = use->totals.metadata_seconds = NAN;
    } else if (traced) {
        use->totals.read_seconds = use->totals.write_seconds = 0;
    } else {
        use_clear(use);
    }
}

void darshan_reconcile(TracedJob *job)
{
    logs_match(job);
    processes_join(job);
    HashTable table = {0};
    Account *accounts = calloc(job->use_count + 1, sizeof *accounts);
    job_allocated(job, accounts != NULL);
    if (!accounts)
        return;
    for (size_t i = 0; i < job->use_count; i++) {
        const Use *use = &job->uses[i];
        Account *account = account_find(job, &table, accounts, use);
        if (!account)
            continue;
        account->calls[use->from_counters] += use->totals.reads + use->totals.writes;
        account->bytes[use->from_counters] += use->totals.bytes + use->totals.written_bytes;
        account->counted |= use->from_counters;
    }
    for (size_t i = 0; i < job->use_count; i++) {
        const Account *account = account_find(job, &table, accounts, &job->uses[i]);
        if (account)
            use_settle(job, &job->uses[i], account);
    }
    table_free(&table);
    free(accounts);
}
