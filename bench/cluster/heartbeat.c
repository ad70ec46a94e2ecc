#include "cluster/heartbeat.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/thread.h"
#include "base/units.h"
#include "base/watchdog.h"
#include "console/console.h"

#include <signal.h>
#include <stdlib.h>

/* Time is counted in ticks, so that a job that is suspended as a whole finds nobody silent. */
#define TICK_NS (50 * NS_PER_MS)
enum {
    BEAT_TICKS = 10,
    TIMEOUT_TICKS = 300,
    /* When a rank dies, Open MPI sends the others SIGTERM, and SIGKILL a second later. */
    TERMINATED_TIMEOUT_TICKS = 8,
    /* For all ranks to stop after an alarm. One that is writing or listing files does not look. */
    WIND_UP_TICKS = 200,
};

typedef struct {
    uint64_t alarm_round; /* 0, or the last that had one */
    bool terminated;      /* the leader has had SIGTERM, and wants a beat at every tick */
    Failure failure;      /* sent to the leader only, and only during an alarm */
} Beat;

typedef struct {
    uint64_t silent_ticks;
    bool lost;
} Peer;

struct Heartbeat {
    const Transport *transport;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t stopped;
    bool stopping;
    uint64_t timeout_ticks;
    bool stall_told;
    uint64_t round;
    Beat own;
    uint64_t alarm_ticks;
    Failure loss; /* the first */
    Peer peers[]; /* by rank; a follower watches only the leader */
};

void failure_name_rank(Failure *failure, const Transport *transport)
{
    error_prefix(&failure->error, "rank %u on %s", failure->rank,
                 transport->hosts[failure->rank].text);
}

static bool is_alarmed(const Heartbeat *heartbeat)
{
    return heartbeat->own.alarm_round >= heartbeat->round;
}

static void beat_send(const Heartbeat *heartbeat)
{
    const Transport *transport = heartbeat->transport;
    size_t brief = offsetof(Beat, failure);
    if (transport->rank != 0)
        transport->send(CHANNEL_HEARTBEAT, 0, 1, &heartbeat->own,
                        is_alarmed(heartbeat) ? sizeof heartbeat->own : brief);
    else
        transport->send(CHANNEL_HEARTBEAT, 1, transport->size - 1, &heartbeat->own, brief);
}

static void alarm_take(Heartbeat *heartbeat, const Beat *beat)
{
    if (beat->alarm_round < heartbeat->round || beat->alarm_round <= heartbeat->own.alarm_round)
        return;
    heartbeat->own.alarm_round = beat->alarm_round;
    heartbeat->own.failure = beat->failure;
    heartbeat->alarm_ticks = 0;
    beat_send(heartbeat);
}

static void job_abort(const Heartbeat *heartbeat, Failure failure)
{
    failure_name_rank(&failure, heartbeat->transport);
    console_error(&failure.error);
    heartbeat->transport->abort((int)failure.error.kind +
                                (failure.error.kind == ERROR_INTERRUPTED ? failure.signal : 0));
}

static void peer_lose(Heartbeat *heartbeat, unsigned rank)
{
    Beat beat = {.alarm_round = heartbeat->round, .failure.rank = rank};
    error_record(&beat.failure.error, ERROR_DATA, 0,
                 "no heartbeat for %s: it was killed, or it hangs, or its host or network is down",
                 units_seconds(clock_seconds(heartbeat->peers[rank].silent_ticks * TICK_NS)).text);
    if (rank == 0)
        job_abort(heartbeat, beat.failure);
    heartbeat->peers[rank].lost = true;
    if (heartbeat->loss.error.kind == ERROR_NONE)
        heartbeat->loss = beat.failure;
    alarm_take(heartbeat, &beat);
}

static void silences_count(Heartbeat *heartbeat)
{
    const Transport *transport = heartbeat->transport;
    if (transport->rank != 0) {
        /* Rank 1 speaks for the followers, unless it has gone too. */
        if (++heartbeat->peers[0].silent_ticks >
            heartbeat->timeout_ticks * (transport->rank == 1 ? 1 : 2))
            peer_lose(heartbeat, 0);
        return;
    }
    bool newly_terminated = !heartbeat->own.terminated && interrupt_signal() == SIGTERM;
    if (newly_terminated) {
        heartbeat->own.terminated = true;
        beat_send(heartbeat);
    }
    uint64_t timeout_ticks =
        heartbeat->own.terminated ? TERMINATED_TIMEOUT_TICKS : heartbeat->timeout_ticks;
    for (unsigned rank = 1; rank < transport->size; rank++) {
        Peer *peer = &heartbeat->peers[rank];
        peer->silent_ticks = newly_terminated ? 0 : peer->silent_ticks + 1;
        if (!peer->lost && peer->silent_ticks >= timeout_ticks)
            peer_lose(heartbeat, rank);
    }
}

/* The rank's own threads may all be stuck, so the others hear of a stall from here. */
static void stall_tell(Heartbeat *heartbeat)
{
    Beat beat = {.alarm_round = heartbeat->round, .failure.rank = heartbeat->transport->rank};
    if (heartbeat->stall_told || watchdog_check(&beat.failure.error))
        return;
    heartbeat->stall_told = true;
    alarm_take(heartbeat, &beat);
}

static void tick_take(Heartbeat *heartbeat, uint64_t tick)
{
    const Transport *transport = heartbeat->transport;
    Beat beat = {0};
    for (unsigned from; transport->receive(CHANNEL_HEARTBEAT, &beat, sizeof beat, &from);) {
        heartbeat->peers[from].silent_ticks = 0;
        heartbeat->own.terminated |= beat.terminated;
        alarm_take(heartbeat, &beat);
    }
    silences_count(heartbeat);
    stall_tell(heartbeat);
    bool hurried = transport->rank != 0 && heartbeat->own.terminated;
    if (tick % BEAT_TICKS == 0 || hurried)
        beat_send(heartbeat);
    if (transport->rank == 0 && is_alarmed(heartbeat) && ++heartbeat->alarm_ticks > WIND_UP_TICKS)
        job_abort(heartbeat, heartbeat->own.failure);
}

static void *heartbeat_main(void *argument)
{
    Heartbeat *heartbeat = argument;
    pthread_mutex_lock(&heartbeat->mutex);
    for (uint64_t tick = 0; !heartbeat->stopping; tick++) {
        tick_take(heartbeat, tick);
        uint64_t due_ns = clock_now_ns() + TICK_NS;
        while (!heartbeat->stopping &&
               condition_wait_until(&heartbeat->stopped, &heartbeat->mutex, due_ns))
            continue;
    }
    pthread_mutex_unlock(&heartbeat->mutex);
    return NULL;
}

Heartbeat *heartbeat_start(const Transport *transport, Error *error)
{
    Heartbeat *heartbeat = calloc(1, sizeof *heartbeat + transport->size * sizeof(Peer));
    if (!heartbeat) {
        error_no_memory(error);
        return NULL;
    }
    *heartbeat = (Heartbeat){.transport = transport, .timeout_ticks = TIMEOUT_TICKS, .round = 1};
    pthread_mutex_init(&heartbeat->mutex, NULL);
    condition_init(&heartbeat->stopped);
    int failure = thread_start(&heartbeat->thread, "heartbeat", heartbeat_main, heartbeat);
    if (!failure)
        return heartbeat;
    error_system(error, failure, "cannot start the heartbeat's thread");
    free(heartbeat);
    return NULL;
}

void heartbeat_stop(Heartbeat *heartbeat)
{
    pthread_mutex_lock(&heartbeat->mutex);
    heartbeat->stopping = true;
    pthread_cond_signal(&heartbeat->stopped);
    pthread_mutex_unlock(&heartbeat->mutex);
    pthread_join(heartbeat->thread, NULL);
    free(heartbeat);
}

void heartbeat_set_timeout(Heartbeat *heartbeat, uint64_t timeout_ns)
{
    pthread_mutex_lock(&heartbeat->mutex);
    heartbeat->timeout_ticks = timeout_ns / TICK_NS;
    pthread_mutex_unlock(&heartbeat->mutex);
}

uint64_t heartbeat_round(Heartbeat *heartbeat)
{
    pthread_mutex_lock(&heartbeat->mutex);
    uint64_t round = heartbeat->round;
    pthread_mutex_unlock(&heartbeat->mutex);
    return round;
}

void heartbeat_next_round(Heartbeat *heartbeat)
{
    pthread_mutex_lock(&heartbeat->mutex);
    heartbeat->round++;
    pthread_mutex_unlock(&heartbeat->mutex);
}

void heartbeat_raise(Heartbeat *heartbeat, const Failure *failure)
{
    pthread_mutex_lock(&heartbeat->mutex);
    alarm_take(heartbeat, &(Beat){.alarm_round = heartbeat->round, .failure = *failure});
    pthread_mutex_unlock(&heartbeat->mutex);
}

bool heartbeat_is_alarmed(Heartbeat *heartbeat)
{
    pthread_mutex_lock(&heartbeat->mutex);
    bool alarmed = is_alarmed(heartbeat);
    pthread_mutex_unlock(&heartbeat->mutex);
    return alarmed;
}

bool heartbeat_failure(Heartbeat *heartbeat, Failure *failure)
{
    pthread_mutex_lock(&heartbeat->mutex);
    bool lost = heartbeat->loss.error.kind != ERROR_NONE;
    bool failed = lost || is_alarmed(heartbeat);
    if (failed)
        *failure = lost ? heartbeat->loss : heartbeat->own.failure;
    pthread_mutex_unlock(&heartbeat->mutex);
    return failed;
}

bool heartbeat_is_lost(Heartbeat *heartbeat, unsigned rank)
{
    pthread_mutex_lock(&heartbeat->mutex);
    bool lost = heartbeat->peers[rank].lost;
    pthread_mutex_unlock(&heartbeat->mutex);
    return lost;
}

bool heartbeat_has_losses(Heartbeat *heartbeat)
{
    pthread_mutex_lock(&heartbeat->mutex);
    bool losses = heartbeat->loss.error.kind != ERROR_NONE;
    pthread_mutex_unlock(&heartbeat->mutex);
    return losses;
}
