#include "study/history.h"

#include "measure/soundness.h"
#include "model/result.h"
#include "study/compare.h"

#include <stdlib.h>
#include <string.h>

/* Each result is tried against every series, so their number is bounded. */
enum { SERIES_MOST = 16 };

static Json *comparison_make(const Json *const *results, const char *const *names, size_t count)
{
    Json *comparison = result_start("compare", NULL);
    compare_fill(comparison, results, names, count);
    return comparison;
}

static bool texts_agree(const Json *first, const Json *other, const char *path)
{
    return strcmp(json_string(first, path, ""), json_string(other, path, "")) == 0;
}

static bool are_of_one_series(const Json *first, const Json *other)
{
    if (!texts_agree(first, other, "kind") || !texts_agree(first, other, "workload.name") ||
        !texts_agree(first, other, "hosts.0.mounts.0.path") ||
        json_length(json_get(first, "hosts")) != json_length(json_get(other, "hosts")))
        return false;
    Json *comparison = comparison_make((const Json *[]){first, other}, (const char *[]){"", ""}, 2);
    bool comparable = json_is_true(comparison, "comparisons.0.comparable");
    json_free(comparison);
    return comparable;
}

/* Sets each result's series, from 1, or leaves it 0; SIZES counts their results. */
static void series_assign(const Json *const *results, size_t count, size_t *series, size_t *sizes)
{
    const Json *latest[SERIES_MOST + 1] = {0};
    for (size_t i = count; i-- > 0;) {
        if (!result_is_sound(results[i]) || json_is_true(results[i], "partial"))
            continue;
        size_t own = 1;
        while (own <= SERIES_MOST && latest[own] && !are_of_one_series(results[i], latest[own]))
            own++;
        if (own > SERIES_MOST)
            continue;
        latest[own] = latest[own] ? latest[own] : results[i];
        series[i] = own;
        sizes[own]++;
    }
}

static size_t series_longest(const size_t *sizes)
{
    size_t longest = 0;
    for (size_t i = 1; i <= SERIES_MOST; i++)
        longest = sizes[i] > 1 && sizes[i] > sizes[longest] ? i : longest;
    return longest;
}

Json *history_compare(const Json *const *results, const char *const *names, size_t count)
{
    size_t *series = calloc(count + 1, sizeof *series);
    const Json **own = calloc(count + 1, sizeof(Json *));
    const char **own_names = calloc(count + 1, sizeof *own_names);
    Json *history = series && own && own_names ? json_new_array() : NULL;
    size_t sizes[SERIES_MOST + 1] = {0};
    if (history)
        series_assign(results, count, series, sizes);
    for (size_t longest; history && (longest = series_longest(sizes)); sizes[longest] = 0) {
        size_t size = 0;
        for (size_t i = 0; i < count; i++) {
            own[size] = results[i];
            own_names[size] = names[i];
            size += series[i] == longest;
        }
        Json *entry = json_put_object(history, NULL);
        json_put(entry, "whole", comparison_make(own, own_names, size));
        json_put(entry, "latest", comparison_make(own + size - 2, own_names + size - 2, 2));
    }
    free(series);
    free(own);
    free(own_names);
    return history;
}
