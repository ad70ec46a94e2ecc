#include "cluster/pace.h"

#include "cluster/exchange.h"
#include "cluster/lockstep.h"

#include <math.h>
#include <string.h>

/* Every meeting during a run is the same exchange, so a rank that fails at any point meets the
 * others at whichever comes next, and a sleeping rank need not know how many there are. */
typedef struct {
    double seconds; /* on the clock; the answer has the greatest */
    uint64_t finished;
} RankPosition;

typedef struct {
    const RunRequest *request;
    bool ended; /* for all ranks, with this error if any */
    Error error;
    double idle_seconds;
    Lockstep lockstep;
} Pace;

static void position_take(void *context, unsigned rank, const void *bytes, size_t size)
{
    (void)rank;
    RankPosition *furthest = context;
    RankPosition position = {0};
    if (size == sizeof position)
        memcpy(&position, bytes, size);
    furthest->seconds = fmax(furthest->seconds, position.seconds);
    furthest->finished |= position.finished;
}

static void position_answer(void *furthest, Text *answer, Error *error)
{
    (void)error;
    text_append_bytes(answer, furthest, sizeof(RankPosition));
}

static bool positions_meet(Pace *pace, RankPosition *position, Error *error)
{
    RankPosition furthest = {0};
    Exchange exchange = {PURPOSE_KEEP_PACE,     position,
                         sizeof *position,      .context = &furthest,
                         .take = position_take, .answer = position_answer};
    Text answer;
    bool met = exchange_run(&exchange, &answer, error);
    if (met)
        memcpy(position, answer.data, sizeof *position);
    text_free(&answer);
    pace->ended = !met || position->finished;
    pace->error = *error;
    return met;
}

/* So that no rank fills its cache, or reads, while another still does the opposite. */
static bool on_prepare(void *pace, Error *error)
{
    return positions_meet(pace, &(RankPosition){0}, error);
}

/* Ranks that have waited long poll seldom. All are alert for a second meeting. */
static bool on_start(void *context, Error *error)
{
    Pace *pace = context;
    for (int meeting = 0; meeting < 2; meeting++) {
        if (!positions_meet(pace, &(RankPosition){0}, error))
            return false;
    }
    pace->lockstep = lockstep_begin(exchange_transport(), pace->request->ranks,
                                    heartbeat_round(exchange_heartbeat()),
                                    pace->request->workload->accelerators.step_ns);
    return true;
}

static bool on_pause(void *context, double *seconds, Error *error)
{
    Pace *pace = context;
    RankPosition position = {.seconds = *seconds};
    if (!positions_meet(pace, &position, error))
        return false;
    pace->idle_seconds += position.seconds - *seconds;
    *seconds = position.seconds;
    return true;
}

static bool on_tick(void *pace, Error *error)
{
    (void)pace;
    return !heartbeat_is_alarmed(exchange_heartbeat()) ||
           error_set(error, ERROR_INTERRUPTED, "stopped because another rank failed");
}

static uint64_t on_meet(void *pace, uint64_t ready_ns, const _Atomic RunStatus *status)
{
    return lockstep_meet(&((Pace *)pace)->lockstep, ready_ns, status);
}

static void on_leave(void *pace, uint64_t left_ns, const _Atomic RunStatus *status)
{
    lockstep_leave(&((Pace *)pace)->lockstep, left_ns, status);
}

static void on_record(void *pace, const RecordView *record)
{
    const RunHooks *hooks = &((Pace *)pace)->request->hooks;
    hooks->record(hooks->context, record);
}

static void on_damage(void *pace, const Damage *damage)
{
    const RunHooks *hooks = &((Pace *)pace)->request->hooks;
    hooks->damage(hooks->context, damage);
}

static RunHooks hooks_make(Pace *pace)
{
    return (RunHooks){
        .context = pace,
        .prepare = on_prepare,
        .start = on_start,
        .pause = on_pause,
        .tick = on_tick,
        .meet = on_meet,
        .leave = on_leave,
        .record = pace->request->hooks.record ? on_record : NULL,
        .damage = pace->request->hooks.damage ? on_damage : NULL,
    };
}

Measurement *pace_run(const RunRequest *request, const LoadType *const *loads, double *idle_seconds,
                      Error *error)
{
    Pace pace = {.request = request};
    RunRequest paced = *request;
    if (exchange_transport())
        paced.hooks = hooks_make(&pace);
    bool active = request->rank < request->ranks;
    Measurement *measurement = active ? meter_run(&paced, loads, error) : NULL;
    if (measurement && measurement->status != RUN_COMPLETE)
        *error = measurement->error;
    while (!pace.ended)
        positions_meet(&pace, &(RankPosition){.finished = active}, error);
    *error = pace.error;
    *idle_seconds = pace.idle_seconds;
    return measurement;
}
