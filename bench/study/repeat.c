#include "study/repeat.h"

#include "base/interrupt.h"
#include "measure/statistics.h"
#include "model/result.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

size_t repeat_find_median(const double *rates, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t lower = 0;
        for (size_t other = 0; other < count; other++)
            lower += rates[other] < rates[i] || (rates[other] == rates[i] && other < i);
        if (lower == (count - 1) / 2)
            return i;
    }
    return 0;
}

static Json *repeats_describe(Json *const *results, const double *rates, size_t count)
{
    Json *repeats = json_new_object();
    Interval interval = interval_of_mean(rates, count);
    json_put_count(repeats, "count", count);
    Json *rate = json_put_object(repeats, "images_per_second");
    json_put_number(rate, "mean", interval.mean);
    json_put_number(rate, "low", interval.low);
    json_put_number(rate, "high", interval.high);
    Json *summaries = json_put_array(repeats, "summaries");
    for (size_t i = 0; i < count; i++)
        json_put_copy(summaries, NULL, results[i], "summary");
    return repeats;
}

static Json *repeats_run(Job *job, const JobRun *run, Json **results, double *rates, Error *error)
{
    uint64_t wanted = run->workload->run.repeat;
    size_t done = 0;
    for (; done < wanted; done++) {
        char label[128];
        snprintf(label, sizeof label, "%s %zu/%" PRIu64, run->label, done + 1, wanted);
        JobRun one = *run;
        one.label = label;
        interrupt_check(error);
        results[done] = cluster_agree(error) ? job_run(job, &one, error) : NULL;
        if (error->kind != ERROR_NONE)
            break;
        rates[done] = json_number(results[done], "summary.images_per_second");
    }
    size_t shown = done == 0 ? 0 : repeat_find_median(rates, done);
    Json *result = results[shown];
    if (done > 0)
        json_put(result, "repeats", repeats_describe(results, rates, done));
    if (done > 0 && done < wanted) {
        result_put_status(result, error);
        if (results[done])
            json_put_copy(result, "status", results[done], "status");
    }
    results[shown] = NULL;
    return result;
}

Json *repeat_run(Job *job, const JobRun *run, Error *error)
{
    uint64_t count = run->workload->run.repeat;
    if (count == 1) {
        Json *result = job_run(job, run, error);
        json_put(result, "repeats", NULL);
        return result;
    }
    Json **results = calloc(count, sizeof(Json *));
    double *rates = calloc(count, sizeof *rates);
    Json *result = NULL;
    interrupt_defer(); /* a signal between two runs must not lose those that have finished */
    if (results && rates)
        result = repeats_run(job, run, results, rates, error);
    else
        error_no_memory(error);
    interrupt_resume();
    for (size_t i = 0; results && i < count; i++)
        json_free(results[i]);
    free(results);
    free(rates);
    return result;
}
