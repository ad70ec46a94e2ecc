#include "study/resume.h"

#include "study/differences.h"
#include "study/points.h"

/* The part of a sweep's RESULT that gives KEY for one of its points. */
static const Json *setting_holder(const Json *result, const Json *point, const char *key)
{
    const Json *overrides = json_get(point, "overrides");
    return json_get(overrides, key) ? overrides : json_get(result, "workload");
}

static void overrides_compare(const Json *earlier, const Json *then, const Json *result,
                              const Json *now, Json *differences)
{
    JSON_FOR_EACH (member, json_get(result, "workload")) {
        const char *key = json_key(member);
        if (json_get(json_get(then, "overrides"), key) || json_get(json_get(now, "overrides"), key))
            differences_add(differences, "workload", key, setting_holder(earlier, then, key),
                            setting_holder(result, now, key));
    }
}

static void methods_compare(const Json *earlier, Json *result, Json *const *points, size_t count,
                            Json *differences)
{
    if (!json_get(earlier, "conditions")) {
        json_put_string(json_get(result, "notes"), NULL,
                        "The resumed result records only its first row's settings, so those of its "
                        "other rows were not checked against this command.");
        return;
    }
    JSON_FOR_EACH (point, json_get(earlier, "points"))
        overrides_compare(earlier, point, result, points[points_find(points, count, point)],
                          differences);
    const Json *conditions = json_get(result, "conditions");
    JSON_FOR_EACH (condition, conditions)
        differences_add(differences, "workload", json_key(condition),
                        json_get(earlier, "conditions"), conditions);
}

/* Only the number of repeats may change, so that more can be added. */
static bool earlier_check(const Json *earlier, Json *result, Json *const *points, size_t count,
                          Error *error)
{
    Json *differences = differences_list(earlier, result);
    differences_add(differences, "workload", "axes", earlier, result);
    methods_compare(earlier, result, points, count, differences);
    JSON_FOR_EACH (difference, differences) {
        if (!json_equals(difference, "key", "repeat") &&
            (json_equals(difference, "area", "workload") ||
             json_equals(difference, "area", "dataset")))
            error_record(error, ERROR_USAGE, 0,
                         "--resume: that sweep had %s %.200s, and this one has %.200s; repeat its "
                         "command, which was: %.500s",
                         json_string(difference, "key", ""), json_string(difference, "first", ""),
                         json_string(difference, "other", ""),
                         json_string(earlier, "command_line", ""));
    }
    json_free(differences);
    return error->kind == ERROR_NONE;
}

bool resume_begin(const Json *earlier, Json *result, Json *const *points, size_t count,
                  Error *error)
{
    if (!earlier_check(earlier, result, points, count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        JSON_FOR_EACH (point, json_get(earlier, "points")) {
            if (points_match(points[i], point, "", "") &&
                json_type(json_get(point, "samples")) == JSON_ARRAY)
                json_put_copy(points[i], "samples", point, "samples");
        }
    }
    return true;
}

/* A scheduler may well resume a sweep on another node, so that is not refused. */
void resume_note_move(const Json *earlier, Json *result, const Json *run)
{
    const char *before = json_string(earlier, "hosts.0.name", NULL);
    if (before && !json_equals(run, "hosts.0.name", before))
        json_put_format(json_get(result, "notes"), NULL,
                        "This sweep began on %s and was resumed on %s, so its rows may differ "
                        "by their host.",
                        before, json_string(run, "hosts.0.name", "another host"));
}

Json *resume_recall_run(const Json *earlier, const Json *point)
{
    Json *then = json_new_object();
    json_put_copy(then, "settings", earlier, "recommended");
    Json *run = points_match(point, then, "", "") ? json_copy(json_get(earlier, "run")) : NULL;
    json_free(then);
    return run;
}
