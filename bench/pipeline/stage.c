#include "pipeline/stage.h"

void stage_fail(Stage *stage, const Error *error)
{
    control_abort(&stage->control, RUN_FAILED, error);
}

void stage_damage(Stage *stage, const Damage *damage)
{
    const RunHooks *hooks = &stage->request.hooks;
    if (control_stopping(&stage->control))
        return;
    journal_damage(stage->journal, damage);
    if (hooks->damage)
        hooks->damage(hooks->context, damage);
    if (stage->workload.run.on_error == ON_ERROR_SKIP)
        return;
    Text text = {0};
    Error error = {0};
    damage_describe(damage, stage->request.dataset, &text);
    error_record(&error, ERROR_DATA, 0, "%s. With --on-error skip the run would go on without it.",
                 text_string(&text));
    text_free(&text);
    stage_fail(stage, &error);
}

void stage_blame(const Stage *stage, uint32_t shard, uint64_t offset, const uint8_t *seen,
                 size_t size, Error *cause)
{
    char path[PATH_MAX];
    dataset_shard_path(stage->request.dataset, shard, path);
    Reread reread = cache_reread(path, offset, seen, size);
    if (reread == REREAD_UNKNOWN)
        error_append(cause, "; it could not be read again past the cache");
    else
        error_append(cause, "; a second read, past the cache, gave %s is at fault",
                     reread == REREAD_SAME
                         ? "the same bytes, so the file"
                         : "other bytes, so the path to the file (cache, network or memory)");
}
