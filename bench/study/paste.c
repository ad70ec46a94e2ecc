#include "study/paste.h"

#include "base/units.h"
#include "measure/loader.h"
#include "model/result.h"

#include <math.h>

#define MEMORY_MARGIN 1.25
#define CORE_NOISE 0.1
#define USUAL_PREFETCH 2.0 /* DataLoader's, where the function does not take ours */
#define BATCHES_IN_USE 2.0

static double ranks_of(const Json *run)
{
    return fmax(json_number(run, "cluster.ranks"), 1);
}

static double whole_gibibytes(double bytes)
{
    return fmax(ceil(MEMORY_MARGIN * bytes / GIB), 1) * GIB;
}

/* A trial empties the queues as they fill. A training job that is fed keeps them full. */
static void memory_put(Json *paste, const Json *run)
{
    double loaders = json_number(run, "pipeline.loaders");
    double processes = json_number(run, "loader.processes");
    double prefetch =
        loader_takes(run, "prefetch") ? json_number(paste, "prefetch") : USUAL_PREFETCH;
    double queued_bytes =
        json_number(run, "loader.batch_bytes") * (processes * prefetch + loaders * BATCHES_IN_USE);
    double hosts = fmax(json_number(run, "cluster.hosts"), 1);
    double seen_bytes = json_number(run, "loader.shared_memory_bytes");
    double shared_bytes = fmax(seen_bytes, processes > 0 ? queued_bytes / hosts : 0);
    double bytes = json_number(run, "summary.peak_rss_bytes") / hosts + shared_bytes - seen_bytes;
    json_put_number(paste, "memory_bytes", isnan(bytes) ? NAN : whole_gibibytes(bytes));
    json_put_number(paste, "shared_memory_bytes", whole_gibibytes(shared_bytes));
}

static void line_add(Json *lines, const char *where, const Text *text)
{
    Json *line = json_put_object(lines, NULL);
    json_put_string(line, "for", where);
    json_put_string(line, "text", text_string(text));
}

static void lines_put(Json *paste, const Json *run)
{
    Json *lines = json_put_array(paste, "lines");
    double workers = json_number(paste, "workers");
    double prefetch = json_number(paste, "prefetch");
    Text text = {0};
    if (json_equals(run, "loader.framework", "tensorflow")) {
        text_format(&text, "map(..., num_parallel_calls=%g)", workers);
        if (prefetch >= 0)
            text_format(&text, ".batch(%g).prefetch(%g)", json_number(run, "loader.batch_size"),
                        prefetch);
        line_add(lines, "tf.data", &text);
        text_free(&text);
        text_format(&text, "options.threading.private_threadpool_size = %g", workers);
        line_add(lines, "tf.data.Options", &text);
    } else {
        text_format(&text, "num_workers=%g", workers);
        if (prefetch >= 0)
            text_format(&text, ", prefetch_factor=%g", prefetch);
        line_add(lines, "DataLoader", &text);
    }
    text_free(&text);
    text_format(&text, "#SBATCH --cpus-per-task=%g --mem=%gG", json_number(paste, "cpus_per_task"),
                json_number(paste, "memory_bytes") / GIB);
    line_add(lines, "Slurm", &text);
    text_free(&text);
    text_format(&text, "--shm-size=%gg", json_number(paste, "shared_memory_bytes") / GIB);
    line_add(lines, "docker run", &text);
    text_free(&text);
}

/* Only the CPU time of a sample is known to carry over to a larger host. */
static void cores_estimate(Json *paste, Json *answer, const Json *sweep, Target target)
{
    const Json *run = json_get(sweep, "run");
    double rate = target.utilization * json_number(run, "accelerators.demand_images_per_second");
    rate = fmax(rate, target.images_per_second);
    double cores = rate * json_number(run, "summary.cpu_ms_per_image") / 1e3;
    if (json_is_true(sweep, "recommendation.met") || !(cores > json_number(run, "pipeline.cpus")))
        return;
    json_put_number(paste, "estimated_cores", ceil(cores));
    double measured = json_number(run, "summary.steady.images_per_second");
    double sample_bytes = json_number(run, "summary.bytes") / json_number(run, "summary.images");
    json_put_format(answer, NULL,
                    "Estimate, not measured: %s %ss/s need about %g cores like these, and storage "
                    "that gives %s.",
                    units_number(rate).text, result_noun(sweep), ceil(cores),
                    units_byte_rate(rate * sample_bytes).text);
    double main_rate = measured / json_number(run, "loader.main_busy_share");
    if (main_rate < rate && json_number(run, "loader.processes") > 0)
        json_put_format(
            answer, NULL,
            "One main process would be the limit before that, near %s %ss/s: run several loaders.",
            units_number(main_rate).text, result_noun(sweep));
}

void sweep_put_paste(Json *sweep, Target target)
{
    const Json *run = json_get(sweep, "run");
    if (json_type(json_get(run, "loader")) != JSON_OBJECT) {
        json_put(sweep, "paste", NULL);
        return;
    }
    Json *paste = json_put_object(sweep, "paste");
    json_put_number(paste, "workers",
                    json_number(run, "pipeline.workers") / json_number(run, "pipeline.loaders"));
    json_put_number(paste, "prefetch",
                    loader_takes(run, "prefetch") ? json_number(run, "workload.prefetch_batches")
                                                  : NAN);
    double cores = fmax(json_number(run, "summary.cores_used"),
                        json_number(run, "summary.steady.images_per_second") *
                            json_number(run, "summary.cpu_ms_per_image") / 1e3);
    /* The one more is the training loop's. */
    json_put_number(paste, "cpus_per_task", fmax(ceil(cores / ranks_of(run) - CORE_NOISE), 1) + 1);
    memory_put(paste, run);
    json_put(paste, "estimated_cores", NULL);
    cores_estimate(paste, json_get(sweep, "answer"), sweep, target);
    lines_put(paste, run);
}
