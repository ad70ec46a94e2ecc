/* A ring of batches between a loader's workers and its accelerators. Batches run on across epochs,
 * as in tf.data, so only the last of a run is partial. Without accelerators, a batch is dropped
 * when it is complete. */
#pragma once

#include "base/histogram.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    size_t count; /* in the ring */
    uint64_t batch_size;
    size_t batch_bytes; /* 0 where no tensors are made */
    bool consumed;
    /* Batches follow each other around this much memory: COUNT whole ones, or, where it and
     * BATCH_BYTES are multiples of the one tensor size, anything from one batch up. */
    size_t ring_bytes;
} BatchLayout;

typedef struct {
    uint64_t claimed;
    uint64_t filled;
    size_t used_bytes;
    bool partial;
    uint64_t ready_ns;
} Batch;

typedef struct {
    BatchLayout layout;
    uint8_t *tensors;
    Batch *ring;
    pthread_mutex_t mutex;
    pthread_cond_t freed;
    pthread_cond_t readied;
    /* Batches are numbered; each of these is the first that has not yet been so treated. */
    _Atomic uint64_t taken;
    _Atomic uint64_t completed;
    uint64_t sealed;
    bool refusing;
    bool finished;
    _Atomic uint64_t first_ready_ns;
    uint64_t last_ready_ns;
    Histogram gaps_ns; /* between batches, which is what an infinitely fast consumer waits */
} Batches;

typedef struct {
    uint64_t batch;
    uint64_t count;
    void *tensor;
} BatchSlot;

bool batches_init(Batches *batches, const BatchLayout *layout);
void batches_free(Batches *batches);

typedef enum { CLAIM_GRANTED, CLAIM_FULL, CLAIM_REFUSED } Claim;

/* Claims up to COUNT places in one batch, or one place for a tensor of TENSOR_BYTES, which must
 * fit an empty batch. With WAIT the answer is never CLAIM_FULL. */
Claim batches_claim(Batches *batches, uint64_t count, size_t tensor_bytes, bool wait,
                    BatchSlot *slot);
void batches_commit(Batches *batches, const BatchSlot *slot);

/* Refuses all claims from now on. */
void batches_refuse(Batches *batches);

/* After the last commit: the batch being filled is complete as it is. */
void batches_finish(Batches *batches);

/* For an accelerator: waits for the next batch, and frees its place. False after the last. */
bool batches_take(Batches *batches, Batch *batch);
