/* Periodic checkpoints: a thread writes a new file of unique bytes, syncs it and removes it. */
#pragma once

#include "meter/load.h"

/* Refuses a run whose checkpoints have no folder, or cannot be written or fit there. */
bool checkpoint_check(const CheckpointSettings *settings, const char *folder, Error *error);

/* It runs beside a loader, and does nothing in a workload without checkpoints. */
extern const LoadType checkpoint_load;
