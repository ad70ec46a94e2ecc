#include "base/interrupt.h"
#include "base/thread.h"
#include "base/units.h"
#include "base/watchdog.h"
#include "cli/arguments.h"
#include "cli/help.h"
#include "cli/mounts.h"
#include "cluster/agreement.h"
#include "cluster/cluster.h"
#include "cluster/exchange.h"
#include "cluster/hosts.h"
#include "cluster/launcher.h"
#include "console/console.h"
#include "model/members.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define MAIN_STACK_BYTES_LEAST MIB

static bool command_execute(const Arguments *arguments, char **words, Error *error)
{
    const Command *command = arguments->command;
    const Invocation *invocation = &arguments->invocation;
    const char *hosts = arguments->common.hosts;
    watchdog_set_timeout(invocation->workload.run.stall_timeout_ns);
    if (command_runs_on_ranks(command) && ((*hosts && !hosts_start(hosts, words + 1, error)) ||
                                           !agreement_on_workload(&invocation->workload, error)))
        return false;
    return mounts_check(arguments, error) && command->execute(invocation, error);
}

static bool arguments_execute(const Arguments *arguments, char **words, Error *error)
{
    console_set_quiet(arguments->common.quiet);
    if (arguments->common.help || arguments->common.help_all) {
        help_print(stdout, arguments->command, arguments->common.help_all);
    } else if (arguments->common.version) {
        help_print_version();
        console_field(stdout, "MPI", "%s", transport_describe());
    } else if (!arguments->command) {
        help_print(stderr, NULL, false);
        return error_set(error, ERROR_USAGE, "name a command");
    } else {
        return command_execute(arguments, words, error);
    }
    return true;
}

static bool stdout_finish(Error *error)
{
    int cause = fflush(stdout) == 0 ? 0 : errno;
    return !ferror(stdout) || error_system(error, cause, "cannot write to standard output");
}

static bool ranks_join(char **words, Error *error)
{
    const Transport *transport = transport_open(words, error);
    return transport && exchange_join(transport, error);
}

static int program_run(int count, char **words)
{
    members_check_lookups();
    /* mpirun makes standard output a terminal, even where its own is a file. */
    if (launcher_ranks() > 0)
        setenv("NO_COLOR", "1", 0);
    const char *const *typed = (const char *const *)words + (count > 0);
    /* mpirun can give each rank another command, and one that joined would wait for ever. */
    bool joins = launcher_ranks() > 1 && arguments_need_ranks(typed, !launcher_is_slurm());
    if (!joins && launcher_rank() > 0)
        return 0;
    Error error = {0};
    Arguments arguments = {0};
    bool done = watchdog_start(console_warn, console_error, &error) &&
                (!joins || ranks_join(words, &error)) &&
                arguments_parse(typed, &arguments, &error) &&
                arguments_execute(&arguments, words, &error);
    arguments_free(&arguments);
    if (done)
        error = (Error){0};
    if (!watchdog_check(&error) || !done)
        error_record(&error, ERROR_DATA, 0, "the command failed"); /* unless it has said why */
    stdout_finish(&error);
    int signal = exchange_leave(&error);
    console_progress_clear();
    if (error.kind != ERROR_NONE && cluster_is_leader())
        console_error(&error);
    int status = (int)error.kind + (error.kind == ERROR_INTERRUPTED ? signal : 0);
    exchange_close(status);
    /* Launchers pass on any rank's failure, and remark on each. */
    status = cluster_is_leader() ? status : 0;
    if (watchdog_has_abandoned())
        _exit(status);
    return status;
}

typedef struct {
    int count;
    char **words;
} CommandLine;

static void *program_thread(void *argument)
{
    const CommandLine *line = argument;
    exit(program_run(line->count, line->words));
}

int main(int count, char **words)
{
    interrupt_install();
    /* The first thread's stack is the one that we cannot choose. */
    struct rlimit stack;
    CommandLine line = {count, words};
    pthread_t thread;
    if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur < MAIN_STACK_BYTES_LEAST &&
        thread_start(&thread, "feedbench", program_thread, &line) == 0)
        pthread_join(thread, NULL); /* it exits */
    return program_run(count, words);
}
