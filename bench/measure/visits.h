/* Which shard was read when, in bounded memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { VISIT_MARKS = 5, VISIT_CAPACITY = 3072, SLOW_VISIT_CAPACITY = 10 };

/* One reading of one shard. */
typedef struct {
    uint32_t shard;
    uint32_t epoch;
    uint32_t reads;
    uint64_t bytes;
    double marks[VISIT_MARKS]; /* when 0, 1/4, ... all of it was read, in seconds; NAN if never */
    double open_seconds;
    double read_seconds; /* the latencies of its reads, summed */
    double longest_read_seconds;
} Visit;

void visit_count_read(Visit *visit, double seconds);

/* Start from {0}. */
typedef struct {
    uint64_t seen;
    unsigned halvings; /* `kept` holds one visit in 2^halvings */
    size_t kept_count;
    Visit kept[VISIT_CAPACITY];
    size_t slow_count;
    Visit slow[SLOW_VISIT_CAPACITY]; /* of different shards, the slowest first */
} VisitLog;

void visit_log_add(VisitLog *log, const Visit *visit);

/* The half of visit_log_add that keeps the slowest, for merging logs. */
void visit_log_rank(VisitLog *log, const Visit *visit);
