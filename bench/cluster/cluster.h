/* The processes that a launcher started together, or this one alone. Like the terminal, there is
 * one for the process.
 *
 * Every rank runs the same command, and makes the same collective calls in the same order, on its
 * main thread. A collective call has the same outcome on every rank. If ERROR is set on any rank
 * when it is made, it fails on all, and ERROR becomes the first error, naming its rank and host.
 * A rank may also just return its error to main: every collective call of the others then fails
 * with it. */
#pragma once

#include "json/json.h"

unsigned cluster_rank(void);
unsigned cluster_size(void);

/* Rank 0. It alone prints and writes results: console/ and cli/output.h see to that. */
bool cluster_is_leader(void);

/* For telling hosts apart, and for messages. */
const char *cluster_host_name(unsigned rank);

/* Collective: all go on, or all fail. It returns when every rank has come. */
bool cluster_agree(Error *error);

/* Collective: every rank's SIZE bytes become the leader's. For a decision that rests on a clock or
 * on anything else that differs between hosts. */
bool cluster_broadcast(void *bytes, size_t size, Error *error);

/* Collective: a copy of the leader's JSON, which the caller frees; the others' may be NULL. */
Json *cluster_broadcast_json(const Json *json, Error *error);

typedef struct {
    const void *bytes; /* aligned for any type */
    size_t size;
} ClusterPart;

/* Collective: every rank gets cluster_size() parts, in rank order, whose sizes may differ. One
 * call of free releases them all. */
ClusterPart *cluster_gather(const void *bytes, size_t size, Error *error);
