#include "pipeline/context.h"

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
