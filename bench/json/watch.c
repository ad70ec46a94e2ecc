/* A node of a watched document carries its own path in `valuestring`, which only a string uses.
 * cJSON frees and copies it with the node, so a part that is taken or copied stays watched. */
#include "json/watch.h"

#include <cJSON.h>
#include <stdlib.h>
#include <string.h>

static const char *marker;
static void (*on_miss)(const char *path);

void json_watch_misses(const char *key, void (*callback)(const char *path))
{
    marker = key;
    on_miss = callback;
}

static const char *path_of(const Json *json)
{
    return json && !cJSON_IsString(json) ? json->valuestring : NULL;
}

static char *path_join(const char *path, const char *more)
{
    return string_format("%s%s%s", path, *path ? "." : "", more);
}

static void child_label(const Json *parent, Json *child);

/* Takes ownership of PATH. */
static void label(Json *json, char *path)
{
    free(json->valuestring);
    json->valuestring = path;
    for (Json *child = json->child; path && child; child = child->next)
        child_label(json, child);
}

static void child_label(const Json *parent, Json *child)
{
    bool in_array = cJSON_IsArray(parent);
    if (cJSON_IsObject(child) || cJSON_IsArray(child) || (cJSON_IsNull(child) && !in_array))
        label(child, path_join(parent->valuestring, in_array ? "0" : child->string));
}

void watch_parsed(Json *document)
{
    if (marker && cJSON_IsString(cJSON_GetObjectItemCaseSensitive(document, marker)))
        label(document, strdup(""));
}

void watch_attached(Json *parent, Json *value)
{
    if (!marker)
        return;
    if (path_of(parent))
        child_label(parent, value);
    else if (cJSON_IsObject(parent) && cJSON_IsString(value) && strcmp(value->string, marker) == 0)
        label(parent, strdup(""));
}

void watch_missed(const Json *json, const char *path)
{
    char *whole = path_of(json) ? path_join(json->valuestring, path) : NULL;
    if (whole)
        on_miss(whole);
    free(whole);
}
