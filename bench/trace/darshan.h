/* What Darshan's binary logs and its parsers' text have in common. */
#pragma once

#include "trace/reader.h"

/* Places among the 69 integers of a POSIX record. */
enum {
    POSIX_OPENS = 0,
    POSIX_READS = 3,
    POSIX_WRITES = 4,
    POSIX_STATS = 6,
    POSIX_MMAPS = 7,
    POSIX_BYTES_READ = 14,
    POSIX_BYTES_WRITTEN = 15,
    POSIX_MAX_BYTE_READ = 16,
    POSIX_CONSEC_READS = 18,
    POSIX_SIZE_READ = 29,    /* SIZE_BUCKETS of them */
    POSIX_ACCESS = 57,       /* the commonest sizes */
    POSIX_ACCESS_COUNT = 61, /* and how often each came */
    POSIX_ACCESSES = 4,
    POSIX_COUNTERS = 69,
};

/* Places among its 17 times. */
enum {
    POSIX_READ_START = 1,
    POSIX_WRITE_START = 2,
    POSIX_READ_END = 5,
    POSIX_WRITE_END = 6,
    POSIX_READ_TIME = 8,
    POSIX_WRITE_TIME = 9,
    POSIX_META_TIME = 10,
    POSIX_TIMES = 17,
};

typedef struct {
    uint64_t id;
    int64_t rank;
    int64_t counters[POSIX_COUNTERS];
    double times[POSIX_TIMES];
} PosixRecord;

typedef struct {
    int64_t offset, length;
    double start, end;
} DxtSegment;

typedef struct {
    int64_t job_id, ranks, start_second, end_second;
    int64_t job_bytes, name_bytes, posix_bytes; /* compressed; they help to tell logs apart */
    double start;                               /* which the records' times count from */
    double seconds;
} DarshanHeader;

/* Each is false when a value is one that Darshan cannot have written. */
bool darshan_begin(TracedJob *job, const DarshanHeader *header);
bool darshan_add_record(TracedJob *job, const DarshanHeader *header, const PosixRecord *record,
                        uint32_t file);
bool darshan_add_segment(TracedJob *job, const DarshanHeader *header, Use *use, bool write,
                         const DxtSegment *segment, int64_t thread);

/* NO_INDEX for a rank that the job does not have. */
uint32_t darshan_process(TracedJob *job, const DarshanHeader *header, int64_t rank);
