#include "base/histogram.h"

#include "base/array.h"

#include <math.h>

static size_t bucket_of(uint64_t value)
{
    if (value < HISTOGRAM_STEPS)
        return value;
    size_t shift = (size_t)(63 - __builtin_clzll(value) - __builtin_ctz(HISTOGRAM_STEPS));
    return MIN(shift * HISTOGRAM_STEPS + (value >> shift), HISTOGRAM_BUCKETS - 1);
}

uint64_t histogram_bucket_start(size_t bucket)
{
    if (bucket < HISTOGRAM_STEPS)
        return bucket;
    return (HISTOGRAM_STEPS + bucket % HISTOGRAM_STEPS) << (bucket / HISTOGRAM_STEPS - 1);
}

void histogram_add(Histogram *histogram, uint64_t value, uint64_t times)
{
    if (times == 0)
        return;
    histogram->least = histogram->count ? MIN(histogram->least, value) : value;
    histogram->greatest = MAX(histogram->greatest, value);
    histogram->count += times;
    histogram->sum += (double)value * (double)times;
    histogram->buckets[bucket_of(value)] += times;
}

void histogram_merge(Histogram *into, const Histogram *from)
{
    if (from->count == 0)
        return;
    into->least = into->count ? MIN(into->least, from->least) : from->least;
    into->greatest = MAX(into->greatest, from->greatest);
    into->count += from->count;
    into->sum += from->sum;
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++)
        into->buckets[i] += from->buckets[i];
}

double histogram_mean(const Histogram *histogram)
{
    return histogram->count ? histogram->sum / (double)histogram->count : NAN;
}

double histogram_percentile(const Histogram *histogram, double share)
{
    if (histogram->count == 0)
        return NAN;
    double rank = ceil(share * (double)histogram->count);
    if (rank <= 1)
        return (double)histogram->least;
    if (rank >= (double)histogram->count)
        return (double)histogram->greatest;
    size_t bucket = 0;
    for (uint64_t seen = histogram->buckets[0]; (double)seen < rank;)
        seen += histogram->buckets[++bucket];
    uint64_t middle = (histogram_bucket_start(bucket) + histogram_bucket_start(bucket + 1)) / 2;
    return (double)MIN(MAX(middle, histogram->least), histogram->greatest);
}
