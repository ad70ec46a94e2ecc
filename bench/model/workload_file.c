/* Workloads from JSON: the built-ins, users' files and results. */
#include "model/workload.h"

#include "base/file.h"
#include "model/embedded.h"
#include "model/result.h"
#include "model/suggest.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

extern const EmbeddedFile builtin_workloads[];

const char *workload_builtin_name(size_t index)
{
    for (const EmbeddedFile *file = builtin_workloads; file->name; file++) {
        if (index-- == 0)
            return file->name;
    }
    return NULL;
}

static const EmbeddedFile *builtin_find(const char *name)
{
    for (const EmbeddedFile *file = builtin_workloads; file->name; file++) {
        if (strcmp(file->name, name) == 0)
            return file;
    }
    return NULL;
}

static bool builtin_load(const EmbeddedFile *file, Workload *workload, Error *error)
{
    Json *json = json_parse(file->bytes, file->size, ERROR_USAGE, error);
    bool loaded = json && workload_from_json(json, workload, error);
    json_free(json);
    return loaded;
}

static bool builtin_refuse(const char *name, const char *cause, Error *error)
{
    Suggestion near = {.typed = name};
    for (const EmbeddedFile *file = builtin_workloads; file->name; file++)
        suggestion_offer(&near, file->name);
    error_record(error, ERROR_USAGE, 0, "'%s' is %s; ", name, cause);
    if (near.best)
        error_append(error, "did you mean %s? ", near.best);
    error_append(error, "`feedbench workloads` lists the built-ins");
    return false;
}

static bool base_load(const Json *extends, Workload *workload, Error *error)
{
    if (!extends) {
        workload_reset(workload);
        return true;
    }
    const char *name = json_string(extends, "", NULL);
    if (!name)
        return error_set(error, ERROR_USAGE, "expected the name of a built-in workload, in quotes");
    const EmbeddedFile *file = builtin_find(name);
    if (!file)
        return builtin_refuse(name, "not a built-in workload", error);
    if (!builtin_load(file, workload, error))
        return false;
    workload->label.name[0] = '\0'; /* a changed workload must not pass for the built-in */
    return true;
}

static bool key_refuse(const char *key, Error *error)
{
    /* A file from someone else must not choose what is run, or where files are written. */
    static const Option flags_only[] = {
        {.name = "flush-command"}, {.name = "checkpoint-dir"}, {.name = "json"}, {0}};
    for (const Option *flag = flags_only; flag->name; flag++) {
        if (option_is_named(flag, key))
            return error_set(error, ERROR_USAGE,
                             "\"%s\" is not allowed: a workload never runs a command or says "
                             "where to write; give --%s on the command line",
                             key, flag->name);
    }
    Suggestion near = {.typed = key};
    suggestion_offer(&near, "extends");
    for (const WorkloadPart *part = workload_parts; part->group; part++) {
        for (size_t i = 0; i < part->group->count; i++)
            suggestion_offer(&near, part->group->options[i].name);
    }
    error_record(error, ERROR_USAGE, 0, "unknown key \"%.80s\"; ", key);
    char meant[OPTION_KEY_BYTES];
    if (near.best) {
        option_key(&(Option){.name = near.best}, meant);
        error_append(error, "did you mean \"%s\"?", meant);
    } else {
        error_append(error, "`feedbench workloads " WORKLOAD_DEFAULT "` prints every key");
    }
    return false;
}

static bool member_apply(const Json *json, const Json *member, Workload *workload, Error *error)
{
    const char *key = json_key(member);
    size_t offset = 0;
    const Option *option =
        strcmp(key, "extends") == 0 ? &(const Option){.name = key} : workload_option(key, &offset);
    if (!option)
        return key_refuse(key, error);
    for (const Json *other = json_first(json); other != member; other = json_next(other)) {
        if (option_is_named(option, json_key(other)))
            return error_set(error, ERROR_USAGE, "the key \"%s\" is repeated; keep one", key);
    }
    return !option->size || option_from_json(option, member, (char *)workload + offset, error) ||
           error_wrap(error, "\"%s\"", key);
}

bool workload_from_json(const Json *json, Workload *workload, Error *error)
{
    if (json_type(json) != JSON_OBJECT)
        return error_set(error, ERROR_USAGE,
                         "a workload is a JSON object, such as {\"extends\": \"" WORKLOAD_DEFAULT
                         "\", \"batch_size\": 128}");
    if (!base_load(json_get(json, "extends"), workload, error))
        return error_wrap(error, "\"extends\"");
    Workload base = *workload;
    JSON_FOR_EACH (member, json) {
        if (!member_apply(json, member, workload, error))
            return false;
    }
    workload_drop_replaced(workload, &base);
    if (json_get(json, "shards") && !json_get(json, "shard_records"))
        workload->shape.shard_records = 0;
    return true;
}

static bool document_apply(const Json *json, Workload *workload, Error *error)
{
    if (!json_get(json, "schema") || !json_get(json, "kind"))
        return workload_from_json(json, workload, error);
    if (!result_check(json, error))
        return false;
    if (json_type(json_get(json, "workload")) != JSON_OBJECT)
        return error_set(error, ERROR_USAGE, "this %.40s result holds no workload",
                         json_string(json, "kind", ""));
    return workload_from_json(json_get(json, "workload"), workload, error);
}

static bool file_load(const char *path, Workload *workload, Error *error)
{
    Json *json = json_load(path, RESULT_LIMIT_BYTES, ERROR_USAGE, error);
    bool loaded = json && (document_apply(json, workload, error) || error_wrap(error, "%s", path));
    json_free(json);
    if (!loaded)
        error->kind = ERROR_USAGE;
    else if (!workload->label.name[0])
        snprintf(workload->label.name, sizeof workload->label.name, "%s", path_name(path));
    return loaded;
}

bool workload_load(const char *name_or_path, Workload *workload, Error *error)
{
    const EmbeddedFile *file = builtin_find(name_or_path);
    if (file)
        return builtin_load(file, workload, error);
    struct stat status;
    if (!strchr(name_or_path, '/') && stat(name_or_path, &status) != 0 && errno == ENOENT)
        return builtin_refuse(name_or_path, "neither a built-in workload nor a file", error);
    return file_load(name_or_path, workload, error);
}
