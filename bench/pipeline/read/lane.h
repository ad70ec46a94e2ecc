/* One of a reader's interleaved places: a few extents, opened ahead and read in turn, front to
 * back, into one ring of buffers. The buffers are adjacent, so a record may lie across several. */
#pragma once

#include "meter/context.h"
#include "pipeline/plan.h"
#include "pipeline/record.h"
#include "store/queue.h"

typedef struct OpenFile OpenFile;

/* What a reader's lanes share. */
typedef struct {
    RunContext *run;
    const Plan *plan;
    Gauges *gauges;
    StoreQueue *queue;
    OpenFile **kept_files; /* by shard, or NULL: those that stay open for their other extents */
    uint32_t kept_count;
    unsigned in_flight;
    unsigned reads_in_flight;
    atomic_uint most_reads_in_flight;
    ReadLog log;
    Histogram open_ns;
    Histogram read_ns;
} Fetcher;

/* The caller has set the first three members. */
bool fetcher_prepare(Fetcher *fetcher, Error *error);

/* On the reader's thread, when nothing is in flight. Neither destroys the queue. */
void fetcher_close_files(Fetcher *fetcher);
void fetcher_free(Fetcher *fetcher);

typedef struct Lane Lane;

Lane *lane_create(Fetcher *fetcher, unsigned extent_capacity, unsigned number);

/* Nothing may be in flight. Closing is for the reader's thread, since it may hang. */
void lane_close_files(Lane *lane);
void lane_destroy(Lane *lane);

bool lane_has_room(const Lane *lane);
void lane_assign(Lane *lane, uint64_t extent_number, uint64_t epoch);

/* Submits what it can. True when buffers that workers hold keep it from more. */
bool lane_pump(Lane *lane);

/* Takes back a request of any lane, and gives that lane's number. */
unsigned lane_complete(IoRequest *io);

/* The same when the run is over: it is neither counted nor followed by another. */
void lane_discard(IoRequest *io);

/* Logs the extents and requests that the end of the run cut short. */
void lane_report(Lane *lane);

bool lane_awaits_storage(const Lane *lane);

typedef enum { LANE_DATA, LANE_WAITING, LANE_END, LANE_FAILED, LANE_EMPTY } LaneState;

typedef struct {
    const uint8_t *data;
    size_t size;
    Block *block;      /* NULL where the bytes are in no read buffer */
    size_t view_bytes; /* the most, from data on, that a view may take */
} ByteWindow;

typedef struct {
    Extent extent;
    uint64_t epoch;
    uint64_t consumed_bytes;
    bool opened;
} LanePosition;

/* These concern the current extent. The cause is set with LANE_FAILED. */
LaneState lane_peek(Lane *lane, ByteWindow *window, Error *cause);
void lane_consume(Lane *lane, size_t bytes);
LanePosition lane_position(const Lane *lane);

/* Moves on to the next extent, dropping the rest of this one. False while it is being read. */
bool lane_retire(Lane *lane);

/* Where the page cache holds the extent and all that was read is used up, has the next read go into
 * the buffer that is still in the core's cache. What there is of RECORD so far, PRESENT_BYTES,
 * moves to just before it. */
void lane_rewind(Lane *lane, Record *record, size_t present_bytes);

/* Keeps the record's next buffer from being read into, until all are released. */
void block_hold(Record *record, Block *block);
void blocks_release(Record *record);
