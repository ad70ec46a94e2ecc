/* Threads stand in for ranks, enough of them for a tree of three levels. */
#include "unit.h"

#include "base/array.h"
#include "base/clock.h"
#include "cluster/lockstep.h"

enum { RANKS = 40, STEPS = 6, LETTERS = 256, ROUND = 7 };

typedef struct {
    unsigned from;
    char bytes[64];
} Letter;

typedef struct {
    Transport transport;
    unsigned steps;
    uint64_t ready_ns[STEPS];
    uint64_t begin_ns[STEPS];
    uint64_t returned_ns[STEPS];
    Letter letters[LETTERS];
    size_t sent;
    size_t received;
} Rank;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Rank ranks[RANKS];
static _Thread_local Rank *self;
static _Atomic RunStatus status;

static void letter_send(Channel channel, unsigned to, unsigned count, const void *bytes,
                        size_t size)
{
    (void)channel;
    (void)count;
    pthread_mutex_lock(&mutex);
    Letter *letter = &ranks[to].letters[ranks[to].sent++ % LETTERS];
    letter->from = self->transport.rank;
    memcpy(letter->bytes, bytes, size);
    pthread_mutex_unlock(&mutex);
}

static bool letter_receive(Channel channel, void *bytes, size_t size, unsigned *from)
{
    (void)channel;
    pthread_mutex_lock(&mutex);
    bool waiting = self->received < self->sent;
    if (waiting) {
        const Letter *letter = &self->letters[self->received++ % LETTERS];
        *from = letter->from;
        memcpy(bytes, letter->bytes, size);
    }
    pthread_mutex_unlock(&mutex);
    return waiting;
}

static int ranks_reset(void **state)
{
    (void)state;
    status = RUN_COMPLETE;
    for (unsigned i = 0; i < RANKS; i++)
        ranks[i] = (Rank){.transport = {i, RANKS, .send = letter_send, .receive = letter_receive}};
    return 0;
}

static void *rank_main(void *rank)
{
    self = rank;
    Lockstep lockstep = lockstep_begin(&self->transport, RANKS, ROUND, 8 * NS_PER_MS);
    for (unsigned step = 0; step < self->steps; step++) {
        if (self->transport.rank == RANKS - 1 - step)
            clock_sleep_until(clock_now_ns() + 20 * NS_PER_MS);
        self->ready_ns[step] = clock_now_ns();
        self->begin_ns[step] = lockstep_meet(&lockstep, self->ready_ns[step], &status);
        self->returned_ns[step] = clock_now_ns();
    }
    lockstep_leave(&lockstep, 0, &status);
    return NULL;
}

TEST(no_step_begins_before_all_who_remain_are_ready)
{
    pthread_t threads[RANKS];
    for (unsigned i = 0; i < RANKS; i++) {
        ranks[i].steps = i >= RANKS - STEPS ? STEPS : i % STEPS; /* the tree's top leaves first */
        assert_int_equal(pthread_create(&threads[i], NULL, rank_main, &ranks[i]), 0);
    }
    for (unsigned i = 0; i < RANKS; i++)
        pthread_join(threads[i], NULL);
    for (unsigned step = 0; step < STEPS; step++) {
        uint64_t latest_ns = 0;
        for (unsigned i = 0; i < RANKS; i++)
            latest_ns = MAX(latest_ns, ranks[i].ready_ns[step]);
        for (const Rank *rank = ranks; rank < ranks + RANKS; rank++) {
            if (step >= rank->steps)
                continue;
            assert_true(rank->returned_ns[step] >= latest_ns);
            assert_in_range(rank->begin_ns[step], rank->ready_ns[step], rank->returned_ns[step]);
        }
    }
}

/* Rank 1 of two says that it is ready, and rank 0 hears of it 30 ms later. */
static void follower_play(uint64_t round, uint64_t zero_ns, uint64_t ready_ns)
{
    self = &ranks[1];
    Lockstep lockstep = lockstep_begin(&self->transport, 2, round, NS_PER_MS);
    lockstep.zero_ns = zero_ns;
    status = RUN_INTERRUPTED; /* so that it does not wait for the answer */
    lockstep_meet(&lockstep, ready_ns, &status);
    status = RUN_COMPLETE;
    self = &ranks[0];
    clock_sleep_until(clock_now_ns() + 30 * NS_PER_MS);
}

TEST(a_step_begins_when_the_last_was_ready_and_not_when_that_was_heard)
{
    Lockstep leader = lockstep_begin(&ranks[0].transport, 2, ROUND, NS_PER_MS);
    follower_play(ROUND - 1, leader.zero_ns, leader.zero_ns + 99); /* an earlier run's */
    uint64_t ready_ns = clock_now_ns();
    follower_play(ROUND, leader.zero_ns, ready_ns);
    assert_int_equal(lockstep_meet(&leader, leader.zero_ns, &status), ready_ns);
}

TEST(a_clock_that_is_ahead_costs_no_more_than_a_message_takes)
{
    Lockstep leader = lockstep_begin(&ranks[0].transport, 2, ROUND, NS_PER_MS);
    follower_play(ROUND, leader.zero_ns - 3600 * NS_PER_SECOND, clock_now_ns());
    uint64_t begin_ns = lockstep_meet(&leader, leader.zero_ns, &status);
    assert_true(begin_ns <= clock_now_ns());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(no_step_begins_before_all_who_remain_are_ready, ranks_reset),
        cmocka_unit_test_setup(a_step_begins_when_the_last_was_ready_and_not_when_that_was_heard,
                               ranks_reset),
        cmocka_unit_test_setup(a_clock_that_is_ahead_costs_no_more_than_a_message_takes,
                               ranks_reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
