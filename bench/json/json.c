#include "json/json.h"

#include "json/watch.h"

#include <cJSON.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static atomic_bool memory_ran_out;

static void *json_allocate(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        memory_ran_out = true;
    return memory;
}

__attribute__((constructor)) static void allocator_install(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){json_allocate, free});
}

bool json_lost_members(void)
{
    return memory_ran_out;
}

Json *json_new_object(void)
{
    return cJSON_CreateObject();
}

Json *json_new_array(void)
{
    return cJSON_CreateArray();
}

Json *json_copy(const Json *json)
{
    return cJSON_Duplicate(json, true);
}

void json_free(Json *json)
{
    cJSON_Delete(json);
}

static bool value_attach(Json *parent, const char *key, Json *value)
{
    if (!key)
        return cJSON_IsArray(parent) && cJSON_AddItemToArray(parent, value);
    if (!cJSON_IsObject(parent))
        return false;
    Json *old = cJSON_GetObjectItemCaseSensitive(parent, key);
    if (old) { /* cJSON's own replacing leaves a member without a key when memory runs out */
        cJSON_free(value->string);
        value->string = old->string;
        old->string = NULL;
        return cJSON_ReplaceItemViaPointer(parent, old, value);
    }
    return cJSON_AddItemToObject(parent, key, value);
}

Json *json_put(Json *parent, const char *key, Json *value)
{
    if (!value)
        value = cJSON_CreateNull();
    if (value && value_attach(parent, key, value)) {
        watch_attached(parent, value);
        return value;
    }
    cJSON_Delete(value);
    return NULL;
}

Json *json_put_object(Json *parent, const char *key)
{
    return json_put(parent, key, json_new_object());
}

Json *json_put_array(Json *parent, const char *key)
{
    return json_put(parent, key, json_new_array());
}

void json_put_copy(Json *parent, const char *key, const Json *source, const char *path)
{
    json_put(parent, key, json_copy(json_get(source, path)));
}

void json_put_number(Json *parent, const char *key, double number)
{
    json_put(parent, key, isfinite(number) ? cJSON_CreateNumber(number) : NULL);
}

void json_put_count(Json *parent, const char *key, uint64_t count)
{
    json_put_number(parent, key, (double)count);
}

void json_put_rounded(Json *parent, const char *key, double number)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.6g", number);
    json_put_number(parent, key, strtod(digits, NULL));
}

void json_put_bool(Json *parent, const char *key, bool value)
{
    json_put(parent, key, cJSON_CreateBool(value));
}

void json_put_string(Json *parent, const char *key, const char *string)
{
    json_put(parent, key, string ? cJSON_CreateString(string) : NULL);
}

void json_put_format(Json *parent, const char *key, const char *format, ...)
{
    char *string;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&string, format, arguments) < 0) {
        string = NULL;
        memory_ran_out = true;
    }
    va_end(arguments);
    json_put_string(parent, key, string);
    free(string);
}

bool json_set_string(Json *json, const char *string)
{
    return cJSON_SetValuestring(json, string) != NULL;
}

Json *json_take(Json *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_DetachItemFromObjectCaseSensitive(object, key) : NULL;
}

static Json *child_find(const Json *parent, const char *name, size_t length)
{
    if (cJSON_IsArray(parent)) {
        char *end;
        long index = strtol(name, &end, 10);
        bool is_index = length > 0 && end == name + length && index >= 0 && index <= INT_MAX;
        return is_index ? cJSON_GetArrayItem(parent, (int)index) : NULL;
    }
    JSON_FOR_EACH (member, parent) {
        if (strncmp(member->string, name, length) == 0 && member->string[length] == '\0')
            return member;
    }
    return NULL;
}

Json *json_probe(const Json *json, const char *path)
{
    while (json && *path) {
        size_t length = strcspn(path, ".");
        json = child_find(json, path, length);
        path += length + (path[length] == '.');
    }
    return (Json *)json;
}

Json *json_get(const Json *json, const char *path)
{
    Json *found = json_probe(json, path);
    if (!found)
        watch_missed(json, path);
    return found;
}

double json_number(const Json *json, const char *path)
{
    json = json_get(json, path);
    return json && cJSON_IsNumber(json) && isfinite(json->valuedouble) ? json->valuedouble : NAN;
}

const char *json_string(const Json *json, const char *path, const char *missing)
{
    const char *string = cJSON_GetStringValue(json_get(json, path));
    return string ? string : missing;
}

bool json_is_true(const Json *json, const char *path)
{
    return cJSON_IsTrue(json_get(json, path));
}

bool json_equals(const Json *json, const char *path, const char *string)
{
    const char *found = json_string(json, path, NULL);
    return found && strcmp(found, string) == 0;
}

JsonType json_type(const Json *json)
{
    if (cJSON_IsObject(json))
        return JSON_OBJECT;
    if (cJSON_IsArray(json))
        return JSON_ARRAY;
    if (cJSON_IsString(json))
        return JSON_STRING;
    if (cJSON_IsNumber(json))
        return JSON_NUMBER;
    if (cJSON_IsBool(json))
        return JSON_BOOL;
    return json ? JSON_NULL : JSON_MISSING;
}

size_t json_length(const Json *json)
{
    return (size_t)cJSON_GetArraySize(json);
}

const char *json_key(const Json *member)
{
    return member && member->string ? member->string : "";
}

Json *json_first(const Json *json)
{
    return json ? json->child : NULL;
}

Json *json_next(const Json *element)
{
    return element ? element->next : NULL;
}

const char *json_library_version(void)
{
    return cJSON_Version();
}
