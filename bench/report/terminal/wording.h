/* What the terminal and the page both say, so that they cannot differ. Results may be of any age.
 */
#pragma once

#include "json/json.h"

/* Each gives a new array of sentences. The first holds the reasons not to judge by RESULT, after
 * a sentence that says so, and is otherwise empty; the second, what else qualifies its figures. */
Json *wording_doubts(const Json *result);
Json *wording_cautions(const Json *result);

/* Appends to SENTENCES the one of those that says what the page cache served, if it matters. */
void wording_cache(const Json *summary, Json *sentences);

/* What a result's dataset is made of: "image" or "sample". */
const char *wording_noun(const Json *result);
bool wording_is_of_images(const Json *result);

/* Appends the CPU time for an image that is predicted for the usual loaders, if any is. */
void wording_prediction(const Json *summary, Text *text);

/* Whether a comparison's pair did different work. */
bool pair_is_incomparable(const Json *pair);

/* "faster", "slower", "same" or "cannot tell", for a pair or one of its metrics; or NULL. */
const char *wording_outcome(const Json *compared);

/* Appends the figure "first" or "other" of a comparison's metric, with its unit and qualifier. */
void wording_metric(const Json *metric, const char *key, Text *text);
