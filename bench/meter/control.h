/* How the threads of a run start together, stop, and tell the main thread that they are done. */
#pragma once

#include "measure/measurement.h"

#include <pthread.h>
#include <stdatomic.h>

/* Threads that have not yet... */
typedef enum {
    PENDING_READY,  /* allocated their memory */
    PENDING_WORK,   /* delivered or consumed their last batch; the clock runs until they have */
    PENDING_REPORT, /* handed in what they measured */
    PENDING_IO,     /* got back all their requests */
    PENDING_COUNT,
} Pending;

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;   /* for the main thread */
    pthread_cond_t announced; /* for the others */
    unsigned pending[PENDING_COUNT];
    bool started;
    bool dismissed;
    atomic_bool stopping; /* read no more, and begin no step */
    _Atomic RunStatus status;
    Error error;
    bool held;
    uint64_t released_ns;   /* when the last hold ended */
    uint64_t busy_until_ns; /* the end of the latest step that has begun */
    uint64_t zero_ns;       /* when the run's clock would have shown 0, had it never paused */
} Control;

void control_init(Control *control);

/* Ends the run early. The first status and error win. Any thread may call it. */
void control_abort(Control *control, RunStatus status, const Error *error);

static inline bool control_stopping(const Control *control)
{
    return atomic_load_explicit(&control->stopping, memory_order_relaxed);
}

static inline double control_seconds(const Control *control, uint64_t at_ns)
{
    return (double)(at_ns - control->zero_ns) / 1e9;
}

/* For the main thread. control_wait is true when none is pending; it is false at the deadline and,
 * with UNLESS_ABORTED, as soon as the run is aborted. */
void control_expect(Control *control, Pending what);
bool control_wait(Control *control, Pending what, uint64_t deadline_ns, bool unless_aborted);
void control_start(Control *control, uint64_t zero_ns);
void control_stop(Control *control);
void control_dismiss(Control *control);

/* For the other threads. control_await_start is false when the run is off. */
void control_done(Control *control, Pending what);
bool control_await_start(Control *control);
void control_await_dismissal(Control *control);

/* False when it ended early: at an abort or, with UNLESS_STOPPING, at any stop. */
bool control_sleep_until(Control *control, uint64_t deadline_ns, bool unless_stopping);

/* For a load that stops the accelerators, as a blocking checkpoint does. control_hold returns when
 * their steps are over, or false once the run is stopping; control_release follows either way. */
bool control_hold(Control *control);
void control_release(Control *control);

/* For an accelerator that is ready at READY_NS: waits out a hold. Gives when the step begins. */
uint64_t control_begin_step(Control *control, uint64_t ready_ns, uint64_t step_ns);
