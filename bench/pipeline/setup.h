/* Asks this machine what a run needs to know before it starts. */
#pragma once

#include "pipeline/plan.h"

/* Makes the plan, engine included, and records it in the measurement's setup and notes. */
bool setup_make(const RunRequest *request, Plan *plan, Measurement *measurement, Error *error);

/* For a caller that has no dataset yet: fails as setup_make would, where CHOICE cannot be had. */
bool setup_check_engine(EngineChoice choice, Error *error);
