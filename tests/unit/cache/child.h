/* Running a part of a test in a child process, as another user or on a poorer kernel. */
#pragma once

#include "shards.h"

#include "base/file.h"

#include <errno.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

typedef enum {
    AS_STRANGER = 1, /* who may only read the files */
    NO_CACHESTAT = 2,
    NO_FDATASYNC = 4, /* a call of it kills the child */
    FEW_DESCRIPTORS = 8,
    ON_OVERLAY = 16,
    ON_TMPFS = 32,     /* a dataset of one file; with ON_OVERLAY, under that */
    SMALL_MEMORY = 64, /* 4 MiB is said to be available */
} Circumstance;

enum { NOBODY = 65534, CACHESTAT = 451, CHILD_UNABLE = 77 };

typedef struct {
    CacheMeter meter;
    CacheState state;
    double hit_ratio;
} Outcome;

typedef void ChildWork(const Dataset *dataset, Outcome *outcome);

static inline bool syscall_answer(uint32_t number, uint32_t answer)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, answer),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {4, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

/* The mounts cover FOLDER, and end with the child. */
static inline bool child_mount(unsigned circumstances, const char *folder)
{
    static const char meminfo[] = "MemTotal: 8192 kB\nMemAvailable: 4096 kB\n";
    if (unshare(CLONE_NEWNS) != 0 || mount("", "/", "", MS_REC | MS_PRIVATE, NULL) != 0)
        return false;
    if (circumstances & SMALL_MEMORY)
        return mount(scratch_write("meminfo", meminfo, strlen(meminfo)), "/proc/meminfo", "",
                     MS_BIND, NULL) == 0;
    char text[3 * PATH_MAX];
    if (circumstances & ON_TMPFS) {
        static const char zeros[128 * KIB];
        snprintf(text, sizeof text, "%s/0.npz", folder);
        if (mount("memory", folder, "tmpfs", 0, NULL) != 0 ||
            !file_replace(text, zeros, sizeof zeros, &(Error){0}))
            return false;
    }
    mkdir(scratch_path("empty"), 0755);
    mkdir(scratch_path("work"), 0755);
    if (circumstances & ON_TMPFS)
        snprintf(text, sizeof text, "lowerdir=%s:%s", folder, scratch_path("empty"));
    else /* what a container writes lies in its upper layer */
        snprintf(text, sizeof text, "lowerdir=%s,upperdir=%s,workdir=%s", scratch_path("empty"),
                 folder, scratch_path("work"));
    return !(circumstances & ON_OVERLAY) || mount("layers", folder, "overlay", 0, text) == 0;
}

static inline bool child_enter(unsigned circumstances, const char *folder)
{
    if (circumstances & (ON_OVERLAY | ON_TMPFS | SMALL_MEMORY) &&
        !child_mount(circumstances, folder))
        return false;
    if (circumstances & AS_STRANGER && (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY)))
        return false;
    if (circumstances & NO_CACHESTAT && !syscall_answer(CACHESTAT, SECCOMP_RET_ERRNO | ENOSYS))
        return false;
    return !(circumstances & NO_FDATASYNC) ||
           syscall_answer(SYS_fdatasync, SECCOMP_RET_KILL_PROCESS);
}

static inline int child_main(unsigned circumstances, const char *folder, ChildWork *work,
                             Outcome *outcome)
{
    if (!child_enter(circumstances, folder))
        return CHILD_UNABLE;
    Dataset *dataset = shards_find(folder);
    if (!dataset)
        return 1;
    if (circumstances & FEW_DESCRIPTORS) {
        rlim_t limit = (rlim_t)open("/dev/null", O_RDONLY | O_CLOEXEC) + 4;
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit, limit});
    }
    work(dataset, outcome);
    return 0;
}

/* Skips the test where the circumstances cannot be made. */
static inline Outcome child_run(unsigned circumstances, const char *name, ChildWork *work)
{
    Outcome *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(shared, MAP_FAILED);
    pid_t child = fork();
    if (child == 0)
        _exit(child_main(circumstances, scratch_path(name), work, shared));
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    Outcome outcome = *shared;
    munmap(shared, sizeof *shared);
    SKIP_UNLESS(status != W_EXITCODE(CHILD_UNABLE, 0),
                "this needs root, and mounting needs a / that is a mount point");
    assert_int_equal(status, 0);
    return outcome;
}
