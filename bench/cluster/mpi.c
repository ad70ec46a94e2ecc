/* The transport over MPI. Its blocking calls spin, so only the others are used. */
#include "base/array.h"
#include "base/clock.h"
#include "cluster/launcher.h"
#include "cluster/transport.h"

#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

typedef struct Outgoing {
    struct Outgoing *next;
    Channel channel;
    void *bytes;
    unsigned pending;
    MPI_Request requests[];
} Outgoing;

typedef struct {
    MPI_Request request;
    Text message; /* without data until one has begun to come */
} Incoming;

/* MPI belongs to the process. The mutex guards it and these. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Outgoing *outgoing;
static Incoming *incoming;
static HostName *hosts;
static char version[MPI_MAX_LIBRARY_VERSION_STRING];

static bool request_is_over(MPI_Request *request)
{
    int done = 0;
    return MPI_Test(request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS || done;
}

/* True while an exchange's message is left. */
static bool outgoing_reap(void)
{
    bool exchanging = false;
    for (Outgoing **link = &outgoing; *link;) {
        Outgoing *message = *link;
        while (message->pending > 0 && request_is_over(&message->requests[message->pending - 1]))
            message->pending--;
        if (message->pending > 0) {
            exchanging = exchanging || message->channel == CHANNEL_EXCHANGE;
            link = &message->next;
            continue;
        }
        *link = message->next;
        free(message);
    }
    return exchanging;
}

/* A message that is dropped for want of memory would leave the job waiting for ever. */
static void *message_allocate(size_t size)
{
    void *memory = size < INT_MAX ? malloc(size) : NULL;
    if (memory)
        return memory;
    fprintf(stderr, "feedbench: out of memory for a message of %zu bytes between ranks\n", size);
    MPI_Abort(MPI_COMM_WORLD, ERROR_DATA);
    abort();
}

static void message_send(Channel channel, unsigned first, unsigned count, const void *bytes,
                         size_t size)
{
    pthread_mutex_lock(&mutex);
    Outgoing *message = message_allocate(sizeof *message + count * sizeof(MPI_Request) + size);
    *message = (Outgoing){.next = outgoing, .channel = channel};
    message->bytes = memcpy(message->requests + count, bytes, size);
    for (unsigned to = first; to < first + count; to++)
        message->pending +=
            MPI_Isend(message->bytes, (int)size, MPI_BYTE, (int)to, (int)channel, MPI_COMM_WORLD,
                      &message->requests[message->pending]) == MPI_SUCCESS;
    outgoing = message;
    outgoing_reap();
    pthread_mutex_unlock(&mutex);
}

static bool message_sending(void)
{
    pthread_mutex_lock(&mutex);
    bool sending = outgoing_reap();
    pthread_mutex_unlock(&mutex);
    return sending;
}

/* A probe that finds nothing polls the network afterwards, so a second may find what that brought.
 */
static bool message_probe(int from, Channel channel, MPI_Status *status)
{
    int found = 0;
    for (int attempt = 0; attempt < 2 && !found; attempt++)
        MPI_Iprobe(from, (int)channel, MPI_COMM_WORLD, &found, status);
    return found;
}

static bool message_arrived(unsigned from)
{
    Incoming *slot = &incoming[from];
    MPI_Status status;
    pthread_mutex_lock(&mutex);
    if (!slot->message.data && message_probe((int)from, CHANNEL_EXCHANGE, &status)) {
        int count = 0;
        MPI_Get_count(&status, MPI_BYTE, &count);
        size_t size = (size_t)count;
        slot->message = (Text){.data = message_allocate(size + 1), size, size + 1};
        slot->message.data[size] = '\0';
        MPI_Irecv(slot->message.data, count, MPI_BYTE, (int)from, CHANNEL_EXCHANGE, MPI_COMM_WORLD,
                  &slot->request);
    }
    int done = 0;
    bool arrived = slot->message.data &&
                   MPI_Test(&slot->request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done;
    pthread_mutex_unlock(&mutex);
    return arrived;
}

static Text message_take(unsigned from)
{
    Text message = incoming[from].message;
    incoming[from].message = (Text){0};
    return message;
}

/* A small message has come whole once it can be probed, so receiving it does not wait. */
static bool message_receive(Channel channel, void *bytes, size_t size, unsigned *from)
{
    MPI_Status status;
    pthread_mutex_lock(&mutex);
    bool received = message_probe(MPI_ANY_SOURCE, channel, &status) &&
                    MPI_Recv(bytes, (int)size, MPI_BYTE, status.MPI_SOURCE, (int)channel,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE) == MPI_SUCCESS;
    pthread_mutex_unlock(&mutex);
    if (received)
        *from = (unsigned)status.MPI_SOURCE;
    return received;
}

static void request_await(MPI_Request *request)
{
    while (!request_is_over(request))
        clock_sleep_until(clock_now_ns() + NS_PER_MS);
}

/* MPI wants every message received before it ends, and the last beats and steps never were. */
static void leftovers_drain(void)
{
    char bytes[4096];
    unsigned from;
    while (message_receive(CHANNEL_HEARTBEAT, bytes, sizeof bytes, &from) ||
           message_receive(CHANNEL_STEP, bytes, sizeof bytes, &from))
        continue;
}

static void ranks_close(void)
{
    for (outgoing_reap(); outgoing; outgoing_reap()) {
        leftovers_drain();
        clock_sleep_until(clock_now_ns() + NS_PER_MS);
    }
    MPI_Request barrier;
    MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
    while (!request_is_over(&barrier)) {
        leftovers_drain();
        clock_sleep_until(clock_now_ns() + NS_PER_MS);
    }
    leftovers_drain();
    MPI_Finalize();
    free(incoming);
    free(hosts);
}

static void ranks_abort(int status)
{
    /* MPICH's launcher drops the output that it has not yet passed on. */
    clock_sleep_until(clock_now_ns() + 250 * NS_PER_MS);
    pthread_mutex_lock(&mutex);
    MPI_Abort(MPI_COMM_WORLD, status);
}

static void hosts_learn(size_t size)
{
    struct utsname names = {0};
    uname(&names);
    HostName own = {0};
    snprintf(own.text, sizeof own.text, "%s", names.nodename);
    hosts = message_allocate(size * sizeof *hosts);
    MPI_Request request;
    MPI_Iallgather(&own, sizeof own, MPI_BYTE, hosts, sizeof own, MPI_BYTE, MPI_COMM_WORLD,
                   &request);
    request_await(&request);
}

/* Its first phrase, such as "Open MPI v4.1.4", with MPICH's padding closed up. */
const char *transport_describe(void)
{
    int length;
    MPI_Get_library_version(version, &length);
    char *end = version;
    for (const char *at = version; *at && *at != ',' && *at != '\n'; at++) {
        if (!strchr(" \t", *at))
            *end++ = *at;
        else if (end > version && end[-1] != ' ')
            *end++ = ' ';
    }
    *end = '\0';
    return version;
}

static bool library_check(int threading, int size, Error *error)
{
    if ((unsigned)size != launcher_ranks())
        return error_set(error, ERROR_USAGE,
                         "the launcher started %u ranks, but MPI (%s) sees %d. Use the mpirun of "
                         "that MPI, or give srun --mpi=pmix or --mpi=pmi2. To run on this host "
                         "alone, set FEEDBENCH_ALONE=1",
                         launcher_ranks(), version, size);
    return threading >= MPI_THREAD_SERIALIZED ||
           error_set(error, ERROR_USAGE, "this MPI (%s) was built without support for threads",
                     version);
}

const Transport *transport_open(char **words, Error *error)
{
    (void)words;
    static Transport transport = {
        .send = message_send,
        .sending = message_sending,
        .arrived = message_arrived,
        .take = message_take,
        .receive = message_receive,
        .close = ranks_close,
        .abort = ranks_abort,
    };
    int threading = 0;
    int rank = 0;
    int size = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    transport.version = transport_describe();
    if (!library_check(threading, size, error)) {
        MPI_Finalize();
        return NULL;
    }
    transport.rank = (unsigned)rank;
    transport.size = (unsigned)size;
    hosts_learn(transport.size);
    transport.hosts = hosts;
    incoming = message_allocate(transport.size * sizeof *incoming);
    memset(incoming, 0, transport.size * sizeof *incoming);
    /* A dead peer must not end this rank before the leader has said which it was. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    return &transport;
}
