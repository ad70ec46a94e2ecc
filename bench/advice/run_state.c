#include "advice/run_state.h"

#include "measure/soundness.h"

bool run_is_held_by(const Json *run, const char *bottleneck)
{
    return json_equals(run, "summary.bottleneck", bottleneck);
}

bool run_is_held_by_reading(const Json *run)
{
    return run_is_held_by(run, "storage") || run_is_held_by(run, "harness");
}

bool run_has_real_loader(const Json *run)
{
    return json_type(json_get(run, "loader")) == JSON_OBJECT;
}

bool run_reads_objects(const Json *run)
{
    return json_equals(run, "hosts.0.mounts.0.filesystem", "s3");
}

bool run_streams_objects(const Json *run)
{
    const Json *mount = json_get(run, "hosts.0.mounts.0");
    /* The named ones put up with a little disorder, and restart at more than the trial tries. */
    return json_is_true(run, "pipeline.mount.needs_order") ||
           json_equals(mount, "filesystem", "fuse.rclone") ||
           json_equals(mount, "filesystem", "fuse.gcsfuse") ||
           json_equals(mount, "source", "mountpoint-s3");
}

bool run_blocks(const Json *run)
{
    return json_equals(run, "pipeline.reading", "blocking");
}

double run_workers_per_core(const Json *run)
{
    return 1 + fmax(json_number(run, "summary.storage_wait_ms_per_image") /
                        json_number(run, "summary.cpu_ms_per_image"),
                    0);
}

bool run_is_disordered(const Json *run)
{
    return json_is_true(run, "pipeline.mount.needs_order") &&
           !json_equals(run, "dataset.access", "random") &&
           json_number(run, "storage.queue_depth.allowed") >
               json_number(run, "pipeline.interleave");
}

double run_goal(const Json *run, const AdviceSettings *limits)
{
    double own = json_number(run, "workload.least_utilization");
    return own > 0 ? own : limits->utilization;
}

bool run_is_starved(const Json *run, const AdviceSettings *limits)
{
    return soundness_feeding(run, run_goal(run, limits)) == FEEDING_STARVED;
}

Grade run_grade(const Json *run, const AdviceSettings *limits, bool costs)
{
    if (!costs || soundness_feeding(run, run_goal(run, limits)) == FEEDING_FED)
        return GRADE_INFO;
    return run_is_starved(run, limits) ? GRADE_HIGH : GRADE_WARN;
}

double run_cap_by_demand(const Json *run, double ratio)
{
    return isnan(ratio) ? NAN
                        : fmin(ratio, 1 / json_number(run, "summary.accelerator_utilization"));
}

double run_headroom(const Json *run)
{
    double cores = fmin(json_number(run, "pipeline.workers"), json_number(run, "pipeline.cpus"));
    /* Without decoding, the CPU time is too small a sample to scale up. */
    double by_cpu = json_equals(run, "workload.until", "decode")
                        ? cores / json_number(run, "summary.cores_used")
                        : NAN;
    return fmin(by_cpu, 1 / json_number(run, "summary.accelerator_utilization"));
}
