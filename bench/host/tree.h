/* What a main process and all of its workers use, as /proc tells it. The root of the tree is a
 * keeper, whose first child is the main process, and which adopts and reaps orphans. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef enum {
    /* Totals, which include processes that have exited. */
    TREE_USER_SECONDS,
    TREE_SYSTEM_SECONDS,
    TREE_MAJOR_FAULTS,
    TREE_READS,
    TREE_READ_BYTES, /* by read calls, less what was written, as to each other's pipes */
    TREE_FETCHED_BYTES,
    /* Seconds, summed over the workers. Where there are none, the main process is one. */
    TREE_WORKER_BUSY,    /* on a CPU, or waiting for one */
    TREE_WORKER_STORAGE, /* in a call on a file, or a page fault; sampled */
    TREE_WORKER_ASLEEP,  /* in a sleep of their own; sampled */
    TREE_WORKER_BLOCKED, /* the rest of a worker process's time */
    TREE_MAIN_BUSY,      /* the main thread, in any of the first three states */
    TREE_TOTAL_COUNT,
} TreeTotal;

typedef struct {
    double of[TREE_TOTAL_COUNT];
    unsigned workers;      /* processes, now */
    uint64_t started;      /* all of those that were ever seen */
    bool states_are_known; /* the kernel shows what the processes wait for */
} TreeUsage;

/* What was read, whether by calls or through a mapping. */
double tree_bytes(const TreeUsage *usage);

typedef struct {
    double bytes;        /* a page that N processes share counts as 1/N for each */
    double shared_bytes; /* the part of that which is mapped shared memory */
} TreeMemory;

typedef struct ProcessTree ProcessTree;

/* One thread at a time may use a tree. NULL when memory runs out. */
ProcessTree *tree_create(pid_t keeper);
void tree_destroy(ProcessTree *tree);

/* No more processes than MOST are taken for workers: the rest are helpers that sleep. */
void tree_limit_workers(ProcessTree *tree, unsigned most);

/* Looks again, unless that would take more than BUDGET of a core since the last time. Between two
 * looks, totals go on at their last rate. A BUDGET of 1 always looks. */
TreeUsage tree_read(ProcessTree *tree, double budget);

/* Memory is slow to count, so this does one process at a time, or with a BUDGET of 1 all. */
TreeMemory tree_weigh(ProcessTree *tree, double budget);

/* The time since the last look is not charged to any state. */
void tree_restart(ProcessTree *tree);

/* To every process that the last look found, but the keeper, in turn over SPREAD_NS. */
void tree_signal(const ProcessTree *tree, int signal, uint64_t spread_ns);

/* How much of /dev/shm the whole host uses, and its size. */
double shared_memory_used_bytes(void);
double shared_memory_size_bytes(void);
