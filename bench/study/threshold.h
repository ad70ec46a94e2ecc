/* Limits for acceptance tests, which give exit status 3 when they are missed. */
#pragma once

#include "model/option.h"

typedef struct {
    double least_rate; /* 0 for none, as is the next */
    double least_utilization;
    char regression[32]; /* as typed, since 0 is a limit too */
} Thresholds;

extern const OptionGroup threshold_options;         /* for run and qualify */
extern const OptionGroup compare_threshold_options; /* with --max-regression */

/* Call before any work starts. */
bool thresholds_check(const Thresholds *thresholds, Error *error);

/* Sets thresholds[] of a run, a qualification or a comparison, if any is asked for. False, with
 * ERROR_THRESHOLD, when one is missed; so does a figure that is unknown or unsound. */
bool thresholds_apply(const Thresholds *thresholds, Json *result, Error *error);
