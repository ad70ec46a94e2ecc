/* Choosing how to tell hits from fetches. */
#include "cache/cache.h"

#include "base/units.h"
#include "cache/pages.h"
#include "cache/survey.h"

#include <stdio.h>

/* The kernel counts whole pages, and the inodes too: over 3% too much for files below this. */
#define SMALL_FILE_BYTES (64 * KIB)

static CacheMethod method_choose(const Survey *survey, bool small_files)
{
    if (survey_allows(survey, CACHE_METHOD_MEMORY))
        return CACHE_METHOD_MEMORY;
    if (survey_allows(survey, CACHE_METHOD_DIRECT))
        return CACHE_METHOD_DIRECT;
    bool residency = survey_allows(survey, CACHE_METHOD_RESIDENCY);
    if (survey_allows(survey, CACHE_METHOD_ACCOUNTING) && !(small_files && residency))
        return CACHE_METHOD_ACCOUNTING;
    return residency ? CACHE_METHOD_RESIDENCY : CACHE_METHOD_UNKNOWN;
}

void cache_meter_choose(const Dataset *dataset, const ReadSettings *read, CacheMeter *meter)
{
    Survey survey;
    survey_take(dataset, read, &survey);
    const char *const reasons[] = {
        [CACHE_METHOD_UNKNOWN] = survey.obstacle,
        [CACHE_METHOD_ACCOUNTING] = "the kernel's count of the bytes that this process fetched",
        [CACHE_METHOD_RESIDENCY] = "the pages of each file that were cached when it was opened",
        [CACHE_METHOD_DIRECT] = survey.objects ? "the page cache is not involved in reading objects"
                                : survey.uncached
                                    ? "this mount keeps such reads out of the page cache"
                                    : "every read bypasses the page cache",
        [CACHE_METHOD_MEMORY] = "the filesystem lives in memory, so nothing is fetched",
    };
    bool small_files = dataset->total_bytes < dataset->shard_count * SMALL_FILE_BYTES;
    meter->method = method_choose(&survey, small_files);
    snprintf(meter->reason, sizeof meter->reason, "%s", reasons[meter->method]);
    meter->maps = survey.needs_mapping;
}
