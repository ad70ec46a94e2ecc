/* Means of repeated measurements, with their uncertainty. */
#pragma once

#include <stddef.h>

/* A 95% confidence interval. Its ends are NAN for a single value. */
typedef struct {
    double mean;
    double low;
    double high;
    double standard_error;
} Interval;

Interval interval_of_mean(const double *values, size_t count);

/* The two-sided 95% point of Student's t, within 0.1% for whole DEGREES and 3% between them. */
double student_t95(double degrees);

/* Sorts VALUES. NAN when there are none. */
double values_median(double *values, size_t count);
