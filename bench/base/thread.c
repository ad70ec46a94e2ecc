#include "base/thread.h"

#include <assert.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { STACK_BYTES = 1 << 20, NAME_BYTES_MOST = 15 };

int thread_start(pthread_t *thread, const char *name, void *(*body)(void *), void *argument)
{
    assert(strlen(name) <= NAME_BYTES_MOST);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int failure = pthread_create(thread, &attributes, body, argument);
    pthread_attr_destroy(&attributes);
    if (!failure)
        pthread_setname_np(*thread, name);
    return failure;
}

uint64_t thread_sleeps(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) == 0 ? (uint64_t)usage.ru_nvcsw : 0;
}

RunDelay run_delay_open(void)
{
    return (RunDelay){open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC)};
}

uint64_t run_delay_ns(RunDelay delay)
{
    char line[96] = ""; /* the time on a CPU, the time in its queue, and the turns */
    const char *second =
        delay.descriptor >= 0 && pread(delay.descriptor, line, sizeof line - 1, 0) > 0
            ? strchr(line, ' ')
            : NULL;
    return second ? strtoull(second, NULL, 10) : 0;
}

void run_delay_close(RunDelay delay)
{
    if (delay.descriptor >= 0)
        close(delay.descriptor);
}
