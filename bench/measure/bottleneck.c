#include "measure/bottleneck.h"

#include "base/array.h"
#include "base/error.h"
#include "base/units.h"
#include "measure/loader.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define SECONDS_LEAST 0.05
#define FRUITLESS_SECONDS_LEAST 0.9 /* even fast storage takes a moment to fill the shuffle */
#define ACCELERATOR_BOUND_UTILIZATION 0.95
#define SATURATED_LOAD 0.9
#define CROWDED_LOAD 0.2
#define OVERLAPPED_BUSY_SHARE 0.87
#define OVERLAPPED_WAIT_SHARE 0.18
#define LARGER_PART_SHARE 0.55
#define MAIN_BOUND_SHARE 0.8
#define CACHED_HIT_RATIO 0.99

static const struct {
    const char *name;
    const char *title;
} bottlenecks[] = {
    [BOTTLENECK_STORAGE] = {"storage", "storage"},
    [BOTTLENECK_CPU] = {"cpu", "CPU"},
    [BOTTLENECK_ACCELERATOR] = {"accelerator", "GPUs"},
    [BOTTLENECK_HARNESS] = {"harness", "feedbench itself"},
    [BOTTLENECK_LOADER_MAIN] = {"loader-main", "the loader's main process"},
    [BOTTLENECK_INCONCLUSIVE] = {"inconclusive", "unclear"},
};

const char *bottleneck_name(Bottleneck bottleneck)
{
    return bottlenecks[bottleneck].name;
}

bool bottleneck_is_of_client(const char *name)
{
    return strcmp(name, bottleneck_name(BOTTLENECK_CPU)) == 0 ||
           strcmp(name, bottleneck_name(BOTTLENECK_HARNESS)) == 0;
}

const char *bottleneck_title(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(bottlenecks); i++) {
        if (strcmp(bottlenecks[i].name, name) == 0)
            return bottlenecks[i].title;
    }
    return name;
}

PRINTF_LIKE(3, 4)
static BottleneckVerdict verdict_give(BottleneckVerdict verdict, Bottleneck bottleneck,
                                      const char *format, ...)
{
    verdict.bottleneck = bottleneck;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(verdict.evidence, sizeof verdict.evidence, format, arguments);
    va_end(arguments);
    return verdict;
}

/* A wait is charged to a cause when it is over. Where most are not, as while a read hangs, the
 * readers' own states give the cause. */
static double storage_part(const Snapshot *span)
{
    double storage = span->of[COUNTER_WORKER_STORAGE];
    double charged = storage + span->of[COUNTER_WORKER_READER];
    if (charged > span->of[COUNTER_WORKER_STARVED] / 2)
        return storage / charged;
    storage = span->of[COUNTER_READER_STORAGE];
    double all = storage + span->of[COUNTER_READER_BUSY] + span->of[COUNTER_READER_BLOCKED];
    return all > 0 ? storage / all : 0;
}

/* Whether the accelerators stalled, in waits that are mostly over and so have their causes. */
static bool stalls_tell(const Snapshot *span)
{
    double charged = span->of[COUNTER_STALL_CPU] + span->of[COUNTER_STALL_STORAGE] +
                     span->of[COUNTER_STALL_READER];
    double waited = span->of[COUNTER_ACCELERATOR_WAIT] + span->of[COUNTER_ACCELERATOR_MEET];
    double compute = span->of[COUNTER_ACCELERATOR_COMPUTE];
    return compute < ACCELERATOR_BOUND_UTILIZATION * (compute + waited) &&
           charged > span->of[COUNTER_ACCELERATOR_WAIT] / 2;
}

static BottleneckVerdict shares_measure(const Snapshot *span, double cpus, bool stalled)
{
    double cpu_load = snapshot_cpu_seconds(span) / span->of[COUNTER_SECONDS] / cpus;
    if (span->of[LEVEL_MAIN_PROCESSES] > 0) {
        WorkerShares shares = loader_worker_shares(span);
        return (BottleneckVerdict){.cpu_share = shares.cpu, shares.storage, NAN, cpu_load};
    }
    double starved = span->of[COUNTER_WORKER_STARVED];
    double cpu = span->of[stalled ? COUNTER_STALL_CPU : COUNTER_WORKER_BUSY];
    double storage = stalled ? span->of[COUNTER_STALL_STORAGE] : starved * storage_part(span);
    double reader = stalled ? span->of[COUNTER_STALL_READER] : starved - storage;
    /* Waiting for a read that the page cache serves is waiting for a copy, not for storage. */
    if (snapshot_hit_ratio(span) >= CACHED_HIT_RATIO) {
        reader += storage;
        storage = 0;
    }
    double all = cpu + storage + reader > 0 ? cpu + storage + reader : NAN;
    return (BottleneckVerdict){
        .cpu_share = cpu / all,
        .storage_share = storage / all,
        .reader_share = reader / all,
        .cpu_load = cpu_load,
    };
}

/* A real loader's workers read and work by turns, so the larger part of their time is the limit. */
static BottleneckVerdict real_loader_judge(BottleneckVerdict verdict, const Snapshot *span)
{
    WorkerShares shares = loader_worker_shares(span);
    double main_share = loader_main_share(span);
    bool alone = span->of[LEVEL_ACTIVE_WORKERS] == 0;
    const char *who = alone ? "the loader" : "the loader's workers";
    if (verdict.cpu_load >= SATURATED_LOAD)
        return verdict_give(verdict, BOTTLENECK_CPU, "the loader used %s of the CPU time allowed",
                            units_percent(fmin(verdict.cpu_load, 1)).text);
    if (isnan(shares.cpu))
        return verdict_give(verdict, BOTTLENECK_INCONCLUSIVE,
                            "the kernel does not show what the loader waits for");
    if (main_share >= MAIN_BOUND_SHARE &&
        (alone ? shares.cpu >= LARGER_PART_SHARE : shares.main >= OVERLAPPED_WAIT_SHARE))
        return verdict_give(verdict, BOTTLENECK_LOADER_MAIN,
                            "the loader's main process was busy for %s of the time, %s",
                            units_percent(main_share).text,
                            alone ? "and has no workers" : "and its workers waited for it");
    if (shares.storage >= fmax(fmax(shares.cpu, shares.asleep), OVERLAPPED_WAIT_SHARE))
        return verdict_give(verdict, BOTTLENECK_STORAGE, "%s waited for storage for %s of the time",
                            who, units_percent(shares.storage).text);
    if (shares.cpu >= fmax(shares.main, shares.asleep))
        return verdict_give(verdict, BOTTLENECK_CPU, "%s needed a CPU for %s of the time", who,
                            units_percent(shares.cpu).text);
    return verdict_give(verdict, BOTTLENECK_INCONCLUSIVE,
                        "%s waited for %s of the time, neither for files nor for a CPU", who,
                        units_percent(shares.main + shares.asleep).text);
}

BottleneckVerdict bottleneck_judge(const Snapshot *span, double cpus, bool overlapped)
{
    double fed_share = snapshot_fed_share(span);
    bool stalled = stalls_tell(span);
    BottleneckVerdict verdict = shares_measure(span, cpus, stalled);
    const char *whose = stalled ? "the GPUs' idle time" : "their time";
    double wait_least = overlapped ? OVERLAPPED_WAIT_SHARE : LARGER_PART_SHARE;
    double busy_least = overlapped ? OVERLAPPED_BUSY_SHARE : LARGER_PART_SHARE;
    double host_load = snapshot_ratio(span, COUNTER_HOST_CPU_BUSY, COUNTER_HOST_CPU_TOTAL);
    double others_load = host_load - snapshot_cpu_seconds(span) / span->of[COUNTER_HOST_CPU_TOTAL];

    double seconds_least = span->of[COUNTER_IMAGES] > 0 ? SECONDS_LEAST : FRUITLESS_SECONDS_LEAST;
    if (!(span->of[COUNTER_SECONDS] >= seconds_least))
        return verdict_give(verdict, BOTTLENECK_INCONCLUSIVE, "too short to tell");
    if (span->of[COUNTER_PAUSED] > 0)
        return verdict_give((BottleneckVerdict){.cpu_share = NAN, NAN, NAN, NAN},
                            BOTTLENECK_INCONCLUSIVE, "the run was paused for %s",
                            units_seconds(span->of[COUNTER_PAUSED]).text);
    if (fed_share >= ACCELERATOR_BOUND_UTILIZATION)
        return verdict_give(verdict, BOTTLENECK_ACCELERATOR,
                            "the GPUs had a batch to work on for %s of the time",
                            units_percent(fed_share).text);
    if (span->of[LEVEL_MAIN_PROCESSES] > 0)
        return real_loader_judge(verdict, span);
    if (isnan(verdict.cpu_share))
        return verdict_give(verdict, BOTTLENECK_INCONCLUSIVE,
                            "feedbench's workers had nothing to do");
    if (verdict.cpu_load >= SATURATED_LOAD)
        return verdict_give(verdict, BOTTLENECK_CPU, "the run used %s of the CPU time allowed",
                            units_percent(fmin(verdict.cpu_load, 1)).text);
    if (verdict.storage_share >= fmax(wait_least, verdict.reader_share))
        return verdict_give(verdict, BOTTLENECK_STORAGE,
                            "feedbench's workers waited for storage for %s of %s",
                            units_percent(verdict.storage_share).text, whose);
    if (host_load >= SATURATED_LOAD && others_load >= CROWDED_LOAD)
        return verdict_give(verdict, BOTTLENECK_CPU,
                            "the host's CPUs were %s busy, and other programs took %s of them",
                            units_percent(host_load).text, units_percent(others_load).text);
    if (verdict.reader_share >= wait_least)
        return verdict_give(
            verdict, BOTTLENECK_HARNESS,
            "feedbench's workers waited for its reader threads, not for storage, for %s of %s",
            units_percent(verdict.reader_share).text, whose);
    if (verdict.cpu_share >= busy_least)
        return verdict_give(verdict, BOTTLENECK_CPU, "feedbench's workers were busy for %s of %s",
                            units_percent(verdict.cpu_share).text, whose);
    return verdict_give(
        verdict, BOTTLENECK_INCONCLUSIVE,
        "feedbench's workers were busy for %s of %s, and waited for storage for %s and for the "
        "reader threads for %s",
        units_percent(verdict.cpu_share).text, whose, units_percent(verdict.storage_share).text,
        units_percent(verdict.reader_share).text);
}
