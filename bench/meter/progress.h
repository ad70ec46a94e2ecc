/* The live line of a run. */
#pragma once

#include "meter/context.h"

/* TIMELINE ends before NOW, and gives the recent rates. */
void progress_show(const RunContext *run, const Timeline *timeline, const Snapshot *now,
                   double cpus);
