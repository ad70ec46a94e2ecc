/* What this process may use, and has used. */
#include "host/host.h"

#include "base/file.h"
#include "host/cgroup.h"
#include "host/kernel.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static Memory memory_read(void)
{
    Cgroup cgroup;
    cgroup_load("", &cgroup);
    return cgroup_memory("", &cgroup);
}

double host_memory_bytes(void)
{
    return memory_read().total_bytes;
}

double host_memory_available_bytes(void)
{
    return memory_read().available_bytes;
}

static uint64_t open_files_count(uint64_t limit)
{
    enum { STANDARD_STREAMS = 3 };
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return errno == EMFILE ? limit : STANDARD_STREAMS;
    uint64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.' && strtoull(entry->d_name, NULL, 10) < limit;
    closedir(folder);
    return count - 1; /* the listing's own */
}

uint64_t host_open_files_available(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    if (setrlimit(RLIMIT_NOFILE, &raised) == 0)
        limit = raised;
    uint64_t used = open_files_count(limit.rlim_cur);
    return limit.rlim_cur > used ? limit.rlim_cur - used : 0;
}

void host_peak_rss_reset(void)
{
    int descriptor = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    file_write_all(descriptor, "5", 1);
    close(descriptor);
}

double host_peak_rss_bytes(void)
{
    Text text = {0};
    double kib = kernel_field(kernel_read("/proc/self", "status", &text), "VmHWM");
    text_free(&text);
    return 1024 * kib;
}

/* This is read_bytes of /proc/self/io, less the reads of child processes, and needs no free
 * descriptor. That file exists only where the kernel keeps the count. */
static double fetched_bytes(int whose)
{
    struct rusage usage;
    if (access("/proc/self/io", F_OK) != 0 || getrusage(whose, &usage) != 0)
        return NAN;
    return 512 * (double)usage.ru_inblock;
}

double host_fetched_bytes(void)
{
    return fetched_bytes(RUSAGE_SELF);
}

double host_thread_fetched_bytes(void)
{
    return fetched_bytes(RUSAGE_THREAD);
}
