/* What this process has asked of object stores. Any thread may call. */
#pragma once

#include "base/histogram.h"

typedef struct {
    uint64_t requests; /* each attempt is one */
    uint64_t retries;
    uint64_t throttled;     /* answers that asked to slow down */
    uint64_t retried_bytes; /* received by attempts that were then repeated */
    uint64_t connections;   /* opened */
    uint64_t cpu_ns;        /* in signing, HTTP, TLS and the sockets */
} Traffic;

void traffic_add(const Traffic *more);
Traffic traffic_total(void);

/* From sending the request for a range, on an open connection, until its answer began. */
void traffic_add_first_byte(uint64_t wait_ns);

/* Moves the waits since the last call into WAITS_NS, or drops them where that is NULL. */
void traffic_take_first_bytes(Histogram *waits_ns);
