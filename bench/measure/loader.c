#include "measure/loader.h"

#include "base/array.h"

#include <math.h>
#include <string.h>

void loader_record_merge(LoaderRecord *into, const LoaderRecord *from)
{
    into->import_seconds = fmax(into->import_seconds, from->import_seconds);
    into->setup_seconds = fmax(into->setup_seconds, from->setup_seconds);
    into->epoch_pause_seconds = fmax(into->epoch_pause_seconds, from->epoch_pause_seconds);
    into->batch_size = MAX(into->batch_size, from->batch_size);
    into->batch_bytes = MAX(into->batch_bytes, from->batch_bytes);
    into->turns = MIN(into->turns, from->turns);
    into->processes += from->processes;
    into->processes_started += from->processes_started;
    into->import_bytes += from->import_bytes;
    into->shared_memory_bytes = fmax(into->shared_memory_bytes, from->shared_memory_bytes);
    into->shared_memory_size_bytes =
        fmin(into->shared_memory_size_bytes, from->shared_memory_size_bytes);
}

/* Waits are sampled, so over a short span a time can come out below nothing. */
static double time_of(const Snapshot *span, Counter counter)
{
    return span->of[counter] < 0 ? 0 : span->of[counter];
}

WorkerShares loader_worker_shares(const Snapshot *span)
{
    WorkerShares times = {time_of(span, COUNTER_WORKER_BUSY), time_of(span, COUNTER_WORKER_STORAGE),
                          time_of(span, COUNTER_WORKER_BLOCKED),
                          time_of(span, COUNTER_WORKER_ASLEEP)};
    double all = times.cpu + times.storage + times.main + times.asleep;
    all = all > 0 ? all : NAN;
    return (WorkerShares){times.cpu / all, times.storage / all, times.main / all,
                          times.asleep / all};
}

double loader_main_share(const Snapshot *span)
{
    double share =
        snapshot_ratio(span, COUNTER_MAIN_BUSY, COUNTER_SECONDS) / span->of[LEVEL_MAIN_PROCESSES];
    return isnan(share) ? NAN : fmin(fmax(share, 0), 1);
}

Json *loader_describe(const LoaderRecord *record, const Snapshot *steady, const Snapshot *end)
{
    if (!loader_is_real(record))
        return NULL;
    Json *json = json_new_object();
    json_put(json, "set", loader_settings_values(record->set, &(Error){0}));
    json_put_string(json, "python", record->python);
    json_put_string(json, "framework", record->framework[0] ? record->framework : NULL);
    Json *keywords = json_put_array(json, "keywords");
    for (const char *at = record->keywords; *at && at[1]; at += 1 + strcspn(at + 1, ","))
        json_put_format(keywords, NULL, "%.*s", (int)strcspn(at + 1, ","), at + 1);
    json_put_rounded(json, "import_seconds", record->import_seconds);
    json_put_rounded(json, "setup_seconds", record->setup_seconds);
    json_put_rounded(json, "epoch_pause_seconds", record->epoch_pause_seconds);
    json_put_count(json, "batch_size", record->batch_size);
    json_put_number(json, "batch_bytes", record->batch_bytes ? (double)record->batch_bytes : NAN);
    json_put_count(json, "turns", record->turns);
    json_put_count(json, "processes", record->processes);
    json_put_count(json, "processes_started", record->processes_started);
    json_put_number(json, "shared_memory_bytes", record->shared_memory_bytes);
    json_put_number(json, "shared_memory_size_bytes", record->shared_memory_size_bytes);
    WorkerShares shares = loader_worker_shares(steady);
    Json *time = json_put_object(json, "worker_time");
    json_put_rounded(time, "cpu", shares.cpu);
    json_put_rounded(time, "storage", shares.storage);
    json_put_rounded(time, "main", shares.main);
    json_put_rounded(time, "asleep", shares.asleep);
    json_put_rounded(json, "main_busy_share", loader_main_share(steady));
    json_put_rounded(json, "meter_cores", snapshot_ratio(end, COUNTER_CPU_OTHER, COUNTER_SECONDS));
    return json;
}

bool loader_takes(const Json *run, const char *keyword)
{
    JSON_FOR_EACH (taken, json_get(run, "loader.keywords")) {
        if (json_equals(taken, "", keyword))
            return true;
    }
    return false;
}
