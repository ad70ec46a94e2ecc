/* Saving and restoring one checkpoint. A writer stands for a training rank: it has a file of its
 * own, and one request in flight. */
#pragma once

#include "checkpoint/checkpoint.h"

/* One writer's file, and how its last save or restore went. Times count from the call. */
typedef struct {
    unsigned writer;
    double seconds;          /* until it was durable, or read */
    double returned_seconds; /* until the framework's call would have returned */
    double making_seconds;   /* spent on making bytes */
    double cached_bytes;     /* after writers_evict; NAN where the kernel will not say */
    uint64_t cpu_ns;
} CheckpointPart;

/* The writers of this process. */
typedef struct {
    size_t count;
    CheckpointPart *parts; /* the caller sets each `writer` */
    uint8_t *blocks;

    /* On a part's thread, before each request, with the bytes moved since. False ends the work. */
    bool (*advance)(void *context, size_t part, uint64_t bytes, Error *error);
    void *context;
} Writers;

/* Call writers_close whatever the outcome. */
bool writers_open(Writers *writers, size_t count, size_t block_bytes, Error *error);
void writers_close(Writers *writers);

/* Off the clock, before each save and each restore. */
bool writers_fill(Writers *writers, const Checkpoint *checkpoint, Error *error);
bool writers_evict(Writers *writers, const Checkpoint *checkpoint, Error *error);

bool writers_save(Writers *writers, const Checkpoint *checkpoint, Error *error);

/* Checks every byte. */
bool writers_restore(Writers *writers, const Checkpoint *checkpoint, Route route, Error *error);
