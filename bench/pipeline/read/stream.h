/* Turns the bytes of one lane into records: detects each shard's container, inflates it if need
 * be, and frames it. It holds at most one finished record. */
#pragma once

#include "pipeline/read/arena.h"
#include "pipeline/read/lane.h"

typedef struct Stream Stream;

/* It borrows the lane and the arena. */
Stream *stream_create(RunContext *run, Lane *lane, Arena *arena, Error *error);
void stream_destroy(Stream *stream);

typedef enum {
    STREAM_WAITING,
    STREAM_RECORD,
    STREAM_EXTENT_END, /* the lane has room for another extent */
    STREAM_EMPTY,      /* the lane has no extent */
} StreamState;

/* Goes as far as the bytes allow. A record or an extent's end stays until it is taken. Damage goes
 * to the run, and loses the record or the rest of the extent. */
StreamState stream_advance(Stream *stream);

/* After STREAM_RECORD, the record is the caller's to release. */
void stream_take(Stream *stream, Record *record);

/* See lane_rewind. */
void stream_rewind(Stream *stream);

void record_release(Record *record, Arena *arena);
