/* Checkpoints during a run: at each interval its writers save one, which is then removed. */
#pragma once

#include "meter/load.h"

/* Refuses a run whose checkpoints have no folder, or cannot be written or fit there. */
bool checkpoint_check(const CheckpointSettings *settings, const char *folder, Error *error);

/* It runs beside a loader, and does nothing in a workload without checkpoints. */
extern const LoadType checkpoint_load;
