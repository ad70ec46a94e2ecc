/* fuse_bed SOURCE MOUNT_POINT SECONDS OPTIONS [LOG]
 *
 * Takes commands on standard input and answers each with a line: a number, or "error".
 *     get NAME | set NAME VALUE | release | fault KIND OFFSET AFTER TIMES VALUE PATTERN
 * It unmounts and ends after SECONDS, on a signal, or when its input closes, which happens however
 * its parent dies. */
#include "bed.h"

#include "base/array.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

static _Atomic int64_t *variable_find(Bed *bed, const char *name)
{
    const struct {
        const char *name;
        _Atomic int64_t *value;
    } variables[] = {
        {"bandwidth", &bed->read.bytes_per_second},
        {"latency", &bed->read.latency_ns},
        {"write_bandwidth", &bed->write.bytes_per_second},
        {"write_latency", &bed->write.latency_ns},
        {"open_latency", &bed->open_latency_ns},
        {"write_back", &bed->write_back},
        {"burst", &bed->burst_bytes},
        {"space", &bed->space_bytes},
        {"keep_cache", &bed->keep_cache},
        {"direct_io", &bed->direct_io},
        {"opens", &bed->opens},
        {"reads", &bed->read.requests},
        {"read_bytes", &bed->read.bytes},
        {"most_reads_at_once", &bed->read.most_waiting},
        {"writes", &bed->write.requests},
        {"written_bytes", &bed->write.bytes},
        {"syncs", &bed->syncs},
        {"hanging", &bed->hanging},
    };
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (strcmp(variables[i].name, name) == 0)
            return variables[i].value;
    }
    return NULL;
}

static const char *word_take(char **line)
{
    const char *word = strsep(line, " ");
    return word ? word : "";
}

static int64_t number_take(char **line)
{
    return strtoll(word_take(line), NULL, 10);
}

static bool fault_parse(char *line, Fault *fault)
{
    static const char *const kinds[FAULT_KINDS] = {"eio",    "estale", "short", "vanish",
                                                   "shrink", "hang",   "slow",  "corrupt"};
    const char *kind = word_take(&line);
    while (fault->kind < FAULT_KINDS && strcmp(kinds[fault->kind], kind) != 0)
        fault->kind++;
    fault->offset = number_take(&line);
    fault->after = number_take(&line);
    fault->times = number_take(&line);
    fault->value = number_take(&line);
    return fault->kind < FAULT_KINDS && line &&
           snprintf(fault->pattern, NAME_LIMIT, "%s", line) < NAME_LIMIT;
}

static bool command_run(Bed *bed, char *line, int64_t *answer)
{
    const char *verb = word_take(&line);
    if (strcmp(verb, "release") == 0) {
        bed_release(bed);
        return true;
    }
    if (strcmp(verb, "fault") == 0) {
        Fault fault = {0};
        return fault_parse(line, &fault) && bed_fault_add(bed, &fault);
    }
    _Atomic int64_t *variable = variable_find(bed, word_take(&line));
    if (!variable)
        return false;
    if (strcmp(verb, "set") == 0)
        *variable = number_take(&line);
    *answer = *variable;
    return true;
}

static void commands_serve(Bed *bed, int signals)
{
    setvbuf(stdin, NULL, _IONBF, 0); /* or poll would miss a line that stdio holds */
    struct pollfd sources[] = {{STDIN_FILENO, POLLIN, 0}, {signals, POLLIN, 0}};
    char line[2 * NAME_LIMIT];
    while (poll(sources, COUNT_OF(sources), -1) > 0 && !sources[1].revents &&
           fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = '\0';
        int64_t answer = 0;
        if (command_run(bed, line, &answer))
            dprintf(STDOUT_FILENO, "%" PRId64 "\n", answer);
        else
            dprintf(STDOUT_FILENO, "error\n");
    }
}

static int signals_watch(void)
{
    static const int endings[] = {SIGALRM, SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        sigaddset(&set, endings[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC);
}

/* A server has a machine of its own, so the bed should not wait behind its client for a core. */
static void process_prepare(void)
{
    setpriority(PRIO_PROCESS, 0, -20);
    prctl(PR_SET_TIMERSLACK, 1);
    umask(0);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

/* The default of ten threads would cap the queue depth that a client can reach. */
static void *requests_serve(void *fuse)
{
    struct fuse_loop_config *config = fuse_loop_cfg_create();
    fuse_loop_cfg_set_max_threads(config, THREAD_LIMIT);
    fuse_loop_mt(fuse, config);
    fuse_loop_cfg_destroy(config);
    return NULL;
}

int main(int count, char **words)
{
    if (count < 5) {
        fputs("usage: fuse_bed SOURCE MOUNT_POINT SECONDS OPTIONS [LOG]\n", stderr);
        return 2;
    }
    static Bed bed = {.lock = PTHREAD_MUTEX_INITIALIZER, .space_bytes = INT64_MAX};
    bed.root = open(words[1], O_RDONLY | O_DIRECTORY);
    bed.log = count > 5 ? open(words[5], O_WRONLY | O_CREAT | O_APPEND, 0644) : -1;
    int signals = signals_watch();
    if (bed.root < 0 || (count > 5 && bed.log < 0) || signals < 0) {
        perror("fuse_bed");
        return 1;
    }
    process_prepare();
    alarm((unsigned)strtoul(words[3], NULL, 10));

    char flag[] = "-o";
    char *options[] = {words[0], flag, words[4], NULL};
    struct fuse_args arguments = FUSE_ARGS_INIT(3, options);
    struct fuse *fuse = fuse_new(&arguments, &bed_operations, sizeof bed_operations, &bed);
    if (!fuse || fuse_mount(fuse, words[2]) != 0)
        return 1;
    pthread_t server;
    int failure = pthread_create(&server, NULL, requests_serve, fuse);
    if (!failure)
        commands_serve(&bed, signals);
    fuse_unmount(fuse);
    _exit(failure != 0); /* threads may still be in a read that hangs */
}
