/* The checks of a sign-off that write: checkpoints, and a tier's bandwidth. */
#include "study/qualify/signoff.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/units.h"
#include "job/checkpoints.h"
#include "measure/soundness.h"

#include <math.h>

enum { WRITERS_MOST = 64, SAMPLE_SAVES = 2 };

#define SAMPLE_SECONDS_LEAST 2.0
#define SAMPLE_SECONDS_MOST 60.0

/* Llama 3's training was interrupted 419 times in 54 days (arXiv 2407.21783, section 3.3). */
#define FAILURE_SECONDS (3 * 3600.0)

static uint64_t writers_each(const Session *session)
{
    return MIN(signoff_node_gpus(session), WRITERS_MOST);
}

/* NULL, with a REASON, if there is no room for it or no time. Damage and stalls end it all. */
static Json *plan_run(Session *session, CheckpointPlan plan, double seconds, Error *reason,
                      Error *error)
{
    if (session->unwritable.kind != ERROR_NONE)
        *reason = session->unwritable;
    if (reason->kind != ERROR_NONE || !signoff_affords(session, seconds, reason, error))
        return NULL;
    plan.writers = writers_each(session);
    Error failure = {0};
    Json *saved = job_checkpoint(session->job, session->request->folder, &plan, &failure);
    if (failure.kind == ERROR_NONE)
        return saved;
    session_sort_failure(&failure, saved ? NULL : reason, error);
    json_free(saved);
    return NULL;
}

/* As large as fits SECONDS, and at most MOST_BYTES unless that is 0. */
static Json *sample_run(Session *session, uint64_t most_bytes, double seconds, Error *reason,
                        Error *error)
{
    if (error->kind != ERROR_NONE || !data_release(session, error))
        return NULL;
    CheckpointPlan plan = checkpoint_default_plan;
    seconds = fmin(fmax(seconds, SAMPLE_SECONDS_LEAST), SAMPLE_SECONDS_MOST);
    plan.saves = SAMPLE_SAVES;
    plan.budget_ns = (uint64_t)(1e9 * seconds);
    plan.most_bytes = most_bytes;
    return plan_run(session, plan, seconds, reason, error);
}

/* The page cache cannot serve a save, so only a pause casts doubt on that. */
static void transfer_judge(const Session *session, Json *check, const Json *saved, bool restoring,
                           double nodes)
{
    const Json *transfer = json_get(saved, restoring ? "summary.restore" : "summary.save");
    double measured = json_number(transfer, "bytes_per_second");
    check_judge(check, measured, signoff_clients(), nodes);
    Json *doubts = soundness_doubts(saved);
    JSON_FOR_EACH (doubt, doubts) {
        if (json_equals(doubt, "id", "paused") || (restoring && check_verdict(check) == CHECK_PASS))
            check_settle(check, CHECK_UNPROVEN, measured, "%s", json_string(doubt, "reason", ""));
    }
    json_free(doubts);
    recipe_put_checkpoint(check, signoff_site(session, true), json_number(saved, "summary.bytes"),
                          writers_each(session), signoff_clients(), restoring);
}

/* In the user's terms. With fewer clients than nodes, a miss is that of the nodes' own share. */
static void cost_explain(const Session *session, Json *check, bool restoring)
{
    const ClusterTarget *target = session->request->target;
    CheckVerdict verdict = check_verdict(check);
    if (verdict == CHECK_UNPROVEN)
        return;
    double measured = json_number(check, "measured");
    double share = verdict == CHECK_FAIL ? fmin(signoff_clients() / (double)target->nodes, 1) : 1;
    double seconds = share * (double)target->checkpoint.bytes / measured;
    Contrast stop = units_contrast_percents(seconds / clock_seconds(target->checkpoint.interval_ns),
                                            target->max_pause);
    const char *least = share < 1 ? "at least " : "";
    if (restoring)
        check_settle(check, verdict, measured, "a restore would take %s%s (%s allowed)", least,
                     units_seconds(seconds).text,
                     units_seconds(target->max_pause * FAILURE_SECONDS).text);
    else if (seconds > clock_seconds(target->checkpoint.interval_ns))
        check_settle(check, verdict, measured, "a save would take %s%s, longer than the interval",
                     least, units_seconds(seconds).text);
    else
        check_settle(check, verdict, measured, "the GPUs would stop %s%s of the time (%s allowed)",
                     least, stop.value.text, stop.limit.text);
}

static void transfers_judge(Session *session, Json *const checks[2], const Json *saved)
{
    for (size_t restoring = 0; restoring < 2; restoring++) {
        transfer_judge(session, checks[restoring], saved, restoring,
                       (double)session->request->target->nodes);
        cost_explain(session, checks[restoring], restoring);
    }
}

/* A cache may absorb a small checkpoint, so a sample can fail, but only a whole one can pass. */
static void whole_confirm(Session *session, Json *const checks[2], const Json *sample, Error *error)
{
    uint64_t bytes = session->request->target->checkpoint.bytes;
    double part = json_number(sample, "summary.bytes") / (double)bytes;
    if (!(part < 1) ||
        (check_verdict(checks[0]) != CHECK_PASS && check_verdict(checks[1]) != CHECK_PASS))
        return;
    Error reason = {0};
    if (check_verdict(checks[0]) != CHECK_PASS)
        error_record(&reason, ERROR_USAGE, 0, "the saves did not pass");
    CheckpointPlan plan = checkpoint_default_plan;
    plan.model.bytes = bytes;
    plan.saves = 1;
    double seconds = json_number(sample, "summary.save.seconds") +
                     json_number(sample, "summary.restore.seconds");
    Json *saved = plan_run(session, plan, seconds / part, &reason, error);
    if (saved)
        transfers_judge(session, checks, saved);
    for (size_t i = 0; !saved && i < 2; i++) {
        if (check_verdict(checks[i]) == CHECK_PASS)
            check_settle(checks[i], CHECK_UNPROVEN, json_number(checks[i], "measured"),
                         "fast enough for %s, but a whole checkpoint was not tried: %s",
                         units_bytes(part * (double)bytes).text,
                         reason.kind != ERROR_NONE ? reason.message : error->message);
    }
    json_free(saved);
}

void signoff_check_checkpoints(Session *session, double seconds, Error *error)
{
    const ClusterTarget *target = session->request->target;
    double each_second = (double)target->checkpoint.bytes / target->max_pause;
    Json *const checks[] = {
        check_add(session->result, "checkpoint-save", NULL, "checkpoint: saves", CHECK_BYTES,
                  each_second / clock_seconds(target->checkpoint.interval_ns)),
        check_add(session->result, "checkpoint-restore", NULL, "checkpoint: restores", CHECK_BYTES,
                  each_second / FAILURE_SECONDS),
    };
    Error reason = {0};
    Json *sample = sample_run(session, target->checkpoint.bytes, seconds / 2, &reason, error);
    if (sample) {
        transfers_judge(session, checks, sample);
        whole_confirm(session, checks, sample, error);
    }
    for (size_t i = 0; reason.kind != ERROR_NONE && i < 2; i++)
        check_settle(checks[i], CHECK_UNPROVEN, NAN, "%s", reason.message);
    json_free(sample);
}

void signoff_check_tier_writes(Session *session, Json *node, Json *cluster, double seconds,
                               Error *error)
{
    Error reason = {0};
    Json *saved = sample_run(session, 0, seconds, &reason, error);
    if (reason.kind != ERROR_NONE) {
        check_settle(node, CHECK_UNPROVEN, NAN, "%s", reason.message);
        check_settle(cluster, CHECK_UNPROVEN, NAN, "%s", reason.message);
    }
    if (!saved)
        return;
    transfer_judge(session, node, saved, false, 1);
    /* All clients wrote at once, so one alone may be anywhere between its share and their sum. */
    double each = json_number(node, "measured") / signoff_clients();
    if (check_verdict(node) == CHECK_PASS && each >= json_number(node, "needed"))
        check_judge(node, each, 1, 1);
    else if (check_verdict(node) == CHECK_PASS)
        check_settle(node, CHECK_UNPROVEN, each, "the clients wrote together; run on one alone");
    if (cluster)
        transfer_judge(session, cluster, saved, false, (double)session->request->target->nodes);
    json_free(saved);
}
