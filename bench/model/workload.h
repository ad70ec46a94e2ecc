/* A workload: everything that decides what a run does. Plain data, so assignment copies it. */
#pragma once

#include "host/topology.h"
#include "image/transform.h"
#include "model/shape.h"

typedef enum { UNTIL_FETCH, UNTIL_READ, UNTIL_PARSE, UNTIL_DECODE } Until;
typedef enum { CACHE_COLD, CACHE_WARM, CACHE_DIRECT, CACHE_KEEP } CacheMode;
typedef enum { ENGINE_AUTO, ENGINE_URING, ENGINE_THREADS, ENGINE_MMAP } EngineChoice;
typedef enum { READING_AUTO, READING_AHEAD, READING_BLOCKING } ReadingMode;
typedef enum {
    MADVISE_AUTO,
    MADVISE_NORMAL,
    MADVISE_RANDOM,
    MADVISE_SEQUENTIAL,
    MADVISE_WILLNEED,
} Madvise;
typedef enum { ON_ERROR_FAIL, ON_ERROR_SKIP } OnError;
typedef enum { INTERLEAVE_STRICT, INTERLEAVE_READY } InterleaveOrder;
typedef enum { LOADERS_ONE, LOADERS_EACH } Loaders;
typedef enum { SHARDING_SPLIT, SHARDING_ALL } Sharding;

#define WORKERS_AUTO OPTION_WORD(0) /* "auto": adjusted during the run */
#define WORKERS_CPUS OPTION_WORD(1) /* "cpus": what affinity and the cgroup's quota allow */
#define READERS_AUTO OPTION_WORD(0)
#define READ_BYTES_DEFAULT (UINT64_C(256) * 1024) /* any other overrules `loader_reads` */

typedef struct {
    uint64_t epochs;      /* 0: one, or with a duration as many as fit */
    uint64_t duration_ns; /* 0: no limit */
    Until until;
    uint64_t seed;
    uint64_t repeat;
    bool checksum;
    OnError on_error;
    uint64_t stall_timeout_ns; /* 0: wait for ever */
    double cost_per_hour;      /* 0: unknown */
} RunSettings;

typedef struct {
    char split[64];
    bool loose_files;
    Access access;
    FormatSettings format;
} InputSettings;

typedef struct {
    CacheMode cache;
    uint64_t cache_limit_bytes; /* 0: none */
    bool evict_each_epoch;
    ReadingMode reading;
    bool loader_reads; /* blocking reads have the sizes of the format's usual loader */
    EngineChoice engine;
    Madvise madvise;
    uint64_t readers; /* threads for each loader */
    uint64_t read_bytes;
    uint64_t queue_depth; /* reads in flight for each interleaved shard */
    uint64_t interleave;
    InterleaveOrder interleave_order;
    uint64_t open_ahead; /* shards opened before their turn */
    bool shuffle_shards;
    uint64_t shuffle_buffer;
} ReadSettings;

typedef struct {
    uint64_t workers; /* in all, dealt among the loaders */
    Pinning pinning;
    uint64_t batch_size;
    uint64_t batch_memory_bytes; /* 0, or a batch also ends when its tensors fill this */
    uint64_t prefetch_batches;   /* finished batches that may wait, for each accelerator */
} BatchSettings;

typedef struct {
    uint64_t count;
    uint64_t step_ns;
    bool synchronize; /* they meet at every step */
    Loaders loaders;
    Sharding sharding;
} AcceleratorSettings;

typedef enum { CHECKPOINT_BACKGROUND, CHECKPOINT_BLOCKING } CheckpointMode;

typedef struct {
    uint64_t bytes; /* 0: none */
    uint64_t interval_ns;
    CheckpointMode mode;
} CheckpointSettings;

/* CPU per image as measured in the user's own job. 0: predict it. */
typedef struct {
    double tensorflow_cpu_ms;
    double pytorch_cpu_ms;
} StockSettings;

typedef struct {
    char name[128];
    char description[512];
    char source[512];         /* where its figures come from */
    double least_utilization; /* 0, or the pass mark of the benchmark that it is shaped after */
    bool mlperf_rules;        /* report against MLPerf Storage's utilization and size rules */
} WorkloadLabel;

typedef struct {
    WorkloadLabel label;
    DatasetShape shape;
    InputSettings input;
    RunSettings run;
    ReadSettings read;
    TransformSettings transform;
    BatchSettings batch;
    AcceleratorSettings accelerators;
    CheckpointSettings checkpoint;
    StockSettings stock;
} Workload;

/* Loads a built-in by name, a workload file, or the workload of a result file. */
bool workload_load(const char *name_or_path, Workload *workload, Error *error);

/* From a document that may extend a built-in. Unknown and repeated keys are errors. */
bool workload_from_json(const Json *json, Workload *workload, Error *error);

/* Every key, so that loading it gives the same workload whatever the defaults become. */
Json *workload_to_json(const Workload *workload);

/* Sets one option by its flag's or key's name, from text as typed. */
bool workload_set(Workload *workload, const char *name, const char *text, Error *error);

/* Refuses settings that contradict each other, naming the flags. */
bool workload_validate(const Workload *workload, Error *error);

/* The rows of a workload: each group, and where its structure lies within a Workload. */
typedef struct {
    const OptionGroup *group;
    size_t offset;
} WorkloadPart;

extern const WorkloadPart workload_parts[]; /* ends with {0} */

#define WORKLOAD_DEFAULT "isilon-c4140"

/* Every row's default. */
void workload_reset(Workload *workload);

/* What to generate for it. */
DatasetShape workload_shape(const Workload *workload);

/* The row with this flag's or key's name, or NULL. Its structure is at *OFFSET in a Workload. */
const Option *workload_option(const char *name, size_t *offset);

/* After WORKLOAD was made by changing BASE: drops what it inherited and the changes replace, such
 * as the record count once a size is given. workload_set and workload_from_json do this. */
void workload_drop_replaced(Workload *workload, const Workload *base);

/* The name of a built-in workload, or NULL past the last. */
const char *workload_builtin_name(size_t index);
