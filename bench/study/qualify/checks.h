/* The checks of a sign-off, and the verdict that follows from them. All are pure. */
#pragma once

#include "json/json.h"

typedef enum { CHECK_PASS, CHECK_UNPROVEN, CHECK_FAIL } CheckVerdict; /* the last is the worst */

#define CHECK_BYTES "bytes/s"
#define CHECK_OPENS "opens/s"

/* Appends to checks[] of RESULT one that is not proven yet. JOB may be NULL. */
Json *check_add(Json *result, const char *id, const char *job, const char *title, const char *unit,
                double needed);

void check_settle(Json *check, CheckVerdict verdict, double measured, const char *reason_format,
                  ...) PRINTF_LIKE(4, 5);

CheckVerdict check_verdict(const Json *check);

/* For a need that NODES share, from what CLIENTS MEASURED together. Fewer clients pass only by
 * meeting all of it, and fail only by missing their own part. */
void check_judge(Json *check, double measured, double clients, double nodes);

/* As a miss that the lack of clients may explain. */
void check_want_clients(Json *check, double measured, double clients, double nodes);

/* A miss is the storage's only if the client of RUN could have taken more. True where its
 * threads may have been the limit. */
bool check_attribute_miss(Json *check, const Json *run);

/* From `checks`, `target`, `folder`, `mount` and `cache_caveat`, sets `verdict` and `answer`. */
void checks_conclude(Json *result);
