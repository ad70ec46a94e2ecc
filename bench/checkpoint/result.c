#include "checkpoint/result.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/units.h"
#include "cache/survey.h"
#include "measure/statistics.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Saves are flattered that took under this share of every later one's time, by more than noise. */
#define FLATTERED_SHARE 0.7
#define FLATTERED_SECONDS_LEAST 0.1
#define BRIEF_SAVE_SECONDS 5.0
#define YARDSTICK_MODEL "llama3-8b"

const CheckpointPlan checkpoint_default_plan = {
    .writers = 8,
    .saves = 3,
    .interval_ns = 1800 * NS_PER_SECOND,
    .failure_interval_ns = 86400 * NS_PER_SECOND,
    .budget_ns = 60 * NS_PER_SECOND,
};

static Json *transfer_describe(const Checkpoint *checkpoint, const CheckpointPart *parts,
                               const char *const *hosts, double commit_seconds)
{
    double *times = calloc(checkpoint->writers, sizeof *times);
    unsigned slowest = 0;
    for (unsigned i = 0; i < checkpoint->writers; i++) {
        slowest = parts[i].seconds > parts[slowest].seconds ? i : slowest;
        if (times)
            times[i] = parts[i].seconds;
    }
    double seconds = parts[slowest].seconds + commit_seconds;
    Json *json = json_new_object();
    json_put_number(json, "seconds", seconds);
    json_put_count(json, "bytes", checkpoint->bytes);
    json_put_number(json, "bytes_per_second", (double)checkpoint->bytes / seconds);
    json_put_rounded(json, "commit_seconds", commit_seconds);
    json_put_rounded(json, "median_writer_seconds",
                     times ? values_median(times, checkpoint->writers) : NAN);
    Json *writer = json_put_object(json, "slowest");
    json_put_count(writer, "writer", slowest);
    json_put_string(writer, "host", hosts[slowest]);
    json_put_rounded(writer, "seconds", parts[slowest].seconds);
    free(times);
    return json;
}

Json *checkpoint_describe_save(const Checkpoint *checkpoint, const CheckpointPart *parts,
                               const char *const *hosts, double commit_seconds)
{
    Json *json = transfer_describe(checkpoint, parts, hosts, commit_seconds);
    double returned = 0;
    double making = 0;
    for (unsigned i = 0; i < checkpoint->writers; i++) {
        returned = fmax(returned, parts[i].returned_seconds);
        making = fmax(making, parts[i].making_seconds);
    }
    json_put_rounded(json, "returned_seconds", returned + commit_seconds);
    json_put_rounded(json, "making_share", making / json_number(json, "seconds"));
    json_put_bool(json, "flattered", false);
    return json;
}

Json *checkpoint_describe_restore(const Checkpoint *checkpoint, const CheckpointPart *parts,
                                  const char *const *hosts, double commit_seconds)
{
    Json *json = transfer_describe(checkpoint, parts, hosts, commit_seconds);
    double cached_bytes = 0;
    for (unsigned i = 0; i < checkpoint->writers; i++)
        cached_bytes += parts[i].cached_bytes;
    json_put_rounded(json, "cache_hit_ratio", cached_bytes / (double)checkpoint->bytes);
    return json;
}

/* Marks the first saves, if all that follow were much slower: a write cache had filled by then. */
static void flattered_mark(Json *saves)
{
    const Json *first_honest = json_first(saves);
    double slowest = 0;
    JSON_FOR_EACH (save, saves) {
        slowest = fmax(slowest, json_number(save, "seconds"));
        double later = NAN;
        for (const Json *other = json_next(save); other; other = json_next(other))
            later = fmin(later, json_number(other, "seconds"));
        if (slowest < FLATTERED_SHARE * later && later - slowest >= FLATTERED_SECONDS_LEAST)
            first_honest = json_next(save);
    }
    for (Json *save = json_first(saves); save != first_honest; save = json_next(save))
        json_put_bool(save, "flattered", true);
}

/* Of the member KEY of those TRANSFERS that count. */
static double transfers_mean(const Json *transfers, const char *key)
{
    double sum = 0;
    double count = 0;
    JSON_FOR_EACH (transfer, transfers) {
        if (!json_is_true(transfer, "flattered")) {
            sum += json_number(transfer, key);
            count++;
        }
    }
    return count > 0 ? sum / count : NAN;
}

static Json *transfers_summarize(const Json *transfers, double bytes)
{
    double least = NAN;
    double greatest = NAN;
    JSON_FOR_EACH (transfer, transfers) {
        if (!json_is_true(transfer, "flattered")) {
            least = fmin(least, json_number(transfer, "seconds"));
            greatest = fmax(greatest, json_number(transfer, "seconds"));
        }
    }
    double seconds = transfers_mean(transfers, "seconds");
    Json *json = json_new_object();
    json_put_number(json, "seconds", seconds);
    json_put_number(json, "bytes_per_second", bytes / seconds);
    json_put_rounded(json, "least_seconds", least);
    json_put_rounded(json, "greatest_seconds", greatest);
    return json;
}

static FilesystemKind filesystem_of(const Json *result)
{
    const Json *mount = json_get(result, "hosts.0.mounts.0");
    return filesystem_kind(&(Mount){.filesystem = json_string(mount, "filesystem", ""),
                                    .source = json_string(mount, "source", ""),
                                    .options = json_string(mount, "options", "")});
}

/* The page cache is all that can be seen, so under a cache of its own the ratio is unknown. */
static void summary_put(Json *result, const Checkpoint *checkpoint, double paused_seconds)
{
    Json *saves = json_get(result, "saves");
    Json *restores = json_get(result, "restores");
    flattered_mark(saves);
    JSON_FOR_EACH (restore, filesystem_of(result) == FILESYSTEM_OWN_CACHE ? restores : NULL)
        json_put(restore, "cache_hit_ratio", NULL);
    double bytes = (double)checkpoint->bytes;
    Json *summary = json_put_object(result, "summary");
    json_put_number(summary, "bytes", bytes);
    json_put_count(summary, "writers", checkpoint->writers);
    json_put_rounded(json_put(summary, "save", transfers_summarize(saves, bytes)),
                     "returned_seconds", transfers_mean(saves, "returned_seconds"));
    json_put_rounded(json_put(summary, "restore", transfers_summarize(restores, bytes)),
                     "cache_hit_ratio", transfers_mean(restores, "cache_hit_ratio"));
    json_put_rounded(summary, "paused_seconds", paused_seconds);
}

static void plan_put(Json *json, const CheckpointPlan *plan, const Checkpoint *checkpoint)
{
    static const char *const patterns[] = {CHECKPOINT_PATTERN_WORDS};
    const CheckpointModel *model = &plan->model;
    json_put_string(json, "model", model->title[0] ? model->title : NULL);
    json_put_number(json, "model_ranks", model->ranks ? (double)model->ranks : NAN);
    json_put_count(json, "whole_bytes", model->bytes ? model->bytes : checkpoint->bytes);
    json_put_bool(json, "size_chosen", model->bytes == 0);
    json_put_string(json, "pattern", patterns[plan->pattern]);
    json_put_count(json, "write_bytes", checkpoint->block_bytes);
}

/* Young's rule. With a pause C every T and a failure every M, C/T + T/2M + R/M is lost. */
static void cost_put(Json *json, const Json *result, const CheckpointPlan *plan)
{
    double save = json_number(result, "summary.save.seconds");
    double restore = json_number(result, "summary.restore.seconds");
    double interval = clock_seconds(plan->interval_ns);
    double failures = clock_seconds(plan->failure_interval_ns);
    bool holds = save < failures / 10; /* it needs C far below M */
    json_put_number(json, "interval_seconds", interval);
    json_put_rounded(json, "pause_share", save > interval ? 1 : save / interval);
    json_put_number(json, "failure_interval_seconds", failures);
    json_put_rounded(json, "best_interval_seconds", holds ? sqrt(2 * failures * save) : NAN);
    double lost = sqrt(2 * save / failures) + restore / failures;
    json_put_rounded(json, "least_lost_share", holds && lost < 1 ? lost : NAN);
}

/* As in "30 minutes", for a time that the user chose. */
static void period_describe(double seconds, Text *text)
{
    static const struct {
        double seconds;
        const char *name;
    } units[] = {{86400, "day"}, {3600, "hour"}, {60, "minute"}};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        double count = seconds / units[i].seconds;
        if (count != floor(count))
            continue;
        if (count != 1)
            text_format(text, "%.0f ", count);
        text_format(text, "%s%s", units[i].name, units_plural(count));
        return;
    }
    text_append(text, units_seconds(seconds).text);
}

/* Tenths matter in the few percent that checkpoints should cost. */
static Quantity share_describe(double share)
{
    Quantity shown = units_percent(share);
    if (share < 0.001)
        snprintf(shown.text, sizeof shown.text, "under 0.1%%");
    else if (share < 0.1)
        snprintf(shown.text, sizeof shown.text, "%.1f%%", 100 * share);
    return shown;
}

static bool is_share(const Json *result)
{
    return json_number(result, "summary.bytes") < json_number(result, "checkpoint.whole_bytes");
}

static void pause_explain(Json *answer, const Json *result)
{
    double restore = json_number(result, "summary.restore.seconds");
    const char *bound = is_share(result) ? "at least " : "";
    Text text = {0};
    text_append(&text, "Saving ");
    if (json_is_true(result, "checkpoint.size_chosen"))
        text_format(&text, "%s ", units_bytes(json_number(result, "summary.bytes")).text);
    text_format(&text, "stops the GPUs for %s%s: %s of the time at one save every ", bound,
                units_seconds(json_number(result, "summary.save.seconds")).text,
                share_describe(json_number(result, "cost.pause_share")).text);
    period_describe(json_number(result, "cost.interval_seconds"), &text);
    if (restore > 0)
        text_format(&text, "; a restore takes %s%s", bound, units_seconds(restore).text);
    if (json_number(result, "summary.restore.cache_hit_ratio") >= 0.2)
        text_append(&text, ", but that was from memory");
    json_put_format(answer, NULL, "%s.", text_string(&text));
    text_free(&text);
}

/* What BYTES would take at the rates that were measured. */
static void scaled_describe(const Json *result, double bytes, Text *text)
{
    double restore = bytes / json_number(result, "summary.restore.bytes_per_second");
    text_format(text, "%s would take %s to save", units_bytes(bytes).text,
                units_seconds(bytes / json_number(result, "summary.save.bytes_per_second")).text);
    if (restore > 0)
        text_format(text, " and %s to restore", units_seconds(restore).text);
}

static void size_explain(Json *answer, const Json *result)
{
    Text text = {0};
    CheckpointModel model;
    if (is_share(result)) {
        text_format(&text,
                    "Only %s of the model's %s ranks wrote. If more hosts get no more out of the "
                    "storage, the whole ",
                    units_count(json_number(result, "summary.writers")).text,
                    units_count(json_number(result, "checkpoint.model_ranks")).text);
        scaled_describe(result, json_number(result, "checkpoint.whole_bytes"), &text);
    } else if (json_is_true(result, "checkpoint.size_chosen") &&
               checkpoint_model_find(YARDSTICK_MODEL, &model, &(Error){0})) {
        text_format(&text,
                    "That size was chosen to fit the time and the free space; give --model or "
                    "--size for your own. At these rates, %s's ",
                    model.title);
        scaled_describe(result, (double)model.bytes, &text);
    }
    if (text.length > 0)
        json_put_format(answer, NULL, "%s.", text_string(&text));
    text_free(&text);
}

static void interval_explain(Json *answer, const Json *result)
{
    double lost = json_number(result, "cost.least_lost_share");
    if (isnan(lost) || is_share(result) || json_is_true(result, "checkpoint.size_chosen"))
        return;
    Text period = {0};
    period_describe(json_number(result, "cost.failure_interval_seconds"), &period);
    json_put_format(answer, NULL,
                    "With one failure every %s, it is best to save every %s. Saves, restores and "
                    "repeated work then take %s of the time.",
                    text_string(&period),
                    units_seconds(json_number(result, "cost.best_interval_seconds")).text,
                    share_describe(lost).text);
    text_free(&period);
}

static void answer_put(Json *answer, const Json *result)
{
    if (json_equals(result, "status", "failed")) {
        json_put_format(answer, NULL, "The test failed: %s.", json_string(result, "error", ""));
        return;
    }
    if (!json_get(result, "saves.0")) {
        json_put_string(answer, NULL, "No save was completed.");
        return;
    }
    pause_explain(answer, result);
    if (json_equals(result, "checkpoint.pattern", "torch-save"))
        json_put_format(answer, NULL,
                        "That is until the bytes are safe. torch.save itself never syncs, and "
                        "returns after %s.",
                        units_seconds(json_number(result, "summary.save.returned_seconds")).text);
    size_explain(answer, result);
    interval_explain(answer, result);
}

static void blind_spots_put(Json *spots, const Json *result)
{
    bool alone = json_length(json_get(result, "hosts")) == 1;
    if (is_share(result))
        json_put_string(spots, NULL,
                        "Whether the storage keeps this speed for each host when all of the "
                        "model's write at once. Measure on more of them with --hosts.");
    else if (alone)
        json_put_string(spots, NULL,
                        "A restore on another host, as after a failure. Measure on two with "
                        "--hosts.");
    if (filesystem_of(result) == FILESYSTEM_OWN_CACHE)
        json_put_format(spots, NULL,
                        "The cache that %s can keep of its own. It may have taken the saves%s.",
                        json_string(result, "hosts.0.mounts.0.filesystem", ""),
                        alone ? " and served the restores" : "");
    if (json_number(result, "summary.save.seconds") < BRIEF_SAVE_SECONDS)
        json_put_string(spots, NULL,
                        "The speed once a server's or a disk's write cache is full: saves this "
                        "brief may fit in it.");
    json_put_string(spots, NULL,
                    "A server's read cache, which may still hold what was just saved; "
                    "--flush-command can empty it.");
    json_put_string(spots, NULL, "Copying from the GPUs and serializing, which add to the pause.");
}

void checkpoint_result_fill(Json *result, const CheckpointPlan *plan, const Checkpoint *checkpoint,
                            double paused_seconds)
{
    summary_put(result, checkpoint, paused_seconds);
    plan_put(json_put_object(result, "checkpoint"), plan, checkpoint);
    cost_put(json_put_object(result, "cost"), result, plan);
    answer_put(json_put_array(result, "answer"), result);
    blind_spots_put(json_put_array(result, "blind_spots"), result);
}
