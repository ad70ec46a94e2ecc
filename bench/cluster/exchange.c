#include "cluster/exchange.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "console/console.h"

#include <stdalign.h>
#include <string.h>

/* Sleeping a sixteenth of the time waited so far keeps short waits short, and long ones cheap. */
#define POLL_LEAST_NS (NS_PER_MS / 20)
#define POLL_MOST_NS (20 * NS_PER_MS)
#define WAIT_SHOWN_NS (2 * NS_PER_SECOND)
#define LEADER_ABORTS_WITHIN_NS (5 * NS_PER_SECOND)

enum { POLL_DIVISOR = 16, PARTS_AHEAD = 16 };

/* Begins every message. */
typedef struct {
    alignas(max_align_t) Purpose purpose;
    bool all_leave; /* these two in answers only */
    bool ranks_lost;
    Failure failure;
} Header;

/* What the leader makes of the headers. */
typedef struct {
    Header own;
    bool purposes_differ;
    unsigned stray_rank;
    bool errors_differ;
} Poll;

/* There is one job for the process, and only the main thread changes this. */
static struct {
    const Transport *transport;
    Heartbeat *heartbeat;
    Header last;   /* answer */
    Error settled; /* the last error that all ranks were told */
} world;

const Transport *exchange_transport(void)
{
    return world.transport;
}

Heartbeat *exchange_heartbeat(void)
{
    return world.heartbeat;
}

static void poll_sleep(uint64_t since_ns)
{
    uint64_t now_ns = clock_now_ns();
    uint64_t sleep_ns = (now_ns - since_ns) / POLL_DIVISOR;
    clock_sleep_until(now_ns + MIN(MAX(sleep_ns, POLL_LEAST_NS), POLL_MOST_NS));
}

static bool error_is_news(const Error *error)
{
    return error->kind != ERROR_NONE &&
           !(world.settled.kind != ERROR_NONE && strstr(error->message, world.settled.message));
}

static void message_send(unsigned first, unsigned count, Header header, const void *bytes,
                         size_t size)
{
    Text message = {0};
    text_append_bytes(&message, &header, sizeof header);
    if (size > 0)
        text_append_bytes(&message, bytes, size);
    if (message.failed) {
        error_no_memory(&header.failure.error);
        world.transport->send(CHANNEL_EXCHANGE, first, count, &header, sizeof header);
    } else {
        world.transport->send(CHANNEL_EXCHANGE, first, count, message.data, message.length);
    }
    text_free(&message);
}

static unsigned rank_in_place(const Exchange *exchange, unsigned place)
{
    return exchange->order ? exchange->order[place] : place;
}

/* False when the rank is lost. The next few parts travel meanwhile, but not all: they are large. */
static bool part_await(const Exchange *exchange, unsigned place)
{
    const Transport *transport = world.transport;
    unsigned rank = rank_in_place(exchange, place);
    for (uint64_t since_ns = clock_now_ns(); !heartbeat_is_lost(world.heartbeat, rank);
         poll_sleep(since_ns)) {
        if (transport->arrived(rank))
            return true;
        for (unsigned next = place + 1; next < MIN(place + PARTS_AHEAD, transport->size); next++)
            transport->arrived(rank_in_place(exchange, next));
        if (clock_now_ns() - since_ns > WAIT_SHOWN_NS)
            console_progress("waiting for rank %u on %s", rank, transport->hosts[rank].text);
    }
    return false;
}

static void part_take(const Exchange *exchange, unsigned rank, Poll *poll)
{
    Text message = world.transport->take(rank);
    Header header;
    memcpy(&header, message.data, sizeof header);
    if (error_is_news(&header.failure.error))
        heartbeat_raise(world.heartbeat, &header.failure);
    if (strcmp(header.failure.error.message, poll->own.failure.error.message) != 0)
        poll->errors_differ = true;
    if (poll->own.failure.error.kind == ERROR_NONE)
        poll->own.failure = header.failure;
    if (header.purpose != exchange->purpose) {
        poll->purposes_differ = true;
        poll->stray_rank = rank;
    } else if (exchange->take) {
        exchange->take(exchange->context, rank, message.data + sizeof header,
                       message.length - sizeof header);
    }
    text_free(&message);
}

static Header poll_conclude(const Poll *poll)
{
    Header header = poll->own;
    header.all_leave = header.purpose == PURPOSE_LEAVE && !poll->purposes_differ;
    header.ranks_lost = heartbeat_has_losses(world.heartbeat);
    Failure *failure = &header.failure;
    if (heartbeat_failure(world.heartbeat, failure)) {
        if (poll->errors_differ || header.ranks_lost || poll->own.failure.error.kind == ERROR_NONE)
            failure_name_rank(failure, world.transport);
        else if (poll->own.failure.error.kind == ERROR_DATA)
            *failure = poll->own.failure; /* agreed on already; a stall's alarm can come late */
    } else if (poll->purposes_differ && failure->error.kind == ERROR_NONE) {
        failure->rank = poll->stray_rank;
        error_record(&failure->error, ERROR_USAGE, 0,
                     "it is not doing what rank 0 does; give every rank the same command");
        failure_name_rank(failure, world.transport);
    }
    return header;
}

static void answer_make(const Exchange *exchange, Text *answer, Error *error)
{
    if (exchange->answer)
        exchange->answer(exchange->context, answer, error);
    if (answer->failed) {
        text_free(answer);
        error_no_memory(error);
    }
}

static Header exchange_lead(const Exchange *exchange, const Header *own, Text *answer)
{
    const Transport *transport = world.transport;
    Poll poll = {.own = *own};
    for (unsigned place = 0; place < transport->size; place++) {
        unsigned rank = rank_in_place(exchange, place);
        if (rank == 0 && exchange->take)
            exchange->take(exchange->context, 0, exchange->bytes, exchange->size);
        else if (rank != 0 && part_await(exchange, place))
            part_take(exchange, rank, &poll);
    }
    Header header = poll_conclude(&poll);
    heartbeat_next_round(world.heartbeat);
    answer_make(exchange, answer, &header.failure.error);
    message_send(1, transport->size - 1, header, answer->data, answer->length);
    for (uint64_t since_ns = clock_now_ns();
         transport->sending() && !heartbeat_has_losses(world.heartbeat);)
        poll_sleep(since_ns);
    return header;
}

/* Should the leader be lost, the heartbeat ends the wait. */
static Header exchange_follow(const Exchange *exchange, const Header *own, Text *answer)
{
    const Transport *transport = world.transport;
    message_send(0, 1, *own, exchange->bytes, exchange->size);
    for (uint64_t since_ns = clock_now_ns(); !transport->arrived(0);)
        poll_sleep(since_ns);
    heartbeat_next_round(world.heartbeat);
    Header header;
    *answer = transport->take(0);
    memcpy(&header, answer->data, sizeof header);
    answer->length -= sizeof header;
    memmove(answer->data, answer->data + sizeof header, answer->length + 1);
    return header;
}

bool exchange_run(const Exchange *exchange, Text *answer, Error *error)
{
    Text received = {0};
    if (world.transport) {
        Header own = {.purpose = exchange->purpose,
                      .failure = {*error, world.transport->rank, interrupt_signal()}};
        if (error_is_news(error))
            heartbeat_raise(world.heartbeat, &own.failure);
        else if (!own.failure.signal)
            own.failure.signal = world.last.failure.signal;
        world.last = world.transport->rank == 0 ? exchange_lead(exchange, &own, &received)
                                                : exchange_follow(exchange, &own, &received);
        *error = world.last.failure.error;
        if (error->kind != ERROR_NONE)
            world.settled = *error;
    } else {
        if (exchange->take)
            exchange->take(exchange->context, 0, exchange->bytes, exchange->size);
        answer_make(exchange, &received, error);
    }
    if (answer)
        *answer = received;
    else
        text_free(&received);
    return error->kind == ERROR_NONE;
}

bool exchange_join(const Transport *transport, Error *error)
{
    world.heartbeat = heartbeat_start(transport, error);
    if (!world.heartbeat)
        return false;
    world.transport = transport;
    if (transport->rank != 0)
        console_mute();
    return true;
}

/* A rank that leaves early comes again and again, to fail whatever the others still try. */
int exchange_leave(Error *error)
{
    if (!world.transport)
        return interrupt_signal();
    do
        exchange_run(&(Exchange){.purpose = PURPOSE_LEAVE}, NULL, error);
    while (!world.last.all_leave);
    return world.last.failure.signal;
}

void exchange_close(int status)
{
    if (!world.transport)
        return;
    heartbeat_stop(world.heartbeat);
    if (!world.last.ranks_lost) {
        world.transport->close();
        return;
    }
    if (world.transport->rank != 0)
        clock_sleep_until(clock_now_ns() + LEADER_ABORTS_WITHIN_NS);
    world.transport->abort(status);
}
