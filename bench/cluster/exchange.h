/* The one collective operation, of which the others are made: every rank sends the leader a part,
 * and the leader sends all of them one answer. Unlike MPI's own, it outlives a dead rank. */
#pragma once

#include "cluster/heartbeat.h"

/* Ranks that meet with different purposes have taken different paths, which is an error. */
typedef enum {
    PURPOSE_AGREE,
    PURPOSE_BROADCAST,
    PURPOSE_GATHER,
    PURPOSE_KEEP_PACE,
    PURPOSE_COLLECT,
    PURPOSE_LEAVE,
} Purpose;

typedef struct {
    Purpose purpose;
    const void *bytes;
    size_t size;

    /* For the leader; each may be NULL. TAKE gets the parts one by one, the ranks in ORDER, except
     * those of ranks that are lost or came for another purpose. ANSWER gets the job's error, and
     * may set one. */
    const unsigned *order;
    void *context;
    void (*take)(void *context, unsigned rank, const void *bytes, size_t size);
    void (*answer)(void *context, Text *answer, Error *error);
} Exchange;

/* Fails as cluster.h describes, and delivers the answer even then. ANSWER may be NULL. */
bool exchange_run(const Exchange *exchange, Text *answer, Error *error);

/* NULL for a process alone. */
const Transport *exchange_transport(void);
Heartbeat *exchange_heartbeat(void);

/* For main, in this order. A process that never joins is alone, and may still leave and close.
 * exchange_leave waits for every rank, makes ERROR the job's, and gives the signal behind it or 0.
 * exchange_close may end the process with STATUS. */
bool exchange_join(const Transport *transport, Error *error);
int exchange_leave(Error *error);
void exchange_close(int status);
