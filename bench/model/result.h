/* The frame that every kind of result document shares. */
#pragma once

#include "base/units.h"
#include "json/json.h"

/* A rate whose 95% interval reaches further than this share of it is too noisy to build on. */
#define NOISY_REACH 0.5

enum { RESULT_SCHEMA = 1 };
#define RESULT_LIMIT_BYTES (256 * MIB)

/* A document with schema, kind, feedbench_version, feedbench_commit, started (now, in UTC) and
 * command_line. The caller frees it. */
Json *result_start(const char *kind, const char *command_line);

/* Sets status, partial and error from how the command ended. */
void result_put_status(Json *result, const Error *error);

/* Appends "--min-utilization is 90%, and the result is 62%" for an item of thresholds[]. */
void result_describe_threshold(const Json *threshold, Text *text);

/* What a result's rates count: "image" where images were decoded, and otherwise "sample". */
const char *result_noun(const Json *result);

/* Refuses, with ERROR_DATA, a document that is no result or has a newer schema. */
bool result_check(const Json *json, Error *error);

/* Reads and checks a result of any kind. Errors name the file. The caller frees it. */
Json *result_load(const char *path, Error *error);
