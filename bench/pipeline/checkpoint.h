/* Periodic checkpoints: a thread writes a new file of unique bytes, syncs it and removes it. */
#pragma once

#include "pipeline/context.h"
#include "pipeline/gauges.h"

typedef struct {
    RunContext *run;
    Gauges *gauges;
} Checkpointer;

/* Refuses a run whose checkpoints have no folder, or cannot be written or fit there. */
bool checkpoint_check(const CheckpointSettings *settings, const char *folder, Error *error);

/* The thread's body. It owes the control PENDING_READY, PENDING_REPORT and PENDING_IO. */
void *checkpoint_main(void *argument);
