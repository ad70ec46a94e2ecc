#include "meter/control.h"

#include "base/array.h"
#include "base/clock.h"

#include <assert.h>

void control_init(Control *control)
{
    *control = (Control){.status = RUN_COMPLETE};
    pthread_mutex_init(&control->mutex, NULL);
    condition_init(&control->changed);
    condition_init(&control->announced);
}

/* The caller holds the mutex, and this releases it. */
static void all_tell(Control *control)
{
    pthread_cond_broadcast(&control->changed);
    pthread_cond_broadcast(&control->announced);
    pthread_mutex_unlock(&control->mutex);
}

void control_abort(Control *control, RunStatus status, const Error *error)
{
    assert(status != RUN_COMPLETE && error->kind != ERROR_NONE);
    pthread_mutex_lock(&control->mutex);
    if (control->status == RUN_COMPLETE) {
        control->error = *error;
        control->status = status;
    }
    control->stopping = true;
    all_tell(control);
}

void control_expect(Control *control, Pending what)
{
    pthread_mutex_lock(&control->mutex);
    control->pending[what]++;
    pthread_mutex_unlock(&control->mutex);
}

bool control_wait(Control *control, Pending what, uint64_t deadline_ns, bool unless_aborted)
{
    pthread_mutex_lock(&control->mutex);
    while (control->pending[what] > 0 && !(unless_aborted && control->status != RUN_COMPLETE) &&
           condition_wait_until(&control->changed, &control->mutex, deadline_ns))
        continue;
    bool none = control->pending[what] == 0;
    pthread_mutex_unlock(&control->mutex);
    return none;
}

void control_start(Control *control, uint64_t zero_ns)
{
    pthread_mutex_lock(&control->mutex);
    control->zero_ns = zero_ns;
    control->started = true;
    all_tell(control);
}

void control_stop(Control *control)
{
    pthread_mutex_lock(&control->mutex);
    control->stopping = true;
    all_tell(control);
}

void control_dismiss(Control *control)
{
    pthread_mutex_lock(&control->mutex);
    control->dismissed = true;
    all_tell(control);
}

void control_done(Control *control, Pending what)
{
    pthread_mutex_lock(&control->mutex);
    assert(control->pending[what] > 0);
    if (--control->pending[what] == 0)
        pthread_cond_signal(&control->changed);
    pthread_mutex_unlock(&control->mutex);
}

bool control_await_start(Control *control)
{
    control_done(control, PENDING_READY);
    pthread_mutex_lock(&control->mutex);
    while (!control->started && !control->dismissed)
        pthread_cond_wait(&control->announced, &control->mutex);
    bool started = control->started;
    pthread_mutex_unlock(&control->mutex);
    return started;
}

void control_await_dismissal(Control *control)
{
    pthread_mutex_lock(&control->mutex);
    while (!control->dismissed)
        pthread_cond_wait(&control->announced, &control->mutex);
    pthread_mutex_unlock(&control->mutex);
}

bool control_sleep_until(Control *control, uint64_t deadline_ns, bool unless_stopping)
{
    pthread_mutex_lock(&control->mutex);
    bool ended;
    while (!(ended = unless_stopping ? control->stopping : control->status != RUN_COMPLETE) &&
           condition_wait_until(&control->announced, &control->mutex, deadline_ns))
        continue;
    pthread_mutex_unlock(&control->mutex);
    return !ended;
}

bool control_hold(Control *control)
{
    pthread_mutex_lock(&control->mutex);
    assert(!control->held);
    control->held = true;
    uint64_t free_ns = control->busy_until_ns;
    pthread_mutex_unlock(&control->mutex);
    return control_sleep_until(control, free_ns, true);
}

void control_release(Control *control)
{
    pthread_mutex_lock(&control->mutex);
    assert(control->held);
    control->held = false;
    control->released_ns = clock_now_ns();
    all_tell(control);
}

uint64_t control_begin_step(Control *control, uint64_t ready_ns, uint64_t step_ns)
{
    pthread_mutex_lock(&control->mutex);
    while (control->held && !control->stopping)
        pthread_cond_wait(&control->announced, &control->mutex);
    uint64_t begin_ns = MAX(ready_ns, control->held ? clock_now_ns() : control->released_ns);
    control->busy_until_ns = MAX(control->busy_until_ns, begin_ns + step_ns);
    pthread_mutex_unlock(&control->mutex);
    return begin_ns;
}
