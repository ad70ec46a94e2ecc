#include "synth/folder.h"

#include "base/array.h"
#include "base/file.h"
#include "base/units.h"
#include "dataset/manifest.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool folder_open(Folder *folder, Error *error)
{
    if (folder->descriptor < 0)
        folder->descriptor = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder->descriptor >= 0 ||
           error_system(error, errno, "%s: cannot open the folder", folder->path);
}

void folder_close(Folder *folder)
{
    if (folder->descriptor >= 0)
        close(folder->descriptor);
    folder->descriptor = -1;
}

bool folder_lock(const Folder *folder, Error *error)
{
    return flock(folder->descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
           error_set(
               error, ERROR_DATA,
               "%s: another feedbench is generating here. Wait for it, or name another folder",
               folder->path);
}

bool folder_visit(const Folder *folder, const char *name, FolderVisit *visit, void *context,
                  Error *error)
{
    int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    int descriptor = openat(folder->descriptor, name, flags);
    DIR *listing = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!listing) {
        int failure = errno;
        if (descriptor >= 0)
            close(descriptor);
        return failure == ENOENT ||
               error_system(error, failure, "%s/%s: cannot list", folder->path, name);
    }
    bool done = true;
    while (done) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry) {
            done = !errno || error_system(error, errno, "%s/%s: cannot list", folder->path, name);
            break;
        }
        done = visit(folder, entry->d_name, context, error);
    }
    closedir(listing);
    return done;
}

static bool name_matches(const char *name, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static bool entry_check(const Folder *folder, const char *entry, void *context, Error *error)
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
                                       "n[0-9][0-9][0-9][0-9]*"};
    const bool *folders_are_classes = context;
    if (entry[0] == '.' || strcmp(entry, "lost+found") == 0)
        return true;
    struct stat status;
    if (!name_matches(entry, data, COUNT_OF(data)) &&
        !(*folders_are_classes && fstatat(folder->descriptor, entry, &status, 0) == 0 &&
          S_ISDIR(status.st_mode)))
        return true;
    return error_set(error, ERROR_DATA,
                     "%s: already holds %s, which feedbench has no record of making and which "
                     "would mix with the dataset. Name a new or empty folder",
                     folder->path, entry);
}

bool folder_check_unused(const Folder *folder, const Plan *plan, Error *error)
{
    bool folders_are_classes = plan->shape.format == FORMAT_FILES;
    return folder_visit(folder, ".", entry_check, &folders_are_classes, error);
}

/* Of the filesystem that holds PATH, or would. */
static bool room_measure(const char *path, struct statvfs *room)
{
    if (statvfs(path, room) == 0)
        return true;
    char *parent = errno == ENOENT ? path_folder(path) : NULL;
    bool known = parent && strcmp(parent, path) != 0 && room_measure(parent, room);
    free(parent);
    return known;
}

bool folder_check_room(const char *path, uint64_t bytes, uint64_t files, Error *error)
{
    struct statvfs room;
    if (!room_measure(path, &room))
        return true;
    /* A network filesystem's block is its unit of transfer, not of allocation. */
    double block_bytes = (double)MIN(room.f_frsize, 4096);
    double needed = (double)bytes + (double)files * block_bytes / 2;
    needed = MAX(needed, (double)files * block_bytes);
    double available = (double)room.f_bavail * (double)room.f_frsize;
    /* A filesystem with no fixed total gives 0. */
    if (room.f_blocks > 0 && needed > available)
        return error_set(error, ERROR_DATA,
                         "%s: not enough free space: %s is needed and %s is free. Lower --size, "
                         "or make room",
                         path, units_bytes(needed).text, units_bytes(available).text);
    if (room.f_files > 0 && files > room.f_favail)
        return error_set(error, ERROR_DATA,
                         "%s: not enough free inodes: %s are needed and %s are free. Write fewer "
                         "files, or make room",
                         path, units_count((double)files).text,
                         units_count((double)room.f_favail).text);
    return true;
}

bool folder_add(const Folder *folder, const char *name, Error *error)
{
    if (mkdirat(folder->descriptor, name, 0777) == 0)
        return true;
    int failure = errno;
    struct stat status;
    return (fstatat(folder->descriptor, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISDIR(status.st_mode)) ||
           error_system(error, failure, "%s/%s: cannot create the folder", folder->path, name);
}

static bool failure_is_unsupported(int failure)
{
    return failure == EINVAL || failure == ENOSYS || failure == EOPNOTSUPP || failure == EPERM;
}

/* NFS lacks the flag, and many FUSE filesystems lack links too. Returns 0 or an errno value. */
static int rename_new(int folder, const char *from, const char *to)
{
    if (renameat2(folder, from, folder, to, RENAME_NOREPLACE) == 0)
        return 0;
    if (!failure_is_unsupported(errno))
        return errno;
    if (linkat(folder, from, folder, to, 0) == 0)
        return unlinkat(folder, from, 0) == 0 ? 0 : errno;
    if (!failure_is_unsupported(errno))
        return errno;
    int placeholder = openat(folder, to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (placeholder < 0)
        return errno;
    close(placeholder);
    int failure = renameat(folder, from, folder, to) == 0 ? 0 : errno;
    if (failure)
        unlinkat(folder, to, 0);
    return failure;
}

bool folder_publish(const Folder *folder, const char *from, const char *to, Error *error)
{
    int failure = rename_new(folder->descriptor, from, to);
    if (failure == EEXIST)
        return error_set(error, ERROR_DATA,
                         "%s/%s: appeared meanwhile and was left as it is. Is another generate "
                         "writing here?",
                         folder->path, to);
    return !failure || error_system(error, failure, "%s/%s: cannot create", folder->path, to);
}

bool folder_sync(const Folder *folder, const char *name, Error *error)
{
    int descriptor = openat(folder->descriptor, name, O_RDONLY | O_CLOEXEC);
    int failure = descriptor < 0 || fsync(descriptor) != 0 ? errno : 0;
    if (descriptor >= 0) {
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
        close(descriptor);
    }
    return !failure || failure_is_unsupported(failure) ||
           error_system(error, failure, "%s/%s: cannot sync", folder->path, name);
}

static bool entry_tidy(const Folder *folder, const char *entry, void *context, Error *error)
{
    static const char *const ours[] = {(DRAFT_PREFIX "*"), MANIFEST_NAME, ".feedbench-*.tmp",
                                       (JOURNAL_PREFIX "*")};
    const bool *everything = context;
    if (!name_matches(entry, ours, COUNT_OF(ours) - !*everything))
        return true;
    char name[PATH_MAX];
    snprintf(name, sizeof name, WORK_FOLDER "/%s", entry);
    return unlinkat(folder->descriptor, name, 0) == 0 || errno == ENOENT ||
           error_system(error, errno, "%s/%s: cannot remove", folder->path, name);
}

bool folder_tidy(const Folder *folder, bool everything, Error *error)
{
    if (!folder_visit(folder, WORK_FOLDER, entry_tidy, &everything, error))
        return false;
    if (everything)
        unlinkat(folder->descriptor, WORK_FOLDER, AT_REMOVEDIR);
    return true;
}
