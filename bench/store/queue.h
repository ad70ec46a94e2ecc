/* Opens, reads and closes that are in flight together, on an engine and under the watchdog. One
 * thread owns a queue; any thread may wake it. Each call is as engine.h describes it. */
#pragma once

#include "store/engine.h"

typedef struct StoreQueue StoreQueue;

StoreQueue *store_queue_create(const IoEngine *engine, const IoSettings *settings, Error *error);
void store_queue_destroy(StoreQueue *queue); /* or NULL */

/* An IO_OPEN takes a file from store_file, which is open once it is reaped with a result >= 0. */
void store_queue_submit(StoreQueue *queue, IoRequest *request);
IoRequest *store_queue_reap(StoreQueue *queue);
void store_queue_wait(StoreQueue *queue);
void store_queue_wake(StoreQueue *queue);
