#include "host/tree.h"

#include "base/array.h"
#include "base/clock.h"
#include "host/kernel.h"

#include <dirent.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PROCESSES_MOST = 8192, FOLDER_BYTES = 64, KEEPER = 0, MAIN = 1 };

/* The numbers of /proc/PID/stat, counted from the one after the state. */
enum {
    STAT_FAULTS = 8,
    STAT_CHILD_FAULTS,
    STAT_USER,
    STAT_SYSTEM,
    STAT_CHILD_USER,
    STAT_CHILD_SYSTEM,
    STAT_COUNT
};

typedef struct {
    pid_t pid;
    double cpu_seconds;     /* its own */
    double running_seconds; /* these two of its first thread */
    double queued_seconds;
    TreeMemory memory;
} TreeProcess;

typedef struct {
    size_t count;
    TreeProcess of[PROCESSES_MOST];
} Processes;

struct ProcessTree {
    unsigned workers_most;
    TreeUsage usage;
    double rates[TREE_TOTAL_COUNT];
    uint64_t looked_ns;
    uint64_t look_cpu_ns;
    uint64_t weighed_ns;
    uint64_t weigh_cpu_ns;
    size_t next_weighed;
    Text text;
    Processes known;
    Processes found; /* by the look in hand */
};

ProcessTree *tree_create(pid_t keeper)
{
    ProcessTree *tree = calloc(1, sizeof *tree);
    if (tree) {
        tree->workers_most = PROCESSES_MOST;
        tree->known.of[tree->known.count++].pid = keeper;
    }
    return tree;
}

void tree_destroy(ProcessTree *tree)
{
    if (tree)
        text_free(&tree->text);
    free(tree);
}

void tree_limit_workers(ProcessTree *tree, unsigned most)
{
    tree->workers_most = most;
}

double tree_bytes(const TreeUsage *usage)
{
    return fmax(usage->of[TREE_READ_BYTES], usage->of[TREE_FETCHED_BYTES]);
}

typedef enum { WAIT_OTHER, WAIT_STORAGE, WAIT_SLEEP } Wait;

static bool is_file(pid_t pid, unsigned long descriptor)
{
    char link[FOLDER_BYTES];
    char target[sizeof "/dev/"] = "";
    snprintf(link, sizeof link, "/proc/%d/fd/%lu", pid, descriptor);
    return readlink(link, target, sizeof target - 1) > 0 && target[0] == '/' &&
           strcmp(target, "/dev/") != 0;
}

/* CALL is a thread's `syscall` file: "running", or the call's number and its arguments. */
static Wait wait_of(pid_t pid, const char *call)
{
    char *rest;
    long number = strtol(call, &rest, 10);
    unsigned long first = strtoul(rest, NULL, 16);
    if (rest == call)
        return WAIT_OTHER;
    switch (number) {
    case -1: /* a page fault */
    case SYS_openat:
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_faccessat:
    case SYS_readlinkat:
    case SYS_getdents64:
    case SYS_fstat:
    case SYS_lseek:
    case SYS_close:
    case SYS_fadvise64:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_io_getevents:
#ifdef SYS_open
    case SYS_open:
    case SYS_stat:
    case SYS_lstat:
    case SYS_access:
#endif
        return WAIT_STORAGE;
    case SYS_read:
    case SYS_readv:
    case SYS_ioctl:
        return is_file(pid, first) ? WAIT_STORAGE : WAIT_OTHER;
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
        return WAIT_SLEEP;
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6: /* without descriptors, the sleep of Python before 3.11 */
        return first == 0 ? WAIT_SLEEP : WAIT_OTHER;
    default:
        return WAIT_OTHER;
    }
}

/* What one look finds: totals, and for each kind of process its seconds since the last. */
typedef struct {
    double seconds;
    double totals[TREE_TOTAL_COUNT];
    struct {
        double cpu;
        double queued;
        double storage;
        double asleep;
    } main, workers;
    double main_thread;
} Look;

static void children_add(ProcessTree *tree, const char *thread_folder)
{
    const char *at = kernel_read(thread_folder, "children", &tree->text);
    char *rest;
    for (long pid; (pid = strtol(at, &rest, 10)) > 0 && tree->found.count < PROCESSES_MOST;
         at = rest) {
        TreeProcess process = {.pid = (pid_t)pid};
        size_t known = 0;
        while (known < tree->known.count && tree->known.of[known].pid != pid)
            known++;
        if (known < tree->known.count)
            process = tree->known.of[known];
        else
            tree->usage.started += tree->found.count > MAIN;
        tree->found.of[tree->found.count++] = process;
    }
}

static void threads_look(ProcessTree *tree, size_t index, Look *look)
{
    pid_t pid = tree->found.of[index].pid;
    char folder[FOLDER_BYTES];
    snprintf(folder, sizeof folder, "/proc/%d/task", pid);
    DIR *threads = opendir(folder);
    for (const struct dirent *entry; threads && (entry = readdir(threads));) {
        long thread = strtol(entry->d_name, NULL, 10);
        if (thread <= 0)
            continue;
        snprintf(folder, sizeof folder, "/proc/%d/task/%ld", pid, thread);
        children_add(tree, folder);
        if (index == KEEPER)
            continue;
        const char *call = kernel_read(folder, "syscall", &tree->text);
        tree->usage.states_are_known |= *call != '\0';
        Wait wait = wait_of(pid, call);
        double storage = wait == WAIT_STORAGE ? look->seconds : 0;
        double asleep = wait == WAIT_SLEEP && thread == pid ? look->seconds : 0;
        (index == MAIN ? &look->main : &look->workers)->storage += storage;
        (index == MAIN ? &look->main : &look->workers)->asleep += asleep;
        look->main_thread += index == MAIN && thread == pid ? storage + asleep : 0;
    }
    if (threads)
        closedir(threads);
}

/* Replaces *KEPT with NOW, unless that is unknown, and gives its growth. */
static double growth(double *kept, double now)
{
    double grown = fmax(now - *kept, 0);
    *kept += grown;
    return grown;
}

static void process_look(ProcessTree *tree, size_t index, Look *look)
{
    TreeProcess *process = &tree->found.of[index];
    char folder[FOLDER_BYTES];
    snprintf(folder, sizeof folder, "/proc/%d", process->pid);
    const char *name_end = strrchr(kernel_read(folder, "stat", &tree->text), ')');
    double stat[STAT_COUNT];
    kernel_numbers(name_end && strlen(name_end) > 3 ? name_end + 3 : NULL, stat, STAT_COUNT);
    if (isnan(stat[STAT_COUNT - 1]))
        return;
    double hertz = (double)sysconf(_SC_CLK_TCK);
    look->totals[TREE_USER_SECONDS] += (stat[STAT_USER] + stat[STAT_CHILD_USER]) / hertz;
    look->totals[TREE_SYSTEM_SECONDS] += (stat[STAT_SYSTEM] + stat[STAT_CHILD_SYSTEM]) / hertz;
    look->totals[TREE_MAJOR_FAULTS] += stat[STAT_FAULTS] + stat[STAT_CHILD_FAULTS];
    const char *io = kernel_read(folder, "io", &tree->text);
    if (*io) {
        look->totals[TREE_READS] += kernel_field(io, "syscr");
        look->totals[TREE_READ_BYTES] += kernel_field(io, "rchar") - kernel_field(io, "wchar");
        look->totals[TREE_FETCHED_BYTES] += kernel_field(io, "read_bytes");
    }
    double scheduled_ns[2];
    kernel_numbers(kernel_read(folder, "schedstat", &tree->text), scheduled_ns, 2);
    double running = growth(&process->running_seconds, scheduled_ns[0] / 1e9);
    double queued = growth(&process->queued_seconds, scheduled_ns[1] / 1e9);
    double cpu = growth(&process->cpu_seconds, (stat[STAT_USER] + stat[STAT_SYSTEM]) / hertz);
    if (index == MAIN) {
        look->main.cpu = cpu;
        look->main.queued = queued;
        look->main_thread += running + queued;
    } else if (index != KEEPER) {
        look->workers.queued += queued;
    }
    threads_look(tree, index, look);
}

/* A parent is read before its children, so one that is reaped meanwhile is missed for one look
 * and never counted twice. */
static void tree_look(ProcessTree *tree, uint64_t now_ns)
{
    uint64_t cpu_ns = clock_thread_cpu_ns();
    Look look = {.seconds = tree->looked_ns ? clock_seconds(now_ns - tree->looked_ns) : 0};
    tree->found.of[KEEPER] = tree->known.of[KEEPER];
    tree->found.count = 1;
    for (size_t i = 0; i < tree->found.count; i++)
        process_look(tree, i, &look);
    tree->known.count = tree->found.count;
    memcpy(tree->known.of, tree->found.of, tree->found.count * sizeof(TreeProcess));

    TreeUsage *usage = &tree->usage;
    double grown[TREE_TOTAL_COUNT] = {0};
    for (TreeTotal total = 0; total <= TREE_FETCHED_BYTES; total++)
        grown[total] = fmax(look.totals[total] - usage->of[total], 0);
    usage->workers = (unsigned)MIN(MAX(tree->found.count, MAIN + 1) - MAIN - 1, tree->workers_most);
    look.workers.cpu = grown[TREE_USER_SECONDS] + grown[TREE_SYSTEM_SECONDS] - look.main.cpu;
    bool alone = usage->started == 0;
    grown[TREE_WORKER_BUSY] =
        alone ? look.main.cpu + look.main.queued : look.workers.cpu + look.workers.queued;
    grown[TREE_WORKER_STORAGE] = alone ? look.main.storage : look.workers.storage;
    grown[TREE_WORKER_ASLEEP] = alone ? look.main.asleep : look.workers.asleep;
    if (usage->workers > 0)
        grown[TREE_WORKER_BLOCKED] = usage->workers * look.seconds - grown[TREE_WORKER_BUSY] -
                                     grown[TREE_WORKER_STORAGE] - grown[TREE_WORKER_ASLEEP];
    grown[TREE_MAIN_BUSY] = look.main_thread;
    for (TreeTotal total = 0; total < TREE_TOTAL_COUNT; total++) {
        usage->of[total] += grown[total];
        tree->rates[total] = look.seconds > 0 ? grown[total] / look.seconds : 0;
    }
    tree->looked_ns = now_ns;
    tree->look_cpu_ns = clock_thread_cpu_ns() - cpu_ns;
}

static bool is_due(uint64_t last_ns, uint64_t cpu_ns, double budget)
{
    return budget >= 1 || (double)(clock_now_ns() - last_ns) * budget >= (double)cpu_ns;
}

TreeUsage tree_read(ProcessTree *tree, double budget)
{
    uint64_t now_ns = clock_now_ns();
    if (is_due(tree->looked_ns, tree->look_cpu_ns, budget))
        tree_look(tree, now_ns);
    TreeUsage usage = tree->usage;
    for (TreeTotal total = 0; total < TREE_TOTAL_COUNT; total++)
        usage.of[total] += tree->rates[total] * clock_seconds(now_ns - tree->looked_ns);
    return usage;
}

static void process_weigh(TreeProcess *process, Text *text)
{
    char folder[FOLDER_BYTES];
    snprintf(folder, sizeof folder, "/proc/%d", process->pid);
    const char *sums = kernel_read(folder, "smaps_rollup", text);
    process->memory.bytes = 1024 * fmax(kernel_field(sums, "Pss"), 0);
    process->memory.shared_bytes = 1024 * fmax(kernel_field(sums, "Pss_Shmem"), 0);
}

TreeMemory tree_weigh(ProcessTree *tree, double budget)
{
    TreeProcess *processes = tree->known.of + MAIN;
    size_t count = tree->known.count - MAIN;
    if (count > 0 && is_due(tree->weighed_ns, tree->weigh_cpu_ns, budget)) {
        uint64_t cpu_ns = clock_thread_cpu_ns();
        size_t weighed = budget >= 1 ? count : 1;
        for (size_t i = 0; i < weighed; i++)
            process_weigh(&processes[tree->next_weighed++ % count], &tree->text);
        tree->weighed_ns = clock_now_ns();
        tree->weigh_cpu_ns = (clock_thread_cpu_ns() - cpu_ns) / weighed;
    }
    TreeMemory sum = {0};
    for (size_t i = 0; i < count; i++) {
        sum.bytes += processes[i].memory.bytes;
        sum.shared_bytes += processes[i].memory.shared_bytes;
    }
    return sum;
}

void tree_restart(ProcessTree *tree)
{
    tree->looked_ns = 0;
    tree_look(tree, clock_now_ns());
}

void tree_signal(const ProcessTree *tree, int signal, uint64_t spread_ns)
{
    for (size_t i = MAIN; i < tree->known.count; i++) {
        kill(tree->known.of[i].pid, signal);
        clock_sleep_until(clock_now_ns() + spread_ns / (tree->known.count - MAIN));
    }
}

double shared_memory_used_bytes(void)
{
    struct statvfs space;
    return statvfs("/dev/shm", &space) == 0
               ? (double)(space.f_blocks - space.f_bfree) * (double)space.f_frsize
               : NAN;
}

double shared_memory_size_bytes(void)
{
    struct statvfs space;
    return statvfs("/dev/shm", &space) == 0 ? (double)space.f_blocks * (double)space.f_frsize : NAN;
}
