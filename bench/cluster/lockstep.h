/* Ranks meeting before each step, over a tree.
 *
 * They do not wait for a signal to go. They tell each other when they were ready, and the step
 * begins at the latest of those times, however late a rank learns of it. So the messages' travel
 * costs the accelerators nothing. The times are on a clock that the messages themselves keep: a
 * rank that hears of a later time than its own moves its clock forward. */
#pragma once

#include "cluster/transport.h"
#include "measure/measurement.h"

typedef struct {
    const Transport *transport;
    uint64_t round; /* messages of an earlier run are ignored */
    uint64_t poll_ns;
    uint64_t zero_ns;  /* when the common clock showed 0, on this host's clock; it may wrap */
    uint64_t children; /* a bit for each that still attends */
} Lockstep;

/* For the first RANKS ranks, just before they start. */
Lockstep lockstep_begin(const Transport *transport, unsigned ranks, uint64_t round,
                        uint64_t step_ns);

/* As the hooks `meet` and `leave` in pipeline.h. */
uint64_t lockstep_meet(Lockstep *lockstep, uint64_t ready_ns, const _Atomic RunStatus *status);
void lockstep_leave(Lockstep *lockstep, uint64_t left_ns, const _Atomic RunStatus *status);
