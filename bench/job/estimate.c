#include "job/estimate.h"

#include "base/array.h"
#include "measure/statistics.h"
#include "model/result.h"

#include <math.h>

enum { BLOCKS = 5, BLOCK_SAMPLES_LEAST = 2, EPOCHS_LEAST = 3, VALUES_MOST = 1000 };

#define NORMAL_95 1.96
#define STEADY_SHARE_LEAST 0.5

/* No measurement sees how the host drifts between measurements, so a standard error is never
 * taken to be under these shares of the rate. A single run may also be off by a stray delay. */
#define REPEATS_FLOOR 0.01
#define SINGLE_FLOOR 0.03
#define FIGURE_FLOOR 0.05
#define STRAY_SECONDS 0.02

/* Two rates are the same only if neither can be more than this many times the other. */
#define SAME_TIMES 1.25

/* A loss under the first share is not worth more resources; noise excuses none over the second. */
#define NEAR_ALWAYS 0.05
#define NEAR_NEVER 0.10

/* SPREAD may be of another quantity than MEAN: only its relative width is used. */
static Estimate estimate_make(double mean, Interval spread, size_t count, const char *basis,
                              double floor_share)
{
    double reach_share = (spread.high - spread.mean) / spread.mean;
    bool floored = !(reach_share > NORMAL_95 * floor_share);
    return (Estimate){
        .mean = mean,
        .reach = mean * (floored ? NORMAL_95 * floor_share : reach_share),
        .standard_error = mean * fmax(spread.standard_error / spread.mean, floor_share),
        .count = count,
        .basis = floored && count == 1 ? "floor" : basis,
    };
}

Estimate estimate_of_repeats(const double *rates, size_t count)
{
    Interval interval = interval_of_mean(rates, count);
    return estimate_make(interval.mean, interval, count, "repeats", REPEATS_FLOOR);
}

/* The first epoch is left out, since it differs by more than noise. */
static size_t epoch_rates(const Json *run, double rates[VALUES_MOST])
{
    size_t count = 0;
    JSON_FOR_EACH (epoch, json_get(run, "epochs")) {
        if (count < VALUES_MOST && json_number(epoch, "epoch") > 1 &&
            json_is_true(epoch, "complete"))
            rates[count++] = json_number(epoch, "images_per_second");
    }
    return count;
}

/* Neighbouring samples are correlated, so the steady window is taken in a few long blocks. */
static Interval timeline_spread(const Json *run)
{
    double start = json_number(run, "summary.steady.start_seconds");
    double end = json_number(run, "summary.steady.end_seconds");
    double rates[VALUES_MOST];
    size_t count = 0;
    const Json *rate = json_first(json_get(run, "timeline.images_per_second"));
    JSON_FOR_EACH (time, json_get(run, "timeline.seconds")) {
        if (count < VALUES_MOST && json_number(time, "") > start && json_number(time, "") <= end)
            rates[count++] = json_number(rate, "");
        rate = json_next(rate);
    }
    if (count / BLOCKS < BLOCK_SAMPLES_LEAST)
        return interval_of_mean(rates, 0);
    double blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++) {
        size_t first = i * count / BLOCKS;
        blocks[i] = interval_of_mean(rates + first, (i + 1) * count / BLOCKS - first).mean;
    }
    return interval_of_mean(blocks, BLOCKS);
}

static Estimate estimate_of_single(const Json *run, double rate)
{
    double floor_share = hypot(SINGLE_FLOOR, STRAY_SECONDS / json_number(run, "summary.seconds"));
    floor_share = fmax(floor_share, SINGLE_FLOOR); /* where the seconds are unknown */
    double rates[VALUES_MOST];
    size_t epochs = epoch_rates(run, rates);
    if (epochs >= EPOCHS_LEAST)
        return estimate_make(rate, interval_of_mean(rates, epochs), 1, "epochs", floor_share);
    return estimate_make(rate, timeline_spread(run), 1, "timeline", floor_share);
}

Estimate estimate_of_run(const Json *run)
{
    double rates[VALUES_MOST];
    size_t count = 0;
    JSON_FOR_EACH (summary, json_get(run, "repeats.summaries")) {
        if (count < VALUES_MOST)
            rates[count++] = json_number(summary, "images_per_second");
    }
    return count > 1 ? estimate_of_repeats(rates, count)
                     : estimate_of_single(run, json_number(run, "summary.images_per_second"));
}

Rates estimate_trial_rates(const Json *run)
{
    const Json *steady = json_get(run, "summary.steady");
    double seconds = json_number(steady, "end_seconds") - json_number(steady, "start_seconds");
    bool real = json_type(json_get(run, "loader")) == JSON_OBJECT;
    bool speaks = json_number(steady, "images_per_second") > 0 &&
                  (real || seconds >= STEADY_SHARE_LEAST * json_number(run, "summary.seconds") ||
                   (json_is_true(steady, "settled") && json_number(run, "summary.epochs") == 1));
    const Json *source = speaks ? steady : json_get(run, "summary");
    Rates rates = {json_number(source, "images_per_second"),
                   json_number(source, "bytes_per_second")};
    if (real)
        return rates;

    /* Reads run ahead of images by what the buffers hold, which is much in a short run. The count
     * of the stage that set the pace is the true one, and the other follows from it. */
    double record_bytes = json_number(run, "dataset.bytes") / json_number(run, "dataset.records");
    bool reads_set_pace = json_equals(run, "summary.bottleneck", "storage") ||
                          (json_equals(run, "workload.until", "read") &&
                           !(json_number(run, "workload.accelerators") > 0));
    if (isfinite(record_bytes) && reads_set_pace)
        rates.images_per_second = rates.bytes_per_second / record_bytes;
    else if (isfinite(record_bytes))
        rates.bytes_per_second = rates.images_per_second * record_bytes;
    return rates;
}

Estimate estimate_of_trial(const Json *run)
{
    return estimate_of_single(run, estimate_trial_rates(run).images_per_second);
}

Estimate estimate_of_figure(double value)
{
    return estimate_make(value, interval_of_mean(&value, 1), 1, "floor", FIGURE_FLOOR);
}

bool estimate_is_noisy(Estimate estimate)
{
    return estimate.reach > NOISY_REACH * estimate.mean;
}

Json *estimate_to_json(Estimate estimate)
{
    Json *json = json_new_object();
    json_put_number(json, "mean", estimate.mean);
    json_put_number(json, "low",
                    estimate.reach > estimate.mean ? 0 : estimate.mean - estimate.reach);
    json_put_number(json, "high", estimate.mean + estimate.reach);
    json_put_number(json, "standard_error", estimate.standard_error);
    json_put_count(json, "count", estimate.count);
    json_put_string(json, "basis", estimate.basis);
    return json;
}

Estimate estimate_from_json(const Json *json)
{
    double mean = json_number(json, "mean");
    return (Estimate){.mean = mean,
                      .reach = json_number(json, "high") - mean,
                      .standard_error = json_number(json, "standard_error"),
                      .count = (size_t)fmin(fmax(json_number(json, "count"), 1), VALUES_MOST)};
}

Ratio estimate_ratio(Estimate first, Estimate other)
{
    double ratio = other.mean / first.mean;
    double factor = exp(hypot(first.reach / first.mean, other.reach / other.mean));
    return (Ratio){ratio, ratio / factor, ratio * factor};
}

const char *ratio_verdict(Ratio ratio)
{
    if (isnan(ratio.low) || isnan(ratio.high))
        return NULL;
    if (ratio.low > 1)
        return "faster";
    return ratio.high < 1 ? "slower" : "same";
}

bool ratio_is_conclusive(Ratio ratio)
{
    return ratio.low > 1 || ratio.high < 1 ||
           (ratio.low >= 1 / SAME_TIMES && ratio.high <= SAME_TIMES);
}

/* The standard deviation of one repeat, as a share of the rate. */
static double repeat_deviation(Estimate estimate)
{
    return estimate.standard_error / estimate.mean * sqrt((double)estimate.count);
}

double estimate_repeats_to_settle(Estimate first, Estimate other)
{
    double gap = fabs(log(other.mean / first.mean));
    double reach = fmax(gap, log(SAME_TIMES) - gap);
    double deviation = hypot(repeat_deviation(first), repeat_deviation(other));
    size_t repeats = MAX(MIN(first.count, other.count) + 1, EPOCHS_LEAST);
    while (repeats < VALUES_MOST &&
           student_t95((double)repeats - 1) * deviation / sqrt((double)repeats) >= reach)
        repeats++;
    return (double)repeats;
}

bool estimate_is_near(Estimate candidate, Estimate best)
{
    Ratio ratio = estimate_ratio(best, candidate);
    return ratio.ratio >= 1 - NEAR_ALWAYS || (ratio.ratio >= 1 - NEAR_NEVER && ratio.high >= 1);
}
