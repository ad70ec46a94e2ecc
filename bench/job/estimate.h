/* Rates with their uncertainty, and ratios of them. All are pure. */
#pragma once

#include "json/json.h"

typedef struct {
    double mean;
    double reach; /* half of the 95% interval */
    double standard_error;
    size_t count;
    const char *basis; /* "repeats", "epochs", "timeline" or "floor" */
} Estimate;

/* Of two or more repeats. */
Estimate estimate_of_repeats(const double *rates, size_t count);

/* A run's rate from first open to last batch: the mean of its repeats if it has any. */
Estimate estimate_of_run(const Json *run);

/* For a short run that stands for a long one: its steady rate, if that covers most of it. */
Estimate estimate_of_trial(const Json *run);

typedef struct {
    double images_per_second;
    double bytes_per_second;
} Rates;

/* The mean of estimate_of_trial, and the bytes that go with it. */
Rates estimate_trial_rates(const Json *run);

/* Whether the interval is so wide that nothing should be derived from the rate. */
bool estimate_is_noisy(Estimate estimate);

/* Of a figure that was measured once, and has no timeline to show its noise. */
Estimate estimate_of_figure(double value);

Json *estimate_to_json(Estimate estimate);
Estimate estimate_from_json(const Json *json); /* without the basis */

typedef struct {
    double ratio;
    double low;
    double high;
} Ratio;

Ratio estimate_ratio(Estimate first, Estimate other);

/* "faster", "slower", "same" where the interval holds 1, or NULL where there is none. */
const char *ratio_verdict(Ratio ratio);

/* Whether the interval excludes 1, or else lies so near to it that the two are the same. */
bool ratio_is_conclusive(Ratio ratio);

/* How many repeats of each would make their ratio conclusive, if it stayed what it is. */
double estimate_repeats_to_settle(Estimate first, Estimate other);

/* Whether choosing CANDIDATE over BEST loses nothing worth having. */
bool estimate_is_near(Estimate candidate, Estimate best);
