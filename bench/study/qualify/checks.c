#include "study/qualify/checks.h"

#include "base/array.h"
#include "base/units.h"
#include "measure/bottleneck.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

/* With less, not one of our threads was working all the time. */
#define BUSY_CORES_LEAST 0.8

static const char *const verdicts[] = {"pass", "unproven", "fail"};

Json *check_add(Json *result, const char *id, const char *job, const char *title, const char *unit,
                double needed)
{
    Json *check = json_put_object(json_get(result, "checks"), NULL);
    json_put_string(check, "id", id);
    json_put_string(check, "job", job);
    json_put_format(check, "title", "%s%s%s", job ? job : "", job ? ": " : "", title);
    json_put_rounded(check, "needed", needed);
    json_put_string(check, "unit", unit);
    check_settle(check, CHECK_UNPROVEN, NAN, "the qualification ended before it");
    json_put(check, "utilization", NULL);
    json_put_array(check, "commands");
    json_put(check, "fio", NULL);
    return check;
}

void check_settle(Json *check, CheckVerdict verdict, double measured, const char *reason_format,
                  ...)
{
    char reason[sizeof((Error){0}).message];
    va_list arguments;
    va_start(arguments, reason_format);
    vsnprintf(reason, sizeof reason, reason_format, arguments);
    va_end(arguments);
    json_put_rounded(check, "measured", measured);
    json_put_string(check, "verdict", verdicts[verdict]);
    json_put_string(check, "reason", reason);
}

CheckVerdict check_verdict(const Json *check)
{
    if (json_equals(check, "verdict", verdicts[CHECK_PASS]))
        return CHECK_PASS;
    return json_equals(check, "verdict", verdicts[CHECK_FAIL]) ? CHECK_FAIL : CHECK_UNPROVEN;
}

void check_want_clients(Json *check, double measured, double clients, double nodes)
{
    check_settle(check, CHECK_UNPROVEN, measured, "%g of %g nodes took part; add --hosts", clients,
                 nodes);
}

void check_judge(Json *check, double measured, double clients, double nodes)
{
    double share = measured / json_number(check, "needed");
    if (isnan(share))
        check_settle(check, CHECK_UNPROVEN, NAN, "nothing was measured");
    else if (share >= 1)
        check_settle(check, CHECK_PASS, measured, "%s times the need", units_number(share).text);
    else if (clients >= nodes)
        check_settle(check, CHECK_FAIL, measured, "%s of the need",
                     units_contrast_percents(share, 1).value.text);
    else if (share < clients / nodes)
        check_settle(check, CHECK_FAIL, measured, "%s of the need of %g node%s",
                     units_contrast_percents(share * nodes / clients, 1).value.text, clients,
                     units_plural(clients));
    else
        check_want_clients(check, measured, clients, nodes);
}

bool check_attribute_miss(Json *check, const Json *run)
{
    bool cpu = json_equals(run, "summary.bottleneck", "cpu");
    if (check_verdict(check) != CHECK_FAIL ||
        !bottleneck_is_of_client(json_string(run, "summary.bottleneck", "")))
        return false;
    double measured = json_number(check, "measured");
    if (json_number(run, "summary.cores_used") >= BUSY_CORES_LEAST)
        check_settle(check, CHECK_UNPROVEN, measured, "%s gave out before the storage did; %s",
                     cpu ? "this client's CPUs" : "feedbench's reader threads",
                     cpu ? "test from a host like the nodes" : "add --readers");
    else if (cpu)
        check_settle(check, CHECK_FAIL, measured, "%s, while other programs crowded this client",
                     json_string(check, "reason", ""));
    return true;
}

static void verdict_describe(const Json *result, CheckVerdict verdict, Text *text)
{
    static const char *const openings[] = {
        [CHECK_PASS] = "YES: this storage carries",
        [CHECK_UNPROVEN] = "NOT PROVEN: this storage may or may not carry",
        [CHECK_FAIL] = "NO: this storage does not carry",
    };
    double gpus = json_number(result, "target.gpus");
    double nodes = json_number(result, "target.nodes");
    text_format(text, "%s %s %s%s on %s node%s (%s", openings[verdict], units_count(gpus).text,
                json_string(result, "target.gpu", "GPU"), units_plural(gpus),
                units_count(nodes).text, units_plural(nodes), json_string(result, "folder", ""));
    if (json_string(result, "mount.filesystem", NULL))
        text_format(text, ", on %s from %s", json_string(result, "mount.filesystem", ""),
                    json_string(result, "mount.source", "unknown"));
    text_append(text, ").");
}

void checks_conclude(Json *result)
{
    const Json *checks = json_get(result, "checks");
    CheckVerdict verdict =
        json_length(checks) > 0 && !json_is_true(result, "partial") ? CHECK_PASS : CHECK_UNPROVEN;
    JSON_FOR_EACH (check, checks)
        verdict = MAX(verdict, check_verdict(check));
    json_put_string(result, "verdict", verdicts[verdict]);
    Json *answer = json_put_array(result, "answer");
    Text text = {0};
    verdict_describe(result, verdict, &text);
    json_put_string(answer, NULL, text_string(&text));
    text_free(&text);
    if (json_string(result, "cache_caveat.reason", NULL))
        json_put_copy(answer, NULL, result, "cache_caveat.reason");
}
