#include "study/sweep.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "console/console.h"
#include "host/host.h"
#include "job/trial.h"
#include "model/result.h"
#include "study/differences.h"
#include "study/paste.h"
#include "study/recommend.h"
#include "study/resume.h"
#include "study/spill.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { POINT_STEPS_LEAST = 20, CACHE_LIMIT_EPOCHS = 2 };

#define BUSY_CPUS_SHARE 0.85
#define GAIN_LEAST 1.05
#define POINT_NS (3 * NS_PER_SECOND)

typedef struct {
    Job *job;
    const SweepRequest *request;
    Dataset *dataset; /* the part of the request's that the points read */
    Json *result;
    Json *points[GRID_POINTS_MOST];
    SpillFile runs;
    size_t runs_done;
    size_t runs_planned;
    uint64_t start_ns;
} Sweep;

void sweep_default_workers(unsigned cpus, bool blocking, Text *list)
{
    unsigned workers = 1;
    for (; workers < cpus; workers *= 2)
        text_format(list, "%u,", workers);
    if (cpus >= 8 && workers == cpus)
        text_format(list, "%u,", cpus / 4 * 3);
    text_format(list, "%u,%u", cpus, cpus < 8 || blocking ? 2 * cpus : cpus + cpus / 4);
    /* A worker that waits for storage leaves its core to another. */
    for (workers = 4 * cpus; blocking && workers <= MIN(16 * cpus, 256); workers *= 2)
        text_format(list, ",%u", workers);
}

/* A cache limit shows only in a later epoch, so such a sweep runs whole epochs. */
static bool is_limited(const SweepRequest *request)
{
    return request->workload->read.cache_limit_bytes > 0 ||
           grid_varies(request->grid, "cache-limit");
}

static bool is_timed(const SweepRequest *request)
{
    return !request->workload->run.epochs && !grid_varies(request->grid, "epochs") &&
           !is_limited(request);
}

static bool varies_seed(const SweepRequest *request)
{
    return is_timed(request) && !request->keep_seed && !request->workload->run.checksum;
}

static const LoaderSettings *loader_of(const Sweep *sweep)
{
    return loader_settings_real(&sweep->job->site.loader);
}

/* Those that vary come last, and so replace their lists. */
static bool keywords_join(const LoaderSettings *typed, GridPoint *point, Error *error)
{
    LoaderSettings joined = *typed;
    size_t used = strlen(joined.set);
    size_t room = sizeof joined.set - used;
    if (point->loader.set[0] &&
        (size_t)snprintf(joined.set + used, room, "\n%s", point->loader.set) >= room)
        return error_set(error, ERROR_USAGE, "the values of --set are too long");
    point->loader = joined;
    return true;
}

static bool point_make(const Sweep *sweep, size_t index, GridPoint *point, Error *error)
{
    const SweepRequest *request = sweep->request;
    if (!grid_point(request->grid, index, request->workload, point, error) ||
        !keywords_join(&sweep->job->site.loader, point, error))
        return false;
    if (point->ranks > cluster_size())
        return error_set(error, ERROR_USAGE,
                         "this job has only %u rank%s; start it with mpirun or srun and more",
                         cluster_size(), units_plural(cluster_size()));
    Workload *workload = &point->workload;
    RunSettings *run = &workload->run;
    if (is_limited(request) && !run->epochs && !run->duration_ns)
        run->epochs = CACHE_LIMIT_EPOCHS;
    if (!is_timed(request))
        return true;
    if (!run->duration_ns)
        run->duration_ns = MAX(POINT_NS, POINT_STEPS_LEAST * workload->accelerators.step_ns);
    if (!request->keep_shuffle)
        trial_trim_shuffle(workload, sweep->dataset);
    trial_stay_cold(workload, sweep->dataset);
    return true;
}

static bool dataset_choose(Sweep *sweep, Error *error)
{
    const SweepRequest *request = sweep->request;
    double bytes = INFINITY;
    for (size_t i = 0; i < grid_size(request->grid); i++) {
        GridPoint point;
        grid_point(request->grid, i, request->workload, &point, &(Error){0});
        if (point.workload.read.cache == CACHE_WARM)
            bytes = fmin(WARM_BYTES_MOST, host_memory_bytes() / 4);
    }
    if (!cluster_broadcast(&bytes, sizeof bytes, error))
        return false;
    /* A real loader reads what it likes. */
    sweep->dataset = is_timed(request) && !loader_of(sweep)
                         ? trial_subset(request->dataset, bytes, error)
                         : dataset_subset(request->dataset, UINT64_MAX, error);
    return sweep->dataset != NULL;
}

static JobRun run_of(const Sweep *sweep, const GridPoint *point, const char *label)
{
    return (JobRun){.workload = &point->workload,
                    .dataset = sweep->dataset,
                    .label = label,
                    .ranks = (unsigned)point->ranks,
                    .loader = loader_settings_real(&point->loader),
                    .open_ended = is_timed(sweep->request)};
}

static bool points_check(Sweep *sweep, Error *error)
{
    for (size_t i = 0; i < grid_size(sweep->request->grid); i++) {
        sweep->points[i] = grid_describe_point(sweep->request->grid, i);
        if (!json_put_array(sweep->points[i], "samples"))
            return error_no_memory(error);
        GridPoint point;
        bool made = point_make(sweep, i, &point, error);
        JobRun run = run_of(sweep, &point, NULL);
        if (!made || !job_check(sweep->job, &run, error))
            return error_wrap(error, "with %s", json_string(sweep->points[i], "label", ""));
    }
    return true;
}

static void method_describe(const Sweep *sweep, Json *notes)
{
    const SweepRequest *request = sweep->request;
    GridPoint point;
    point_make(sweep, 0, &point, &(Error){0});
    uint64_t shuffle = request->workload->read.shuffle_buffer;
    if (point.workload.run.until != UNTIL_READ && !request->keep_shuffle &&
        !strchr(point.loader.using, ':') && point.workload.read.shuffle_buffer < shuffle)
        json_put_format(
            notes, NULL,
            "To start quickly, the runs had almost no shuffle buffer. The workload's, of %s "
            "records, would add about %s to their memory.",
            units_count((double)shuffle).text,
            units_bytes((double)shuffle * (double)sweep->dataset->mean_record_bytes).text);
    if (is_timed(request) && point.workload.read.cache_limit_bytes > 0 && !loader_of(sweep))
        json_put_string(notes, NULL,
                        "The runs evicted each file behind them, so no epoch was served by "
                        "this client's cache. The storage's own cache may have served them.");
    if (sweep->dataset->shard_count < request->dataset->shard_count)
        json_put_format(notes, NULL, "The runs read %s of the dataset, in evenly spaced files.",
                        units_bytes((double)sweep->dataset->total_bytes).text);
    if (point.workload.read.cache == CACHE_KEEP)
        json_put_string(notes, NULL,
                        "With --cache keep, each run found the cache as the one before left it.");
}

/* What shapes the points and is no key of a workload. The leader alone has the flush command. */
static Json *conditions_describe(const Sweep *sweep, Error *error)
{
    const SiteSettings *site = &sweep->job->site;
    Json *own = json_new_object();
    json_put_number(own, "ranks",
                    grid_varies(sweep->request->grid, "ranks") ? NAN : (double)cluster_size());
    json_put_bool(own, "spread_paths", site->spread_paths);
    json_put_bool(own, "flushed", site->flush_command[0] != '\0');
    json_put_string(own, "checkpoint_dir",
                    site->checkpoint_folder[0] ? site->checkpoint_folder : NULL);
    json_put_bool(own, "varied_seed", varies_seed(sweep->request));
    json_put_string(own, "using", loader_of(sweep) ? site->loader.using : NULL);
    json_put_string(own, "set", site->loader.set[0] ? site->loader.set : NULL);
    Json *conditions = cluster_broadcast_json(own, error);
    json_free(own);
    return conditions;
}

/* The result's workload is the first point's as typed. Each point notes how it runs otherwise. */
static void overrides_describe(Sweep *sweep, size_t index)
{
    GridPoint point;
    point_make(sweep, index, &point, &(Error){0});
    Json *workload = workload_to_json(&point.workload);
    Json *differences = json_new_array();
    JSON_FOR_EACH (member, workload)
        differences_add(differences, "workload", json_key(member),
                        json_get(sweep->result, "workload"), workload);
    Json *overrides = json_put_object(sweep->points[index], "overrides");
    JSON_FOR_EACH (difference, differences) {
        const char *key = json_string(difference, "key", "");
        json_put_copy(overrides, key, workload, key);
    }
    json_free(differences);
    json_free(workload);
}

static bool result_begin(Sweep *sweep, Error *error)
{
    const SweepRequest *request = sweep->request;
    Json *result = sweep->result = result_start("sweep", sweep->job->command_line);
    result_put_status(result, error);
    json_put(result, "axes", grid_describe_axes(request->grid));
    json_put_count(result, "planned_points", grid_size(request->grid));
    json_put_count(result, "planned_repeats", request->workload->run.repeat);
    GridPoint first;
    if (!grid_point(request->grid, 0, request->workload, &first, error))
        return false;
    json_put(result, "workload", workload_to_json(&first.workload));
    for (size_t i = 0; i < grid_size(request->grid); i++)
        overrides_describe(sweep, i);
    json_put(result, "conditions", conditions_describe(sweep, error));
    if (error->kind != ERROR_NONE)
        return false;
    json_put(result, "dataset", dataset_describe(request->dataset));
    trial_put_hosts(result, request->earlier);
    json_put(result, "storage_ceiling", NULL);
    Json *notes = json_put_array(result, "notes");
    method_describe(sweep, notes);
    return notes || error_no_memory(error);
}

static size_t index_of(const Sweep *sweep, const Json *point)
{
    return points_find(sweep->points, grid_size(sweep->request->grid), point);
}

static size_t sample_count(const Sweep *sweep, size_t index)
{
    return json_length(json_get(sweep->points[index], "samples"));
}

static bool runs_plan(Sweep *sweep, Error *error)
{
    const SweepRequest *request = sweep->request;
    size_t count = grid_size(request->grid);
    if (request->earlier &&
        !resume_begin(request->earlier, sweep->result, sweep->points, count, error))
        return false;
    uint64_t repeats = request->workload->run.repeat;
    double seconds = 0;
    for (size_t i = 0; i < count; i++) {
        GridPoint point;
        point_make(sweep, i, &point, error);
        size_t left = repeats - MIN(sample_count(sweep, i), repeats);
        sweep->runs_planned += left;
        seconds += (double)left * clock_seconds(point.workload.run.duration_ns);
    }
    if (loader_of(sweep)) {
        console_note(
            "Sweeping %s%zu setting%s, %s time%s each. The loader starts anew for every run.",
            request->open_workers ? "up to " : "", count, units_plural((double)count),
            units_count((double)repeats).text, units_plural((double)repeats));
        return true;
    }
    console_note("Sweeping %zu setting%s in %zu run%s%s%s.", count, units_plural((double)count),
                 sweep->runs_planned, units_plural((double)sweep->runs_planned),
                 is_timed(request) ? ", about " : " of whole epochs",
                 is_timed(request) ? units_seconds(seconds).text : "");
    return true;
}

static uint64_t run_key(size_t index, size_t sample)
{
    return sample * GRID_POINTS_MOST + index;
}

static void label_make(const Sweep *sweep, size_t index, Text *label)
{
    size_t planned = MAX(sweep->runs_planned, sweep->runs_done + 1);
    text_format(label, "%zu/%zu ", sweep->runs_done + 1, planned);
    double each = clock_seconds(clock_now_ns() - sweep->start_ns) / (double)sweep->runs_done;
    if (sweep->runs_done > 0)
        text_format(label, "ETA %s ",
                    units_seconds(ceil(each * (double)(planned - sweep->runs_done))).text);
    text_format(label, "[%s]", json_string(sweep->points[index], "label", ""));
}

/* A flag that the function does not take would give points that differ by noise alone. */
static bool keywords_check(const Sweep *sweep, const Json *run, Error *error)
{
    static const char *const flags[][2] = {
        {"workers", "workers"}, {"batch-size", "batch_size"}, {"prefetch-batches", "prefetch"}};
    for (size_t i = 0; i < COUNT_OF(flags) && loader_of(sweep); i++) {
        if (grid_varies(sweep->request->grid, flags[i][0]) && !loader_takes(run, flags[i][1]))
            return error_set(error, ERROR_USAGE,
                             "%s takes no `%s`, so varying --%s would change nothing; add that "
                             "parameter, or measure it with `feedbench run`",
                             loader_of(sweep)->using, flags[i][1], flags[i][0]);
    }
    return true;
}

static bool point_measure(Sweep *sweep, size_t index, Error *error)
{
    GridPoint point;
    point_make(sweep, index, &point, error);
    interrupt_check(error);
    if (!cluster_agree(error))
        return false;
    uint64_t key = run_key(index, sample_count(sweep, index));
    Text label = {0};
    label_make(sweep, index, &label);
    JobRun request = run_of(sweep, &point, text_string(&label));
    Json *run = trial_run(sweep->job, &request, varies_seed(sweep->request) ? key : 0, error);
    text_free(&label);
    if (error->kind == ERROR_NONE && keywords_check(sweep, run, error)) {
        json_put(json_get(sweep->points[index], "samples"), NULL, trial_sample(run));
        if (sweep->runs_done == 0)
            resume_note_move(sweep->request->earlier, sweep->result, run);
        trial_merge_notes(sweep->result, run);
        trial_put_hosts(sweep->result, run);
        if (cluster_is_leader())
            spill_put(&sweep->runs, key, run);
        sweep->runs_done++;
    } else if (error->kind != ERROR_INTERRUPTED) {
        error_prefix(error, "with %s", json_string(sweep->points[index], "label", ""));
    }
    json_free(run);
    return error->kind == ERROR_NONE;
}

/* Of the default list, a real loader goes past the cores only while that helps: its workers wait,
 * the last ones added gained, the target is still open, and as many again fit in memory. */
static bool point_is_needless(const Sweep *sweep, size_t index)
{
    double cpus = json_number(sweep->result, "hosts.0.cpu.usable");
    if (!sweep->request->open_workers || !loader_of(sweep) || index == 0 ||
        !(json_number(sweep->points[index], "settings.workers") > cpus))
        return false;
    const Json *last = json_get(sweep->points[index - 1], "samples.0");
    double rate = json_number(last, "rate.mean");
    double gain =
        index > 1 ? rate / json_number(sweep->points[index - 2], "samples.0.rate.mean") : NAN;
    double cores = rate * json_number(last, "summary.cpu_ms_per_image") / 1e3;
    double ranks = fmax(json_number(sweep->result, "cluster.ranks"), 1);
    double hosts = fmax(json_number(sweep->result, "cluster.hosts"), 1);
    Target target = sweep->request->target;
    return !last || cores >= BUSY_CPUS_SHARE * cpus * ranks || gain < GAIN_LEAST ||
           json_equals(last, "summary.bottleneck", "accelerator") ||
           json_equals(last, "summary.bottleneck", "loader-main") ||
           (target.images_per_second > 0 &&
            json_number(last, "rate.low") > target.images_per_second) ||
           3 * json_number(last, "summary.peak_rss_bytes") >
               hosts * json_number(sweep->result, "hosts.0.memory_bytes");
}

/* Every other round goes backwards, so that a steady drift favours no point. */
static bool rounds_run(Sweep *sweep, Error *error)
{
    size_t count = grid_size(sweep->request->grid);
    for (size_t round = 0; round < sweep->request->workload->run.repeat; round++) {
        for (size_t i = 0; i < count; i++) {
            size_t index = round % 2 ? count - 1 - i : i;
            if (round == 0 && point_is_needless(sweep, index)) {
                sweep->runs_planned -=
                    MIN(sweep->runs_planned, (count - i) * sweep->request->workload->run.repeat);
                count = i;
                json_put_count(sweep->result, "planned_points", count);
            } else if (sample_count(sweep, index) <= round && !point_measure(sweep, index, error)) {
                return false;
            }
        }
    }
    return true;
}

static Choice points_gather(Sweep *sweep)
{
    Json *points = json_put_array(sweep->result, "points");
    for (size_t i = 0; i < grid_size(sweep->request->grid); i++) {
        if (sample_count(sweep, i) > 0)
            point_sum_up(json_put(points, NULL, json_copy(sweep->points[i])));
    }
    points_relate(points);
    return points_choose(points, sweep->request->target);
}

/* More cores help only up to what the storage gives when nothing is decoded. */
static void ceiling_measure(Sweep *sweep, const Json *best, Error *error)
{
    GridPoint point;
    if (!point_make(sweep, index_of(sweep, best), &point, error))
        return;
    point.workload.run.until = UNTIL_READ;
    if (!point.workload.run.duration_ns || point.workload.run.duration_ns > POINT_NS)
        point.workload.run.duration_ns = POINT_NS;
    JobRun request = run_of(sweep, &point, "[reading alone]");
    Json *run = trial_run(sweep->job, &request, 0, error);
    if (error->kind == ERROR_NONE) {
        Json *ceiling = json_put_object(sweep->result, "storage_ceiling");
        json_put_number(ceiling, "images_per_second", estimate_of_trial(run).mean);
        json_put_number(ceiling, "bytes_per_second", estimate_trial_rates(run).bytes_per_second);
    }
    json_free(run);
}

/* The median run of a resumed sweep may have been made before; then another one serves. */
static Json *run_recall(Sweep *sweep, const Json *point)
{
    size_t index = index_of(sweep, point);
    Json *run = spill_get(&sweep->runs, run_key(index, point_median_sample(point)));
    if (!run)
        run = spill_get(&sweep->runs, run_key(index, sample_count(sweep, index) - 1));
    return run ? run : resume_recall_run(sweep->request->earlier, point);
}

static void waits_explain(Json *result)
{
    bool unknown = false;
    JSON_FOR_EACH (point, json_get(result, "points"))
        unknown |= isnan(json_number(point, "batch_wait_p95_seconds"));
    if (unknown && json_equals(result, "workload.until", "decode"))
        json_put_string(json_get(result, "notes"), NULL,
                        "A run that ends before its second batch has no batch wait: raise "
                        "--duration to see it.");
}

static void result_finish(Sweep *sweep, Error *error)
{
    Choice choice = points_gather(sweep);
    if (error->kind == ERROR_NONE && sweep_can_extrapolate(sweep->result, choice))
        ceiling_measure(sweep, choice.best, error);
    waits_explain(sweep->result);
    sweep_recommend(sweep->result, sweep->request->target);
    json_put(sweep->result, "run", choice.point ? run_recall(sweep, choice.point) : NULL);
    sweep_put_paste(sweep->result, sweep->request->target);
    json_put_rounded(sweep->result, "seconds", clock_seconds(clock_now_ns() - sweep->start_ns));
    result_put_status(sweep->result, error);
}

Json *sweep_run(Job *job, const SweepRequest *request, Error *error)
{
    Sweep sweep = {.job = job, .request = request, .start_ns = clock_now_ns()};
    if (dataset_choose(&sweep, error) && points_check(&sweep, error) &&
        result_begin(&sweep, error) && runs_plan(&sweep, error)) {
        interrupt_defer();
        rounds_run(&sweep, error);
        result_finish(&sweep, error);
        interrupt_resume();
    }
    if (json_length(json_get(sweep.result, "points")) == 0) {
        json_free(sweep.result);
        sweep.result = NULL;
    }
    for (size_t i = 0; i < GRID_POINTS_MOST; i++)
        json_free(sweep.points[i]);
    spill_close(&sweep.runs);
    dataset_free(sweep.dataset);
    return sweep.result;
}
