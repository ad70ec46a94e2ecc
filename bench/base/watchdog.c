#include "base/watchdog.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/thread.h"
#include "base/units.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define STALL_ENDING ", so the work was ended as stalled (--stall-timeout)"
#define TICK_NS (50 * NS_PER_MS)
#define WARNING_NS (5 * NS_PER_SECOND)
#define REMINDER_NS (15 * NS_PER_SECOND)
#define DEFAULT_TIMEOUT_NS (120 * NS_PER_SECOND)
/* What a call is still given after a stall or a signal. */
#define PATIENCE_NS (2 * NS_PER_SECOND)
#define NOTICE_NS (250 * NS_PER_MS)          /* for an old call that can break itself off */
#define MAIN_PATIENCE_NS (5 * NS_PER_SECOND) /* it may be saving the result */

static struct {
    WatchdogWarn *warn;
    WatchdogReport *report;
    _Atomic uint64_t now_ns;
    _Atomic uint64_t timeout_ns;
    _Atomic uint64_t wind_up_ns; /* when the stall or the signal came; 0 before */
    atomic_bool stalled;
    atomic_bool has_abandoned;
    atomic_bool given_up;
    Error stall; /* constant once `stalled` is set */

    pthread_mutex_t mutex; /* for the list; taken before a slot's */
    WatchSlot *slots;
} watchdog = {.timeout_ns = DEFAULT_TIMEOUT_NS, .mutex = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local WatchSlot own_slot;
static _Thread_local unsigned own_depth;
static _Thread_local bool is_main_thread;
static pthread_t main_thread;
static pthread_key_t slot_key;

uint64_t watchdog_now_ns(void)
{
    return atomic_load_explicit(&watchdog.now_ns, memory_order_relaxed);
}

void watchdog_add_slot(WatchSlot *slot)
{
    pthread_mutex_init(&slot->mutex, NULL);
    pthread_mutex_lock(&watchdog.mutex);
    slot->next = watchdog.slots;
    slot->link = &watchdog.slots;
    if (slot->next)
        slot->next->link = &slot->next;
    watchdog.slots = slot;
    pthread_mutex_unlock(&watchdog.mutex);
}

void watchdog_remove_slot(WatchSlot *slot)
{
    pthread_mutex_lock(&watchdog.mutex);
    *slot->link = slot->next;
    if (slot->next)
        slot->next->link = slot->link;
    pthread_mutex_unlock(&watchdog.mutex);
    pthread_mutex_destroy(&slot->mutex);
}

void watchdog_show(WatchSlot *slot, const WatchedCall *call)
{
    pthread_mutex_lock(&slot->mutex);
    bool abandoned = slot->abandoned;
    slot->call = *call;
    pthread_mutex_unlock(&slot->mutex);
    if (abandoned)
        for (;;)
            pause();
}

static void thread_ends(void *slot)
{
    watchdog_remove_slot(slot);
}

static void key_create(void)
{
    pthread_key_create(&slot_key, thread_ends);
}

static void thread_register(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, key_create);
    own_slot = (WatchSlot){.has_thread = true, .thread = pthread_self()};
    watchdog_add_slot(&own_slot);
    pthread_setspecific(slot_key, &own_slot);
}

void watchdog_begin_at(const char *action, const char *path, uint64_t offset)
{
    if (own_depth++ > 0)
        return;
    if (!own_slot.has_thread)
        thread_register();
    watchdog_show(&own_slot, &(WatchedCall){action, path, offset, watchdog_now_ns()});
}

void watchdog_begin(const char *action, const char *path)
{
    watchdog_begin_at(action, path, WATCHDOG_NO_OFFSET);
}

void watchdog_end(void)
{
    assert(own_depth > 0);
    if (--own_depth == 0)
        watchdog_show(&own_slot, &(WatchedCall){0});
}

/* The least that it can be: a call begins at any time within a tick. The slot is locked. */
static uint64_t call_age_ns(const WatchSlot *slot)
{
    uint64_t age_ns = watchdog_now_ns() - slot->call.started_ns;
    return slot->call.action && !slot->abandoned ? age_ns - MIN(age_ns, TICK_NS) : 0;
}

static uint64_t patience_ns(void)
{
    uint64_t timeout_ns = watchdog.timeout_ns;
    return timeout_ns ? MIN(timeout_ns, PATIENCE_NS) : PATIENCE_NS;
}

static void call_describe(const WatchedCall *call, uint64_t age_ns, Error *error)
{
    error_record(error, ERROR_DATA, 0, "%s: %s", call->path, call->action);
    if (call->offset != WATCHDOG_NO_OFFSET)
        error_append(error, " at byte %" PRIu64, call->offset);
    error_append(error, " has not returned for %s", units_seconds(clock_seconds(age_ns)).text);
}

typedef struct {
    uint64_t oldest_ns;
    Error oldest; /* described only where it is at least as old as was asked */
    uint64_t main_thread_ns;
} Ages;

static void slots_survey(uint64_t described_ns, Ages *ages)
{
    pthread_mutex_lock(&watchdog.mutex);
    for (WatchSlot *slot = watchdog.slots; slot; slot = slot->next) {
        pthread_mutex_lock(&slot->mutex);
        uint64_t age_ns = call_age_ns(slot);
        if (age_ns > ages->oldest_ns && age_ns >= described_ns) {
            ages->oldest_ns = age_ns;
            ages->oldest.kind = ERROR_NONE;
            call_describe(&slot->call, age_ns, &ages->oldest);
        }
        if (slot->has_thread && pthread_equal(slot->thread, main_thread))
            ages->main_thread_ns = age_ns;
        pthread_mutex_unlock(&slot->mutex);
    }
    pthread_mutex_unlock(&watchdog.mutex);
}

static void process_end(void)
{
    Error error = {0};
    (void)(interrupt_check(&error) && watchdog_check(&error));
    watchdog.report(&error);
    _exit((int)error.kind + (error.kind == ERROR_INTERRUPTED ? interrupt_signal() : 0));
}

static void tick_take(uint64_t *warning_due_ns)
{
    uint64_t timeout_ns = watchdog.timeout_ns;
    Ages ages = {0};
    slots_survey(timeout_ns ? MIN(WARNING_NS, timeout_ns / 2) : WARNING_NS, &ages);
    if (ages.oldest_ns > 0 && !watchdog.stalled) {
        if (timeout_ns > 0 && ages.oldest_ns >= timeout_ns) {
            watchdog.stall = ages.oldest;
            error_append(&watchdog.stall, STALL_ENDING);
            watchdog.stalled = true;
        } else if (watchdog_now_ns() >= *warning_due_ns) {
            watchdog.warn("storage is stalled: %s", ages.oldest.message);
            *warning_due_ns = watchdog_now_ns() + REMINDER_NS;
        }
    }
    if (!watchdog.wind_up_ns && (watchdog.stalled || interrupt_signal()))
        watchdog.wind_up_ns = watchdog_now_ns();
    if (watchdog.wind_up_ns && ages.main_thread_ns >= MAIN_PATIENCE_NS)
        process_end();
}

static void *watchdog_main(void *unused)
{
    (void)unused;
    for (uint64_t warning_due_ns = 0;;) {
        uint64_t before_ns = clock_now_ns();
        clock_sleep_until(before_ns + TICK_NS);
        /* A much longer sleep means that the process was stopped, and its calls with it. */
        watchdog.now_ns += MIN(clock_now_ns() - before_ns, 2 * TICK_NS);
        tick_take(&warning_due_ns);
    }
    return NULL;
}

bool watchdog_start(WatchdogWarn *warn, WatchdogReport *report, Error *error)
{
    assert(!watchdog.warn);
    watchdog.warn = warn;
    watchdog.report = report;
    main_thread = pthread_self();
    is_main_thread = true;
    pthread_t thread;
    int failure = thread_start(&thread, "watchdog", watchdog_main, NULL);
    if (failure)
        return error_system(error, failure, "cannot start the watchdog's thread");
    pthread_detach(thread);
    return true;
}

void watchdog_set_timeout(uint64_t timeout_ns)
{
    watchdog.timeout_ns = timeout_ns;
}

bool watchdog_check(Error *error)
{
    return !watchdog.stalled || error_set(error, ERROR_DATA, "%s", watchdog.stall.message);
}

static bool thread_abandon(pthread_t thread)
{
    bool abandoned = false;
    pthread_mutex_lock(&watchdog.mutex);
    for (WatchSlot *slot = watchdog.slots; slot && !abandoned; slot = slot->next) {
        if (!slot->has_thread || !pthread_equal(slot->thread, thread))
            continue;
        pthread_mutex_lock(&slot->mutex);
        abandoned = call_age_ns(slot) >= patience_ns() &&
                    watchdog_now_ns() - watchdog.wind_up_ns >= NOTICE_NS;
        slot->abandoned |= abandoned;
        if (abandoned && slot->call.started_ns >= watchdog.wind_up_ns)
            watchdog.given_up = true;
        pthread_mutex_unlock(&slot->mutex);
    }
    pthread_mutex_unlock(&watchdog.mutex);
    return abandoned;
}

bool watchdog_join(pthread_t thread)
{
    while (!watchdog.wind_up_ns || !thread_abandon(thread)) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        uint64_t nanoseconds = (uint64_t)deadline.tv_nsec + TICK_NS;
        deadline.tv_sec += (time_t)(nanoseconds / NS_PER_SECOND);
        deadline.tv_nsec = (long)(nanoseconds % NS_PER_SECOND);
        if (pthread_timedjoin_np(thread, NULL, &deadline) != ETIMEDOUT)
            return true;
    }
    watchdog.has_abandoned = true;
    pthread_detach(thread);
    return false;
}

typedef struct {
    void (*task)(void *context);
    void *context;
} Errand;

static void *errand_main(void *argument)
{
    const Errand *errand = argument;
    errand->task(errand->context);
    return NULL;
}

bool watchdog_is_main_thread(void)
{
    return is_main_thread;
}

bool watchdog_run(void (*task)(void *context), void *context)
{
    pthread_t thread;
    Errand errand = {task, context};
    if (is_main_thread && thread_start(&thread, "errand", errand_main, &errand) == 0)
        return watchdog_join(thread);
    task(context);
    return true;
}

bool watchdog_has_given_up(void)
{
    return watchdog.given_up;
}

bool watchdog_caused(const Error *error)
{
    return error->kind == ERROR_DATA && strstr(error->message, STALL_ENDING);
}

void watchdog_abandon_threads(void)
{
    watchdog.has_abandoned = true;
}

bool watchdog_has_abandoned(void)
{
    return watchdog.has_abandoned;
}

void watchdog_free(void *buffer)
{
    if (!watchdog.has_abandoned)
        free(buffer);
}
