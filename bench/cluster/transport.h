/* Messages between ranks. No call blocks, and any thread may make one. Messages from one rank on
 * one channel arrive in order. One that cannot be delivered is dropped: the heartbeat finds out
 * why. */
#pragma once

#include "base/text.h"

typedef enum { CHANNEL_EXCHANGE, CHANNEL_HEARTBEAT, CHANNEL_STEP } Channel;

typedef struct {
    char text[72];
} HostName;

typedef struct {
    unsigned rank;
    unsigned size;
    const HostName *hosts; /* of each rank */
    const char *version;

    /* Copies the message, for COUNT ranks from FIRST on. */
    void (*send)(Channel channel, unsigned first, unsigned count, const void *bytes, size_t size);

    /* Moves messages along, and says whether any on CHANNEL_EXCHANGE has still to leave. */
    bool (*sending)(void);

    /* The next message on CHANNEL_EXCHANGE, once all of it has come; it stays until it is taken. */
    bool (*arrived)(unsigned from);
    Text (*take)(unsigned from);

    /* On the other channels, whose messages are small: the next from any rank, up to SIZE. */
    bool (*receive)(Channel channel, void *bytes, size_t size, unsigned *from);

    /* These two do block. Every rank closes, or one aborts, which ends them all. */
    void (*close)(void);
    void (*abort)(int status);
} Transport;

/* Each program links one of two definitions of these. In mpi.c, transport_open joins the ranks. In
 * handover.c it becomes the program that can, with the same WORDS, and returns only when that
 * fails. */
const Transport *transport_open(char **words, Error *error);
const char *transport_describe(void);
