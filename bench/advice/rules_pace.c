/* Keeping accelerators busy: prefetch and checkpoints. */
#include "advice/rules.h"

#include "measure/soundness.h"

Grade check_accelerators_fed(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double utilization = json_number(run, "summary.accelerator_utilization");
    double count = json_number(run, "accelerators.count");
    if (soundness_feeding(run, run_goal(run, limits)) != FEEDING_FED || !(count > 0))
        return GRADE_SILENT;
    finding_message(finding,
                    "The data kept %s emulated GPU%s busy for %s of the time; the goal is %s.",
                    units_count(count).text, units_plural(count), units_percent(utilization).text,
                    units_percent(run_goal(run, limits)).text);
    finding_evidence(finding, {"accelerator_utilization", utilization}, {"accelerators", count});
    finding_remedy(finding, &(Remedy){.advice = "Nothing to change. A run with more GPUs "
                                                "shows how much is in reserve."});
    finding_try(finding, "--accelerators %.0f",
                fmin(fmax(2 * json_number(run, "workload.accelerators"), 2), 1024));
    return GRADE_OK;
}

static bool run_stopped_to_save(const Json *run)
{
    return json_number(run, "accelerators.checkpoint_seconds") > 0;
}

static bool some_epoch_was_fed(const Json *run, const AdviceSettings *limits)
{
    JSON_FOR_EACH (epoch, json_get(run, "epochs")) {
        if (json_number(epoch, "accelerator_utilization") >= run_goal(run, limits))
            return true;
    }
    return false;
}

/* Each side waited for the other, so the rate was there, but not at the right moments. No prefetch
 * helps where workers idled in another epoch, or for a slower loader. */
Grade check_shallow_prefetch(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double blocked = json_number(run, "thread_seconds.workers.waiting_for_batches") /
                     json_number(run, "pipeline.workers") / json_number(run, "summary.seconds");
    double prefetch = json_number(run, "workload.prefetch_batches");
    if (!run_is_starved(run, limits) || !(blocked >= limits->lost_share && prefetch >= 0) ||
        json_number(run, "pipeline.loaders") != 1 || some_epoch_was_fed(run, limits) ||
        run_stopped_to_save(run))
        return GRADE_SILENT;
    double utilization = json_number(run, "summary.accelerator_utilization");
    finding_message(
        finding,
        "The GPUs were busy only %s of the time, yet feedbench's workers stood still for "
        "%s of theirs because no more than %s finished batch%s may wait.",
        units_percent(utilization).text, units_percent(blocked).text, units_count(prefetch).text,
        prefetch == 1 ? "" : "es");
    finding_evidence(finding, {"accelerator_utilization", utilization},
                     {"workers_blocked_share", blocked}, {"prefetch_batches", prefetch});
    finding_remedy(finding,
                   &(Remedy){.advice = "Keep more batches ready, to ride out the gaps.",
                             .tensorflow = "End the pipeline with prefetch(tf.data.AUTOTUNE)",
                             .pytorch = "Raise DataLoader's prefetch_factor"});
    finding_try(finding, "--prefetch-batches %.0f", fmin(fmax(4 * prefetch, 4), 1024));
    finding_gain(finding, run_cap_by_demand(run, 1 / (1 - blocked)),
                 "if those workers never stood still");
    return GRADE_HIGH;
}

/* PACE is the rate during a checkpoint over the rate otherwise, and LOST a share of all the time.
 */
static Grade checkpoints_judge(double pace, double lost, const AdviceSettings *limits,
                               Json *finding)
{
    if (!(pace < 1 - 2 * limits->lost_share && lost >= limits->lost_share / 2))
        return GRADE_SILENT;
    finding_message(finding,
                    "While a checkpoint was written, input ran at %s of its usual rate, which cost "
                    "%s of the time.",
                    units_percent(pace).text, units_percent(lost).text);
    finding_evidence(finding, {"pace", pace}, {"lost_share", lost});
    finding_remedy(finding, &background_save_remedy);
    finding_try(finding, "--checkpoint-interval 24h");
    finding_gain(finding, 1 / (1 - lost), "if checkpoints held nothing up");
    if (lost >= 3 * limits->lost_share)
        return GRADE_HIGH;
    return lost >= limits->lost_share ? GRADE_WARN : GRADE_INFO;
}

Grade check_checkpoints(const Json *run, const AdviceSettings *limits, Json *finding)
{
    if (run_stopped_to_save(run))
        return GRADE_SILENT; /* reading then waits for the accelerators, not for the storage */
    double pace = json_number(run, "checkpoints.reading_during.images_per_second") /
                  json_number(run, "checkpoints.reading_otherwise.images_per_second");
    double seconds = json_number(run, "checkpoints.seconds");
    finding_evidence(finding, {"checkpoints", json_number(run, "checkpoints.count")},
                     {"checkpoint_seconds", seconds});
    Grade grade = checkpoints_judge(
        pace, (1 - pace) * seconds / json_number(run, "summary.seconds"), limits, finding);
    finding_remedy(finding, &(Remedy){.advice = "Save less often, or to other storage than the "
                                                "dataset's."});
    return MAX(grade, run_grade(run, limits, true));
}

Grade check_checkpoints_job(const Json *trace, const AdviceSettings *limits, Json *finding)
{
    finding_evidence(
        finding, {"checkpoints", json_number(trace, "job.evidence.checkpoints.count")},
        {"checkpoint_seconds", json_number(trace, "job.evidence.checkpoints.seconds")});
    return checkpoints_judge(json_number(trace, "job.evidence.checkpoints.read_pace"),
                             json_number(trace, "job.evidence.checkpoints.stalled_share"), limits,
                             finding);
}
