#include "study/differences.h"

#include "base/array.h"
#include "model/workload.h"

#include <string.h>

/* Settings that change what is done for an image, or what stands in the way; the others are ways
 * to do the same work, which are what people compare. */
static const char *const work_settings[] = {
    "until", "cache", "cache_limit", "checksum", "accelerators", "step_time", "checkpoint_size",
};

static const struct {
    const char *area;
    const char *parent;
    const char *keys[10];
} facts[] = {
    {"dataset", "dataset", {"paths", "format", "compression", "shards", "bytes", "records"}},
    {"host",
     "hosts.0",
     {"name", "architecture", "cpu.model", "cpu.cores", "cpu.usable", "cpu.quota",
      "usable_memory_bytes"}},
    {"workload", "", {"budget_seconds"}},
    {"kernel", "hosts.0", {"kernel"}},
    {"mount",
     "hosts.0.mounts.0",
     {"path", "filesystem", "source", "options", "read_ahead_bytes", "device.name"}},
    {"software", "", {"feedbench_version", "feedbench_commit", "summary.engine"}},
};

static Json *values_compare(Json *list, const char *area, const char *key, const Json *first,
                            const Json *other)
{
    Text texts[2] = {{0}, {0}};
    json_describe(first, &texts[0]);
    json_describe(other, &texts[1]);
    Json *difference = NULL;
    if (strcmp(text_string(&texts[0]), text_string(&texts[1])) != 0) {
        difference = json_put_object(list, NULL);
        json_put_string(difference, "area", area);
        json_put_string(difference, "key", key);
        json_put_string(difference, "first", text_string(&texts[0]));
        json_put_string(difference, "other", text_string(&texts[1]));
        json_put_bool(difference, "changes_work", false);
    }
    text_free(&texts[0]);
    text_free(&texts[1]);
    return difference;
}

void differences_add(Json *list, const char *area, const char *key, const Json *first,
                     const Json *other)
{
    values_compare(list, area, key, json_get(first, key), json_get(other, key));
}

static void workload_compare(Json *list, const Json *first, const Json *other)
{
    for (const WorkloadPart *part = workload_parts; part->group; part++) {
        for (size_t i = 0; part->group != &shape_options && i < part->group->count; i++) {
            char key[OPTION_KEY_BYTES];
            option_key(&part->group->options[i], key);
            if (strcmp(key, "description") == 0 || strcmp(key, "source") == 0)
                continue;
            bool changes_work = part->offset == offsetof(Workload, transform);
            for (size_t k = 0; k < COUNT_OF(work_settings); k++)
                changes_work |= strcmp(key, work_settings[k]) == 0;
            json_put_bool(
                values_compare(list, "workload", key, json_get(first, key), json_get(other, key)),
                "changes_work", changes_work);
        }
    }
}

/* Images per second mean little across datasets whose images differ in size. */
static void records_compare(Json *list, const Json *first, const Json *other)
{
    static const double tolerated = 1.1;
    const Json *sizes[] = {json_get(first, "dataset.mean_record_bytes"),
                           json_get(other, "dataset.mean_record_bytes")};
    double ratio = json_number(sizes[1], "") / json_number(sizes[0], "");
    json_put_bool(values_compare(list, "dataset", "mean_record_bytes", sizes[0], sizes[1]),
                  "changes_work", ratio > tolerated || ratio < 1 / tolerated);
}

/* Results from before --using name no loader, and were of feedbench's own. */
static void loaders_compare(Json *list, const Json *first, const Json *other)
{
    Json *names = json_new_array();
    for (const Json *const *result = (const Json *const[]){first, other, NULL}; *result; result++)
        json_put_string(names, NULL,
                        json_string(json_probe(*result, "summary.using"), "", "feedbench"));
    if (json_probe(first, "summary.images") && json_probe(other, "summary.images")) {
        json_put_bool(
            values_compare(list, "workload", "using", json_get(names, "0"), json_get(names, "1")),
            "changes_work", true);
        values_compare(list, "workload", "set", json_probe(first, "loader.set"),
                       json_probe(other, "loader.set"));
    }
    json_free(names);
}

static void checkpoints_compare(Json *list, const Json *first, const Json *other)
{
    static const char *const paths[] = {"summary.bytes", "summary.writers", "checkpoint.pattern"};
    for (size_t i = 0; i < COUNT_OF(paths) && json_equals(first, "kind", "checkpoint"); i++)
        json_put_bool(values_compare(list, "checkpoint", strchr(paths[i], '.') + 1,
                                     json_get(first, paths[i]), json_get(other, paths[i])),
                      "changes_work", i == 0);
}

Json *differences_list(const Json *first, const Json *other)
{
    Json *list = json_new_array();
    workload_compare(list, json_get(first, "workload"), json_get(other, "workload"));
    loaders_compare(list, first, other);
    records_compare(list, first, other);
    checkpoints_compare(list, first, other);
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        for (const char *const *key = facts[i].keys; *key; key++)
            differences_add(list, facts[i].area, *key, json_get(first, facts[i].parent),
                            json_get(other, facts[i].parent));
    }
    Json *counts = json_new_array();
    json_put_count(counts, NULL, json_length(json_get(first, "hosts")));
    json_put_count(counts, NULL, json_length(json_get(other, "hosts")));
    values_compare(list, "host", "count", json_get(counts, "0"), json_get(counts, "1"));
    json_free(counts);
    JSON_FOR_EACH (library, json_get(first, "hosts.0.libraries")) {
        if (json_key(library))
            differences_add(list, "software", json_key(library),
                            json_get(first, "hosts.0.libraries"),
                            json_get(other, "hosts.0.libraries"));
    }
    return list;
}
