#include "dataset/manifest.h"

#include "base/units.h"
#include "store/save.h"

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MANIFEST_LIMIT_BYTES (256 * MIB)

static bool member_invalid(const char *key, Error *error)
{
    return error_set(error, ERROR_DATA, "\"%s\" is missing or invalid", key);
}

static bool count_read(const Json *json, const char *key, uint64_t *count, Error *error)
{
    double number = json_number(json, key);
    if (!(number >= 0 && number <= 0x1p53) || number != floor(number))
        return member_invalid(key, error);
    *count = (uint64_t)number;
    return true;
}

static bool container_read(const Json *json, Container *container, Error *error)
{
    FormatKind kind = format_find(json_string(json, "format", ""));
    if (kind == FORMAT_COUNT)
        return member_invalid("format", error);
    Compression compression = COMPRESSION_NONE;
    while (!json_equals(json, "compression", compression_name(compression)))
        if (compression++ == COMPRESSION_ZLIB)
            return member_invalid("compression", error);
    *container = (Container){kind, compression};
    return true;
}

static bool shard_read(const Json *json, ManifestShard *shard, Error *error)
{
    const char *name = json_string(json, "name", "");
    size_t length = strlen(name);
    if (length == 0 || length >= sizeof shard->name || strchr(name, '/'))
        return member_invalid("name", error);
    memcpy(shard->name, name, length + 1);
    const char *crc = json_string(json, "crc32c", "");
    if (strlen(crc) != 8 || strspn(crc, "0123456789abcdef") != 8)
        return member_invalid("crc32c", error);
    shard->crc32c = (uint32_t)strtoul(crc, NULL, 16);
    return count_read(json, "bytes", &shard->bytes, error) &&
           count_read(json, "records", &shard->records, error);
}

static bool shards_read(const Json *shards, Manifest *manifest, Error *error)
{
    if (json_type(shards) != JSON_ARRAY)
        return member_invalid("shards", error);
    manifest->shards = calloc(json_length(shards) + 1, sizeof *manifest->shards);
    if (!manifest->shards)
        return error_no_memory(error);
    JSON_FOR_EACH (shard, shards) {
        if (!shard_read(shard, &manifest->shards[manifest->shard_count], error))
            return error_wrap(error, "shard %zu", manifest->shard_count);
        manifest->shard_count++;
    }
    return true;
}

static bool totals_check(const Manifest *manifest, Error *error)
{
    if (!manifest->complete || format_get(manifest->container.kind)->single_record)
        return true;
    uint64_t bytes = 0;
    uint64_t records = 0;
    for (size_t i = 0; i < manifest->shard_count; i++) {
        bytes += manifest->shards[i].bytes;
        records += manifest->shards[i].records;
    }
    return (bytes == manifest->bytes && records == manifest->records) ||
           error_set(error, ERROR_DATA, "its shards do not add up to its totals");
}

static bool members_read(const Json *json, Manifest *manifest, Error *error)
{
    uint64_t version;
    if (!count_read(json, "version", &version, error))
        return false;
    if (version != MANIFEST_VERSION)
        return error_set(error, ERROR_DATA,
                         "it is of version %" PRIu64 " and this feedbench reads version %d%s",
                         version, MANIFEST_VERSION,
                         version > MANIFEST_VERSION ? ", so a newer feedbench is needed" : "");
    if (json_type(json_get(json, "complete")) != JSON_BOOL)
        return member_invalid("complete", error);
    manifest->complete = json_is_true(json, "complete");
    if (json_type(json_get(json, "recipe")) != JSON_OBJECT)
        return member_invalid("recipe", error);
    manifest->recipe = json_copy(json_get(json, "recipe"));
    if (!manifest->recipe)
        return error_no_memory(error);
    return container_read(json, &manifest->container, error) &&
           count_read(json, "records", &manifest->records, error) &&
           count_read(json, "bytes", &manifest->bytes, error) &&
           count_read(json, "label_sum", &manifest->label_sum, error) &&
           shards_read(json_get(json, "shards"), manifest, error) && totals_check(manifest, error);
}

Manifest *manifest_from_json(const Json *json, Error *error)
{
    Manifest *manifest = calloc(1, sizeof *manifest);
    if (manifest ? members_read(json, manifest, error) : error_no_memory(error))
        return manifest;
    manifest_free(manifest);
    return NULL;
}

static bool manifest_read(const char *path, Manifest **manifest, Error *error)
{
    StoreStatus status;
    int failure = store_stat(path, &status);
    if (failure)
        return store_failure_may_be_absence(path, failure) ||
               error_system(error, failure, "%s: cannot open", path);
    if (status.kind != STORE_FILE)
        return error_set(error, ERROR_DATA, "%s: not a regular file", path);
    Text text = {0};
    Json *json = NULL;
    if (store_load(path, MANIFEST_LIMIT_BYTES, &text, error)) {
        json = json_parse(text_string(&text), text.length, ERROR_DATA, error);
        if (!json)
            error_prefix(error, "%s", path);
    }
    text_free(&text);
    if (json) {
        *manifest = manifest_from_json(json, error);
        if (!*manifest)
            error_prefix(error, "%s", path);
        json_free(json);
#ifdef __GLIBC__
        malloc_trim(0); /* the tree's many small pieces would stay resident */
#endif
    }
    if (!*manifest)
        error_append(error, ". Move this manifest away to read the data without it");
    return *manifest != NULL;
}

bool manifest_load(const char *folder, Manifest **manifest, Error *error)
{
    *manifest = NULL;
    char *path = string_format("%s/" MANIFEST_NAME, folder);
    bool done = path ? manifest_read(path, manifest, error) : error_no_memory(error);
    free(path);
    return done;
}

void manifest_free(Manifest *manifest)
{
    if (!manifest)
        return;
    json_free(manifest->recipe);
    free(manifest->shards);
    free(manifest);
}

static Json *manifest_to_json(const Manifest *manifest)
{
    Json *json = json_new_object();
    json_put_count(json, "version", MANIFEST_VERSION);
    json_put_bool(json, "complete", manifest->complete);
    json_put(json, "recipe", manifest->recipe ? json_copy(manifest->recipe) : json_new_object());
    json_put_string(json, "format", format_get(manifest->container.kind)->name);
    json_put_string(json, "compression", compression_name(manifest->container.compression));
    json_put_count(json, "records", manifest->records);
    json_put_count(json, "bytes", manifest->bytes);
    json_put_count(json, "label_sum", manifest->label_sum);
    Json *shards = json_put_array(json, "shards");
    for (size_t i = 0; i < manifest->shard_count; i++) {
        Json *shard = json_put_object(shards, NULL);
        json_put_string(shard, "name", manifest->shards[i].name);
        json_put_count(shard, "bytes", manifest->shards[i].bytes);
        json_put_count(shard, "records", manifest->shards[i].records);
        json_put_format(shard, "crc32c", "%08" PRIx32, manifest->shards[i].crc32c);
    }
    return json;
}

static bool manifest_write(const Manifest *manifest, const char *folder, bool replace, Error *error)
{
    char *path = string_format("%s/" MANIFEST_NAME, folder);
    Json *json = manifest_to_json(manifest);
    Text text = {0};
    json_print(json, true, &text);
    int failure =
        path && json && !text.failed ? store_save(path, text.data, text.length, replace) : ENOMEM;
    text_free(&text);
    json_free(json);
    free(path);
    if (failure == EEXIST)
        return error_set(error, ERROR_DATA,
                         "%s/" MANIFEST_NAME ": appeared meanwhile and was left as it is. Is "
                         "another generate writing here?",
                         folder);
    return !failure || error_system(error, failure, "%s/" MANIFEST_NAME ": cannot write", folder);
}

bool manifest_save(const Manifest *manifest, const char *folder, Error *error)
{
    return manifest_write(manifest, folder, true, error);
}

bool manifest_save_new(const Manifest *manifest, const char *folder, Error *error)
{
    return manifest_write(manifest, folder, false, error);
}
