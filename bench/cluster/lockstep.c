#include "cluster/lockstep.h"

#include "base/array.h"
#include "base/clock.h"

#define POLL_LEAST_NS (NS_PER_MS / 10)
#define POLL_MOST_NS (10 * NS_PER_MS)

enum { FAN_OUT = 32, POLLS_PER_STEP = 8 };

typedef struct {
    uint64_t round;
    uint64_t sent_ns; /* these two on the common clock */
    uint64_t ready_ns;
    uint64_t last; /* the sender and all below it have left */
} Word;

static unsigned first_child(const Lockstep *lockstep)
{
    return lockstep->transport->rank * FAN_OUT + 1;
}

Lockstep lockstep_begin(const Transport *transport, unsigned ranks, uint64_t round,
                        uint64_t step_ns)
{
    Lockstep lockstep = {
        .transport = transport,
        .round = round,
        .poll_ns = MIN(MAX(step_ns / POLLS_PER_STEP, POLL_LEAST_NS), POLL_MOST_NS),
        .zero_ns = clock_now_ns(),
    };
    for (unsigned i = 0; i < FAN_OUT && first_child(&lockstep) + i < ranks; i++)
        lockstep.children |= UINT64_C(1) << i;
    return lockstep;
}

static void word_send(const Lockstep *lockstep, unsigned to, uint64_t ready_ns, bool last)
{
    Word word = {lockstep->round, clock_now_ns() - lockstep->zero_ns, ready_ns, last};
    lockstep->transport->send(CHANNEL_STEP, to, 1, &word, sizeof word);
}

static void parent_tell(const Lockstep *lockstep, uint64_t ready_ns, bool last)
{
    if (lockstep->transport->rank != 0)
        word_send(lockstep, (lockstep->transport->rank - 1) / FAN_OUT, ready_ns, last);
}

/* False when the run was aborted. */
static bool word_await(Lockstep *lockstep, const _Atomic RunStatus *status, Word *word,
                       unsigned *from)
{
    while (*status == RUN_COMPLETE) {
        if (!lockstep->transport->receive(CHANNEL_STEP, word, sizeof *word, from)) {
            clock_sleep_until(clock_now_ns() + lockstep->poll_ns);
        } else if (word->round == lockstep->round) {
            uint64_t now_ns = clock_now_ns();
            lockstep->zero_ns = now_ns - MAX(now_ns - lockstep->zero_ns, word->sent_ns);
            return true;
        }
    }
    return false;
}

static bool children_hear(Lockstep *lockstep, const _Atomic RunStatus *status, uint64_t *latest_ns)
{
    Word word;
    unsigned from;
    for (uint64_t awaited = lockstep->children; awaited;) {
        if (!word_await(lockstep, status, &word, &from))
            return false;
        uint64_t child = UINT64_C(1) << (from - first_child(lockstep));
        awaited &= ~child;
        if (word.last)
            lockstep->children &= ~child;
        *latest_ns = MAX(*latest_ns, word.ready_ns);
    }
    return true;
}

/* Passes the latest time up to the root, and the root's down. */
static bool latest_settle(Lockstep *lockstep, const _Atomic RunStatus *status, uint64_t *latest_ns)
{
    parent_tell(lockstep, *latest_ns, false);
    if (lockstep->transport->rank != 0) {
        Word word;
        unsigned from;
        if (!word_await(lockstep, status, &word, &from))
            return false;
        *latest_ns = word.ready_ns;
    }
    for (unsigned i = 0; i < FAN_OUT; i++) {
        if (lockstep->children >> i & 1)
            word_send(lockstep, first_child(lockstep) + i, *latest_ns, false);
    }
    return true;
}

uint64_t lockstep_meet(Lockstep *lockstep, uint64_t ready_ns, const _Atomic RunStatus *status)
{
    uint64_t latest_ns = ready_ns - lockstep->zero_ns;
    if (!children_hear(lockstep, status, &latest_ns) ||
        !latest_settle(lockstep, status, &latest_ns))
        return clock_now_ns();
    return MAX(lockstep->zero_ns + latest_ns, ready_ns);
}

void lockstep_leave(Lockstep *lockstep, uint64_t left_ns, const _Atomic RunStatus *status)
{
    uint64_t latest_ns = left_ns ? left_ns - lockstep->zero_ns : 0;
    while (children_hear(lockstep, status, &latest_ns) && lockstep->children &&
           latest_settle(lockstep, status, &latest_ns))
        continue;
    parent_tell(lockstep, latest_ns, true);
}
