#include "cluster/hosts.h"

#include "base/array.h"
#include "cluster/cluster.h"
#include "cluster/launcher.h"
#include "console/console.h"
#include "model/version.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define STARTED "FEEDBENCH_STARTED_BY_HOSTS"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_@"

/* Runs on each host as: sh -c RANK_SCRIPT PROGRAM COMMIT WORDS... A program that is missing, or
 * another one, could not say so itself. */
#define RANK_SCRIPT                                                                                \
    "FEEDBENCH_ALONE=1 \"$0\" --version 2>/dev/null | grep -qF -e \"$1\" || { "                    \
    "printf 'feedbench: %s lacks this feedbench (%s) at %s; install the same one there\\n' "       \
    "\"$(uname -n)\" \"$1\" \"$0\" >&2; exit 2; }; "                                               \
    "shift; unset FEEDBENCH_ALONE; " STARTED "=1 exec \"$0\" \"$@\""

static bool is_this_host(const char *name, size_t length)
{
    struct utsname own = {0};
    uname(&own);
    size_t first = MIN(length, strcspn(name, "."));
    return (first == strcspn(own.nodename, ".") && strncasecmp(name, own.nodename, first) == 0) ||
           (length == strlen("localhost") && strncmp(name, "localhost", length) == 0);
}

/* This host goes first, so that the result is saved where the user is. Returns how many, or 0. */
static unsigned hosts_arrange(const char *hosts, Text *list, Error *error)
{
    Text others = {0};
    unsigned count = 0;
    for (const char *at = hosts; at && error->kind == ERROR_NONE; count++) {
        at += strspn(at, " ");
        size_t length = strspn(at, NAME_LETTERS);
        const char *end = at + length + strspn(at + length, " ");
        if (length == 0 || *at == '-' || (*end && *end != ','))
            error_record(error, ERROR_USAGE, 0,
                         "--hosts: '%.*s' is no host name; list each, as in --hosts node1,node2",
                         (int)strcspn(at, ","), at);
        Text *into = is_this_host(at, length) ? list : &others;
        text_format(into, "%s%.*s", into->length ? "," : "", (int)length, at);
        at = *end ? end + 1 : NULL;
    }
    if (!list->length && error->kind == ERROR_NONE && !getenv(STARTED))
        console_note("This host is not among --hosts, so files such as the result are read and "
                     "written on %.*s.",
                     (int)strcspn(text_string(&others), ","), text_string(&others));
    text_format(list, "%s%s", list->length && others.length ? "," : "", text_string(&others));
    if (list->failed || others.failed)
        error_no_memory(error);
    text_free(&others);
    return error->kind == ERROR_NONE ? count : 0;
}

/* MPICH's launcher passes on every variable. Open MPI's takes names, and keeps the values off
 * every command line. */
static void environment_prepare(void)
{
    Text names = {0};
    const char *own = getenv("OMPI_MCA_mca_base_env_list");
    text_append(&names, own ? own : "");
    for (char **variable = environ; *variable; variable++) {
        if (strncmp(*variable, "AWS_", 4) == 0)
            text_format(&names, "%s%.*s", names.length ? ";" : "", (int)strcspn(*variable, "="),
                        *variable);
    }
    if (names.length)
        setenv("OMPI_MCA_mca_base_env_list", text_string(&names), 1);
    text_free(&names);
    /* The user is root already, and has asked for these hosts by name. */
    setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", 0);
    setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 0);
    /* A verdict of no is an exit status, and needs no remark from the launcher. */
    setenv("OMPI_MCA_orte_execute_quiet", "1", 0);
}

/* -host and -bind-to mean the same to Open MPI's launcher and to MPICH's. */
static void launcher_become(const char *program, const char *list, unsigned count,
                            char *const *words, Error *error)
{
    char ranks[16];
    snprintf(ranks, sizeof ranks, "%u", count);
    const char *head[] = {"mpiexec", "-host", list, "-n",        ranks,   "-bind-to",
                          "none",    "sh",    "-c", RANK_SCRIPT, program, version_commit};
    size_t word_count = 0;
    while (words[word_count])
        word_count++;
    char **command = (char **)calloc(COUNT_OF(head) + word_count + 1, sizeof *command);
    if (!command) {
        error_no_memory(error);
        return;
    }
    memcpy((void *)command, (const void *)head, sizeof head);
    memcpy((void *)(command + COUNT_OF(head)), (const void *)words, word_count * sizeof *words);
    environment_prepare();
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    execvp(command[0], command);
    error_record(error, ERROR_USAGE, errno,
                 "--hosts needs MPI's launcher on the PATH (Debian: openmpi-bin; RHEL: module load "
                 "mpi), but cannot start mpiexec");
    free((void *)command);
}

static bool launch_check(const char *program, char *const *words, Error *error)
{
    for (; *words; words++) {
        if (strcmp(*words, ":") == 0) /* it would begin another program */
            return error_set(error, ERROR_USAGE, "MPI's launcher cannot pass on the argument ':'");
    }
    if (cluster_size() > 1)
        return error_set(error, ERROR_USAGE,
                         "--hosts starts the ranks itself, and a launcher has started %u already; "
                         "leave one of the two out",
                         cluster_size());
    return (program && access(program, X_OK) == 0) ||
           error_set(error, ERROR_USAGE,
                     "--hosts needs MPI support, and %s is missing. Install MPI's development "
                     "package and build with -Dmpi=enabled",
                     program ? program : "feedbench-mpi");
}

bool hosts_start(const char *hosts, char *const *words, Error *error)
{
    Text list = {0};
    char *program = launcher_program();
    unsigned count = hosts_arrange(hosts, &list, error);
    if (count > 0 && !getenv(STARTED) && launch_check(program, words, error))
        launcher_become(program, text_string(&list), count, words, error);
    else if (count != cluster_size())
        error_record(error, ERROR_USAGE, 0,
                     "--hosts names %u hosts, but MPI joined %u; is the mpiexec on the PATH "
                     "that of the MPI that feedbench was built with?",
                     count, cluster_size());
    free(program);
    text_free(&list);
    return error->kind == ERROR_NONE;
}
