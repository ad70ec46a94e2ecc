#include "cluster/cluster.h"

#include "base/array.h"
#include "cluster/exchange.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

/* In a gathered answer, each part follows its size, and both are padded to this. */
enum { PART_ALIGNMENT = alignof(max_align_t) };

unsigned cluster_rank(void)
{
    return exchange_transport() ? exchange_transport()->rank : 0;
}

unsigned cluster_size(void)
{
    return exchange_transport() ? exchange_transport()->size : 1;
}

bool cluster_is_leader(void)
{
    return cluster_rank() == 0;
}

const char *cluster_host_name(unsigned rank)
{
    return exchange_transport() ? exchange_transport()->hosts[rank].text : "this host";
}

bool cluster_agree(Error *error)
{
    return exchange_run(&(Exchange){.purpose = PURPOSE_AGREE}, NULL, error);
}

static void text_hand_over(void *text, Text *answer, Error *error)
{
    (void)error;
    *answer = *(Text *)text;
    *(Text *)text = (Text){0};
}

/* Every rank's TEXT becomes the leader's. */
static bool text_broadcast(Text *text, Error *error)
{
    Text answer;
    Exchange exchange = {.purpose = PURPOSE_BROADCAST, .context = text, .answer = text_hand_over};
    bool done = exchange_run(&exchange, &answer, error);
    text_free(text);
    *text = answer;
    return done;
}

bool cluster_broadcast(void *bytes, size_t size, Error *error)
{
    Text text = {0};
    text_append_bytes(&text, bytes, size);
    bool done = text_broadcast(&text, error) &&
                (text.length == size ||
                 error_set(error, ERROR_DATA, "rank 0 sent %zu bytes, not %zu", text.length, size));
    if (done)
        memcpy(bytes, text_string(&text), size);
    text_free(&text);
    return done;
}

Json *cluster_broadcast_json(const Json *json, Error *error)
{
    Text text = {0};
    if (cluster_is_leader())
        json_print(json, false, &text);
    Json *copy = text_broadcast(&text, error)
                     ? json_parse(text_string(&text), text.length, ERROR_DATA, error)
                     : NULL;
    text_free(&text);
    return copy;
}

static void padded_append(Text *text, const void *bytes, size_t size)
{
    static const char zeros[PART_ALIGNMENT];
    text_append_bytes(text, size ? bytes : zeros, size);
    text_append_bytes(text, zeros, round_up(size, PART_ALIGNMENT) - size);
}

static void part_append(void *text, unsigned rank, const void *bytes, size_t size)
{
    (void)rank;
    padded_append(text, &size, sizeof size);
    padded_append(text, bytes, size);
}

static ClusterPart *parts_index(const Text *all)
{
    size_t index_bytes = round_up(cluster_size() * sizeof(ClusterPart), PART_ALIGNMENT);
    ClusterPart *parts = malloc(index_bytes + all->length);
    if (!parts)
        return NULL;
    const char *at = memcpy((char *)parts + index_bytes, all->data, all->length);
    for (ClusterPart *part = parts; part < parts + cluster_size(); part++) {
        memcpy(&part->size, at, sizeof part->size);
        part->bytes = at + PART_ALIGNMENT;
        at += PART_ALIGNMENT + round_up(part->size, PART_ALIGNMENT);
    }
    return parts;
}

ClusterPart *cluster_gather(const void *bytes, size_t size, Error *error)
{
    Text gathered = {0};
    Text all;
    Exchange exchange = {
        PURPOSE_GATHER,          bytes, size, .context = &gathered, .take = part_append,
        .answer = text_hand_over};
    ClusterPart *parts = exchange_run(&exchange, &all, error) ? parts_index(&all) : NULL;
    if (!parts)
        error_no_memory(error);
    text_free(&all);
    return parts;
}
