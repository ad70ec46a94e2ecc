/* The steps that read as fast as they can. */
#include "study/qualify/session.h"

#include "base/units.h"
#include "host/host.h"
#include "job/trial.h"
#include "study/grid.h"
#include "study/points.h"

#include <math.h>
#include <stdlib.h>

#define SETTLING_SECONDS 0.5
#define WIDE_GRID_SECONDS 12.0
#define HARNESS_BYTES_LEAST 8e6
#define WARM_HIT_RATIO 0.9

/* A few workers that each wait for their own reads would not find the storage's limit. */
static Workload reading_workload(const Session *session)
{
    Workload workload = session->workload;
    workload.run.until = UNTIL_READ;
    workload.read.reading = READING_AHEAD;
    if (workload.read.engine == ENGINE_MMAP)
        workload.read.engine = ENGINE_AUTO;
    return workload;
}

static double bytes_in_flight(const Workload *workload)
{
    const ReadSettings *read = &workload->read;
    return (double)read->read_bytes * (double)read->queue_depth * (double)read->interleave *
           cluster_size();
}

/* A run cannot end before its reads have, which on a slow mount would take up the budget. */
static void depth_fit(Session *session, double seconds)
{
    Workload *workload = &session->workload;
    uint64_t depth = workload->read.queue_depth;
    double most = session_bytes_per_second(session) * fmax(seconds / 4, SETTLING_SECONDS);
    while (!session->request->keep_reads && workload->read.queue_depth > 1 &&
           bytes_in_flight(workload) > most)
        workload->read.queue_depth /= 2;
    if (workload->read.queue_depth < depth)
        json_put_format(
            json_get(session->result, "notes"), NULL,
            "The storage is slow for this budget, so most runs had a queue depth of %g.",
            (double)workload->read.queue_depth);
}

bool measure_cold_reads(Session *session, double seconds, Error *error)
{
    Json *run = session_run(session, reading_workload(session), session->dataset, "reading, cold",
                            seconds, NULL, error);
    if (run) {
        session_record(session, "read_cold", run, NULL);
        soundness_inherit(session->result, run, "Cold reads");
        trial_put_hosts(session->result, run);
        trial_merge_notes(session->result, run);
        depth_fit(session, seconds);
    }
    json_free(run);
    return error->kind == ERROR_NONE;
}

/* The cold reads again, so that any difference is the client's cost. */
bool measure_fetch(Session *session, double seconds, Error *error)
{
    Workload workload = reading_workload(session);
    session_fetch_only(session, &workload, error);
    Error reason = {0};
    Json *run =
        session_run(session, workload, session->dataset, "fetching, cold", seconds, &reason, error);
    if (error->kind == ERROR_NONE)
        session_record(session, "read_fetch", run, reason.message);
    json_free(run);
    return error->kind == ERROR_NONE;
}

bool measure_direct_reads(Session *session, double seconds, Error *error)
{
    Workload workload = reading_workload(session);
    workload.read.cache = CACHE_DIRECT;
    Error reason = {0};
    Json *run = session_run(session, workload, session->dataset, "reading, direct", seconds,
                            &reason, error);
    if (error->kind == ERROR_NONE)
        session_record(session, "read_direct", run, reason.message);
    json_free(run);
    return error->kind == ERROR_NONE;
}

static void grid_point_measure(Session *session, const Grid *grid, size_t index, double seconds,
                               Error *error)
{
    Workload base = reading_workload(session);
    GridPoint point;
    Error reason = {0};
    if (!grid_point(grid, index, &base, &point, &reason) ||
        bytes_in_flight(&point.workload) >
            session_bytes_per_second(session) * fmax(seconds, SETTLING_SECONDS))
        return;
    Json *json = grid_describe_point(grid, index);
    Json *run = session_run(session, point.workload, session->dataset,
                            json_string(json, "label", ""), seconds, &reason, error);
    if (run) {
        json_put(json_put_array(json, "samples"), NULL, trial_sample(run));
        point_sum_up(json);
        json_free(json_take(json, "samples"));
        json_put(json_get(session->result, "read_grid"), NULL, json_copy(json));
    }
    json_free(run);
    json_free(json);
}

/* Later runs take the best reads, if those are clearly better than the workload's. */
static void best_read_adopt(Session *session, const Json *point, Error *error)
{
    Estimate usual = point_rate(session_measurement(session, "read_cold"));
    Estimate best = point_rate(point);
    const ReadSettings *read = &session->workload.read;
    bool blocking = read->reading == READING_BLOCKING || read->engine == ENGINE_MMAP;
    bool adopted = !session->request->keep_reads && !blocking &&
                   estimate_ratio(usual, best).low > 1 &&
                   json_number(point, "bytes_per_second") > session_bytes_per_second(session);
    JSON_FOR_EACH (value, adopted ? json_get(point, "typed") : NULL)
        workload_set(&session->workload, json_key(value), json_string(value, "", ""), error);
    if (adopted)
        json_put_format(
            json_get(session->result, "notes"), NULL,
            "The later runs read with %s, which was %s times as fast as the workload's way.",
            json_string(point, "label", ""), units_number(best.mean / usual.mean).text);
}

bool measure_read_grid(Session *session, double seconds, Error *error)
{
    Grid *grid = calloc(1, sizeof *grid);
    if (!grid)
        return error_no_memory(error);
    bool wide = seconds >= WIDE_GRID_SECONDS;
    double end = session_elapsed(session, error) + seconds;
    const char *sizes = wide ? "64KiB,256KiB,1MiB,4MiB" : "128KiB,1MiB";
    if (!store_abilities(session->request->folder)->page_cache)
        sizes = wide ? "256KiB,1MiB,8MiB,16MiB" : "1MiB,8MiB";
    size_t offset;
    if (grid_add(grid, workload_option("read-size", &offset), sizes, error) &&
        grid_add(grid, workload_option("queue-depth", &offset), wide ? "1,4,16" : "1,8", error)) {
        for (size_t i = 0; i < grid_size(grid); i++) {
            double left = end - session_elapsed(session, error);
            if (left >= RUN_SECONDS_LEAST / 2)
                grid_point_measure(session, grid, i, left / (double)(grid_size(grid) - i), error);
        }
    }
    free(grid);
    const Json *point = points_choose(json_get(session->result, "read_grid"), (Target){0}).point;
    json_put_copy(session->result, "best_read", point, "settings");
    best_read_adopt(session, point, error);
    return error->kind == ERROR_NONE;
}

bool measure_whole_pipeline(Session *session, double seconds, Error *error)
{
    /* The findings rest on this run, so it gets back the depth that depth_fit took, if it can. In
     * strict order, no image might then come before all of those reads had. */
    Workload workload = session->workload;
    const ReadSettings *asked = &session->request->workload->read;
    if (workload.read.read_bytes == asked->read_bytes &&
        workload.read.queue_depth < asked->queue_depth) {
        workload.read.queue_depth = asked->queue_depth;
        workload.read.interleave_order = INTERLEAVE_READY;
    }
    if (bytes_in_flight(&workload) > 2 * seconds * session_bytes_per_second(session))
        workload = session->workload;
    Json *run =
        session_run(session, workload, session->dataset, "whole pipeline", seconds, NULL, error);
    if (!run)
        return false;
    session_record(session, "pipeline", run, NULL);
    soundness_inherit(session->result, run, "The whole pipeline");
    json_put_copy(session->result, "summary", run, "summary");
    json_put_copy(session->result, "rate", session_measurement(session, "pipeline"), "rate");
    trial_merge_notes(session->result, run);
    json_put(session->result, "run", run);
    return error->kind == ERROR_NONE;
}

/* About BYTES of the dataset that fit in memory, or NULL with a REASON if a file is far larger. */
static Dataset *part_take(const Session *session, double bytes, Error *reason, Error *error)
{
    bytes = fmin(fmax(bytes, 1), host_memory_available_bytes() / 4);
    if (!cluster_broadcast(&bytes, sizeof bytes, error))
        return NULL;
    Dataset *part = trial_subset(session->whole, bytes, error);
    if (!part || (double)part->total_bytes <= 3 * bytes)
        return part;
    error_record(reason, ERROR_DATA, 0,
                 "one file of %s is too large for the time or the memory; raise --duration",
                 units_bytes((double)part->total_bytes).text);
    dataset_free(part);
    return NULL;
}

static void ceiling_measure(Session *session, const char *name, Until until, const Dataset *part,
                            double seconds, Error reason, Error *error)
{
    Workload workload = session->workload;
    workload.read.cache = CACHE_WARM;
    if (until == UNTIL_DECODE && workload.run.until != UNTIL_DECODE)
        error_record(&reason, ERROR_USAGE, 0, "the workload decodes nothing");
    workload.run.until = until < workload.run.until ? until : workload.run.until;
    const char *title = json_string(session_measurement(session, name), "title", "");
    Json *run = reason.kind == ERROR_NONE
                    ? session_run(session, workload, part, title, seconds, &reason, error)
                    : NULL;
    double hit_ratio = json_number(run, "summary.cache_hit_ratio");
    if (hit_ratio < WARM_HIT_RATIO)
        error_record(&reason, ERROR_DATA, 0,
                     "the page cache kept only %s of this filesystem's data",
                     units_percent(hit_ratio).text);
    if (error->kind == ERROR_NONE)
        session_record(session, name, reason.kind == ERROR_NONE ? run : NULL, reason.message);
    json_free(run);
}

bool measure_ceilings(Session *session, double seconds, Error *error)
{
    double end = session_elapsed(session, error) + seconds;
    Error reason = {0};
    Dataset *part =
        part_take(session, fmin(session_bytes_per_second(session) * seconds / 4, WARM_BYTES_MOST),
                  &reason, error);
    Error too_little = reason;
    if (part && (double)part->total_bytes < HARNESS_BYTES_LEAST)
        error_record(&too_little, ERROR_DATA, 0,
                     "with %s in memory, it would measure opening files",
                     units_bytes((double)part->total_bytes).text);
    ceiling_measure(session, "harness_ceiling", UNTIL_PARSE, part, seconds / 4, too_little, error);
    ceiling_measure(session, "decode_ceiling", UNTIL_DECODE, part,
                    end - session_elapsed(session, error), reason, error);
    dataset_free(part);
    return error->kind == ERROR_NONE;
}

static void epochs_record(Json *json, const Json *run, const char *reason)
{
    bool whole = json_is_true(run, "epochs.1.complete");
    double first = whole ? json_number(run, "epochs.0.images_per_second") : NAN;
    double second = whole ? json_number(run, "epochs.1.images_per_second") : NAN;
    json_put_rounded(json, "gain", second / first);
    json_put_number(json, "first_images_per_second", first);
    json_put_number(json, "second_images_per_second", second);
    json_put_copy(json, "cache_hit_ratio", whole ? run : NULL, "epochs.1.cache_hit_ratio");
    if (run)
        reason = whole ? NULL : "two epochs did not fit in the time allowed";
    json_put_string(json, "reason", reason);
}

/* Two epochs of a part of the dataset, which gets the share of the cache that the whole would. */
bool measure_second_epoch(Session *session, double seconds, Error *error)
{
    double speed = json_number(session_measurement(session, "pipeline"), "bytes_per_second");
    double cached_share = host_memory_available_bytes() / (double)session->whole->total_bytes;
    Error reason = {0};
    Dataset *part = cluster_broadcast(&cached_share, sizeof cached_share, error)
                        ? part_take(session, speed * seconds / 3, &reason, error)
                        : NULL;
    Workload workload = session->workload;
    workload.run.epochs = 2;
    if (part && cached_share < 1)
        workload.read.cache_limit_bytes = (uint64_t)ceil(cached_share * (double)part->total_bytes);
    Json *run =
        part ? session_run(session, workload, part, "two epochs", 1.5 * seconds, &reason, error)
             : NULL;
    if (error->kind == ERROR_NONE)
        epochs_record(json_get(session->result, "second_epoch"), run, reason.message);
    json_free(run);
    dataset_free(part);
    return error->kind == ERROR_NONE;
}
