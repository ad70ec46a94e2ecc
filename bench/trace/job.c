#include "trace/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PROCESS_LIMIT = 1 << 22, USE_LIMIT = 1 << 25, NAME_LIMIT = 1 << 25 };

#define NAME_BYTES_LIMIT (UINT64_C(4) << 30)

static void source_tables_free(TracedJob *job)
{
    table_free(&job->process_table);
    table_free(&job->use_table);
    table_free(&job->thread_table);
}

void job_free(TracedJob *job)
{
    for (size_t i = 0; i < job->source_count; i++) {
        free(job->sources[i].path);
        free(job->sources[i].problem);
    }
    for (size_t i = 0; i < job->name_count; i++)
        free(job->names[i].text);
    free(job->sources);
    free(job->processes);
    free(job->uses);
    free(job->spans);
    free(job->names);
    table_free(&job->name_table);
    source_tables_free(job);
}

bool job_begin_source(TracedJob *job, const char *path, Error *error)
{
    source_tables_free(job);
    char *copy = strdup(path);
    if (!copy || !array_reserve(&job->sources, &job->source_capacity, job->source_count + 1,
                                sizeof(Source))) {
        free(copy);
        return error_no_memory(error);
    }
    uint32_t index = (uint32_t)job->source_count++;
    job->sources[index] = (Source){.path = copy, .log = index, .repeats = NO_INDEX};
    return true;
}

Source *job_source(const TracedJob *job)
{
    return &job->sources[job->source_count - 1];
}

void job_discard_source(TracedJob *job)
{
    while (job->process_count &&
           job->processes[job->process_count - 1].source == job->source_count - 1)
        job->process_count--;
    while (job->use_count && job->uses[job->use_count - 1].process >= job->process_count)
        job->use_count--;
    while (job->span_count && job->spans[job->span_count - 1].use >= job->use_count)
        job->span_count--;
    job_source(job)->gaps = 0;
    source_tables_free(job);
}

bool job_allocated(TracedJob *job, bool allocated)
{
    if (!allocated && !job->failure)
        job->failure = "out of memory";
    return allocated;
}

static bool room_make(TracedJob *job, void *items, size_t *capacity, size_t count, size_t item_size,
                      size_t limit)
{
    if (count >= limit && !job->failure)
        job->failure = "the job has too many files or processes; pass the traces of fewer hosts";
    return !job->failure &&
           job_allocated(job, array_reserve(items, capacity, count + 1, item_size));
}

uint32_t job_name(TracedJob *job, const char *text, size_t length)
{
    length = strnlen(text, MIN(length, JOB_NAME_LIMIT));
    uint64_t key = hash_bytes(0, text, length);
    for (uint32_t found; (found = table_get(&job->name_table, key)) != NO_INDEX; key++) {
        const char *known = job->names[found].text;
        if (strncmp(known, text, length) == 0 && known[length] == '\0')
            return found;
    }
    job->name_bytes += length;
    if (!room_make(job, &job->names, &job->name_capacity, job->name_count, sizeof(Name),
                   job->name_bytes > NAME_BYTES_LIMIT ? 0 : NAME_LIMIT))
        return NO_INDEX;
    uint32_t index = (uint32_t)job->name_count;
    char *copy = strndup(text, length);
    if (!job_allocated(job, copy && table_put(&job->name_table, key, index))) {
        free(copy);
        return NO_INDEX;
    }
    job->names[job->name_count++] = (Name){copy, index};
    return index;
}

uint32_t job_add_process(TracedJob *job, int64_t pid, int64_t rank)
{
    if (!room_make(job, &job->processes, &job->process_capacity, job->process_count,
                   sizeof(Process), PROCESS_LIMIT))
        return NO_INDEX;
    job->processes[job->process_count] = (Process){.source = (uint32_t)job->source_count - 1,
                                                   .host = NO_INDEX,
                                                   .pid = pid,
                                                   .rank = rank,
                                                   .start = INFINITY,
                                                   .end = -INFINITY};
    return (uint32_t)job->process_count++;
}

uint32_t job_process(TracedJob *job, uint64_t key, int64_t pid, int64_t rank)
{
    uint32_t index = table_get(&job->process_table, key);
    if (index == NO_INDEX && (index = job_add_process(job, pid, rank)) != NO_INDEX)
        job_allocated(job, table_put(&job->process_table, key, index));
    return index;
}

void job_process_alive(TracedJob *job, uint32_t process, double start, double end)
{
    if (process == NO_INDEX)
        return;
    Process *alive = &job->processes[process];
    alive->start = MIN(alive->start, start);
    alive->end = MAX(alive->end, end);
}

Use *job_add_use(TracedJob *job, uint32_t process, uint32_t file)
{
    if (process == NO_INDEX || file == NO_INDEX ||
        !room_make(job, &job->uses, &job->use_capacity, job->use_count, sizeof(Use), USE_LIMIT))
        return NULL;
    Use *use = &job->uses[job->use_count++];
    *use = (Use){
        .process = process, .file = file, .lowest = UINT64_MAX, .last_span = {NO_INDEX, NO_INDEX}};
    return use;
}

Use *job_use(TracedJob *job, uint32_t process, uint32_t file)
{
    uint64_t key = key_pair(process, file);
    uint32_t index = table_get(&job->use_table, key);
    if (index != NO_INDEX)
        return &job->uses[index];
    Use *use = job_add_use(job, process, file);
    if (use)
        job_allocated(job, table_put(&job->use_table, key, (uint32_t)(use - job->uses)));
    return use;
}
