#include "cli/mounts.h"

#include "base/file.h"
#include "cluster/agreement.h"
#include "cluster/cluster.h"
#include "console/console.h"
#include "host/mount.h"

#include <string.h>

enum { PATHS_CHECKED_MOST = 64 };

/* "nfs" is nfs4 too, "fuse" any FUSE filesystem, and "rclone" fuse.rclone. */
static bool filesystem_matches(const char *filesystem, const char *expected)
{
    const char *dot = strchr(filesystem, '.');
    bool is_family = strcasecmp(expected, "nfs") == 0 || strcasecmp(expected, "fuse") == 0;
    return strcasecmp(filesystem, expected) == 0 || (dot && strcasecmp(dot + 1, expected) == 0) ||
           (is_family && strncasecmp(filesystem, expected, strlen(expected)) == 0);
}

static void path_check(const char *path, const char *expected, MountIdentity *mount, Error *error)
{
    if (error->kind != ERROR_NONE || !mount_identify(path, mount, error))
        return;
    if (mount->unmounted[0])
        console_warn("%s is in /etc/fstab but is not mounted, so %s is on %s (%s)",
                     mount->unmounted, path, mount->filesystem, mount->source);
    if (*expected && !filesystem_matches(mount->filesystem, expected))
        error_record(error, ERROR_USAGE, 0,
                     "--expect-fs %s: %s is on %s (%s); check that the storage is mounted there",
                     expected, path, mount->filesystem, mount->source);
}

bool mounts_check(const Arguments *arguments, Error *error)
{
    const CommonOptions *common = &arguments->common;
    const Invocation *invocation = &arguments->invocation;
    if (!command_runs_on_ranks(arguments->command) && !common->filesystem[0])
        return true;
    /* A shell's glob may give thousands of paths, of which the first in each folder will do. */
    const char *last = NULL;
    for (size_t i = 0; i < invocation->operand_count; i++) {
        const char *path = invocation->operands[i];
        size_t folder_length = (size_t)(path_name(path) - path);
        if (invocation->operand_count > PATHS_CHECKED_MOST && last &&
            strncmp(path, last, folder_length) == 0)
            continue;
        last = path;
        MountIdentity mount = {0};
        path_check(path, common->filesystem, &mount, error);
        if (common->hosts[0] && !agreement_on_mount(path, &mount, error))
            return false;
    }
    return cluster_agree(error);
}
