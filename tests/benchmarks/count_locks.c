/* With LD_PRELOAD, counts how often readers and workers take each mutex. At exit it prints the
 * counts of those that several of them took. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

enum { SLOTS = 4099 };

/* A mutex guards its own slot. */
static struct {
    _Atomic(pthread_mutex_t *) mutex;
    pthread_t first_taker;
    bool shared;
    unsigned long count;
} slots[SLOTS];

static int (*real_lock)(pthread_mutex_t *);

static bool thread_is_counted(void)
{
    static _Thread_local bool counted;
    char name[16] = "";
    if (!counted && prctl(PR_GET_NAME, name) == 0) /* a thread is named once it runs */
        counted = strcmp(name, "worker") == 0 || strcmp(name, "reader") == 0;
    return counted;
}

static void lock_count(pthread_mutex_t *mutex)
{
    size_t at = (uintptr_t)mutex % SLOTS;
    for (pthread_mutex_t *found = NULL;
         !atomic_compare_exchange_strong(&slots[at].mutex, &found, mutex) && found != mutex;
         found = NULL)
        at = (at + 1) % SLOTS;
    if (slots[at].count++ == 0)
        slots[at].first_taker = pthread_self();
    slots[at].shared |= !pthread_equal(slots[at].first_taker, pthread_self());
}

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (!real_lock)
        *(void **)&real_lock = dlsym(RTLD_NEXT, "pthread_mutex_lock");
    int failure = real_lock(mutex);
    if (!failure && thread_is_counted())
        lock_count(mutex);
    return failure;
}

__attribute__((destructor)) static void counts_print(void)
{
    fputs("shared locks:", stderr);
    for (size_t at = 0; at < SLOTS; at++)
        if (slots[at].shared)
            fprintf(stderr, " %lu", slots[at].count);
    fputs("\n", stderr);
}
