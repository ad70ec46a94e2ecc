#include "meter/context.h"

#include "base/pages.h"
#include "base/thread.h"

#include <assert.h>
#include <stdlib.h>

struct GaugeBlock {
    GaugeBlock *next;
    size_t count;
    Gauges gauges[];
};

static size_t gauge_block_bytes(size_t count)
{
    return sizeof(GaugeBlock) + count * sizeof(Gauges);
}

Gauges *run_gauges(RunContext *run, size_t count, Error *error)
{
    assert(!run->control.started);
    GaugeBlock *block = pages_map(gauge_block_bytes(count));
    if (!block) {
        error_no_memory(error);
        return NULL;
    }
    block->next = run->gauge_blocks;
    block->count = count;
    run->gauge_blocks = block;
    return block->gauges;
}

double run_gauge_total(const RunContext *run, unsigned gauge, uint64_t now_ns)
{
    int64_t sum = 0;
    for (const GaugeBlock *block = run->gauge_blocks; block; block = block->next)
        sum += gauge_sum(block->gauges, block->count, gauge, now_ns);
    return (double)sum;
}

bool run_thread_start(RunContext *run, const char *name, void *(*body)(void *), void *argument,
                      unsigned owed, Error *error)
{
    assert(!run->control.started);
    pthread_t *threads =
        argument ? reallocarray(run->threads, run->thread_count + 1, sizeof *threads) : NULL;
    if (!threads)
        return error_no_memory(error);
    run->threads = threads;
    owed |= OWES(PENDING_READY) | OWES(PENDING_REPORT);
    for (Pending pending = 0; pending < PENDING_COUNT; pending++) {
        if (owed & OWES(pending))
            control_expect(&run->control, pending);
    }
    int failure = thread_start(&threads[run->thread_count], name, body, argument);
    if (failure)
        return error_system(error, failure, "cannot start a %s thread beside %zu others", name,
                            run->thread_count);
    run->thread_count++;
    return true;
}

void run_threads_join(RunContext *run)
{
    control_dismiss(&run->control);
    while (run->thread_count > 0)
        pthread_join(run->threads[--run->thread_count], NULL);
    free(run->threads);
    run->threads = NULL;
    for (GaugeBlock *block; (block = run->gauge_blocks);) {
        run->gauge_blocks = block->next;
        pages_unmap(block, gauge_block_bytes(block->count));
    }
}

void run_threads_abandon(RunContext *run)
{
    for (size_t i = 0; i < run->thread_count; i++)
        pthread_detach(run->threads[i]);
}

void run_fail(RunContext *run, const Error *error)
{
    control_abort(&run->control, RUN_FAILED, error);
}

void run_damage(RunContext *run, const Damage *damage)
{
    const RunHooks *hooks = &run->request.hooks;
    if (control_stopping(&run->control))
        return;
    recorder_damage(run->recorder, damage);
    if (hooks->damage)
        hooks->damage(hooks->context, damage);
    if (run->workload.run.on_error == ON_ERROR_SKIP)
        return;
    Text text = {0};
    Error error = {0};
    damage_describe(damage, run->request.dataset, &text);
    error_record(&error, ERROR_DATA, 0, "%s. With --on-error skip the run would go on without it.",
                 text_string(&text));
    text_free(&text);
    run_fail(run, &error);
}

void run_blame(const RunContext *run, uint32_t shard, uint64_t offset, const uint8_t *seen,
               size_t size, Error *cause)
{
    char path[PATH_MAX];
    dataset_shard_path(run->request.dataset, shard, path);
    Reread reread = cache_reread(path, offset, seen, size);
    if (reread == REREAD_UNKNOWN)
        error_append(cause, "; it could not be read again past the cache");
    else
        error_append(cause, "; a second read, past the cache, gave %s is at fault",
                     reread == REREAD_SAME
                         ? "the same bytes, so the file"
                         : "other bytes, so the path to the file (cache, network or memory)");
}
