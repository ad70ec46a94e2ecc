/* The long parts of a result, as columns of numbers. The caller frees what these return. */
#pragma once

#include "measure/measurement.h"

/* Rates and levels for each interval between two samples. A column that is all unknown is null. */
Json *series_of_timeline(const Timeline *timeline);

/* The mean, the percentiles and a coarse histogram, in seconds. */
Json *series_of_latency(const Histogram *nanoseconds);

Json *series_of_visits(const VisitLog *visits, const Dataset *dataset);

/* NULL when nothing was read a second time. */
Json *series_of_reuse(const ReuseCurve *curve, uint64_t dataset_bytes);
