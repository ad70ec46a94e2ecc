/* forbid SYSCALL... -- COMMAND...: runs COMMAND as a container or an old kernel would. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    const char *name;
    unsigned number;
    unsigned error_number;
} Refusal;

/* Calls from 424 on have one number on x86-64 and aarch64; older headers lack their names. */
static const Refusal refusals[] = {
    {"io_uring_setup", 425, EPERM},       {"io_uring_enter", 426, EPERM},
    {"io_uring_register", 427, EPERM},    {"cachestat", 451, ENOSYS},
    {"mincore", SYS_mincore, ENOSYS},     {"statx", SYS_statx, ENOSYS},
    {"fadvise64", SYS_fadvise64, ENOSYS}, {"sched_setaffinity", SYS_sched_setaffinity, EPERM},
};

static bool refusal_install(const Refusal *refusal)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, refusal->number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | refusal->error_number),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

static bool syscall_forbid(const char *name)
{
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        if (strcmp(refusals[i].name, name) == 0)
            return refusal_install(&refusals[i]);
    }
    errno = EINVAL;
    return false;
}

int main(int count, char **words)
{
    int at = 1;
    for (; at < count && strcmp(words[at], "--") != 0; at++) {
        if (!syscall_forbid(words[at])) {
            fprintf(stderr, "forbid: %s: %s\n", words[at], strerror(errno));
            return 125;
        }
    }
    if (++at >= count) {
        fputs("usage: forbid SYSCALL... -- COMMAND...\n", stderr);
        return 125;
    }
    execvp(words[at], &words[at]);
    perror(words[at]);
    return 127;
}
