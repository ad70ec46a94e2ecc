/* JSON documents. Every function accepts NULL for a node, so look-ups chain without checks and a
 * document can be built without one. An unknown number is NAN in C and null in JSON. */
#pragma once

#include "base/text.h"

typedef struct cJSON Json;

typedef enum {
    JSON_MISSING,
    JSON_NULL,
    JSON_BOOL,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
} JsonType;

enum { JSON_DEPTH_LIMIT = 64 };

/* Appends JSON text, or its beginning, as UTF-8. It may be UTF-8 or UTF-16, with or without a
 * byte-order mark. */
void json_decode(const char *bytes, size_t size, Text *text);

/* Takes what json_decode does. An error is of KIND and gives the line and column. The caller frees
 * the document. */
Json *json_parse(const char *bytes, size_t size, ErrorKind kind, Error *error);
Json *json_load(const char *path, size_t limit_bytes, ErrorKind kind, Error *error);

/* Whether memory ever ran out for a document. Any may then lack members, so printing fails. */
bool json_lost_members(void);

/* Always valid UTF-8. Indented output keeps an array of plain values on one line. */
void json_print(const Json *json, bool indented, Text *text);

/* One value, for a message: a string without its quotes, and "none" for null or a missing one. */
void json_describe(const Json *json, Text *text);
/* Replaces PATH atomically. */
bool json_save(const Json *json, const char *path, Error *error);

Json *json_new_object(void);
Json *json_new_array(void);
Json *json_copy(const Json *json);
void json_free(Json *json);

/* Each sets KEY of an object, replacing what it held, or appends to an array when KEY is NULL.
 * json_put takes ownership of VALUE and returns it. A NULL value or string gives null. */
Json *json_put(Json *parent, const char *key, Json *value);
Json *json_put_object(Json *parent, const char *key);
Json *json_put_array(Json *parent, const char *key);
void json_put_number(Json *parent, const char *key, double number);
void json_put_count(Json *parent, const char *key, uint64_t count);
void json_put_bool(Json *parent, const char *key, bool value);
void json_put_string(Json *parent, const char *key, const char *string);
void json_put_format(Json *parent, const char *key, const char *format, ...) PRINTF_LIKE(3, 4);

/* A copy of the member at PATH of SOURCE, or null. */
void json_put_copy(Json *parent, const char *key, const Json *source, const char *path);
/* Rounded to six digits, which keeps long measured series short. */
void json_put_rounded(Json *parent, const char *key, double number);

/* Changes a string in place. False when memory runs out. */
bool json_set_string(Json *json, const char *string);

/* Detaches KEY from an object and hands it to the caller. */
Json *json_take(Json *object, const char *key);

/* PATH is keys and array indexes joined by dots, as in "hosts.0.cpu"; "" is the node itself. */
Json *json_get(const Json *json, const char *path);
/* The same, where JSON may be a thing that never has PATH: json_watch_misses passes it over. */
Json *json_probe(const Json *json, const char *path);
double json_number(const Json *json, const char *path);                           /* or NAN */
const char *json_string(const Json *json, const char *path, const char *missing); /* or MISSING */
bool json_is_true(const Json *json, const char *path);
bool json_equals(const Json *json, const char *path, const char *string);

/* For tests, before any thread starts. A document that is parsed or built with a string KEY at its
 * top is watched, as are its parts and their copies: a look-up that finds nothing calls CALLBACK
 * with the whole path from the top, in which an index may stand for any. */
void json_watch_misses(const char *key, void (*callback)(const char *path));

JsonType json_type(const Json *json);
size_t json_length(const Json *json);
const char *json_key(const Json *member);
Json *json_first(const Json *json);
Json *json_next(const Json *element);

#define JSON_FOR_EACH(element, parent)                                                             \
    for (Json * (element) = json_first(parent); (element); (element) = json_next(element))

const char *json_library_version(void);
