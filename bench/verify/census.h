/* What a pass over a dataset met: sums over the sound records, and the damaged ones. */
#pragma once

#include "base/histogram.h"
#include "meter/request.h"
#include "verify/counts.h"

#include <pthread.h>

enum {
    CENSUS_DAMAGE_LIMIT = 100000,
    CENSUS_VALUE_LIMIT = 1 << 20, /* of a label, a side or an aspect */
    CENSUS_ASPECT_SCALE = 1000,
};

typedef enum {
    COUNTED_WIDTH,
    COUNTED_HEIGHT,
    COUNTED_LONG_SIDE,
    COUNTED_SHORT_SIDE,
    COUNTED_ASPECT, /* width over height, times CENSUS_ASPECT_SCALE */
    COUNTED_QUALITY,
    COUNTED_CHROMA,
    COUNTED_LABEL,
    COUNTED_SHARD, /* of a sound record; these two not in a folder of files */
    COUNTED_DAMAGED_SHARD,
    COUNTED_COUNT,
} Counted;

/* Plain data. A record's content is its image, or all of it when it has none. */
typedef struct {
    Histogram record_bytes;
    Histogram content_bytes;
    double content_squares;
    uint64_t progressive;
    uint64_t unlabelled;
    uint64_t odd_labels; /* below -1, or past CENSUS_VALUE_LIMIT */
    uint64_t label_sum;  /* of those that have a label */
    uint64_t damaged;
    uint64_t unsupported; /* of those, the ones that may well be sound */
} CensusSums;

typedef struct {
    pthread_mutex_t mutex;
    bool sharded;
    bool out_of_memory;
    CensusSums sums;
    Counts counts[COUNTED_COUNT];
    Damage *damage;
    size_t damage_count;
    size_t damage_capacity;
} Census;

Census *census_create(bool sharded, Error *error);
void census_destroy(Census *census);

/* Whether it is feedbench that could not take the record, for its format or a limit. */
bool damage_is_unsupported(const Damage *damage);

/* The hooks of a run, for any thread. CONTEXT is the census. */
void census_add_record(void *context, const RecordView *record);
void census_add_damage(void *context, const Damage *damage);

/* Collective, after the run: every rank's census becomes that of the whole dataset. Its damage is
 * then in the order of files and records, and at most CENSUS_DAMAGE_LIMIT long. */
bool census_finish(Census *census, Error *error);
