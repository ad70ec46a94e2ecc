#include "checkpoint/checkpoint.h"

#include "base/array.h"
#include "base/random.h"
#include "base/units.h"
#include "base/watchdog.h"
#include "console/console.h"
#include "store/save.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define BLOCK_BYTES_MOST (32 * MIB)
#define COMMIT_NAME ".metadata"
#define DRAFT_NAME ".metadata.tmp"

enum { COMMIT_BYTES = 1024, BLOCK_UNIT_BYTES = 2 * CONTENT_PAGE_BYTES }; /* a read is half of one */

size_t checkpoint_block_bytes(uint64_t bytes, unsigned writers, uint64_t memory_bytes)
{
    uint64_t most = MIN(MAX(memory_bytes, MIB) / MIB * MIB, BLOCK_BYTES_MOST);
    return MIN(round_up(divide_up(MAX(bytes, 1), writers), BLOCK_UNIT_BYTES), most);
}

/* The writers get whole pages, but for the end of the last. */
static uint64_t writer_start(const Checkpoint *checkpoint, unsigned writer)
{
    if (writer == checkpoint->writers)
        return checkpoint->bytes;
    unsigned __int128 pages = checkpoint->bytes / CONTENT_PAGE_BYTES;
    return (uint64_t)(pages * writer / checkpoint->writers) * CONTENT_PAGE_BYTES;
}

void checkpoint_file(const Checkpoint *checkpoint, unsigned writer, CheckpointFile *file)
{
    assert(writer < checkpoint->writers);
    snprintf(file->path, sizeof file->path,
             checkpoint->pattern == PATTERN_TORCH_SAVE ? "%s/rank-%u.pt" : "%s/__%u_0.distcp",
             checkpoint->folder, writer);
    file->bytes = writer_start(checkpoint, writer + 1) - writer_start(checkpoint, writer);
    file->content = (FileContent){random_derive(checkpoint->seed, writer), checkpoint->block_bytes};
}

static void commit_file(const Checkpoint *checkpoint, const char *name, CheckpointFile *file)
{
    snprintf(file->path, sizeof file->path, "%s/%s", checkpoint->folder, name);
    file->bytes = COMMIT_BYTES;
    file->content = (FileContent){checkpoint->seed, CONTENT_PAGE_BYTES};
}

bool checkpoint_check_bytes(const CheckpointFile *file, Route route, const void *data, size_t size,
                            uint64_t offset, Error *error)
{
    size_t right = content_check(file->content, data, size, offset);
    return right == size ||
           error_set(error, ERROR_DATA,
                     "%s: the byte at offset %" PRIu64 " is not what was saved. It was written on "
                     "%s and read on %s; do not trust this storage, or the path to it, with "
                     "checkpoints",
                     file->path, offset + right, route.written_on, route.read_on);
}

bool checkpoint_write_failed(const char *path, int failure, Error *error)
{
    error_record(error, ERROR_DATA, failure, "%s: cannot write a checkpoint", path);
    if (failure == ENOSPC || failure == EDQUOT)
        error_append(error, ". The %s; make room, or ask for a smaller checkpoint",
                     failure == ENOSPC ? "storage is full" : "quota is used up");
    return false;
}

bool checkpoint_check_space(const char *folder, uint64_t bytes, double *free_bytes, Error *error)
{
    StoreSpace space;
    int failure = store_check_writable(folder);
    failure = failure ? failure : store_space(folder, &space);
    if (failure)
        return error_system(error, failure, "%s: cannot write checkpoints there", folder);
    *free_bytes = space.free_bytes == UINT64_MAX ? INFINITY : (double)space.free_bytes;
    return bytes <= space.free_bytes ||
           error_set(error, ERROR_DATA,
                     "%s: not enough space: a checkpoint takes %s and %s is free", folder,
                     units_bytes((double)bytes).text, units_bytes(*free_bytes).text);
}

static int commit_write(const CheckpointFile *commit)
{
    uint64_t page[CONTENT_PAGE_BYTES / sizeof(uint64_t)];
    content_fill(commit->content, page);
    content_stamp(commit->content, page, 0);
    StoreFile file = store_file(commit->path);
    int failure = store_open(&file, O_WRONLY | O_CREAT | O_EXCL);
    failure = failure ? failure : store_write(&file, page, commit->bytes, 0);
    failure = failure ? failure : store_finish(&file);
    store_discard(&file); /* unless it was closed */
    return failure;
}

bool checkpoint_commit(const Checkpoint *checkpoint, Error *error)
{
    if (checkpoint->pattern == PATTERN_TORCH_SAVE)
        return true;
    CheckpointFile commit;
    commit_file(checkpoint, COMMIT_NAME, &commit);
    if (store_abilities(commit.path)->rename) {
        CheckpointFile draft;
        commit_file(checkpoint, DRAFT_NAME, &draft);
        int failure = commit_write(&draft);
        if (failure)
            return checkpoint_write_failed(draft.path, failure, error);
        failure = store_rename(draft.path, commit.path, true);
        if (!store_failure_is_unsupported(failure))
            return !failure || checkpoint_write_failed(commit.path, failure, error);
    }
    /* Where nothing can be renamed, a file appears whole when it is closed. */
    int failure = commit_write(&commit);
    return !failure || checkpoint_write_failed(commit.path, failure, error);
}

bool checkpoint_read_commit(const Checkpoint *checkpoint, Route route, Error *error)
{
    if (checkpoint->pattern == PATTERN_TORCH_SAVE)
        return true;
    CheckpointFile commit;
    commit_file(checkpoint, COMMIT_NAME, &commit);
    Text text = {0};
    bool done =
        store_load(commit.path, commit.bytes, &text, error) &&
        (text.length == commit.bytes ||
         error_set(error, ERROR_DATA, "%s: %s wrote %d bytes, and %s finds %zu", commit.path,
                   route.written_on, COMMIT_BYTES, route.read_on, text.length)) &&
        checkpoint_check_bytes(&commit, route, text.data, text.length, 0, error);
    text_free(&text);
    return done;
}

static int files_remove(const Checkpoint *checkpoint)
{
    int first = 0;
    for (unsigned i = 0; i < checkpoint->writers + 2; i++) {
        CheckpointFile file;
        if (i < checkpoint->writers)
            checkpoint_file(checkpoint, i, &file);
        else
            commit_file(checkpoint, i == checkpoint->writers ? COMMIT_NAME : DRAFT_NAME, &file);
        int failure = store_remove(file.path);
        first = first || failure == ENOENT ? first : failure;
    }
    if (!first && store_abilities(checkpoint->folder)->folders)
        first = store_remove_folder(checkpoint->folder);
    return first == ENOENT ? 0 : first;
}

void checkpoint_remove(const Checkpoint *checkpoint)
{
    /* Removing a file that hangs can hang too, in a way that keeps the process from ending. */
    if (watchdog_check(&(Error){0}) && files_remove(checkpoint) == 0)
        return;
    console_warn("%s, of up to %s, could not be removed; remove it once the storage allows",
                 checkpoint->folder, units_bytes((double)checkpoint->bytes).text);
}
