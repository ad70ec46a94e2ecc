/* The store of mounted filesystems. */
#include "store/backend.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static int failure_of(int result)
{
    return result == 0 ? 0 : errno;
}

static int files_list(const char *folder, StoreVisit *visit, void *context)
{
    DIR *stream = opendir(folder);
    if (!stream)
        return errno;
    const struct dirent *item;
    for (errno = 0; (item = readdir(stream)); errno = 0)
        if (strcmp(item->d_name, ".") != 0 && strcmp(item->d_name, "..") != 0 &&
            !visit(context, item->d_name, NULL))
            break;
    int failure = item ? 0 : errno;
    closedir(stream);
    return failure;
}

static int files_stat(const StoreFile *folder, const char *path, bool follow, StoreStatus *status)
{
    struct stat found;
    if (fstatat(folder ? folder->descriptor : AT_FDCWD, path, &found,
                follow ? 0 : AT_SYMLINK_NOFOLLOW) != 0)
        return errno;
    *status = (StoreStatus){.kind = S_ISREG(found.st_mode)   ? STORE_FILE
                                    : S_ISDIR(found.st_mode) ? STORE_FOLDER
                                    : S_ISLNK(found.st_mode) ? STORE_LINK
                                                             : STORE_SPECIAL,
                            .bytes = (uint64_t)found.st_size,
                            .block_bytes = (uint64_t)found.st_blksize,
                            .device = found.st_dev,
                            .identity = found.st_ino,
                            .has_other_names = found.st_nlink > 1};
    return 0;
}

static int files_open(StoreFile *file, int flags)
{
    file->descriptor = open(file->path, flags | O_CLOEXEC, 0666);
    return file->descriptor < 0 ? errno : 0;
}

static int64_t files_read(const StoreFile *file, void *buffer, size_t size, uint64_t offset)
{
    ssize_t count = TEMP_FAILURE_RETRY(pread(file->descriptor, buffer, size, (off_t)offset));
    return count < 0 ? -errno : count;
}

static int files_write(const StoreFile *file, const void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(pwrite(file->descriptor, (const char *)data + done,
                                                  size - done, (off_t)(offset + done)));
        if (count <= 0)
            return count < 0 ? errno : EIO;
        done += (size_t)count;
    }
    return 0;
}

static int files_sync(const StoreFile *file)
{
    return failure_of(fsync(file->descriptor));
}

static int files_close(const StoreFile *file, bool keep)
{
    int failure = failure_of(close(file->descriptor));
    return keep ? failure : failure_of(unlink(file->path));
}

/* NFS lacks the flag, and many FUSE filesystems lack links too. */
static int rename_new(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    if (!store_failure_is_unsupported(errno))
        return errno;
    if (linkat(AT_FDCWD, from, AT_FDCWD, to, 0) == 0)
        return failure_of(unlink(from));
    if (!store_failure_is_unsupported(errno))
        return errno;
    int placeholder = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (placeholder < 0)
        return errno;
    close(placeholder);
    int failure = failure_of(rename(from, to));
    if (failure)
        unlink(to);
    return failure;
}

static int files_rename(const char *from, const char *to, bool replace)
{
    return replace ? failure_of(rename(from, to)) : rename_new(from, to);
}

static int files_remove(const char *path, bool folder)
{
    return failure_of(folder ? rmdir(path) : unlink(path));
}

static int files_make_folder(const char *path)
{
    return failure_of(mkdir(path, 0777));
}

static int files_check_writable(const char *folder)
{
    return failure_of(access(folder, W_OK | X_OK));
}

static int files_space(const char *path, StoreSpace *space)
{
    struct statvfs room;
    if (statvfs(path, &room) != 0)
        return errno;
    *space = (StoreSpace){.free_bytes = room.f_blocks ? room.f_bavail * room.f_frsize : UINT64_MAX,
                          .free_files = room.f_files ? room.f_favail : UINT64_MAX,
                          .block_bytes = room.f_frsize};
    return 0;
}

static int files_control(const StoreFile *file, StoreControl control, uint64_t offset,
                         uint64_t size)
{
    int descriptor = file->descriptor;
    switch (control) {
    case STORE_READ_RANDOMLY:
        return posix_fadvise(descriptor, 0, 0, POSIX_FADV_RANDOM);
    case STORE_READ_IN_ORDER:
        return posix_fadvise(descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
    case STORE_DROP_CACHED:
        return posix_fadvise(descriptor, (off_t)offset, (off_t)size, POSIX_FADV_DONTNEED);
    case STORE_START_WRITE_BACK:
        return failure_of(
            sync_file_range(descriptor, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WRITE));
    case STORE_AWAIT_WRITE_BACK:
        return failure_of(sync_file_range(descriptor, (off_t)offset, (off_t)size,
                                          SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE |
                                              SYNC_FILE_RANGE_WAIT_AFTER));
    case STORE_SET_DIRECT:
        return failure_of(fcntl(descriptor, F_SETFL, size ? O_DIRECT : 0));
    case STORE_RESERVE:
        return failure_of(fallocate(descriptor, 0, (off_t)offset, (off_t)size));
    case STORE_TRUNCATE:
        return failure_of(ftruncate(descriptor, (off_t)size));
    case STORE_LOCK:
        return failure_of(flock(descriptor, LOCK_EX | LOCK_NB));
    }
    return EOPNOTSUPP;
}

const Store store_files = {
    .abilities =
        {.page_cache = true, .direct = true, .mapping = true, .rename = true, .folders = true},
    .list = files_list,
    .stat = files_stat,
    .open = files_open,
    .read = files_read,
    .write = files_write,
    .sync = files_sync,
    .close = files_close,
    .rename = files_rename,
    .remove = files_remove,
    .make_folder = files_make_folder,
    .check_writable = files_check_writable,
    .space = files_space,
    .control = files_control,
};
