/* A thread on each rank that trades heartbeats with the leader, and carries alarms, while the main
 * thread works or hangs. Where the job cannot end in order, it prints why and aborts it.
 *
 * A round lasts from the end of one exchange to the end of the next. An alarm is for one round. */
#pragma once

#include "cluster/transport.h"

typedef struct Heartbeat Heartbeat;

typedef struct {
    Error error;
    unsigned rank;
    int signal; /* that the rank had been sent, or 0 */
} Failure;

Heartbeat *heartbeat_start(const Transport *transport, Error *error);
void heartbeat_stop(Heartbeat *heartbeat);

/* How long a rank may be silent. */
void heartbeat_set_timeout(Heartbeat *heartbeat, uint64_t timeout_ns);

uint64_t heartbeat_round(Heartbeat *heartbeat);
void heartbeat_next_round(Heartbeat *heartbeat);

/* Tells every rank that this round will fail. The first failure to reach the leader counts. */
void heartbeat_raise(Heartbeat *heartbeat, const Failure *failure);
bool heartbeat_is_alarmed(Heartbeat *heartbeat);

/* For the leader. A rank that has fallen silent is lost for good, and comes before any alarm. */
bool heartbeat_failure(Heartbeat *heartbeat, Failure *failure);
bool heartbeat_is_lost(Heartbeat *heartbeat, unsigned rank);
bool heartbeat_has_losses(Heartbeat *heartbeat);

/* Puts "rank 3 on HOST: " before the message. */
void failure_name_rank(Failure *failure, const Transport *transport);
