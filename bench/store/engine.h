/* Asynchronous opens, reads and closes. One thread owns an engine; any thread may wake it. */
#pragma once

#include "store/mapping.h"

#include <stddef.h>
#include <stdint.h>

typedef enum { IO_OPEN, IO_READ, IO_CLOSE } IoKind;

/* From submit until reap returns it, the engine owns a request and what it points to. */
typedef struct IoRequest {
    IoKind kind;
    StoreFile *file;
    const char *path; /* IO_OPEN */
    int open_flags;
    int descriptor; /* IO_READ and IO_CLOSE */
    void *buffer;
    size_t size;
    uint64_t offset;
    int64_t result; /* the system call's, or minus an errno value */
    uint64_t completed_ns;
    struct IoRequest *next;

    uint64_t watched_ns; /* this and what follows are the queue's */
    struct IoRequest *older;
    struct IoRequest *newer;
} IoRequest;

typedef struct {
    unsigned capacity; /* the most requests ever in flight */
    bool remote;       /* even a cached name may take a round trip to open, as on NFS and FUSE */
    bool reads_wait;   /* io_uring would make a read's round trip inside its submit */
    bool direct;       /* the files are opened with O_DIRECT */
    MappingAdvice advice;
} IoSettings;

typedef struct {
    const char *name;

    /* The engine's own threads inherit the caller's CPUs. An error says why it is unavailable. */
    void *(*create)(const IoSettings *settings, Error *error);

    /* Nothing may be in flight. */
    void (*destroy)(void *engine);

    /* The request starts by the next reap at the latest. */
    void (*submit)(void *engine, IoRequest *request);

    /* Returns the completed requests as a list, oldest first, without waiting. */
    IoRequest *(*reap)(void *engine);

    /* After a reap, sleeps until a request completes or wake is called. It may return early. */
    void (*wait)(void *engine);

    /* Ends the current wait, or the next one. */
    void (*wake)(void *engine);
} IoEngine;

extern const IoEngine io_engine_uring;
extern const IoEngine io_engine_threads; /* a pool of threads that call open and pread */

/* These two make each call inside reap. They ignore the capacity. */
extern const IoEngine io_engine_pread;
extern const IoEngine io_engine_mmap;

extern const IoEngine io_engine_s3;

/* The engine that queues requests for PATH, or NULL where the caller has the choice. */
const IoEngine *store_engine(const char *path);

const char *io_uring_library_version(void);
