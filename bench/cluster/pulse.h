/* A thread on each rank that trades heartbeats with the leader, and carries alarms, while the main
 * thread works or hangs. Where the job cannot end in order, it prints why and aborts it.
 *
 * A round lasts from the end of one exchange to the end of the next. An alarm is for one round. */
#pragma once

#include "cluster/transport.h"

typedef struct Pulse Pulse;

typedef struct {
    Error error;
    unsigned rank;
    int signal; /* that the rank had been sent, or 0 */
} Failure;

Pulse *pulse_start(const Transport *transport, Error *error);
void pulse_stop(Pulse *pulse);

/* How long a rank may be silent. */
void pulse_set_timeout(Pulse *pulse, uint64_t timeout_ns);

/* Raises the alarm when the thread that started the pulse has not run for this long, as on a dead
 * mount; 0 never does. */
void pulse_set_stall_timeout(Pulse *pulse, uint64_t timeout_ns);

uint64_t pulse_round(Pulse *pulse);
void pulse_next_round(Pulse *pulse);

/* Tells every rank that this round will fail. The first failure to reach the leader counts. */
void pulse_raise(Pulse *pulse, const Failure *failure);
bool pulse_is_alarmed(Pulse *pulse);

/* For the leader. A rank that has fallen silent is lost for good, and comes before any alarm. */
bool pulse_failure(Pulse *pulse, Failure *failure);
bool pulse_is_lost(Pulse *pulse, unsigned rank);
bool pulse_has_losses(Pulse *pulse);

/* Puts "rank 3 on HOST: " before the message. */
void failure_name_rank(Failure *failure, const Transport *transport);
