/* One checkpoint on the storage: a folder, a file for each writer, and a commit. */
#pragma once

#include "base/error.h"
#include "checkpoint/content.h"

#include <limits.h>

/* Begins the name of every folder that holds checkpoints of ours. */
#define CHECKPOINT_PREFIX ".feedbench-checkpoint-"

typedef enum {
    PATTERN_DISTRIBUTED, /* torch.distributed.checkpoint: buffered writes, fsync, a commit */
    PATTERN_TORCH_SAVE,  /* a small header before each tensor, and no commit. It closes unsynced */
    PATTERN_DIRECT,      /* as the first, with O_DIRECT */
} CheckpointPattern;

#define CHECKPOINT_PATTERN_WORDS "distributed", "torch-save", "direct"

typedef struct {
    const char *folder; /* its own */
    CheckpointPattern pattern;
    uint64_t bytes;   /* of all writers */
    unsigned writers; /* on all hosts */
    size_t block_bytes;
    uint64_t seed; /* no other save has it */
} Checkpoint;

/* The size of a write, where each writer may take MEMORY_BYTES. */
size_t checkpoint_block_bytes(uint64_t bytes, unsigned writers, uint64_t memory_bytes);

typedef struct {
    char path[PATH_MAX];
    uint64_t bytes;
    FileContent content;
} CheckpointFile;

void checkpoint_file(const Checkpoint *checkpoint, unsigned writer, CheckpointFile *file);

/* The hosts, for the message about a wrong byte. */
typedef struct {
    const char *written_on;
    const char *read_on;
} Route;

/* Fails unless the SIZE bytes at DATA are those that FILE was given at OFFSET. */
bool checkpoint_check_bytes(const CheckpointFile *file, Route route, const void *data, size_t size,
                            uint64_t offset, Error *error);

/* Always false. It puts a store's FAILURE into words, with what to try. */
bool checkpoint_write_failed(const char *path, int failure, Error *error);

/* Refuses a FOLDER that has no room for BYTES. *FREE_BYTES is INFINITY where it has no limit. */
bool checkpoint_check_space(const char *folder, uint64_t bytes, double *free_bytes, Error *error);

/* For one process, after all writers: makes the checkpoint count. A restore begins with the other.
 */
bool checkpoint_commit(const Checkpoint *checkpoint, Error *error);
bool checkpoint_read_commit(const Checkpoint *checkpoint, Route route, Error *error);

/* Removes those of its files that exist, and its folder. It works after a signal, and warns of
 * what stays. */
void checkpoint_remove(const Checkpoint *checkpoint);
