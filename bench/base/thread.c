#include "base/thread.h"

#include <assert.h>
#include <string.h>
#include <sys/resource.h>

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
