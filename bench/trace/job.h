/* The model that every reader feeds. It keeps one Use for each pair of process and file, and a
 * bounded number of Spans, so it does not grow with events. Times are seconds. */
#pragma once

#include "base/text.h"
#include "trace/table.h"

enum {
    SIZE_BUCKETS = 10, /* Darshan's, since its counters cannot be divided further */
    SMALL_BUCKETS = 4, /* up to 100 KiB */
    JOB_NAME_LIMIT = 4096,
};

/* No offset, length or count of one record is believed beyond this. */
#define JOB_VALUE_LIMIT (INT64_C(1) << 56)

typedef enum {
    SOURCE_DARSHAN,
    SOURCE_DARSHAN_TEXT,
    SOURCE_DXT_TEXT,
    SOURCE_DFTRACER,
    SOURCE_STRACE,
} SourceFormat;

/* From the best to the worst. With CLOCK_NONE, times only give the order of events. */
typedef enum { CLOCK_EXACT, CLOCK_SECONDS, CLOCK_OF_DAY, CLOCK_NONE } Clock;

/* What a source is known to lack, as bit numbers. */
typedef enum {
    GAP_RECORDS,
    GAP_SEGMENTS,
    GAP_DXT_VERSION,
    GAP_NO_END,
    GAP_LINES,
    GAP_DESCRIPTORS,
    GAP_CHILDREN,
    GAP_ASYNCHRONOUS,
    GAP_AGGREGATED,
    GAP_COUNT,
} Gap;

typedef struct {
    char *path;
    char *problem; /* why it was skipped, or NULL */
    bool stray;    /* skipped as a file that only lay beside the traces */
    char command[256];
    SourceFormat format;
    Clock clock;
    uint64_t fingerprint;
    uint64_t log_identity; /* the same for a Darshan log and its texts; otherwise 0 */
    uint32_t log;          /* the source that stands for its Darshan log; otherwise itself */
    uint32_t repeats;      /* the source that already holds all of this one, or NO_INDEX */
    uint32_t ranks;
    unsigned gaps;
    uint64_t forks; /* of processes whose traces would be other files */
    bool lacks_durations;
    bool in_parts;     /* several files, which only their times put in order */
    bool lacks_clones; /* so its processes may be threads */
    const char *framework;
} Source;

enum { RANK_SHARED = -1, RANK_NONE = -2 };

typedef struct {
    uint32_t source;
    uint32_t host;    /* a name, or NO_INDEX */
    uint32_t threads; /* that were seen to read */
    int64_t pid;      /* or -1 */
    int64_t rank;
    double start, end;
} Process;

typedef struct {
    uint64_t opens, stats, maps;
    uint64_t reads, bytes;
    uint64_t writes, written_bytes;
    double open_seconds, metadata_seconds; /* the second includes the first */
    double read_seconds, write_seconds;
} Totals;

/* One pass of a process through a file. */
typedef struct {
    double start, end;
    uint64_t bytes;
} FileVisit;

typedef struct {
    uint32_t process, file;
    Totals totals;
    uint64_t sizes[SIZE_BUCKETS]; /* of reads that returned something */
    uint64_t small_tails;         /* small reads that ended at `extent` */
    uint64_t jumps;
    uint64_t lowest, extent;          /* the range that was read */
    uint64_t file_bytes;              /* from stat, or 0 */
    uint64_t usual_bytes, usual_lead; /* the read size that carries most bytes */
    uint64_t threads;                 /* a bit for each that read */
    uint64_t position;                /* for a reader that follows no descriptors */
    uint64_t last_end, last_bytes;
    FileVisit visits[2], current;   /* the first two, and the one under way */
    double first_write, last_write; /* from counters */
    uint32_t last_span[2];          /* of reads and of writes */
    uint32_t most_in_flight;
    bool reopened;
    bool from_counters; /* Darshan's, with no single reads behind them */
} Use;

/* Reads, or writes, of one Use that are close in time. */
typedef struct {
    double start, end;
    uint64_t low, high, bytes, calls;
    uint32_t use;
    bool write;
} Burst;

typedef struct {
    uint64_t offset, bytes;
    double start, end;
    int64_t thread; /* or -1 */
} TracedTransfer;

typedef struct {
    char *text;
    uint32_t meaning; /* itself, or for a DFTracer hash the name that it stands for */
} Name;

/* Start from {0}. Once `failure` is set, functions return NO_INDEX or NULL, which all accept. */
typedef struct {
    Source *sources;
    Process *processes;
    Use *uses;
    Burst *spans;
    Name *names;
    size_t source_count, process_count, use_count, span_count, name_count;
    size_t source_capacity, process_capacity, use_capacity, span_capacity, name_capacity;
    size_t name_bytes;
    HashTable name_table;
    HashTable process_table, use_table, thread_table; /* of the source being read */
    double grain;                                     /* the longest that spans are merged to */
    const char *failure;
} TracedJob;

void job_free(TracedJob *job);

/* What is missing, and how to record it. */
const char *gap_message(Gap gap);

/* Readers add to the last source. */
bool job_begin_source(TracedJob *job, const char *path, Error *error);
Source *job_source(const TracedJob *job);

/* Forgets all that the last source added. */
void job_discard_source(TracedJob *job);

/* Sets `failure` unless ALLOCATED, which it returns. */
bool job_allocated(TracedJob *job, bool allocated);

uint32_t job_name(TracedJob *job, const char *text, size_t length);
uint32_t job_add_process(TracedJob *job, int64_t pid, int64_t rank);

/* The last source's process of this KEY, added if it is new. */
uint32_t job_process(TracedJob *job, uint64_t key, int64_t pid, int64_t rank);
void job_process_alive(TracedJob *job, uint32_t process, double start, double end);

/* Valid until another is added. job_use adds one only for a new pair. */
Use *job_add_use(TracedJob *job, uint32_t process, uint32_t file);
Use *job_use(TracedJob *job, uint32_t process, uint32_t file);

void use_open(Use *use, double seconds);
void use_read(TracedJob *job, Use *use, const TracedTransfer *read);
void use_write(TracedJob *job, Use *use, const TracedTransfer *write);

/* For fsync, whose time counts as writing. */
void use_write_wait(TracedJob *job, Use *use, const TracedTransfer *wait);
void use_end_visit(Use *use);
void totals_add(Totals *into, const Totals *from);

/* The greatest size in a bucket. */
uint64_t size_bucket_limit(size_t bucket);

void job_add_span(TracedJob *job, Burst span);

/* Merges each use's spans as far as they stay within GRAIN seconds. */
void job_coarsen(TracedJob *job, double grain);
