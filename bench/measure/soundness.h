/* Whether a result's figures are sound enough to judge by, and whether its accelerators were fed.
 * Every command, finding and page asks here. All are pure, and take results of any age. */
#pragma once

#include "json/json.h"

/* MLPerf Storage's pass mark for ResNet-50, which holds where a workload has none of its own. */
#define UTILIZATION_GOAL 0.9

/* With fewer steps for each accelerator, one batch more or less decides the utilization. */
enum { SOUND_STEPS_LEAST = 10 };

/* A real loader's first batch from each worker is start-up, and its rate takes two more. */
enum { SOUND_TURNS_LEAST = 3 };

/* The reasons not to judge by RESULT, as a new array of {id, reason, seconds_needed}; empty where
 * it is sound. An id is "paused", "too-short", "no-checkpoint" or "cached", a reason is whole
 * sentences, and seconds_needed is how long a run would have to be, or null. Those of a run follow
 * from its figures. Any other document holds, as `doubts`, those of the runs that it rests on. */
Json *soundness_doubts(const Json *result);

bool result_is_sound(const Json *result);

/* Adds RESULT's doubts to those of DOCUMENT, each after "SUBJECT: " unless that is NULL. */
void soundness_inherit(Json *document, const Json *result, const char *subject);

typedef enum { FEEDING_UNKNOWN, FEEDING_STARVED, FEEDING_FED } Feeding;

/* Of a run, or of a trial's sample. Accelerators are fed only in a sound run that did not fail.
 * They starved unless a pause or a lack of time may be all that is wrong. */
Feeding soundness_feeding(const Json *run, double goal);
