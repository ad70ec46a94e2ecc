/* Reasons to doubt the figures. */
#include "advice/rules.h"

#include "measure/soundness.h"

/* The host's counters move in ticks of 10 ms. */
#define LOAD_SECONDS_LEAST 0.5

/* Takes its message from the doubts of RESULT that have one of two ids. */
static bool doubts_tell(const Json *result, const char *id, const char *other_id, Json *finding)
{
    Json *doubts = soundness_doubts(result);
    Text message = {0};
    double count = 0;
    double needed = NAN;
    JSON_FOR_EACH (doubt, doubts) {
        if (!json_equals(doubt, "id", id) && !json_equals(doubt, "id", other_id))
            continue;
        text_format(&message, "%s%s", count++ > 0 ? " " : "", json_string(doubt, "reason", ""));
        needed = fmax(needed, json_number(doubt, "seconds_needed"));
    }
    finding_message(finding, "%s", text_string(&message));
    finding_evidence(finding, {"doubts", count}, {"seconds_needed", needed});
    text_free(&message);
    json_free(doubts);
    return count > 0;
}

Grade check_paused(const Json *run, const AdviceSettings *limits, Json *finding)
{
    (void)limits;
    if (!doubts_tell(run, "paused", "paused", finding))
        return GRADE_SILENT;
    finding_evidence(finding, {"paused_seconds", json_number(run, "summary.paused_seconds")});
    json_put_string(finding, "advice",
                    "A pause says nothing of the storage or the CPUs. Let it run undisturbed.");
    return GRADE_HIGH;
}

Grade check_too_short(const Json *run, const AdviceSettings *limits, Json *finding)
{
    (void)limits;
    if (!doubts_tell(run, "too-short", "no-checkpoint", finding))
        return GRADE_SILENT;
    json_put_string(finding, "advice", "Raise --duration, or use a larger dataset.");
    double needed = json_number(finding, "evidence.seconds_needed");
    if (!(needed > 0) || !json_equals(run, "kind", "run"))
        return GRADE_HIGH;
    bool cold = json_equals(run, "workload.cache", "cold");
    finding_try(finding, "--epochs 0 --duration %.0fs%s", needed, cold ? " --cache-limit 1" : "");
    if (cold)
        json_put_string(finding, "advice",
                        "Raise --duration, or use a larger dataset. A --cache-limit of one byte "
                        "keeps the longer run cold.");
    return GRADE_HIGH;
}

Grade check_skipped_records(const Json *run, const AdviceSettings *limits, Json *finding)
{
    (void)limits;
    double skipped = json_number(run, "summary.skipped");
    if (!(skipped > 0))
        return GRADE_SILENT;
    double lost = json_number(run, "summary.lost_bytes");
    double images = json_number(run, "summary.images");
    Text more = {0};
    if (lost > 0)
        text_format(&more, ", and gave up %s more that it could not reach", units_bytes(lost).text);
    finding_message(finding, "The run skipped %s damaged record%s%s. A real job would stop there.",
                    units_count(skipped).text, units_plural(skipped), text_string(&more));
    text_free(&more);
    finding_evidence(finding, {"skipped", skipped}, {"images", images}, {"lost_bytes", lost});
    finding_remedy(
        finding, &(Remedy){.advice = "List them with `feedbench verify`, and restore those files.",
                           .tensorflow = "dataset.ignore_errors(log_warning=True) carries on",
                           .pytorch = "WebDataset(urls, handler=webdataset.warn_and_continue) "
                                      "carries on"});
    return lost > 0 || skipped >= GRAVE_DAMAGE_SHARE * images ? GRADE_HIGH : GRADE_WARN;
}

static Grade lost_cpu_grade(const Json *run, const AdviceSettings *limits)
{
    return MAX(GRADE_WARN, run_grade(run, limits, !run_is_held_by(run, "storage")));
}

Grade check_crowded_host(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double load = json_number(run, "host_load.cpu_share");
    double busy = json_number(run, "host_load.cores_busy");
    double others = busy - json_number(run, "summary.cores_used");
    double share = load * others / busy;
    if (!(load >= CROWDED_LOAD && share >= 2 * limits->lost_share &&
          json_number(run, "summary.seconds") >= LOAD_SECONDS_LEAST))
        return GRADE_SILENT;
    finding_message(finding,
                    "The host's CPUs were %s busy, and work outside this run took %s of them, so "
                    "the rates may be too low.",
                    units_percent(load).text, units_percent(share).text);
    finding_evidence(finding, {"host_cpu_share", load}, {"other_cores", others},
                     {"other_share", share});
    finding_remedy(finding, &(Remedy){.advice = "Measure again when the host is quiet. A FUSE or "
                                                "network filesystem's own threads count as outside "
                                                "work, and a real job would pay for them too."});
    if (run_is_held_by(run, "cpu"))
        finding_gain(finding,
                     run_cap_by_demand(run, fmin(busy, json_number(run, "pipeline.workers")) /
                                                (busy - others)),
                     "with the CPUs to itself");
    return lost_cpu_grade(run, limits);
}

Grade check_cpu_steal(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double share = json_number(run, "host_load.steal_share");
    if (!(share > 0 && share >= limits->lost_share &&
          json_number(run, "summary.seconds") >= LOAD_SECONDS_LEAST))
        return GRADE_SILENT;
    finding_message(finding, "This virtual machine was denied %s of its CPU time.",
                    units_percent(share).text);
    finding_evidence(finding, {"steal_share", share});
    finding_remedy(finding,
                   &(Remedy){.advice = "Use an instance with dedicated cores rather than "
                                       "shared or burstable ones, or repeat the run to see "
                                       "how much it varies."});
    finding_try(finding, "--repeat 5");
    if (run_is_held_by(run, "cpu"))
        finding_gain(finding, run_cap_by_demand(run, 1 / (1 - share)), "with no time stolen");
    return lost_cpu_grade(run, limits);
}

Grade check_short_run(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double seconds = json_number(run, "summary.seconds");
    double least = limit_seconds(limits->short_run_ns);
    bool unsettled = json_type(json_get(run, "summary.steady.settled")) == JSON_BOOL &&
                     !json_is_true(run, "summary.steady.settled");
    if (!(seconds < least || (unsettled && seconds > 0)) || !result_is_sound(run))
        return GRADE_SILENT;
    if (seconds < least) {
        finding_message(
            finding, "The run lasted only %s%s.", units_seconds(seconds).text,
            unsettled
                ? " and its rate never became steady, so its start and end weigh on its figures"
                : ", too little to use up a server's cache or a disk's burst credit");
    } else {
        json_put_string(finding, "title", "The rate never became steady");
        finding_message(finding, "The rate kept changing throughout the run's %s.",
                        units_seconds(seconds).text);
    }
    finding_evidence(finding, {"seconds", seconds},
                     {"first_batch_seconds", json_number(run, "summary.first_batch_seconds")});
    finding_remedy(finding, &(Remedy){.advice = "Run for longer, best on a larger dataset, before "
                                                "relying on the figures."});
    bool cold = json_equals(run, "workload.cache", "cold");
    finding_try(finding, "--epochs 0 --duration %.0fs%s", ceil(3 * fmax(least, seconds)),
                cold ? " --evict-each-epoch" : "");
    return GRADE_INFO;
}

Grade check_incomplete(const Json *run, const AdviceSettings *limits, Json *finding)
{
    (void)limits;
    bool stalled = json_equals(run, "status", "stalled");
    double seconds = json_number(run, "summary.seconds");
    if (!(stalled || json_equals(run, "status", "failed")) || isnan(seconds))
        return GRADE_SILENT;
    finding_message(finding, "The run %s after %s: %s", stalled ? "stalled" : "failed",
                    units_seconds(seconds).text, json_string(run, "error", "no cause is recorded"));
    finding_evidence(finding, {"seconds", seconds}, {"images", json_number(run, "summary.images")});
    json_put_string(finding, "advice",
                    stalled
                        ? "Look at the server, the network and the kernel's log (dmesg): a real "
                          "job would hang there."
                        : "Put that right and run again; `feedbench verify` checks every record.");
    return GRADE_HIGH;
}

Grade check_incomplete_job(const Json *trace, const AdviceSettings *limits, Json *finding)
{
    (void)limits;
    if (!json_is_true(trace, "job.incomplete"))
        return GRADE_SILENT;
    finding_message(finding,
                    "The job may have read more than the traces show, so totals may be low "
                    "and a fault may go unseen.");
    finding_evidence(finding, {"warnings", (double)json_length(json_get(trace, "job.warnings"))},
                     {"skipped_files", (double)json_length(json_get(trace, "job.skipped"))});
    finding_remedy(finding, &(Remedy){.advice = "The warnings say what is missing. Record the job "
                                                "again with that put right."});
    return GRADE_WARN;
}
