#include "advice/proposal.h"

#include "advice/run_state.h"
#include "advice/thresholds.h"
#include "base/affix.h"
#include "model/workload.h"

#include <stdlib.h>
#include <string.h>

static bool run_has_value(const Json *run, const Option *option, size_t offset, const char *value)
{
    char key[OPTION_KEY_BYTES];
    option_key(option, key);
    const Json *setting = json_get(json_get(run, "workload"), key);
    Workload had = {0};
    Workload proposed = {0};
    char *one = (char *)&had + offset;
    char *other = (char *)&proposed + offset;
    return setting && option_from_json(option, setting, one, &(Error){0}) &&
           option_parse(option, value, other, &(Error){0}) &&
           memcmp(one + option->offset, other + option->offset, option->size) == 0;
}

void proposal_drop_met(Json *finding, const Json *run)
{
    char *flags = strdup(json_string(finding, "try", ""));
    if (!flags)
        return;
    Text left = {0};
    char *rest;
    for (char *flag = strtok_r(flags, " ", &rest); flag; flag = strtok_r(NULL, " ", &rest)) {
        bool negated = starts_with(flag, "--no-");
        size_t offset;
        const Option *option = workload_option(flag + strlen(negated ? "--no-" : "--"), &offset);
        bool is_switch = option && option->type == OPTION_SWITCH; /* --set is no workload's */
        const char *value = is_switch ? NULL : strtok_r(NULL, " ", &rest);
        const char *state = negated ? "false" : "true";
        if (!option || !run_has_value(run, option, offset, value ? value : state))
            text_format(&left, "%s%s%s%s", left.length ? " " : "", flag, value ? " " : "",
                        value ? value : "");
    }
    json_put_string(finding, "try", left.length ? text_string(&left) : NULL);
    text_free(&left);
    free(flags);
}

static void gain_cap(Json *finding, double ratio, const char *basis)
{
    if (!(json_number(finding, "gain.ratio") <= ratio * (1 + 1e-5)))
        finding_gain(finding, ratio, basis);
}

void proposal_bound_run(Json *finding, const Json *run)
{
    if (run_is_held_by(run, "storage")) {
        gain_cap(finding, run_headroom(run), "if nothing waited for storage");
        return;
    }
    double reading = json_number(run, "summary.cpu_ms_per_image_by_stage.read") /
                     json_number(run, "summary.cpu_ms_per_image");
    gain_cap(finding, run_cap_by_demand(run, run_headroom(run) / (1 - reading)),
             "if reading took no time at all");
}

double job_io_share(const Json *trace)
{
    double worst = NAN;
    JSON_FOR_EACH (process, json_get(trace, "job.processes")) {
        /* Darshan sums what all ranks share into one row. */
        double readers = json_number(process, "rank") < 0
                             ? json_number(trace, "job.evidence.readers.concurrent_processes")
                             : 1;
        double seconds =
            json_number(process, "read_seconds") + json_number(process, "metadata_seconds");
        double span = json_number(process, "last_read") - json_number(process, "first_read");
        /* One that only peeked, as a parent does at the start, spends its moment in I/O. */
        if (span >= 0.25 * json_number(trace, "job.time.reading_seconds"))
            worst = fmax(worst, seconds / readers / span);
    }
    double mean = json_number(trace, "job.evidence.readers.busy_readers") /
                  json_number(trace, "job.evidence.readers.concurrent_processes");
    return isnan(mean) ? NAN : fmax(worst, mean);
}

Grade proposal_bound_job(Json *finding, const Json *trace, Grade grade)
{
    double share = job_io_share(trace);
    if (share < 1)
        gain_cap(finding, 1 / (1 - share), "if I/O took no time at all");
    return share < IO_MINOR_SHARE ? MAX(grade, GRADE_WARN) : grade;
}
