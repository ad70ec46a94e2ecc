#include "verify/counts.h"

#include "base/array.h"
#include "cluster/cluster.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t value;
    uint64_t times;
} Pair;

bool counts_add(Counts *counts, size_t value, uint64_t times)
{
    if (value >= counts->length) {
        if (!array_reserve(&counts->of, &counts->capacity, value + 1, sizeof *counts->of))
            return false;
        memset(counts->of + counts->length, 0, (value + 1 - counts->length) * sizeof *counts->of);
        counts->length = value + 1;
    }
    counts->of[value] += times;
    counts->total += times;
    return true;
}

void counts_free(Counts *counts)
{
    free(counts->of);
    *counts = (Counts){0};
}

uint64_t counts_of(const Counts *counts, size_t value)
{
    return value < counts->length ? counts->of[value] : 0;
}

double counts_percentile(const Counts *counts, double share)
{
    double rank = fmax(ceil(share * (double)counts->total), 1);
    uint64_t seen = 0;
    for (size_t value = 0; value < counts->length; value++) {
        seen += counts->of[value];
        if ((double)seen >= rank)
            return (double)value;
    }
    return NAN;
}

double counts_mean(const Counts *counts)
{
    double sum = 0;
    for (size_t value = 0; value < counts->length; value++)
        sum += (double)value * (double)counts->of[value];
    return counts->total ? sum / (double)counts->total : NAN;
}

/* Only values that were met travel, since each rank has met few of the shards. */
bool counts_share(Counts *counts, Error *error)
{
    Pair *pairs = malloc((counts->length + 1) * sizeof *pairs);
    if (!pairs)
        return error_no_memory(error);
    size_t count = 0;
    for (size_t value = 0; value < counts->length; value++)
        if (counts->of[value] > 0)
            pairs[count++] = (Pair){value, counts->of[value]};
    ClusterPart *parts = cluster_gather(pairs, count * sizeof *pairs, error);
    free(pairs);
    bool done = parts != NULL;
    for (unsigned rank = 0; done && rank < cluster_size(); rank++) {
        const Pair *theirs = parts[rank].bytes;
        count = rank == cluster_rank() ? 0 : parts[rank].size / sizeof *theirs;
        for (size_t i = 0; done && i < count; i++)
            done = counts_add(counts, theirs[i].value, theirs[i].times) || error_no_memory(error);
    }
    free(parts);
    return done;
}
