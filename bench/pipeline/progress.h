/* The live line of a run. */
#pragma once

#include "pipeline/stage.h"

/* TIMELINE ends before NOW, and gives the recent rates. */
void progress_show(const Stage *stage, const Timeline *timeline, const Snapshot *now, double cpus);
