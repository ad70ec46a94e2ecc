#include "base/file.h"

#include "base/clock.h"
#include "base/units.h"
#include "base/watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool descriptor_read(int descriptor, const char *path, size_t limit_bytes, Text *text,
                            Error *error)
{
    char block[16 * KIB];
    for (size_t total = 0;;) {
        ssize_t size = read(descriptor, block, sizeof block);
        if (size < 0 && errno == EINTR)
            continue;
        if (size < 0)
            return error_system(error, errno, "%s: cannot read", path);
        total += (size_t)size;
        if (total > limit_bytes)
            return error_set(error, ERROR_DATA, "%s: larger than the limit of %s", path,
                             units_bytes_binary((double)limit_bytes).text);
        text_append_bytes(text, block, (size_t)size);
        if (text->failed)
            return error_no_memory(error);
        if (size == 0)
            return true;
    }
}

bool file_read(const char *path, size_t limit_bytes, Text *text, Error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_system(error, errno, "%s: cannot open", path);
    bool done = descriptor_read(descriptor, path, limit_bytes, text, error);
    close(descriptor);
    return done;
}

int file_write_all(int descriptor, const void *data, size_t size)
{
    for (const char *next = data; size > 0;) {
        ssize_t written = write(descriptor, next, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return written < 0 ? errno : EIO;
        next += written;
        size -= (size_t)written;
    }
    return 0;
}

static int write_through(const char *path, const void *data, size_t size)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return errno;
    int failure = file_write_all(descriptor, data, size);
    return close(descriptor) != 0 && !failure ? errno : failure;
}

static int write_and_rename(const char *temporary, const char *path, const void *data, size_t size)
{
    struct stat old;
    bool replaces = stat(path, &old) == 0;
    mode_t mode = replaces ? old.st_mode & 0777 : 0666;
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0)
        return errno;
    if (replaces) /* undoes the umask, where the filesystem has modes */
        fchmod(descriptor, mode);
    int failure = file_write_all(descriptor, data, size);
    if (!failure && fsync(descriptor) != 0 && errno != EINVAL)
        failure = errno;
    if (close(descriptor) != 0 && !failure)
        failure = errno;
    if (!failure && rename(temporary, path) != 0)
        failure = errno;
    if (failure)
        unlink(temporary);
    bool lacks_rename = failure == ENOSYS || failure == EOPNOTSUPP; /* as Mountpoint for S3 */
    return lacks_rename ? write_through(path, data, size) : failure;
}

static int write_atomically(const char *path, const void *data, size_t size)
{
    char *resolved = realpath(path, NULL); /* a symbolic link stays one */
    const char *target = resolved ? resolved : path;
    char *temporary = path_temporary(target);
    int failure = temporary ? write_and_rename(temporary, target, data, size) : ENOMEM;
    free(temporary);
    free(resolved);
    return failure;
}

bool file_replace(const char *path, const void *data, size_t size, Error *error)
{
    struct stat status;
    watchdog_begin("saving it", path);
    bool special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    int failure = special ? 0 : write_atomically(path, data, size);
    watchdog_end();
    if (special) /* a pipe may wait for its reader for as long as it likes */
        failure = write_through(path, data, size);
    return !failure || error_system(error, failure, "%s: cannot write", path);
}

bool folder_create(const char *path, Error *error)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) ||
               error_set(error, ERROR_DATA, "%s: exists and is not a folder", path);
    if (errno == ENOENT && *path) {
        char *parent = path_folder(path);
        bool made = parent ? folder_create(parent, error) : error_no_memory(error);
        free(parent);
        if (!made)
            return false;
    }
    if (mkdir(path, 0777) == 0)
        return true;
    if (errno != EEXIST)
        return error_system(error, errno, "%s: cannot create the folder", path);
    /* Someone else has just made it, which an NFS client's stat may still deny; or it is a link. */
    bool broken_link = lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
    return !broken_link ||
           error_set(error, ERROR_DATA, "%s: a link to a folder that is not there", path);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return strdup(".");
    return strndup(path, slash == path ? 1 : (size_t)(slash - path));
}

char *path_temporary(const char *path)
{
    return string_format("%.*s.feedbench-%d-%" PRIx64 ".tmp", (int)(path_name(path) - path), path,
                         getpid(), clock_now_ns());
}

const char *path_below(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    if (strncmp(path, folder, length) != 0 || (path[length] != '/' && path[length] != '\0'))
        return NULL;
    return strcmp(path + length, "/") == 0 ? "" : path + length;
}
