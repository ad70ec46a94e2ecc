/* The part of a run between ramp-up and drain, and whether its rate had settled. */
#pragma once

#include "measure/snapshot.h"

/* Without enough samples between ramp-up and drain, the numbers are NAN. So is a rate
 * that stood still for a third of that time. */
typedef struct {
    double start_seconds;
    double end_seconds;
    double images_per_second;
    double bytes_per_second;
    bool settled;
} Steady;

/* Looks between two times; START_SECONDS may be NAN when there was no first batch. */
Steady steady_find(const Timeline *timeline, double start_seconds, double end_seconds);
