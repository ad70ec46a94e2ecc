/* The inside of a lane, shared by lane.c and lane_bytes.c. */
#pragma once

#include "pipeline/read/lane.h"

enum { FAILURE_SHRANK = -1 }; /* beside errno values */

typedef struct {
    IoRequest io;
    Lane *lane;
    /* For the watchdog. */
    _Atomic uint64_t started_ns; /* 0 unless in flight */
    _Atomic IoKind kind;
    _Atomic uint32_t shard;
    _Atomic uint64_t offset;
} Request;

typedef enum { FILE_ASSIGNED, FILE_OPENING, FILE_READING, FILE_DONE } FileState;

typedef struct {
    Request request; /* its open, then its close, which may outlast the assignment */
    FileState state;
    int descriptor;
    int open_failure;
    uint64_t epoch;
    uint64_t bytes;
    uint64_t requested_bytes;
    uint64_t consumed_bytes;
    unsigned reads_in_flight;
    double fetched_share;
    Visit visit;
    char path[PATH_MAX];
} ShardFile;

struct Block {
    Request request;
    ShardFile *file;
    uint8_t *data;
    uint64_t offset;
    size_t wanted;
    size_t filled;
    int failure;
    unsigned holds;
};

/* Files and blocks are numbered without end, and lie in their rings by remainder. */
struct Lane {
    Fetcher *fetcher;
    unsigned number;
    ShardFile *files;
    unsigned file_capacity;
    uint64_t first_file;
    uint64_t file_to_open;
    uint64_t file_to_read;
    uint64_t end_file;
    uint8_t *memory;
    Block *blocks;
    unsigned block_count;
    uint64_t first_block;
    uint64_t end_block;
    unsigned reads_in_flight;
    unsigned in_flight;
};

static inline const Plan *lane_plan(const Lane *lane)
{
    return lane->fetcher->plan;
}

static inline ShardFile *file_at(const Lane *lane, uint64_t number)
{
    return &lane->files[number % lane->file_capacity];
}

static inline Block *block_at(const Lane *lane, uint64_t number)
{
    return &lane->blocks[number % lane->block_count];
}

static inline bool request_in_flight(const Request *request)
{
    return atomic_load_explicit(&request->started_ns, memory_order_relaxed) != 0;
}

/* Closes the file if nothing more is to be read from it. */
void lane_close_if_read(Lane *lane, ShardFile *file);
