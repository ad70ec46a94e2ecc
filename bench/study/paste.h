/* What a sweep of a real loader ends with: the settings to paste, and the cores for a target. */
#pragma once

#include "study/points.h"

/* Sets `paste` from the sweep's `run`, which is that of the recommended point; null without one. */
void sweep_put_paste(Json *sweep, Target target);
