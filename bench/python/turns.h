/* Workers that each make a whole batch finish at about the same time, so batches come in bursts,
 * and a rate is true only over whole turns: one batch from each worker. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { TURN_CAPACITY = 2048 };

typedef struct {
    double seconds;
    double samples; /* all until then */
} TurnEnd;

/* Start from {0}. When the list is full, every second end goes, and half as many are kept. */
typedef struct {
    uint64_t count;
    uint64_t batches; /* of the turn in hand */
    TurnEnd latest;   /* batch */
    TurnEnd last;     /* turn */
    unsigned halvings;
    size_t kept;
    TurnEnd ends[TURN_CAPACITY];
} Turns;

void turns_add_batch(Turns *turns, double seconds, uint64_t samples, unsigned workers);

/* An epoch's last turn may be short. */
void turns_end_epoch(Turns *turns);

/* The samples made by then, if those of a turn are spread evenly over it. */
double turns_samples_at(const Turns *turns, double seconds);
