#include "unit.h"

#include "cli/arguments.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define COMMAND(word, use)                                                                         \
    (&(const Command){word, "PATH...", 1, 2, .workload_use = WORKLOAD_TO_##use})

/* In place of the program's table: one command for each use of a workload. */
const Command *const commands[] = {COMMAND("generate", GENERATE), COMMAND("run", RUN),
                                   COMMAND("sweep", SWEEP), COMMAND("verify", READ), NULL};

static Workload workload_of(const char *const *words)
{
    Arguments arguments = {0};
    Error error = {0};
    arguments_parse(words, &arguments, &error);
    arguments_free(&arguments);
    assert_string_equal(error.message, "");
    return arguments.invocation.workload;
}

static void assert_refused(const char *const *words, const char *cause)
{
    Arguments arguments = {0};
    Error error = {0};
    assert_false(arguments_parse(words, &arguments, &error));
    arguments_free(&arguments);
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_contains(error.message, cause);
}

TEST(flags_override_the_workload_wherever_they_stand)
{
    Workload workload = workload_of(WORDS("-q", "run", "--batch-size=8", "data", "--no-flip",
                                          "-wisilon-c4140-vgg16", "--seed", "1", "--seed", "2"));
    assert_int_equal(workload.batch.batch_size, 8);
    assert_int_equal(workload.accelerators.count, 4);
    assert_int_equal(workload.run.seed, 2);
    assert_false(workload.transform.flip);
}

TEST(two_dashes_end_the_flags)
{
    Arguments arguments = {0};
    const char *const *words = WORDS("run", "my data", "--", "--seed");
    assert_true(arguments_parse(words, &arguments, &(Error){0}));
    assert_int_equal(arguments.invocation.operand_count, 2);
    assert_string_equal(arguments.invocation.operands[1], "--seed");
    assert_string_equal(arguments.invocation.command_line, "feedbench run 'my data' -- --seed");
    arguments_free(&arguments);
}

TEST(a_slip_is_answered_with_the_fix)
{
    assert_refused(WORDS("rnu"), "did you mean run?");
    assert_refused(WORDS("run", "a", "--wokers", "2"), "did you mean --workers?");
    assert_refused(WORDS("run", "a", "-workers", "2"), "did you mean --workers?");
    assert_refused(WORDS("run", "a", "--cache", "clod"), "did you mean cold?");
    assert_refused(WORDS("run", "a", "--size", "1GB"), "belongs to: generate");
    assert_refused(WORDS("verify", "a", "--no-flip"), "belongs to: run, sweep");
    assert_refused(WORDS("run", "a", "--seed", "--checksum"), "--seed needs a value");
    assert_refused(WORDS("run", "a", "-w", ""), "--workload needs a value");
    assert_refused(WORDS("run", "a", "--flip", "false"), "--flip=false");
    assert_refused(WORDS("run", "a", "--workers", "1,2"), "sweep");
    assert_refused(WORDS("--seed", "1", "run"), "command first");
    assert_refused(WORDS("run"), "needs PATH...");
    assert_refused(WORDS("run", "a", "b", "c"), "'c' is one argument too many");
}

TEST(no_epochs_need_a_duration)
{
    assert_refused(WORDS("run", "a", "--epochs", "0"), "needs --duration");
    assert_int_equal(workload_of(WORDS("run", "a", "--epochs=0", "--duration=1")).run.epochs, 0);
}

TEST(a_sweep_keeps_its_lists_and_repeats)
{
    Workload workload = workload_of(
        WORDS("sweep", "a", "--accelerators", "1..4", "--step-time=1s", "--crop-area", "0.5,1"));
    assert_near(workload.transform.crop_area[0], 0.5, 0);
    assert_int_equal(workload.run.repeat, 3);
    assert_int_equal(workload_of(WORDS("sweep", "a", "--repeat=1")).run.repeat, 1);
    assert_int_equal(workload_of(WORDS("run", "a")).run.repeat, 1);
    assert_refused(WORDS("sweep", "a", "--workers", "many"), "--workers");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_override_the_workload_wherever_they_stand),
        cmocka_unit_test(two_dashes_end_the_flags),
        cmocka_unit_test(a_slip_is_answered_with_the_fix),
        cmocka_unit_test(no_epochs_need_a_duration),
        cmocka_unit_test(a_sweep_keeps_its_lists_and_repeats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
