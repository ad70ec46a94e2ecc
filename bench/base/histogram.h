/* A mergeable log-linear histogram. Start from {0}. A percentile is within 1.6% of the true
 * value; the count, the mean and the extremes are exact. It has one writer at a time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* 32 buckets for each power of two, up to 2^44 (in nanoseconds, five hours). */
enum { HISTOGRAM_STEPS = 32, HISTOGRAM_BUCKETS = 40 * HISTOGRAM_STEPS };

typedef struct {
    uint64_t count;
    uint64_t least;
    uint64_t greatest;
    double sum;
    uint64_t buckets[HISTOGRAM_BUCKETS];
} Histogram;

void histogram_add(Histogram *histogram, uint64_t value, uint64_t times);
void histogram_merge(Histogram *into, const Histogram *from);

/* NAN when the histogram is empty. SHARE is in 0..1. */
double histogram_mean(const Histogram *histogram);
double histogram_percentile(const Histogram *histogram, double share);

/* The least value that falls into a bucket; BUCKET may be HISTOGRAM_BUCKETS. */
uint64_t histogram_bucket_start(size_t bucket);
