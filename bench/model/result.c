#include "model/result.h"

#include "format/format.h"
#include "model/version.h"

#include <math.h>
#include <time.h>

Json *result_start(const char *kind, const char *command_line)
{
    char started[32];
    time_t now = time(NULL);
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &(struct tm){0}));
    Json *result = json_new_object();
    json_put_count(result, "schema", RESULT_SCHEMA);
    json_put_string(result, "kind", kind);
    json_put_string(result, "feedbench_version", version_number);
    json_put_string(result, "feedbench_commit", version_commit);
    json_put_string(result, "started", started);
    json_put_string(result, "command_line", command_line);
    return result;
}

void result_put_status(Json *result, const Error *error)
{
    bool ended_early = error->kind != ERROR_NONE;
    const char *cause = error->kind == ERROR_INTERRUPTED ? "interrupted" : "failed";
    json_put_string(result, "status", ended_early ? cause : "complete");
    json_put_bool(result, "partial", ended_early);
    json_put_string(result, "error", ended_early ? error->message : NULL);
}

const char *result_noun(const Json *result)
{
    if (json_equals(result, "kind", "compare"))
        return json_equals(result, "counted", "sample") ? "sample" : "image";
    bool decoded = json_equals(result, "workload.until", "decode") &&
                   !format_named(json_string(result, "dataset.format", ""))->imageless &&
                   !json_probe(result, "points.0.settings.until");
    return decoded ? "image" : "sample";
}

void result_describe_threshold(const Json *threshold, Text *text)
{
    bool is_rate = json_equals(threshold, "flag", "--min-rate");
    Contrast shown = (is_rate ? units_contrast_numbers : units_contrast_percents)(
        json_number(threshold, "value"), json_number(threshold, "limit"));
    bool is_loss = json_equals(threshold, "flag", "--max-regression");
    text_format(text, "%s is %s, and ", json_string(threshold, "flag", "a flag"), shown.limit.text);
    if (is_loss && json_number(threshold, "value") <= 0)
        text_append(text, "no loss was seen");
    else
        text_format(text, "the %s is %s", is_loss ? "loss" : "result", shown.value.text);
}

bool result_check(const Json *json, Error *error)
{
    double schema = json_number(json, "schema");
    if (schema != floor(schema) || schema < 1 || !json_string(json, "kind", NULL))
        return error_set(error, ERROR_DATA,
                         "not a feedbench result, which has a \"schema\" number and a \"kind\"");
    if (schema > RESULT_SCHEMA)
        return error_set(error, ERROR_DATA,
                         "this result has schema %g, and feedbench %s reads up to schema %d; use a "
                         "newer feedbench",
                         schema, version_number, RESULT_SCHEMA);
    return true;
}

Json *result_load(const char *path, Error *error)
{
    Json *json = json_load(path, RESULT_LIMIT_BYTES, ERROR_DATA, error);
    if (!json || result_check(json, error))
        return json;
    error_prefix(error, "%s", path);
    json_free(json);
    return NULL;
}
