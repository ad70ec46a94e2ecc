/* A passthrough filesystem with a set speed and set faults, which counts what it serves.
 * tests/e2e/beds.py starts it and documents the settings. Any thread may call these functions.
 * Names are relative to the root. */
#pragma once

#define FUSE_USE_VERSION 312

#include <fuse.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { FAULT_LIMIT = 64, NAME_LIMIT = 256, THREAD_LIMIT = 512 };

typedef enum {
    FAULT_EIO,
    FAULT_ESTALE,
    FAULT_SHORT,
    FAULT_VANISH,
    FAULT_SHRINK,
    FAULT_HANG,
    FAULT_SLOW,
    FAULT_CORRUPT,
    FAULT_KINDS,
} FaultKind;

typedef struct {
    FaultKind kind;
    char pattern[NAME_LIMIT];
    int64_t offset; /* negative: anywhere */
    int64_t after;  /* matches to let pass first */
    int64_t times;  /* negative: for ever */
    int64_t value;
    int64_t matches;
} Fault;

/* One direction of transfer, which all files share. */
typedef struct {
    _Atomic int64_t bytes_per_second; /* 0: no limit */
    _Atomic int64_t latency_ns;
    uint64_t free_ns;
    uint64_t last_reply_ns;
    int64_t waiting;
    _Atomic int64_t most_waiting;
    _Atomic int64_t requests;
    _Atomic int64_t bytes;
} Link;

typedef struct {
    int root;
    int log; /* or -1 */
    Link read;
    Link write;
    _Atomic int64_t open_latency_ns;
    _Atomic int64_t write_back;  /* writes return at once, and fsync waits for them */
    _Atomic int64_t burst_bytes; /* that may still be written at any speed */
    _Atomic int64_t space_bytes;
    _Atomic int64_t keep_cache;
    _Atomic int64_t direct_io;
    _Atomic int64_t opens;
    _Atomic int64_t syncs;
    _Atomic int64_t hanging;
    pthread_mutex_t lock; /* guards the faults, and the links' plain fields */
    Fault faults[FAULT_LIMIT];
    size_t fault_count;
    _Atomic int64_t releases;
} Bed;

extern const struct fuse_operations bed_operations;

/* Each returns a byte count or 0, or a negated errno value, after the set time has passed. */
int bed_open(Bed *bed, const char *name);
int bed_read(Bed *bed, const char *name, int descriptor, char *data, size_t size, off_t offset);
int bed_write(Bed *bed, const char *name, int descriptor, const char *data, size_t size,
              off_t offset);

/* Returns when all that was written so far is safe. */
void bed_sync(Bed *bed);

/* Makes STATUS agree with a fault that has made the file vanish or shrink. */
int bed_status_adjust(Bed *bed, const char *name, struct stat *status);

bool bed_fault_add(Bed *bed, const Fault *fault);

/* Removes every fault and lets hung reads go on. */
void bed_release(Bed *bed);
