#include "store/s3/client.h"

#include "base/array.h"
#include "base/cause.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/random.h"
#include "base/watchdog.h"
#include "store/traffic.h"

#include <errno.h>
#include <stdlib.h>

enum { ATTEMPTS = 5, THROTTLED_ATTEMPTS = 10, POLL_MS = 100 };

#define FIRST_PAUSE_NS (50 * NS_PER_MS)
#define LONGEST_PAUSE_NS (5 * NS_PER_SECOND)

struct S3Client {
    CURLM *multi;
    Transfer *waiting; /* for their time, the earliest first */
    CURL **idle;       /* handles, which keep their buffers */
    size_t idle_count;
    size_t idle_capacity;
    Random random;
    struct S3Client *next_spare;
};

S3Client *client_create(unsigned connections)
{
    S3Client *client = calloc(1, sizeof *client);
    if (client)
        client->multi = curl_multi_init();
    if (!client || !client->multi) {
        free(client);
        return NULL;
    }
    curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, (long)connections + 1);
    client->random.state = clock_now_ns(); /* so that clients do not all come back at once */
    return client;
}

void client_destroy(S3Client *client)
{
    for (size_t i = 0; i < client->idle_count; i++)
        curl_easy_cleanup(client->idle[i]);
    curl_multi_cleanup(client->multi);
    free((void *)client->idle);
    free(client);
}

static void transfer_queue(S3Client *client, Transfer *transfer, uint64_t due_ns)
{
    Transfer **place = &client->waiting;
    while (*place && (*place)->due_ns <= due_ns)
        place = &(*place)->next;
    transfer->due_ns = due_ns;
    transfer->next = *place;
    *place = transfer;
}

void client_add(S3Client *client, Transfer *transfer)
{
    transfer_queue(client, transfer, 0);
}

static void attempt_end(S3Client *client, Transfer *transfer)
{
    if (!transfer->handle)
        return;
    curl_multi_remove_handle(client->multi, transfer->handle);
    curl_slist_free_all(transfer->headers);
    if (array_reserve((void *)&client->idle, &client->idle_capacity, client->idle_count + 1,
                      sizeof(CURL *)))
        client->idle[client->idle_count++] = transfer->handle;
    else
        curl_easy_cleanup(transfer->handle);
    transfer->handle = NULL;
    transfer->headers = NULL;
}

static int attempt_begin(S3Client *client, Transfer *transfer)
{
    transfer->handle = client->idle_count ? client->idle[--client->idle_count] : curl_easy_init();
    transfer->attempts++;
    transfer->started_ns = clock_now_ns();
    int failure = transfer->handle ? transfer_prepare(transfer) : ENOMEM;
    if (!failure && curl_multi_add_handle(client->multi, transfer->handle) != CURLM_OK)
        failure = ENOMEM;
    if (failure)
        attempt_end(client, transfer);
    return failure;
}

static bool is_winding_up(void)
{
    Error error;
    error.kind = ERROR_NONE;
    return interrupt_signal() || !watchdog_check(&error);
}

static bool is_worth_retrying(const Transfer *transfer)
{
    unsigned most = s3_settings()->most_attempts;
    if (most == 0)
        most = transfer->answer.throttled ? THROTTLED_ATTEMPTS : ATTEMPTS;
    return cause_is_transient(transfer->failure) && transfer->attempts < most && !is_winding_up();
}

static void attempt_count(const Transfer *transfer, bool retried)
{
    const Answer *answer = &transfer->answer;
    long connections = 0;
    curl_off_t sent_us = 0; /* when connecting was over */
    curl_easy_getinfo(transfer->handle, CURLINFO_NUM_CONNECTS, &connections);
    curl_easy_getinfo(transfer->handle, CURLINFO_PRETRANSFER_TIME_T, &sent_us);
    traffic_add(&(Traffic){.requests = 1,
                           .retries = retried,
                           .throttled = answer->throttled,
                           .retried_bytes = retried ? answer->received : 0,
                           .connections = (uint64_t)connections});
    uint64_t waited_ns = answer->first_byte_ns - transfer->started_ns;
    if (transfer->buffer && !transfer->failure)
        traffic_add_first_byte(waited_ns - MIN(waited_ns, (uint64_t)sent_us * 1000));
}

/* False where it will be tried again, after a random pause that doubles. */
static bool attempt_settle(S3Client *client, Transfer *transfer, CURLcode code)
{
    transfer->failure = transfer_judge(transfer, code);
    bool again = is_worth_retrying(transfer);
    attempt_count(transfer, again);
    attempt_end(client, transfer);
    if (!again)
        return true;
    uint64_t pause_ns = MIN(FIRST_PAUSE_NS << MIN(transfer->attempts - 1, 10), LONGEST_PAUSE_NS);
    transfer_queue(client, transfer,
                   clock_now_ns() + pause_ns / 2 + random_below(&client->random, pause_ns / 2));
    return false;
}

Transfer *client_work(S3Client *client)
{
    uint64_t cpu_ns = clock_thread_cpu_ns();
    Transfer *finished = NULL;
    Transfer **end = &finished;
    while (client->waiting && client->waiting->due_ns <= clock_now_ns()) {
        Transfer *transfer = client->waiting;
        client->waiting = transfer->next;
        transfer->failure = attempt_begin(client, transfer);
        if (transfer->failure) {
            *end = transfer;
            end = &transfer->next;
        }
    }
    int count;
    curl_multi_perform(client->multi, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(client->multi, &count));) {
        Transfer *transfer;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        if (attempt_settle(client, transfer, message->data.result)) {
            *end = transfer;
            end = &transfer->next;
        }
    }
    *end = NULL;
    traffic_add(&(Traffic){.cpu_ns = clock_thread_cpu_ns() - cpu_ns});
    return finished;
}

void client_wait(S3Client *client)
{
    uint64_t now_ns = clock_now_ns();
    uint64_t wait_ms = POLL_MS;
    if (client->waiting)
        wait_ms = MIN(wait_ms, divide_up(MAX(client->waiting->due_ns, now_ns) - now_ns, NS_PER_MS));
    curl_multi_poll(client->multi, NULL, 0, (int)wait_ms, NULL);
}

void client_wake(S3Client *client)
{
    curl_multi_wakeup(client->multi);
}

/* Threads come and go, and the connections should outlast them. */
static pthread_mutex_t spares_mutex = PTHREAD_MUTEX_INITIALIZER;
static S3Client *spares;

static S3Client *spare_take(void)
{
    pthread_mutex_lock(&spares_mutex);
    S3Client *client = spares;
    if (client)
        spares = client->next_spare;
    pthread_mutex_unlock(&spares_mutex);
    return client ? client : client_create(1);
}

static void spare_return(S3Client *client)
{
    pthread_mutex_lock(&spares_mutex);
    client->next_spare = spares;
    spares = client;
    pthread_mutex_unlock(&spares_mutex);
}

int transfer_perform(Transfer *transfer)
{
    int failure = s3_start();
    if (failure)
        return failure;
    S3Client *client = spare_take();
    if (!client)
        return ENOMEM;
    client_add(client, transfer);
    while (!client_work(client)) {
        if ((transfer->dispensable || client->waiting) && is_winding_up()) {
            attempt_end(client, transfer);
            client->waiting = NULL;
            transfer->failure = ERROR_NUMBER_ABANDONED;
            break;
        }
        client_wait(client);
    }
    spare_return(client);
    return transfer->failure;
}
