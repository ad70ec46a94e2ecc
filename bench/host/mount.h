/* The mounted filesystems, from /proc/self/mountinfo. */
#pragma once

#include "base/text.h"

#include <limits.h>
#include <sys/types.h>

typedef struct {
    long id;
    dev_t device;
    const char *subtree; /* the folder of the filesystem that is mounted */
    const char *path;
    const char *mount_options;
    const char *filesystem;
    const char *source;
    const char *options; /* the filesystem's own */
} Mount;

typedef struct {
    Mount *mounts;
    size_t count;
    Text text; /* holds the strings */
} MountTable;

void mount_table_load(const char *root, MountTable *table);
void mount_table_free(MountTable *table);

/* The mount that holds PATH or, as for a glob, its nearest folder that exists; or NULL. */
const Mount *mount_table_find(const MountTable *table, const char *path);

/* The mounts of PATHS, each once. MOUNTS has room for PATH_COUNT; returns how many it holds. */
size_t mount_table_select(const MountTable *table, const char *const *paths, size_t path_count,
                          const Mount **mounts);

/* These append what is fit to publish: passwords and keys become "***". */
void mount_public_options(const Mount *mount, Text *text);
void mount_public_source(const Mount *mount, Text *text);

/* What a path lies on, fit to publish. */
typedef struct {
    char filesystem[64]; /* "unknown" where no mount holds it */
    char source[256];
    char unmounted[PATH_MAX]; /* a folder above it that fstab would mount and is not, or "" */
} MountIdentity;

/* Fails only where the mount does not answer. */
bool mount_identify(const char *path, MountIdentity *identity, Error *error);
