/* What a rule is, and how it writes its finding. */
#pragma once

#include "advice/advice.h"
#include "base/array.h"
#include "base/units.h"

#include <math.h>

typedef enum { GRADE_HIGH, GRADE_WARN, GRADE_INFO, GRADE_OK, GRADE_SILENT } Grade;

/* Fills FINDING and returns its level, or GRADE_SILENT. A condition is written so that NAN fails
 * it, and an unknown figure therefore fires nothing. Paths are literals, read from a variable that
 * is named for what it holds: a test checks each against a real document. */
typedef Grade Check(const Json *subject, const AdviceSettings *limits, Json *finding);

/* What to change. Any part may be NULL. */
typedef struct {
    const char *advice;
    const char *tensorflow;
    const char *pytorch;
    const char *system;
} Remedy;

typedef struct {
    const char *name;
    double value;
} Figure;

#define finding_message(finding, ...) json_put_format(finding, "message", __VA_ARGS__)

/* Flags that test the change when they are added to `feedbench run`. */
#define finding_try(finding, ...) json_put_format(finding, "try", __VA_ARGS__)

#define finding_evidence(finding, ...)                                                             \
    finding_add_figures(finding, (const Figure[]){__VA_ARGS__, {NULL, 0}})

/* Has every member, in order, with null for what a rule has yet to say. */
Json *finding_new(const char *id, const char *title);

void finding_set_grade(Json *finding, Grade grade);

/* FIGURES end with a NULL name. Unknown ones are left out. */
void finding_add_figures(Json *finding, const Figure *figures);
void finding_remedy(Json *finding, const Remedy *remedy);

/* Sets `host` to the index of HOST in the hosts[] of RUN. */
void finding_name_host(Json *finding, const Json *run, const Json *host);

/* RATIO is the most that the rate may grow by. An unknown one is left out. */
void finding_gain(Json *finding, double ratio, const char *basis);

static inline double limit_seconds(uint64_t limit_ns)
{
    return (double)limit_ns / 1e9;
}
