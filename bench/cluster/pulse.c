#include "cluster/pulse.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/units.h"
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

struct Pulse {
    const Transport *transport;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t stopped;
    bool stopping;
    uint64_t timeout_ticks;
    clockid_t main_clock;
    struct timespec main_cpu;
    uint64_t stalled_ticks;
    uint64_t stall_timeout_ticks;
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

static bool is_alarmed(const Pulse *pulse)
{
    return pulse->own.alarm_round >= pulse->round;
}

static void beat_send(const Pulse *pulse)
{
    const Transport *transport = pulse->transport;
    size_t brief = offsetof(Beat, failure);
    if (transport->rank != 0)
        transport->send(CHANNEL_PULSE, 0, 1, &pulse->own,
                        is_alarmed(pulse) ? sizeof pulse->own : brief);
    else
        transport->send(CHANNEL_PULSE, 1, transport->size - 1, &pulse->own, brief);
}

static void alarm_take(Pulse *pulse, const Beat *beat)
{
    if (beat->alarm_round < pulse->round || beat->alarm_round <= pulse->own.alarm_round)
        return;
    pulse->own.alarm_round = beat->alarm_round;
    pulse->own.failure = beat->failure;
    pulse->alarm_ticks = 0;
    beat_send(pulse);
}

static void job_abort(const Pulse *pulse, Failure failure)
{
    failure_name_rank(&failure, pulse->transport);
    console_error(&failure.error);
    pulse->transport->abort((int)failure.error.kind +
                            (failure.error.kind == ERROR_INTERRUPTED ? failure.signal : 0));
}

static void peer_lose(Pulse *pulse, unsigned rank)
{
    Beat beat = {.alarm_round = pulse->round, .failure.rank = rank};
    error_record(&beat.failure.error, ERROR_DATA, 0,
                 "no heartbeat for %s: it was killed, or it hangs, or its host or network is down",
                 units_seconds(clock_seconds(pulse->peers[rank].silent_ticks * TICK_NS)).text);
    if (rank == 0)
        job_abort(pulse, beat.failure);
    pulse->peers[rank].lost = true;
    if (pulse->loss.error.kind == ERROR_NONE)
        pulse->loss = beat.failure;
    alarm_take(pulse, &beat);
}

static void silences_count(Pulse *pulse)
{
    const Transport *transport = pulse->transport;
    if (transport->rank != 0) {
        /* Rank 1 speaks for the followers, unless it has gone too. */
        if (++pulse->peers[0].silent_ticks > pulse->timeout_ticks * (transport->rank == 1 ? 1 : 2))
            peer_lose(pulse, 0);
        return;
    }
    bool newly_terminated = !pulse->own.terminated && interrupt_signal() == SIGTERM;
    if (newly_terminated) {
        pulse->own.terminated = true;
        beat_send(pulse);
    }
    uint64_t timeout_ticks =
        pulse->own.terminated ? TERMINATED_TIMEOUT_TICKS : pulse->timeout_ticks;
    for (unsigned rank = 1; rank < transport->size; rank++) {
        Peer *peer = &pulse->peers[rank];
        peer->silent_ticks = newly_terminated ? 0 : peer->silent_ticks + 1;
        if (!peer->lost && peer->silent_ticks >= timeout_ticks)
            peer_lose(pulse, rank);
    }
}

static void stall_count(Pulse *pulse)
{
    struct timespec cpu = {0};
    clock_gettime(pulse->main_clock, &cpu);
    bool still = cpu.tv_sec == pulse->main_cpu.tv_sec && cpu.tv_nsec == pulse->main_cpu.tv_nsec;
    pulse->main_cpu = cpu;
    pulse->stalled_ticks = still ? pulse->stalled_ticks + 1 : 0;
    if (pulse->stall_timeout_ticks == 0 || pulse->stalled_ticks != pulse->stall_timeout_ticks)
        return;
    Beat beat = {.alarm_round = pulse->round, .failure.rank = pulse->transport->rank};
    error_record(&beat.failure.error, ERROR_DATA, 0,
                 "listing or evicting the dataset has hung for %s, so the job was ended as "
                 "stalled (--stall-timeout); check that host's mount",
                 units_seconds(clock_seconds(pulse->stalled_ticks * TICK_NS)).text);
    alarm_take(pulse, &beat);
}

static void tick_take(Pulse *pulse, uint64_t tick)
{
    const Transport *transport = pulse->transport;
    Beat beat = {0};
    for (unsigned from; transport->receive(CHANNEL_PULSE, &beat, sizeof beat, &from);) {
        pulse->peers[from].silent_ticks = 0;
        pulse->own.terminated |= beat.terminated;
        alarm_take(pulse, &beat);
    }
    silences_count(pulse);
    stall_count(pulse);
    bool hurried = transport->rank != 0 && pulse->own.terminated;
    if (tick % BEAT_TICKS == 0 || hurried)
        beat_send(pulse);
    if (transport->rank == 0 && is_alarmed(pulse) && ++pulse->alarm_ticks > WIND_UP_TICKS)
        job_abort(pulse, pulse->own.failure);
}

static void *pulse_main(void *argument)
{
    Pulse *pulse = argument;
    pthread_mutex_lock(&pulse->mutex);
    for (uint64_t tick = 0; !pulse->stopping; tick++) {
        tick_take(pulse, tick);
        uint64_t due_ns = clock_now_ns() + TICK_NS;
        while (!pulse->stopping && condition_wait_until(&pulse->stopped, &pulse->mutex, due_ns))
            continue;
    }
    pthread_mutex_unlock(&pulse->mutex);
    return NULL;
}

Pulse *pulse_start(const Transport *transport, Error *error)
{
    Pulse *pulse = calloc(1, sizeof *pulse + transport->size * sizeof(Peer));
    if (!pulse) {
        error_no_memory(error);
        return NULL;
    }
    *pulse = (Pulse){.transport = transport, .timeout_ticks = TIMEOUT_TICKS, .round = 1};
    pthread_getcpuclockid(pthread_self(), &pulse->main_clock);
    pthread_mutex_init(&pulse->mutex, NULL);
    condition_init(&pulse->stopped);
    int failure = pthread_create(&pulse->thread, NULL, pulse_main, pulse);
    if (!failure)
        return pulse;
    error_system(error, failure, "cannot start the heartbeat's thread");
    free(pulse);
    return NULL;
}

void pulse_stop(Pulse *pulse)
{
    pthread_mutex_lock(&pulse->mutex);
    pulse->stopping = true;
    pthread_cond_signal(&pulse->stopped);
    pthread_mutex_unlock(&pulse->mutex);
    pthread_join(pulse->thread, NULL);
    free(pulse);
}

void pulse_set_timeout(Pulse *pulse, uint64_t timeout_ns)
{
    pthread_mutex_lock(&pulse->mutex);
    pulse->timeout_ticks = timeout_ns / TICK_NS;
    pthread_mutex_unlock(&pulse->mutex);
}

void pulse_set_stall_timeout(Pulse *pulse, uint64_t timeout_ns)
{
    pthread_mutex_lock(&pulse->mutex);
    /* A sound thread may sleep for some ticks. */
    pulse->stall_timeout_ticks = timeout_ns ? MAX(timeout_ns, NS_PER_SECOND) / TICK_NS : 0;
    pthread_mutex_unlock(&pulse->mutex);
}

uint64_t pulse_round(Pulse *pulse)
{
    pthread_mutex_lock(&pulse->mutex);
    uint64_t round = pulse->round;
    pthread_mutex_unlock(&pulse->mutex);
    return round;
}

void pulse_next_round(Pulse *pulse)
{
    pthread_mutex_lock(&pulse->mutex);
    pulse->round++;
    pthread_mutex_unlock(&pulse->mutex);
}

void pulse_raise(Pulse *pulse, const Failure *failure)
{
    pthread_mutex_lock(&pulse->mutex);
    alarm_take(pulse, &(Beat){.alarm_round = pulse->round, .failure = *failure});
    pthread_mutex_unlock(&pulse->mutex);
}

bool pulse_is_alarmed(Pulse *pulse)
{
    pthread_mutex_lock(&pulse->mutex);
    bool alarmed = is_alarmed(pulse);
    pthread_mutex_unlock(&pulse->mutex);
    return alarmed;
}

bool pulse_failure(Pulse *pulse, Failure *failure)
{
    pthread_mutex_lock(&pulse->mutex);
    bool lost = pulse->loss.error.kind != ERROR_NONE;
    bool failed = lost || is_alarmed(pulse);
    if (failed)
        *failure = lost ? pulse->loss : pulse->own.failure;
    pthread_mutex_unlock(&pulse->mutex);
    return failed;
}

bool pulse_is_lost(Pulse *pulse, unsigned rank)
{
    pthread_mutex_lock(&pulse->mutex);
    bool lost = pulse->peers[rank].lost;
    pthread_mutex_unlock(&pulse->mutex);
    return lost;
}

bool pulse_has_losses(Pulse *pulse)
{
    pthread_mutex_lock(&pulse->mutex);
    bool losses = pulse->loss.error.kind != ERROR_NONE;
    pthread_mutex_unlock(&pulse->mutex);
    return losses;
}
