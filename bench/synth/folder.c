#include "synth/folder.h"

#include "base/array.h"
#include "base/file.h"
#include "base/units.h"
#include "dataset/manifest.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *folder_path(const OutputFolder *folder, const char *name, char path[PATH_MAX])
{
    if (snprintf(path, PATH_MAX, "%s/%s", folder->path, strcmp(name, ".") ? name : "") >= PATH_MAX)
        *path = '\0';
    return path;
}

bool folder_lock(OutputFolder *folder, Error *error)
{
    folder->locked = store_file(folder->path);
    int failure = store_open(&folder->locked, O_RDONLY | O_DIRECTORY);
    if (failure)
        return error_system(error, failure, "%s: cannot open the folder", folder->path);
    return store_control(&folder->locked, STORE_LOCK, 0, 0) != EWOULDBLOCK ||
           error_set(
               error, ERROR_DATA,
               "%s: another feedbench is generating here. Wait for it, or name another folder",
               folder->path);
}

void folder_unlock(OutputFolder *folder)
{
    store_close(&folder->locked);
}

static bool name_keep(void *names, const char *name, const StoreStatus *status)
{
    (void)status;
    text_append_bytes(names, name, strlen(name) + 1);
    return true;
}

bool folder_visit(const OutputFolder *folder, const char *name, FolderVisit *visit, void *context,
                  Error *error)
{
    char path[PATH_MAX];
    StoreStatus status;
    int failure = store_stat_link(folder_path(folder, name, path), &status);
    Text names = {0};
    if (!failure)
        failure = status.kind == STORE_FOLDER ? store_list(path, name_keep, &names) : ENOTDIR;
    bool done =
        !failure || failure == ENOENT || error_system(error, failure, "%s: cannot list", path);
    done = done && (!names.failed || error_no_memory(error));
    for (size_t at = 0; done && at < names.length; at += strlen(names.data + at) + 1)
        done = visit(folder, names.data + at, context, error);
    text_free(&names);
    return done;
}

static bool name_matches(const char *name, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static bool entry_check(const OutputFolder *folder, const char *entry, void *context, Error *error)
{
    static const char *const data[] = {"train",
                                       "train[-_]*[0-9]*",
                                       "*-of-[0-9]*",
                                       "*.tfrec*",
                                       "*.tar",
                                       "*.tar.gz",
                                       "*.jpg",
                                       "*.jpeg",
                                       "*.png",
                                       "*.npz",
                                       "*.parquet",
                                       "*.mdb",
                                       "n[0-9][0-9][0-9][0-9]*"};
    const bool *folders_are_classes = context;
    if (entry[0] == '.' || strcmp(entry, "lost+found") == 0)
        return true;
    char path[PATH_MAX];
    StoreStatus status;
    if (!name_matches(entry, data, COUNT_OF(data)) &&
        !(*folders_are_classes && store_stat(folder_path(folder, entry, path), &status) == 0 &&
          status.kind == STORE_FOLDER))
        return true;
    return error_set(error, ERROR_DATA,
                     "%s: already holds %s, which feedbench has no record of making and which "
                     "would mix with the dataset. Name a new or empty folder",
                     folder->path, entry);
}

bool folder_check_unused(const OutputFolder *folder, const DatasetPlan *plan, Error *error)
{
    bool folders_are_classes = !plan_has_shards(plan);
    return folder_visit(folder, ".", entry_check, &folders_are_classes, error);
}

/* Of the filesystem that holds PATH, or would. */
static bool room_measure(const char *path, StoreSpace *room)
{
    int failure = store_space(path, room);
    if (!failure)
        return true;
    char *parent = failure == ENOENT ? path_folder(path) : NULL;
    bool known = parent && strcmp(parent, path) != 0 && room_measure(parent, room);
    free(parent);
    return known;
}

bool folder_check_room(const char *path, uint64_t bytes, uint64_t files, Error *error)
{
    StoreSpace room;
    if (!room_measure(path, &room))
        return true;
    /* A network filesystem's block is its unit of transfer, not of allocation. */
    double block_bytes = (double)MIN(room.block_bytes, 4096);
    double needed = (double)bytes + (double)files * block_bytes / 2;
    needed = MAX(needed, (double)files * block_bytes);
    double available = (double)room.free_bytes;
    if (needed > available)
        return error_set(error, ERROR_DATA,
                         "%s: not enough free space: %s is needed and %s is free. Lower --size, "
                         "or make room",
                         path, units_bytes(needed).text, units_bytes(available).text);
    if (files > room.free_files)
        return error_set(error, ERROR_DATA,
                         "%s: not enough free inodes: %s are needed and %s are free. Write fewer "
                         "files, or make room",
                         path, units_count((double)files).text,
                         units_count((double)room.free_files).text);
    return true;
}

bool folder_add(const OutputFolder *folder, const char *name, Error *error)
{
    char path[PATH_MAX];
    int failure = store_make_folder(folder_path(folder, name, path));
    StoreStatus status;
    return !failure || (store_stat_link(path, &status) == 0 && status.kind == STORE_FOLDER) ||
           error_system(error, failure, "%s: cannot create the folder", path);
}

bool folder_can_rename(const OutputFolder *folder, const char *name, const char *other)
{
    if (!store_abilities(folder->path)->rename)
        return false;
    char from[PATH_MAX];
    char to[PATH_MAX];
    StoreFile file = store_file(folder_path(folder, name, from));
    if (store_open(&file, O_WRONLY | O_CREAT | O_EXCL) != 0)
        return true; /* the first draft will say why */
    store_close(&file);
    int failure = store_rename(from, folder_path(folder, other, to), false);
    store_remove(failure ? from : to);
    return !store_failure_is_unsupported(failure);
}

bool folder_refuses(const OutputFolder *folder, const char *name, int failure, Error *error)
{
    if (failure == EEXIST)
        return error_set(error, ERROR_DATA,
                         "%s/%s: appeared meanwhile and was left as it is. Is another generate "
                         "writing here?",
                         folder->path, name);
    return error_system(error, failure, "%s/%s: cannot create", folder->path, name);
}

bool folder_publish(const OutputFolder *folder, const char *from, const char *to, Error *error)
{
    char paths[2][PATH_MAX];
    int failure =
        store_rename(folder_path(folder, from, paths[0]), folder_path(folder, to, paths[1]), false);
    return !failure || folder_refuses(folder, to, failure, error);
}

bool folder_sync(const OutputFolder *folder, const char *name, Error *error)
{
    char path[PATH_MAX];
    StoreFile file = store_file(folder_path(folder, name, path));
    int failure = store_open(&file, O_RDONLY);
    if (!failure) {
        failure = store_sync(&file);
        store_control(&file, STORE_DROP_CACHED, 0, 0);
        store_close(&file);
    }
    return !failure || store_failure_is_unsupported(failure) ||
           error_system(error, failure, "%s: cannot sync", path);
}

static bool entry_tidy(const OutputFolder *folder, const char *entry, void *context, Error *error)
{
    static const char *const ours[] = {(DRAFT_PREFIX "*"), MANIFEST_NAME, ".feedbench-*.tmp",
                                       (JOURNAL_PREFIX "*")};
    const bool *everything = context;
    if (!name_matches(entry, ours, COUNT_OF(ours) - !*everything))
        return true;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" WORK_FOLDER "/%s", folder->path, entry);
    int failure = store_remove(path);
    return !failure || failure == ENOENT || error_system(error, failure, "%s: cannot remove", path);
}

bool folder_tidy(const OutputFolder *folder, bool everything, Error *error)
{
    if (!folder_visit(folder, WORK_FOLDER, entry_tidy, &everything, error))
        return false;
    char path[PATH_MAX];
    if (everything)
        store_remove_folder(folder_path(folder, WORK_FOLDER, path));
    return true;
}
