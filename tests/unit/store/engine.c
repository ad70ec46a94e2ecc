#include "unit.h"

#include "store/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>

enum { ENGINE_COUNT = 2 };

static const IoEngine *const engines[ENGINE_COUNT] = {&io_engine_uring, &io_engine_threads};

static void *engine_open(const IoEngine *engine, bool remote)
{
    Error error = {0};
    void *state = engine->create(&(IoSettings){.capacity = 8, .remote = remote}, &error);
    if (!state) {
        print_message("%s\n", error.message);
        skip();
    }
    return state;
}

static void all_complete(const IoEngine *engine, void *state, IoRequest *requests, size_t count)
{
    for (size_t i = 0; i < count; i++)
        engine->submit(state, &requests[i]);
    while (count > 0) {
        const IoRequest *done = engine->reap(state);
        if (!done)
            engine->wait(state);
        for (; done; done = done->next)
            count--;
    }
}

TEST(opens_reads_and_closes_give_what_the_system_calls_would)
{
    const char *path = scratch_write("letters", "abcdefghij", 10);
    for (size_t i = 0; i < 2 * (size_t)ENGINE_COUNT; i++) {
        const IoEngine *engine = engines[i / 2];
        void *handle = engine_open(engine, i % 2);
        IoRequest opens[] = {{IO_OPEN, .path = path}, {IO_OPEN, .path = scratch_path("absent")}};
        all_complete(engine, handle, opens, 2);
        assert_int_equal(opens[1].result, -ENOENT);

        int descriptor = (int)opens[0].result;
        char letters[17] = {0};
        IoRequest reads[4];
        for (size_t part = 0; part < 4; part++)
            reads[part] = (IoRequest){IO_READ, .descriptor = descriptor,
                                      .buffer = letters + 4 * part, .size = 4, .offset = 4 * part};
        all_complete(engine, handle, reads, 4);
        assert_string_equal(letters, "abcdefghij");
        assert_int_equal(reads[2].result, 2);
        assert_int_equal(reads[3].result, 0);

        all_complete(engine, handle, &(IoRequest){IO_CLOSE, .descriptor = descriptor}, 1);
        assert_int_equal(fcntl(descriptor, F_GETFD), -1);
        engine->destroy(handle);
    }
}

typedef struct {
    const IoEngine *engine;
    void *handle;
} Sleeper;

static void *sleeper_wake(void *argument)
{
    const Sleeper *sleeper = argument;
    sleeper->engine->wake(sleeper->handle);
    return NULL;
}

/* A lost wake would hang this test. */
TEST(a_wake_ends_a_wait_whether_it_comes_before_or_during_it)
{
    for (size_t i = 0; i < ENGINE_COUNT; i++) {
        Sleeper sleeper = {engines[i], engine_open(engines[i], false)};
        for (int round = 0; round < 200; round++) {
            pthread_t thread;
            assert_int_equal(pthread_create(&thread, NULL, sleeper_wake, &sleeper), 0);
            if (round % 2)
                pthread_join(thread, NULL);
            assert_null(sleeper.engine->reap(sleeper.handle));
            sleeper.engine->wait(sleeper.handle);
            if (round % 2 == 0)
                pthread_join(thread, NULL);
        }
        sleeper.engine->destroy(sleeper.handle);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opens_reads_and_closes_give_what_the_system_calls_would),
        cmocka_unit_test(a_wake_ends_a_wait_whether_it_comes_before_or_during_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
