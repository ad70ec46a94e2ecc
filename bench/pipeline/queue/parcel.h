/* Records travel to the workers in parcels, so that small ones share the cost of the queue. */
#pragma once

#include "pipeline/record.h"
#include "store/queue.h"

#include <pthread.h>
#include <stdatomic.h>

enum { PARCEL_RECORDS_MOST = 256, PARCEL_BYTES = 512 * 1024 };

typedef struct Parcel Parcel;

/* How workers and other readers reach a reader. */
typedef struct {
    _Alignas(64) _Atomic(Parcel *) returned;
    atomic_bool awaited; /* the reader sleeps, and a returned parcel would let it go on */
    StoreQueue *queue;   /* from before the clock starts until every thread is done */
} Inbox;

struct Parcel {
    Parcel *next;
    Inbox *home;
    uint64_t epoch;
    uint64_t bytes;
    size_t count;
    Record *records;
};

void parcel_return(Parcel *parcel);
void inbox_wake(Inbox *inbox);

/* It has no bound of its own: each reader has only so many parcels. */
typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t filled;
    pthread_cond_t widened;
    Parcel *first;
    Parcel *last;
    atomic_uint length;
    atomic_uint active_workers;
    bool closed;
} ParcelQueue;

void parcel_queue_init(ParcelQueue *queue, unsigned workers);
void parcel_queue_push(ParcelQueue *queue, Parcel *parcel);

/* NULL when it is empty: at once, or with WAIT only after it was closed. */
Parcel *parcel_queue_pop(ParcelQueue *queue, bool wait);
void parcel_queue_close(ParcelQueue *queue);

/* Workers from number COUNT on sleep in parcel_queue_park until they are wanted or it closes. */
void parcel_queue_set_workers(ParcelQueue *queue, unsigned count);
void parcel_queue_park(ParcelQueue *queue, unsigned worker);
