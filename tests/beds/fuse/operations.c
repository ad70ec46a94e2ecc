/* The filesystem's operations, passed through to the folder behind it. */
#include "bed.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

static Bed *bed(void)
{
    return fuse_get_context()->private_data;
}

/* A file that was removed while open has no path. */
static const char *name_of(const char *path)
{
    if (!path)
        return "";
    return path[1] ? path + 1 : ".";
}

static int outcome(int result)
{
    return result < 0 ? -errno : 0;
}

/* What is made through a bed that root runs belongs to whoever made it. */
static int owner_set(const char *path)
{
    const struct fuse_context *caller = fuse_get_context();
    if (geteuid() != 0)
        return 0;
    return outcome(
        fchownat(bed()->root, name_of(path), caller->uid, caller->gid, AT_SYMLINK_NOFOLLOW));
}

static void *on_init(struct fuse_conn_info *connection, struct fuse_config *config)
{
    connection->max_background = THREAD_LIMIT;
    connection->congestion_threshold = THREAD_LIMIT;
    config->use_ino = 1;
    config->hard_remove = 1;
    return bed();
}

static int on_getattr(const char *path, struct stat *status, struct fuse_file_info *file)
{
    int result = outcome(file ? fstat((int)file->fh, status)
                              : fstatat(bed()->root, name_of(path), status, AT_SYMLINK_NOFOLLOW));
    return result ? result : bed_status_adjust(bed(), name_of(path), status);
}

static int on_readdir(const char *path, void *buffer, fuse_fill_dir_t fill, off_t offset,
                      struct fuse_file_info *file, enum fuse_readdir_flags flags)
{
    (void)offset, (void)file, (void)flags;
    int descriptor = openat(bed()->root, name_of(path), O_RDONLY | O_DIRECTORY);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status = {.st_ino = entry->d_ino, .st_mode = (mode_t)DTTOIF(entry->d_type)};
        fill(buffer, entry->d_name, &status, 0, 0);
    }
    return outcome(closedir(folder));
}

static int file_open(const char *path, mode_t mode, struct fuse_file_info *file)
{
    int result = bed_open(bed(), name_of(path));
    if (result)
        return result;
    int descriptor = openat(bed()->root, name_of(path), file->flags & ~O_DIRECT, mode);
    file->fh = (uint64_t)descriptor;
    file->keep_cache = bed()->keep_cache != 0;
    file->direct_io = bed()->direct_io != 0;
    return outcome(descriptor);
}

static int on_open(const char *path, struct fuse_file_info *file)
{
    return file_open(path, 0, file);
}

static int on_create(const char *path, mode_t mode, struct fuse_file_info *file)
{
    int result = file_open(path, mode, file);
    return result ? result : owner_set(path);
}

static int on_read(const char *path, char *data, size_t size, off_t offset,
                   struct fuse_file_info *file)
{
    return bed_read(bed(), name_of(path), (int)file->fh, data, size, offset);
}

static int on_write(const char *path, const char *data, size_t size, off_t offset,
                    struct fuse_file_info *file)
{
    return bed_write(bed(), name_of(path), (int)file->fh, data, size, offset);
}

static int on_release(const char *path, struct fuse_file_info *file)
{
    (void)path;
    return outcome(close((int)file->fh));
}

/* Not passed on: the disk behind the bed would add a delay that nobody set. */
static int on_fsync(const char *path, int data_only, struct fuse_file_info *file)
{
    (void)path, (void)data_only, (void)file;
    bed_sync(bed());
    return 0;
}

static int on_truncate(const char *path, off_t size, struct fuse_file_info *file)
{
    if (file)
        return outcome(ftruncate((int)file->fh, size));
    int descriptor = openat(bed()->root, name_of(path), O_WRONLY);
    if (descriptor < 0)
        return -errno;
    int result = outcome(ftruncate(descriptor, size));
    close(descriptor);
    return result;
}

static int on_mkdir(const char *path, mode_t mode)
{
    int result = outcome(mkdirat(bed()->root, name_of(path), mode));
    return result ? result : owner_set(path);
}

static int on_unlink(const char *path)
{
    return outcome(unlinkat(bed()->root, name_of(path), 0));
}

static int on_rmdir(const char *path)
{
    return outcome(unlinkat(bed()->root, name_of(path), AT_REMOVEDIR));
}

static int on_rename(const char *from, const char *to, unsigned flags)
{
    return outcome(renameat2(bed()->root, name_of(from), bed()->root, name_of(to), flags));
}

static int on_link(const char *from, const char *to)
{
    return outcome(linkat(bed()->root, name_of(from), bed()->root, name_of(to), 0));
}

static int on_readlink(const char *path, char *target, size_t size)
{
    ssize_t length = readlinkat(bed()->root, name_of(path), target, size - 1);
    if (length < 0)
        return -errno;
    target[length] = '\0';
    return 0;
}

static int on_chmod(const char *path, mode_t mode, struct fuse_file_info *file)
{
    (void)file;
    return outcome(fchmodat(bed()->root, name_of(path), mode, 0));
}

static int on_utimens(const char *path, const struct timespec times[2], struct fuse_file_info *file)
{
    (void)file;
    return outcome(utimensat(bed()->root, name_of(path), times, AT_SYMLINK_NOFOLLOW));
}

static int on_statfs(const char *path, struct statvfs *status)
{
    (void)path;
    return outcome(fstatvfs(bed()->root, status));
}

const struct fuse_operations bed_operations = {
    .init = on_init,
    .getattr = on_getattr,
    .readdir = on_readdir,
    .open = on_open,
    .create = on_create,
    .read = on_read,
    .write = on_write,
    .release = on_release,
    .fsync = on_fsync,
    .truncate = on_truncate,
    .mkdir = on_mkdir,
    .unlink = on_unlink,
    .rmdir = on_rmdir,
    .rename = on_rename,
    .link = on_link,
    .readlink = on_readlink,
    .chmod = on_chmod,
    .utimens = on_utimens,
    .statfs = on_statfs,
};
