#include "python/turns.h"

static void turn_end(Turns *turns)
{
    turns->batches = 0;
    turns->last = turns->latest;
    if (turns->count++ % (UINT64_C(1) << turns->halvings) != 0)
        return;
    if (turns->kept == TURN_CAPACITY) {
        turns->kept /= 2;
        turns->halvings++;
        for (size_t i = 1; i < turns->kept; i++)
            turns->ends[i] = turns->ends[2 * i];
    }
    turns->ends[turns->kept++] = turns->last;
}

void turns_add_batch(Turns *turns, double seconds, uint64_t samples, unsigned workers)
{
    turns->latest = (TurnEnd){seconds, turns->latest.samples + (double)samples};
    if (++turns->batches >= workers)
        turn_end(turns);
}

void turns_end_epoch(Turns *turns)
{
    if (turns->batches > 0)
        turn_end(turns);
}

double turns_samples_at(const Turns *turns, double seconds)
{
    TurnEnd before = {0};
    for (size_t i = 0; i < turns->kept + 2; i++) {
        TurnEnd after = i < turns->kept    ? turns->ends[i]
                        : i == turns->kept ? turns->last
                                           : turns->latest;
        if (after.seconds > seconds)
            return before.samples + (after.samples - before.samples) * (seconds - before.seconds) /
                                        (after.seconds - before.seconds);
        before = after;
    }
    return before.samples;
}
