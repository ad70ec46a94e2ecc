#include "unit.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/parallel.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TASKS = 1000, THREADS = 4 };

typedef struct {
    atomic_int runs[TASKS];
    size_t failing_from;
} Tally;

static bool tally_task(void *context, size_t index, unsigned thread, Error *error)
{
    Tally *tally = context;
    tally->runs[index]++;
    return (thread < THREADS && index < tally->failing_from) ||
           error_set(error, ERROR_USAGE, "task %zu", index);
}

TEST(every_task_runs_once)
{
    for (unsigned threads = 0; threads <= THREADS; threads++) {
        Tally tally = {.failing_from = TASKS};
        assert_true(parallel_for(TASKS, threads, tally_task, &tally, &(Error){0}));
        for (size_t i = 0; i < TASKS; i++)
            assert_int_equal(tally.runs[i], 1);
    }
    assert_true(parallel_for(0, THREADS, tally_task, NULL, &(Error){0}));
}

TEST(a_failure_stops_the_loop_and_reaches_the_caller)
{
    Tally tally = {.failing_from = 10};
    Error error = {0};
    assert_false(parallel_for(TASKS, THREADS, tally_task, &tally, &error));
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_contains(error.message, "task 1");
    assert_int_equal(tally.runs[10 + THREADS], 0);
}

TEST(waits_last_until_their_deadline_and_burn_no_cpu)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t condition;
    condition_init(&condition);
    uint64_t cpu_ns = clock_thread_cpu_ns();
    uint64_t deadline_ns = clock_now_ns() + 50 * NS_PER_MS;
    clock_sleep_until(deadline_ns);
    assert_true(clock_now_ns() >= deadline_ns);
    deadline_ns += 50 * NS_PER_MS;
    pthread_mutex_lock(&mutex);
    while (condition_wait_until(&condition, &mutex, deadline_ns))
        continue;
    pthread_mutex_unlock(&mutex);
    assert_true(clock_now_ns() >= deadline_ns);
    assert_true(clock_thread_cpu_ns() - cpu_ns < 25 * NS_PER_MS);
}

/* The exit status of a process that takes signals as main does, and then runs WORK. */
static int child_status(int (*work)(void))
{
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        interrupt_install();
        _exit(work());
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void signal_note(void)
{
    interrupt_defer();
    kill(getpid(), SIGINT);
    while (!interrupt_signal())
        usleep(1000);
}

static int work_after_resuming(void)
{
    interrupt_defer();
    interrupt_resume();
    kill(getpid(), SIGTERM);
    return pause();
}

static int work_winding_up(void)
{
    signal_note();
    Tally tally = {.failing_from = TASKS};
    Error error = {0};
    parallel_for(TASKS, 1, tally_task, &tally, &error);
    return error.kind == ERROR_INTERRUPTED && tally.runs[0] == 0 ? interrupt_signal() : 0;
}

static int work_that_hangs(void)
{
    signal_note();
    usleep(300000);
    kill(getpid(), SIGINT);
    return pause();
}

TEST(a_signal_ends_the_program_with_its_status)
{
    assert_int_equal(child_status(work_after_resuming), 128 + SIGTERM);
}

TEST(a_deferred_signal_is_noted_and_stops_loops)
{
    assert_int_equal(child_status(work_winding_up), SIGINT);
}

TEST(a_second_signal_ends_work_that_hangs)
{
    assert_int_equal(child_status(work_that_hangs), 128 + SIGINT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_runs_once),
        cmocka_unit_test(a_failure_stops_the_loop_and_reaches_the_caller),
        cmocka_unit_test(waits_last_until_their_deadline_and_burn_no_cpu),
        cmocka_unit_test(a_signal_ends_the_program_with_its_status),
        cmocka_unit_test(a_deferred_signal_is_noted_and_stops_loops),
        cmocka_unit_test(a_second_signal_ends_work_that_hangs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
