/* The inside of a lane, shared by lane.c, lane_files.c and lane_bytes.c. */
#pragma once

#include "pipeline/read/lane.h"

enum { FAILURE_SHRANK = -1 }; /* beside the store's failures */

typedef struct Assignment Assignment;

typedef struct {
    IoRequest io;
    Lane *lane;
    uint64_t started_ns; /* 0 unless in flight */
    bool of_block;       /* otherwise of a file */
} Request;

typedef enum { FILE_CLOSED, FILE_OPENING, FILE_OPEN, FILE_CLOSING } FileState;

struct OpenFile {
    Request request;
    Assignment *owner; /* NULL for one that is kept */
    FileState state;
    int open_failure;
    StoreFile stored;
    char *path;
};

typedef enum { ASSIGNMENT_WAITING, ASSIGNMENT_BEGUN, ASSIGNMENT_FINISHED } AssignmentState;

/* One reading of one extent. */
struct Assignment {
    OpenFile *file; /* from when the lane has come to opening it */
    OpenFile own;   /* its close may outlast the assignment */
    AssignmentState state;
    bool at_hand; /* all cached, so reading ahead would only push bytes out of the core's cache */
    uint64_t number;
    Extent extent;
    uint64_t epoch;
    uint64_t requested; /* these two are offsets in the file */
    uint64_t consumed;
    unsigned reads_in_flight;
    double fetched_share;
    Visit visit;
};

struct Block {
    Request request;
    Assignment *assignment;
    uint8_t *data;
    uint64_t offset; /* a direct read may begin before its extent does */
    size_t wanted;
    size_t filled;
    int failure;
    unsigned holds;
};

/* Assignments and blocks are numbered without end, and lie in their rings by remainder. */
struct Lane {
    Fetcher *fetcher;
    unsigned number;
    Assignment *assignments;
    unsigned capacity;
    char *paths; /* PATH_MAX for each assignment */
    uint64_t first;
    uint64_t next_to_open;
    uint64_t next_to_read;
    uint64_t end;
    uint8_t *memory;
    Block *blocks;
    unsigned block_count;
    uint64_t first_block;
    uint64_t end_block;
    unsigned holds; /* of all its blocks */
    unsigned reads_in_flight;
    unsigned in_flight;
};

static inline const Plan *lane_plan(const Lane *lane)
{
    return lane->fetcher->plan;
}

static inline Assignment *assignment_at(const Lane *lane, uint64_t number)
{
    return &lane->assignments[number % lane->capacity];
}

static inline uint64_t assignment_end(const Assignment *assignment)
{
    return assignment->extent.offset + assignment->extent.bytes;
}

static inline Block *block_at(const Lane *lane, uint64_t number)
{
    return &lane->blocks[number % lane->block_count];
}

static inline bool request_in_flight(const Request *request)
{
    return request->started_ns != 0;
}

/* Where a blocking read may put bytes that nobody wants: the page after the ring. */
static inline uint8_t *lane_spare_page(const Lane *lane)
{
    return lane->memory + lane->block_count * lane_plan(lane)->read_bytes;
}

void request_submit(Request *request);

/* Gives the assignment a file that is kept open, or begins to open one. False while it must wait
 * for the close of the one before. */
bool assignment_open(Lane *lane, Assignment *assignment);

/* Once its file is open, before its first read. */
void assignment_begin(Lane *lane, Assignment *assignment);

/* Logs it and closes its own file, if nothing more is to be read for it. */
void assignment_finish_if_read(Lane *lane, Assignment *assignment);

void file_complete(OpenFile *file, uint64_t latency_ns);
