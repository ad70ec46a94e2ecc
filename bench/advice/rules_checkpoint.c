/* Saves that stop the GPUs, and tests of saving and restoring. */
#include "advice/rules.h"

#include "measure/soundness.h"

const Remedy background_save_remedy = {
    .advice = "Save in the background or less often, or use faster storage.",
    .tensorflow = "tf.train.CheckpointOptions(enable_async=True)",
    .pytorch = "torch.distributed.checkpoint.async_save",
};

Grade check_write_cache_saves(const Json *saving, const AdviceSettings *limits, Json *finding)
{
    (void)limits;
    double first = json_number(saving, "saves.0.seconds");
    double later = json_number(saving, "summary.save.seconds");
    if (!json_is_true(saving, "saves.0.flattered") || isnan(first + later))
        return GRADE_SILENT;
    finding_message(finding,
                    "The first save took %s and the later ones %s, as when a write cache takes the "
                    "first and is then full. The summary gives the later ones.",
                    units_seconds(first).text, units_seconds(later).text);
    finding_evidence(finding, {"first_seconds", first}, {"later_seconds", later});
    json_put_string(finding, "advice",
                    "Count on the quick time only if that cache holds a whole checkpoint of every "
                    "job that saves at once, and empties between saves.");
    return GRADE_WARN;
}

Grade check_cached_restores(const Json *saving, const AdviceSettings *limits, Json *finding)
{
    double hit_ratio = json_number(saving, "summary.restore.cache_hit_ratio");
    if (!(hit_ratio > 0 && hit_ratio >= limits->cached_share))
        return GRADE_SILENT;
    finding_message(finding,
                    "The page cache kept %s of the checkpoint, so the restores do not show what "
                    "storage can do.",
                    units_percent(hit_ratio).text);
    finding_evidence(finding, {"cache_hit_ratio", hit_ratio});
    json_put_string(finding, "advice",
                    "A filesystem in memory, such as tmpfs, keeps nothing through a failure: save "
                    "to storage. On any other, restore on a second host with --hosts.");
    return GRADE_HIGH;
}

static Grade pause_judge(double share, const AdviceSettings *limits, Json *finding)
{
    finding_remedy(finding, &background_save_remedy);
    finding_gain(finding, 1 / (1 - share), "if the GPUs never stopped for a save");
    return share >= 2 * limits->lost_share ? GRADE_HIGH : GRADE_WARN;
}

Grade check_pause(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double seconds = json_number(run, "accelerators.checkpoint_seconds");
    double share = seconds / (seconds + json_number(run, "accelerators.compute_seconds") +
                              json_number(run, "accelerators.stall_seconds") +
                              json_number(run, "accelerators.meeting_seconds"));
    if (!(share > limits->lost_share / 2))
        return GRADE_SILENT;
    finding_message(finding, "The GPUs stood still for %s of their time while saving.",
                    units_percent(share).text);
    finding_evidence(finding, {"pause_share", share});
    finding_try(finding, "--checkpoint-mode background");
    return pause_judge(share, limits, finding);
}

/* A model's share shows only the least that it costs, and a chosen size nothing about a job. */
Grade check_pause_saves(const Json *saving, const AdviceSettings *limits, Json *finding)
{
    double share = json_number(saving, "cost.pause_share");
    double goal = limits->lost_share / 2;
    bool whole =
        json_number(saving, "summary.bytes") >= json_number(saving, "checkpoint.whole_bytes");
    bool proven = whole && result_is_sound(saving) && !json_is_true(saving, "partial");
    if (json_number(saving, "summary.paused_seconds") > 0 ||
        !(share > goal || (share >= 0 && proven)) || json_is_true(saving, "checkpoint.size_chosen"))
        return GRADE_SILENT;
    double seconds = json_number(saving, "summary.save.seconds");
    finding_message(finding, "Saves take %s%s of the time, and the goal is %s or less.",
                    whole ? "" : "at least ", units_percent(share).text, units_percent(goal).text);
    finding_evidence(finding, {"pause_share", share}, {"save_seconds", seconds});
    if (share <= goal) {
        json_put_string(finding, "title", "Checkpoints cost little");
        json_put_string(finding, "advice", "Nothing to change.");
        return GRADE_OK;
    }
    return pause_judge(share, limits, finding);
}

/* Writers that share a link finish in any order, so it counts only if the host is the same. */
Grade check_slow_host_saves(const Json *saving, const AdviceSettings *limits, Json *finding)
{
    (void)limits;
    const char *name = json_string(saving, "saves.0.slowest.host", "");
    double times = INFINITY;
    JSON_FOR_EACH (save, json_get(saving, "saves")) {
        double own =
            json_number(save, "slowest.seconds") / json_number(save, "median_writer_seconds");
        if (!json_equals(save, "slowest.host", name) || !(own >= SLOW_WRITER_TIMES))
            return GRADE_SILENT;
        times = fmin(times, own);
    }
    if (!json_get(saving, "saves.1") || !json_get(saving, "hosts.1"))
        return GRADE_SILENT;
    finding_message(finding,
                    "In every save the slowest writer was on %s, and took at least %s times as "
                    "long as the median. All GPUs wait for it.",
                    name, units_number(times).text);
    finding_evidence(finding, {"times_median", times});
    json_put_string(finding, "advice",
                    "Run on that host alone, and set its result against another host's with "
                    "`feedbench compare`: look at the mount options, the link and other load.");
    return GRADE_WARN;
}
