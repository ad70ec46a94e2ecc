/* What follows from measured points, as docs/reference/results.md describes them. All are pure. */
#pragma once

#include "job/estimate.h"
#include "measure/soundness.h"

/* With both 0, the aim is to be within noise of the best. */
typedef struct {
    double images_per_second;
    double utilization;
} Target;

typedef struct {
    const Json *point; /* NULL when no point has a rate */
    const Json *best;  /* the fastest */
    bool met;          /* if not, `point` is the smallest that comes about as near as any */
} Choice;

/* The index of the sample with the median rate. */
size_t point_median_sample(const Json *point);

/* Sets a point's rate, summary, batch wait and doubts from its samples. */
void point_sum_up(Json *point);

/* Sets every point's speed-up and efficiency. */
void points_relate(Json *points);

/* The smallest point that meets TARGET; but for a utilization, one with the most accelerators. */
Choice points_choose(const Json *points, Target target);

Estimate point_rate(const Json *point);

/* Whether the two have the same settings, leaving aside KEY and OTHER_KEY, which may be "". */
bool points_match(const Json *point, const Json *other, const char *key, const char *other_key);

/* The index of the one among COUNT POINTS that has the settings of WANTED, or else of the last. */
size_t points_find(Json *const *points, size_t count, const Json *wanted);
