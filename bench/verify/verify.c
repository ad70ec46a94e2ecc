#include "verify/verify.h"

#include "base/array.h"
#include "base/units.h"
#include "base/watchdog.h"
#include "cluster/cluster.h"
#include "measure/run_result.h"
#include "model/result.h"
#include "verify/audit.h"
#include "verify/describe.h"

#include <stdio.h>

/* One pass in order, in which every image is decoded whole and nothing waits for anything. */
static Workload workload_for_checking(const Workload *given)
{
    Workload workload;
    workload_reset(&workload);
    workload.input = given->input;
    workload.run.epochs = 1;
    workload.run.until = given->run.until;
    workload.run.on_error = ON_ERROR_SKIP;
    workload.run.stall_timeout_ns = given->run.stall_timeout_ns;
    workload.read = given->read;
    workload.read.cache_limit_bytes = 0;
    workload.read.evict_each_epoch = false;
    workload.read.interleave_order = INTERLEAVE_READY;
    workload.read.shuffle_shards = false;
    workload.read.shuffle_buffer = 0;
    workload.transform.crop = CROP_NONE;
    workload.transform.check_boxes = given->transform.crop == CROP_DISTORTED_BOX;
    workload.transform.resize = RESIZE_NONE;
    workload.transform.flip = false;
    workload.transform.max_pixels = given->transform.max_pixels;
    workload.batch.workers = given->batch.workers;
    workload.batch.pinning = given->batch.pinning;
    workload.batch.batch_memory_bytes = 256 * MIB; /* never used, but resize none must have one */
    return workload;
}

bool verify_finds_no_images(const Dataset *dataset)
{
    for (size_t i = 0; i < dataset_manifest_count(dataset); i++)
        if (!json_equals(dataset_manifest(dataset, i)->recipe, "content", "random"))
            return false;
    return dataset_manifest_count(dataset) > 0;
}

static void members_move(Json *into, Json *from, const char *const *keys)
{
    for (; *keys; keys++)
        if (json_get(from, *keys))
            json_put(into, *keys, json_take(from, *keys));
}

static void run_take(Json *result, Json *run)
{
    static const char *const members[] = {"status",  "partial", "error",   "notes", "workload",
                                          "dataset", "hosts",   "cluster", NULL};
    static const char *const figures[] = {
        "images",      "skipped",           "lost_shards",
        "lost_bytes",  "label_sum",         "bytes",
        "seconds",     "images_per_second", "bytes_per_second",
        "cpu_seconds", "peak_rss_bytes",    "engine",
        NULL,
    };
    members_move(json_put_object(result, "summary"), json_get(run, "summary"), figures);
    members_move(result, run, members);
    json_put_array(result, "findings");
}

/* A run passes over a file of no bytes. The format's own readers may not. */
static void empty_shards_judge(Census *census, const Dataset *dataset)
{
    const Format *format = format_get(dataset->container.kind);
    if (!format->stream || !cluster_is_leader())
        return;
    void *state = format_state_create();
    census->out_of_memory |= !state;
    if (!state)
        return;
    Error cause = {0};
    format->begin(state, &dataset->format, 0, -1);
    bool refused = format->finish(state, &(Frame){0}, &cause) == FRAME_DAMAGED;
    format_state_destroy(state);
    Damage damage = {.whole_file = true};
    snprintf(damage.cause, sizeof damage.cause, "%.*s", (int)sizeof damage.cause - 1,
             cause.message);
    for (; refused && damage.shard < dataset->shard_count; damage.shard++)
        if (dataset_shard_bytes(dataset, damage.shard) == 0)
            census_add_damage(census, &damage);
}

static void damage_put(Json *result, const Census *census, const Dataset *dataset)
{
    Json *list = json_put_array(result, "damage");
    for (size_t i = 0; i < census->damage_count; i++) {
        Json *damage = damage_to_json(&census->damage[i], dataset);
        json_put_bool(damage, "unsupported", damage_is_unsupported(&census->damage[i]));
        json_put(list, NULL, damage);
    }
    json_put_count(result, "unsupported", census->sums.unsupported);
    json_put_count(result, "unlisted_damage", census->sums.damaged - census->damage_count);
}

static bool verdict_give(const Json *result, const Census *census, Error *error)
{
    double unsupported = (double)census->sums.unsupported;
    double damaged = (double)census->sums.damaged - unsupported;
    double differences = json_number(result, "manifest.difference_count");
    if (damaged > 0 && census->sums.record_bytes.count == 0)
        return error_set(error, ERROR_DATA, "no record is sound; the first: %s",
                         json_string(result, "damage.0.message", ""));
    if (damaged > 0)
        return error_set(
            error, ERROR_DATA,
            "found %s damaged record%s; restore the files, or run with --on-error skip",
            units_count(damaged).text, units_plural(damaged));
    if (differences > 0)
        return error_set(error, ERROR_DATA,
                         "the dataset differs from its manifest in %s place%s; move what changed "
                         "away, and run the same generate command again",
                         units_count(differences).text, units_plural(differences));
    if (unsupported > 0)
        return error_set(error, ERROR_DATA,
                         "no damage was found, but a run would stop at %s record%s that feedbench "
                         "cannot take; the first: %s",
                         units_count(unsupported).text, units_plural(unsupported),
                         json_string(result, "damage.0.message", ""));
    return census->sums.record_bytes.count > 0 ||
           error_set(error, ERROR_DATA, "the dataset holds no records");
}

/* After a pass that came to its end. */
static void judge(Json *result, const Census *census, const JobRun *pass, Error *error)
{
    if (dataset_manifest_count(pass->dataset) > 0)
        json_put(result, "manifest", audit_manifests(pass->dataset, census, pass->workload, error));
    result_put_status(result, error); /* a check that finds damage is complete too */
    if (watchdog_caused(error))
        json_put_string(result, "status", "stalled");
    if (error->kind == ERROR_NONE)
        verdict_give(result, census, error);
}

Json *verify_dataset(Job *job, const Dataset *dataset, const Workload *workload, Error *error)
{
    Census *census = census_create(!format_get(dataset->container.kind)->single_record, error);
    if (!census)
        return NULL;
    empty_shards_judge(census, dataset);
    Workload checking = workload_for_checking(workload);
    JobRun pass = {
        .workload = &checking,
        .dataset = dataset,
        .label = "verify",
        .decode_only = true,
        .context = census,
        .record = census_add_record,
        .damage = census_add_damage,
    };
    Json *result = result_start("verify", job->command_line);
    Error ending = {0};
    Json *run = job_run(job, &pass, &ending);
    if (run && census_finish(census, error)) {
        run_take(result, run);
        json_put(result, "description", census_describe(census, dataset, checking.run.until));
        damage_put(result, census, dataset);
        json_put(result, "manifest", NULL);
        /* A run fails when it ends without one sound record. Here that is an answer. */
        bool fruitless = ending.kind == ERROR_DATA && json_is_true(run, "epochs.0.complete");
        if (ending.kind == ERROR_NONE || fruitless)
            judge(result, census, &pass, error);
        else
            *error = ending;
        json_put_bool(result, "intact", error->kind == ERROR_NONE);
    } else {
        if (ending.kind != ERROR_NONE)
            *error = ending;
        json_free(result);
        result = NULL;
    }
    json_free(run);
    census_destroy(census);
    return result;
}
