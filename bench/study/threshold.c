#include "study/threshold.h"

#include "base/array.h"
#include "measure/soundness.h"
#include "model/result.h"

#include <math.h>

#define FIELD(field) OPTION_FIELD(Thresholds, field)

static const Option options[] = {
    {"min-rate", .type = OPTION_NUMBER, FIELD(least_rate), .greatest = 1e12,
     .help = "Exit with status 3 below this many samples per second"},
    {"min-utilization", .type = OPTION_SHARE, FIELD(least_utilization),
     .help = "Exit with status 3 if the emulated GPUs are busy for less than this share"},
    {"max-regression", .type = OPTION_TEXT, FIELD(regression), .value_name = "SHARE",
     .help = "Exit with status 3 if the last file is slower than the first by more than this "
             "share, as in 5%, and not shown to be the same"},
};

const OptionGroup threshold_options = {"Thresholds", options, COUNT_OF(options) - 1};
const OptionGroup compare_threshold_options = {"Thresholds", options, COUNT_OF(options)};

static bool regression_parse(const Thresholds *thresholds, double *share, Error *error)
{
    static const Option option = {"max-regression", .type = OPTION_SHARE, .size = sizeof *share};
    *share = NAN;
    return !thresholds->regression[0] ||
           option_parse(&option, thresholds->regression, share, error) ||
           error_wrap(error, "--%s", option.name);
}

bool thresholds_check(const Thresholds *thresholds, Error *error)
{
    return regression_parse(thresholds, &(double){0}, error);
}

typedef struct {
    const char *flag;
    double limit;
    double value;
    bool met;
} ThresholdCheck;

static void outcome_put(Json *result, ThresholdCheck outcome, Text *misses)
{
    Json *doubts = soundness_doubts(result);
    const char *doubt = json_string(doubts, "0.reason", NULL);
    Json *list = json_get(result, "thresholds");
    Json *json = json_put_object(list ? list : json_put_array(result, "thresholds"), NULL);
    json_put_string(json, "flag", outcome.flag);
    json_put_number(json, "limit", outcome.limit);
    json_put_number(json, "value", outcome.value);
    json_put_bool(json, "met", outcome.met && !doubt);
    if (doubt && misses->length == 0) {
        text_format(misses, "%s is not proven. %s", outcome.flag, doubt);
    } else if (!doubt && !outcome.met) {
        text_append(misses, misses->length ? "; " : "");
        result_describe_threshold(json, misses);
    }
    json_free(doubts);
}

bool thresholds_apply(const Thresholds *thresholds, Json *result, Error *error)
{
    const Json *subject = result;
    JSON_FOR_EACH (input, json_get(result, "inputs"))
        subject = input;
    double rate =
        json_number(subject, json_get(subject, "rate") ? "rate.mean" : "summary.images_per_second");
    double utilization =
        json_number(subject, json_get(subject, "paced") ? "paced.utilization"
                                                        : "summary.accelerator_utilization");
    Text misses = {0};
    if (thresholds->least_rate > 0)
        outcome_put(result,
                    (ThresholdCheck){"--min-rate", thresholds->least_rate, rate,
                                     rate >= thresholds->least_rate},
                    &misses);
    if (thresholds->least_utilization > 0)
        outcome_put(result,
                    (ThresholdCheck){"--min-utilization", thresholds->least_utilization,
                                     utilization, utilization >= thresholds->least_utilization},
                    &misses);
    double most;
    if (regression_parse(thresholds, &most, error) && !isnan(most)) {
        double loss = 1 - json_number(result, "ratio");
        bool same = json_equals(result, "verdict", "same") && json_is_true(result, "conclusive");
        outcome_put(result, (ThresholdCheck){"--max-regression", most, loss, loss <= most || same},
                    &misses);
        if (same && loss > most)
            json_put_string(json_get(result, "answer"), NULL,
                            "The loss is above --max-regression but inside the noise, so it "
                            "passes. Measure for longer, or with --repeat, to be sure.");
    }
    if (misses.length > 0)
        error_record(error, ERROR_THRESHOLD, 0, "threshold missed: %s", text_string(&misses));
    text_free(&misses);
    return error->kind == ERROR_NONE;
}
