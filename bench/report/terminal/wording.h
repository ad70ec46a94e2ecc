/* What the terminal and the page both say, so that they cannot differ. Results may be of any age.
 */
#pragma once

#include "json/json.h"

/* From the least to the most pressing. */
typedef enum { TONE_PLAIN, TONE_GOOD, TONE_UNSURE, TONE_BAD } Tone;

/* How the terminal and the page open. The caller frees it with opening_free. */
typedef struct {
    Tone tone;
    Text answer;    /* one sentence */
    Json *warnings; /* sentences: why not to judge by it, and what else qualifies its figures */
    Json *lines;    /* sentences: the rest of the answer */
} Opening;

/* Of a result of any kind, or of an analysed trace. The outcome of its thresholds, or else a doubt,
 * takes the place of its own answer, which then is the first of the lines. */
Opening wording_opening(const Json *result);
void opening_free(Opening *opening);

/* Appends to SENTENCES the one of those that says what the page cache served, if it matters. */
void wording_cache(const Json *summary, Json *sentences);

/* Whether result_noun is "image". */
bool wording_is_of_images(const Json *result);

/* What people are shown for a TITLE, which may be one that results store: the same words
 * everywhere, and without "image" unless it is OF_IMAGES. Most are shown as they are. */
const char *wording_title(const char *title, bool of_images);

/* The share of the emulated GPUs' time in which they waited for a batch, their own or another's. */
double wording_stall_share(const Json *run);

/* Of a verification. */
double wording_damaged_count(const Json *verification);
double wording_unsupported_count(const Json *verification);

/* Appends how a traced job's time in calls divides, if that is known. */
void wording_calls(const Json *job, Text *text);

/* The share of a traced job's time under KEY, such as "read_seconds", that was this PROCESS's. */
double wording_process_share(const Json *job, const Json *process, const char *key);

/* Of a sign-off, or of one of its checks. */
Tone signoff_tone(const Json *judged);

/* Appends the CPU time for an image that is predicted for the usual loaders, if any is. */
void wording_prediction(const Json *summary, Text *text);

/* Whether a comparison's pair did different work. */
bool pair_is_incomparable(const Json *pair);

/* "faster", "slower", "same" or "cannot tell", for a pair or one of its metrics; or NULL. */
const char *wording_outcome(const Json *compared);

/* As wording_outcome, or "not comparable". */
const char *pair_outcome(const Json *pair);
Tone pair_tone(const Json *pair);

/* Appends the figure "first" or "other" of a comparison's metric, with its unit and qualifier. */
void wording_metric(const Json *metric, const char *key, bool of_images, Text *text);
