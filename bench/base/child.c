#include "base/child.h"

#include "base/array.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

enum { FIRST_GIVEN = 3 };

/* They go by way of numbers above all of them, so that none overwrites another. */
static int descriptors_give(const Child *child, posix_spawn_file_actions_t *actions)
{
    int count = (int)child->descriptor_count;
    int spare = FIRST_GIVEN + count;
    for (int i = 0; i < count; i++)
        spare = MAX(spare, child->descriptors[i] + 1);
    int failure = 0;
    for (int i = 0; i < count && !failure; i++)
        failure = posix_spawn_file_actions_adddup2(actions, child->descriptors[i], spare + i);
    for (int i = 0; i < count && !failure; i++) {
        failure = posix_spawn_file_actions_adddup2(actions, spare + i, FIRST_GIVEN + i);
        failure = failure ? failure : posix_spawn_file_actions_addclose(actions, spare + i);
    }
    return failure;
}

int child_spawn(const Child *child, pid_t *process)
{
    static const short groups[] = {
        [CHILD_OWN_GROUP] = POSIX_SPAWN_SETPGROUP, [CHILD_OWN_SESSION] = POSIX_SPAWN_SETSID};
    signal(SIGCHLD, SIG_DFL); /* if a launcher left it ignored, the status would be lost */
    sigset_t none;
    sigset_t ignored;
    sigemptyset(&none);
    sigemptyset(&ignored);
    sigaddset(&ignored, SIGPIPE);
    sigaddset(&ignored, SIGXFSZ);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &ignored);
    posix_spawnattr_setflags(&attributes, (short)(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                                  groups[child->group]));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    /* ssh would swallow the rest of a script that is our standard input. */
    int failure =
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!failure)
        failure = posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    if (!failure)
        failure = descriptors_give(child, &actions);
    if (!failure)
        failure = posix_spawnp(process, child->arguments[0], &actions, &attributes,
                               (char *const *)child->arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}
