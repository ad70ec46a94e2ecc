/* Carrying an EARLIER sweep on into the RESULT of this one, for --resume. */
#pragma once

#include "json/json.h"

/* Refuses an EARLIER that measured anything else, and otherwise gives each of the COUNT POINTS the
 * samples that it had. */
bool resume_begin(const Json *earlier, Json *result, Json *const *points, size_t count,
                  Error *error);

/* Adds a note if RUN is on another host than EARLIER, which may be NULL. */
void resume_note_move(const Json *earlier, Json *result, const Json *run);

/* A copy of the run that EARLIER kept, if that was of POINT; else NULL. */
Json *resume_recall_run(const Json *earlier, const Json *point);
