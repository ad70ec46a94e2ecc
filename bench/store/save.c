/* Whole files and chains of folders, made of the store's single calls. */
#include "store/save.h"

#include "base/file.h"
#include "base/units.h"

#include <errno.h>
#include <stdlib.h>

static bool blocks_load(StoreFile *file, size_t limit_bytes, Text *text, Error *error)
{
    char *block = malloc(MIB);
    int64_t count = block ? 0 : -ENOMEM;
    uint64_t total = 0;
    while (block && total <= limit_bytes && (count = store_read(file, block, MIB, total)) > 0) {
        text_append_bytes(text, block, (size_t)count);
        total += (uint64_t)count;
    }
    free(block);
    if (count < 0)
        return error_system(error, (int)-count, "%s: cannot read", file->path);
    if (total > limit_bytes)
        return error_set(error, ERROR_DATA, "%s: larger than the limit of %s", file->path,
                         units_bytes_binary((double)limit_bytes).text);
    return !text->failed || error_no_memory(error);
}

bool store_load(const char *path, size_t limit_bytes, Text *text, Error *error)
{
    StoreFile file = store_file(path);
    int failure = store_open(&file, O_RDONLY);
    if (failure)
        return error_system(error, failure, "%s: cannot open", path);
    bool done = blocks_load(&file, limit_bytes, text, error);
    store_close(&file);
    return done;
}

int store_finish(StoreFile *file)
{
    int failure = store_sync(file);
    return failure && !store_failure_is_unsupported(failure) ? failure : store_close(file);
}

static int contents_write(const char *path, int flags, const void *data, size_t size)
{
    StoreFile file = store_file(path);
    int failure = store_open(&file, O_WRONLY | O_CREAT | flags);
    if (!failure)
        failure = store_write(&file, data, size, 0);
    if (!failure)
        failure = store_finish(&file);
    store_discard(&file);
    return failure;
}

int store_save(const char *path, const void *data, size_t size, bool replace)
{
    int failure = EOPNOTSUPP;
    if (store_abilities(path)->rename) {
        char *draft = path_temporary(path);
        failure = draft ? contents_write(draft, O_EXCL, data, size) : ENOMEM;
        if (!failure)
            failure = store_rename(draft, path, replace);
        if (failure && draft)
            store_remove(draft);
        free(draft);
    }
    return store_failure_is_unsupported(failure)
               ? contents_write(path, replace ? O_TRUNC : O_EXCL, data, size)
               : failure;
}

bool store_make_folders(const char *path, Error *error)
{
    if (!store_abilities(path)->folders)
        return true;
    StoreStatus status;
    int failure = store_stat(path, &status);
    if (!failure)
        return status.kind == STORE_FOLDER ||
               error_set(error, ERROR_DATA, "%s: exists and is not a folder", path);
    if (failure == ENOENT && *path) {
        char *parent = path_folder(path);
        bool made = parent ? store_make_folders(parent, error) : error_no_memory(error);
        free(parent);
        if (!made)
            return false;
    }
    failure = store_make_folder(path);
    if (failure != EEXIST)
        return !failure || error_system(error, failure, "%s: cannot create the folder", path);
    /* Someone else has just made it, which an NFS client's stat may still deny; or it is a link. */
    bool broken_link = store_stat_link(path, &status) == 0 && status.kind == STORE_LINK;
    return !broken_link ||
           error_set(error, ERROR_DATA, "%s: a link to a folder that is not there", path);
}
