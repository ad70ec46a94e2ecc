#include "pipeline/queue/batches.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/pages.h"

#include <stdlib.h>

bool batches_init(Batches *batches, const BatchLayout *layout)
{
    *batches = (Batches){.layout = *layout, .ring = calloc(layout->count, sizeof(Batch))};
    pthread_mutex_init(&batches->mutex, NULL);
    condition_init(&batches->freed);
    condition_init(&batches->readied);
    if (layout->batch_bytes > 0)
        batches->tensors = pages_map(layout->ring_bytes);
    return batches->ring && (batches->tensors || layout->batch_bytes == 0);
}

void batches_free(Batches *batches)
{
    pages_unmap(batches->tensors, batches->layout.ring_bytes);
    free(batches->ring);
}

static Batch *batch_at(const Batches *batches, uint64_t number)
{
    return &batches->ring[number % batches->layout.count];
}

static void oldest_release(Batches *batches)
{
    *batch_at(batches, batches->taken++) = (Batch){0};
    pthread_cond_broadcast(&batches->freed);
}

static void complete_announce(Batches *batches)
{
    while (batches->completed < batches->sealed) {
        Batch *batch = batch_at(batches, batches->completed);
        if (batch->filled < batch->claimed)
            return;
        batch->ready_ns = clock_now_ns();
        if (batches->completed == 0)
            batches->first_ready_ns = batch->ready_ns;
        else if (!batch->partial)
            histogram_add(&batches->gaps_ns, batch->ready_ns - batches->last_ready_ns, 1);
        batches->last_ready_ns = batch->ready_ns;
        batches->completed++;
        if (batches->layout.consumed)
            pthread_cond_signal(&batches->readied);
        else
            oldest_release(batches);
    }
}

static bool ring_is_full(const Batches *batches)
{
    return batches->sealed - batches->taken == batches->layout.count;
}

static Claim claim_try(Batches *batches, uint64_t count, size_t tensor_bytes, BatchSlot *slot)
{
    const BatchLayout *layout = &batches->layout;
    if (batches->refusing)
        return CLAIM_REFUSED;
    if (!ring_is_full(batches) &&
        batch_at(batches, batches->sealed)->used_bytes + tensor_bytes > layout->batch_bytes) {
        batches->sealed++;
        complete_announce(batches);
    }
    if (ring_is_full(batches))
        return CLAIM_FULL;

    Batch *batch = batch_at(batches, batches->sealed);
    uint64_t offset = batches->sealed * layout->batch_bytes + batch->used_bytes;
    if (offset + tensor_bytes > batches->taken * layout->batch_bytes + layout->ring_bytes)
        return CLAIM_FULL;
    *slot = (BatchSlot){batches->sealed, MIN(count, layout->batch_size - batch->claimed), NULL};
    if (batches->tensors)
        slot->tensor = batches->tensors + offset % layout->ring_bytes;
    batch->claimed += slot->count;
    batch->used_bytes += tensor_bytes;
    batches->sealed += batch->claimed == layout->batch_size;
    return CLAIM_GRANTED;
}

Claim batches_claim(Batches *batches, uint64_t count, size_t tensor_bytes, bool wait,
                    BatchSlot *slot)
{
    pthread_mutex_lock(&batches->mutex);
    Claim claim;
    while ((claim = claim_try(batches, count, tensor_bytes, slot)) == CLAIM_FULL && wait)
        pthread_cond_wait(&batches->freed, &batches->mutex);
    pthread_mutex_unlock(&batches->mutex);
    return claim;
}

void batches_commit(Batches *batches, const BatchSlot *slot)
{
    pthread_mutex_lock(&batches->mutex);
    batch_at(batches, slot->batch)->filled += slot->count;
    complete_announce(batches);
    pthread_mutex_unlock(&batches->mutex);
}

void batches_refuse(Batches *batches)
{
    pthread_mutex_lock(&batches->mutex);
    batches->refusing = true;
    pthread_cond_broadcast(&batches->freed);
    pthread_mutex_unlock(&batches->mutex);
}

void batches_finish(Batches *batches)
{
    pthread_mutex_lock(&batches->mutex);
    if (!ring_is_full(batches) && batch_at(batches, batches->sealed)->claimed > 0) {
        batch_at(batches, batches->sealed++)->partial = true;
        complete_announce(batches);
    }
    batches->finished = true;
    pthread_cond_broadcast(&batches->readied);
    pthread_mutex_unlock(&batches->mutex);
}

bool batches_take(Batches *batches, Batch *batch)
{
    pthread_mutex_lock(&batches->mutex);
    while (batches->taken == batches->completed && !batches->finished)
        pthread_cond_wait(&batches->readied, &batches->mutex);
    bool found = batches->taken < batches->completed;
    if (found) {
        *batch = *batch_at(batches, batches->taken);
        oldest_release(batches);
    }
    pthread_mutex_unlock(&batches->mutex);
    return found;
}
