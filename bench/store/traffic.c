#include "store/traffic.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Traffic total;
static Histogram first_bytes_ns;

void traffic_add(const Traffic *more)
{
    pthread_mutex_lock(&mutex);
    total.requests += more->requests;
    total.retries += more->retries;
    total.throttled += more->throttled;
    total.retried_bytes += more->retried_bytes;
    total.connections += more->connections;
    total.cpu_ns += more->cpu_ns;
    pthread_mutex_unlock(&mutex);
}

Traffic traffic_total(void)
{
    pthread_mutex_lock(&mutex);
    Traffic copy = total;
    pthread_mutex_unlock(&mutex);
    return copy;
}

void traffic_add_first_byte(uint64_t wait_ns)
{
    pthread_mutex_lock(&mutex);
    histogram_add(&first_bytes_ns, wait_ns, 1);
    pthread_mutex_unlock(&mutex);
}

void traffic_take_first_bytes(Histogram *waits_ns)
{
    pthread_mutex_lock(&mutex);
    if (waits_ns)
        histogram_merge(waits_ns, &first_bytes_ns);
    first_bytes_ns = (Histogram){0};
    pthread_mutex_unlock(&mutex);
}
