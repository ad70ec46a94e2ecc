/* Whether a run measured the storage or the page cache. */
#include "advice/rules.h"

#include "base/affix.h"
#include "cache/survey.h"

#include <string.h>

static const char cold_flags[] = "--cache cold --evict-each-epoch";

static void cold_propose(const Json *run, Json *finding)
{
    bool evicts = json_is_true(run, "workload.evict_each_epoch");
    bool direct = !run_has_real_loader(run);
    json_put_format(finding, "advice",
                    "To measure the storage, %s%s%suse a dataset larger than memory. These rates "
                    "hold only for a job whose data fit.",
                    evicts ? "" : "evict the data before every epoch, ",
                    direct ? "read with --cache direct " : "", direct || !evicts ? "or " : "");
    if (direct || !evicts)
        finding_try(finding, "%s",
                    evicts ? "--cache direct --no-evict-each-epoch --cache-limit 0" : cold_flags);
}

Grade check_served_from_cache(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double hit_ratio = json_number(run, "summary.cache_hit_ratio");
    if (!(hit_ratio > 0 && hit_ratio >= limits->cached_share))
        return GRADE_SILENT;
    double cold_rate = json_number(run, "epochs.0.cache_hit_ratio") < limits->cached_share
                           ? json_number(run, "epochs.0.images_per_second")
                           : NAN;
    Text cold = {0};
    if (cold_rate > 0)
        text_format(&cold, " The first epoch, from storage, ran at %s %ss/s; the whole run at %s.",
                    units_number(cold_rate).text, result_noun(run),
                    units_number(json_number(run, "summary.images_per_second")).text);
    finding_message(finding,
                    "The page cache served %s of the bytes, so the rates do not show what the "
                    "storage can do.%s",
                    units_percent(hit_ratio).text, text_string(&cold));
    text_free(&cold);
    finding_evidence(finding, {"cache_hit_ratio", hit_ratio},
                     {"bytes", json_number(run, "summary.bytes")},
                     {"fetched_bytes", json_number(run, "summary.fetched_bytes")},
                     {"cold_images_per_second", cold_rate});
    if (json_equals(run, "cache.method", "memory")) {
        finding_remedy(finding, &(Remedy){.advice = "This filesystem lives in memory. To measure "
                                                    "storage, put the dataset on it."});
        return GRADE_WARN;
    }
    cold_propose(run, finding);
    /* Studies keep their short runs cold with a limit of one byte. */
    bool asked =
        json_equals(run, "workload.cache", "warm") || json_number(run, "workload.cache_limit") > 1;
    if (hit_ratio >= MOSTLY_CACHED)
        return asked ? GRADE_WARN : GRADE_HIGH;
    return asked ? GRADE_INFO : GRADE_WARN;
}

Grade check_host_served_from_cache(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double least = NAN;
    double greatest = NAN;
    const Json *warmest = NULL;
    JSON_FOR_EACH (host, json_get(run, "hosts")) {
        double hit_ratio = json_number(host, "summary.cache_hit_ratio");
        least = fmin(least, hit_ratio);
        greatest = fmax(greatest, hit_ratio);
        if (hit_ratio == greatest)
            warmest = host;
    }
    if (!(greatest > least && greatest - least >= limits->cached_share))
        return GRADE_SILENT;
    finding_message(finding,
                    "Host %s took %s of its bytes from its page cache, and another host only %s. "
                    "The total mixes the speed of memory with that of the storage.",
                    json_string(warmest, "name", ""), units_percent(greatest).text,
                    units_percent(least).text);
    finding_evidence(finding, {"greatest_cache_hit_ratio", greatest},
                     {"least_cache_hit_ratio", least});
    finding_name_host(finding, run, warmest);
    finding_remedy(finding, &(Remedy){.advice = "Start every host cold, and check that nothing "
                                                "else on that host reads or maps the dataset."});
    finding_try(finding, "%s", cold_flags);
    return GRADE_HIGH;
}

Grade check_hidden_cache(const Json *run, const AdviceSettings *limits, Json *finding)
{
    if (!json_equals(run, "workload.cache", "cold") &&
        !json_equals(run, "workload.cache", "direct"))
        return GRADE_SILENT;
    JSON_FOR_EACH (mount, json_get(run, "hosts.0.mounts")) {
        Mount seen = {.filesystem = json_string(mount, "filesystem", ""),
                      .source = json_string(mount, "source", ""),
                      .options = json_string(mount, "options", "")};
        if (filesystem_kind(&seen) != FILESYSTEM_OWN_CACHE)
            continue;
        double bytes = json_number(run, "dataset.bytes");
        finding_message(finding,
                        "%s (%s) can keep a cache of its own, which feedbench can neither see nor "
                        "empty. The run may not have been cold, and its rates may be that cache's.",
                        json_string(mount, "path", "The mount"), seen.filesystem);
        finding_evidence(finding, {"dataset_bytes", bytes});
        json_put_string(finding, "advice",
                        "Turn that cache off, empty it with --flush-command, or use a dataset "
                        "several times its size.");
        /* A daemon's cache lies on a disk, so only the others are outgrown with memory. */
        bool outgrown = !starts_with(seen.filesystem, "fuse") &&
                        bytes >= limits->memory_times * json_number(run, "pipeline.memory_bytes");
        return outgrown ? GRADE_INFO : GRADE_WARN;
    }
    return GRADE_SILENT;
}

static bool filesystem_has_server(const char *filesystem)
{
    static const char *const starts[] = {"nfs",    "cifs", "smb",    "lustre", "gpfs",
                                         "beegfs", "ceph", "wekafs", "s3"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (starts_with(filesystem, starts[i]))
            return true;
    }
    return false;
}

Grade check_small_dataset(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double bytes = json_number(run, "dataset.bytes");
    double memory = json_number(run, "pipeline.memory_bytes");
    double hit_ratio = json_number(run, "summary.cache_hit_ratio");
    if (!(bytes < limits->memory_times * memory))
        return GRADE_SILENT;
    bool read_again =
        json_number(run, "summary.epochs") > 1 && !json_is_true(run, "workload.evict_each_epoch");
    bool unchecked = !json_string(run, "cache.method", NULL) &&
                     json_string(run, "cache.reason", NULL) && isnan(hit_ratio) &&
                     (read_again || json_equals(run, "workload.cache", "keep"));
    const char *effect;
    if (unchecked)
        effect = "The page cache may have served much of it, which could not be measured here";
    else if (hit_ratio >= limits->cached_share && !json_equals(run, "workload.cache", "warm"))
        effect = "That is why the page cache could serve it";
    else if (filesystem_has_server(json_string(run, "hosts.0.mounts.0.filesystem", "")))
        effect = "The server may hold all of it in its own cache, which no client can see or evict";
    else
        return GRADE_SILENT;
    finding_message(finding, "The dataset is %s, against %s of memory. %s.",
                    units_bytes(bytes).text, units_bytes(memory).text, effect);
    finding_evidence(finding, {"dataset_bytes", bytes}, {"memory_bytes", memory});
    json_put_format(finding, "advice",
                    "If the real dataset is larger than memory, test with one that is too: "
                    "`feedbench generate DIR --size %.0fGB`, or more to outgrow a server's cache.",
                    ceil(limits->memory_times * memory / 1e9));
    if (unchecked)
        finding_try(finding, "%s", cold_flags);
    return unchecked ? GRADE_WARN : GRADE_INFO;
}
