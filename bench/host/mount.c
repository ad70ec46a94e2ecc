#include "host/mount.h"

#include "base/affix.h"
#include "base/array.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/watchdog.h"
#include "host/kernel.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool fields_split(char *line, char **fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        fields[i] = strsep(&line, " ");
        if (!fields[i])
            return false;
    }
    return true;
}

/* "ID PARENT MAJOR:MINOR SUBTREE PATH OPTIONS [TAG...] - FILESYSTEM SOURCE OPTIONS". Options keep
 * their escapes, which tell a comma in a value from one between options. */
static bool mount_parse(char *line, Mount *mount)
{
    char *dash = strstr(line, " - ");
    char *before[6];
    char *after[3];
    if (!dash || !fields_split(dash + 3, after, 3) || !fields_split(line, before, 6))
        return false;
    char *colon;
    unsigned major = (unsigned)strtoul(before[2], &colon, 10);
    if (*colon != ':')
        return false;
    kernel_unescape(before[3]);
    kernel_unescape(before[4]);
    kernel_unescape(after[1]);
    *mount = (Mount){
        .id = strtol(before[0], NULL, 10),
        .device = makedev(major, (unsigned)strtoul(colon + 1, NULL, 10)),
        .subtree = before[3],
        .path = before[4],
        .mount_options = before[5],
        .filesystem = after[0],
        .source = after[1],
        .options = after[2],
    };
    return true;
}

/* In a chroot, the mount that holds "/" lies outside and is not listed. */
static Mount root_mount_infer(void)
{
    static const struct {
        unsigned long magic;
        const char *name;
    } types[] = {{EXT4_SUPER_MAGIC, "ext4"}, {0x58465342, "xfs"}, {TMPFS_MAGIC, "tmpfs"}};
    struct stat status = {0};
    struct statfs filesystem = {0};
    bool known = stat("/", &status) == 0 && statfs("/", &filesystem) == 0;
    Mount mount = {-1, status.st_dev, "/", "/", "", "unknown", "", ""};
    for (size_t i = 0; known && i < COUNT_OF(types); i++)
        if ((unsigned long)filesystem.f_type == types[i].magic)
            mount.filesystem = types[i].name;
    return mount;
}

void mount_table_load(const char *root, MountTable *table)
{
    *table = (MountTable){0};
    kernel_read(root, "proc/self/mountinfo", &table->text);
    size_t capacity = 0;
    char *rest = table->text.data;
    while (rest && array_reserve(&table->mounts, &capacity, table->count + 1, sizeof(Mount)))
        table->count += mount_parse(strsep(&rest, "\n"), &table->mounts[table->count]);
    bool rooted = *root != '\0';
    for (size_t i = 0; i < table->count; i++)
        rooted = rooted || strcmp(table->mounts[i].path, "/") == 0;
    if (!rooted && array_reserve(&table->mounts, &capacity, table->count + 1, sizeof(Mount)))
        table->mounts[table->count++] = root_mount_infer();
}

void mount_table_free(MountTable *table)
{
    free(table->mounts);
    text_free(&table->text);
}

static char *path_resolve_nearest(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (resolved)
        return resolved;
    char *folder = path_folder(path);
    if (folder && strcmp(folder, path) != 0)
        resolved = path_resolve_nearest(folder);
    free(folder);
    return resolved;
}

/* The kernel's own answer, which names alone cannot give where one mount hides another. */
static double path_mount_id(const char *path)
{
    int descriptor = open(path, O_PATH | O_CLOEXEC);
    char name[16];
    snprintf(name, sizeof name, "%d", descriptor);
    Text text = {0};
    double id = kernel_field(kernel_read("/proc/self/fdinfo", name, &text), "mnt_id");
    text_free(&text);
    if (descriptor >= 0)
        close(descriptor);
    return id;
}

typedef struct {
    const char *path;
    char *resolved;
    double mount_id;
} Location;

static void location_find(void *context)
{
    Location *location = context;
    watchdog_begin("looking for its mount", location->path);
    char *resolved = path_resolve_nearest(location->path);
    double mount_id = resolved ? path_mount_id(resolved) : 0;
    watchdog_end();
    location->resolved = resolved;
    location->mount_id = mount_id;
}

const Mount *mount_table_find(const MountTable *table, const char *path)
{
    Location location = {.path = path};
    if (starts_with(path, "s3://") || watchdog_has_given_up() ||
        !watchdog_run(location_find, &location) || !location.resolved)
        return NULL;
    char *resolved = location.resolved;
    double id = location.mount_id;
    const Mount *found = NULL;
    for (size_t i = 0; i < table->count && !(found && (double)found->id == id); i++) {
        const Mount *mount = &table->mounts[i];
        bool deeper = !found || strlen(mount->path) >= strlen(found->path);
        if (path_below(resolved, mount->path) && (deeper || (double)mount->id == id))
            found = mount;
    }
    free(resolved);
    return found;
}

size_t mount_table_select(const MountTable *table, const char *const *paths, size_t path_count,
                          const Mount **mounts)
{
    size_t count = 0;
    for (size_t i = 0; i < path_count; i++) {
        const Mount *mount = mount_table_find(table, paths[i]);
        size_t at = 0;
        while (at < count && mounts[at] != mount)
            at++;
        if (mount && at == count)
            mounts[count++] = mount;
    }
    return count;
}

static bool name_is_secret(const char *name, size_t length)
{
    static const char *const words[] = {"pass", "secret", "token", "key", "sas_url"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        const char *word = strcasestr(name, words[i]);
        if (word && word < name + length)
            return true;
    }
    return false;
}

static void options_append_public(Text *text, const char *options)
{
    while (*options) {
        size_t length = strcspn(options, ",");
        size_t name_length = strcspn(options, "=,");
        bool secret = name_length < length && name_is_secret(options, name_length);
        text_append_bytes(text, options, secret ? name_length : length);
        text_append(text, secret ? "=***" : "");
        text_append(text, options[length] ? "," : "");
        options += length + (options[length] != '\0');
    }
}

void mount_public_options(const Mount *mount, Text *text)
{
    const char *own = mount->options; /* both lists start with rw or ro */
    if (strcspn(own, ",") == 2 && (strncmp(own, "rw", 2) == 0 || strncmp(own, "ro", 2) == 0))
        own += 2 + (own[2] == ',');
    text_format(text, "%s%s", mount->mount_options, *own ? "," : "");
    options_append_public(text, own);
}

/* A FUSE source can be a URL with "user:password@", or a list of options. */
void mount_public_source(const Mount *mount, Text *text)
{
    const char *source = mount->source;
    const char *slashes = strstr(source, "//");
    const char *colon = strchr(slashes ? slashes : source, ':');
    const char *at = strrchr(source, '@');
    /* Lustre's "address@tcp:address@tcp:/name" has an @ before its first colon. */
    if (colon && at && colon < at && (slashes || colon < strchr(source, '@'))) {
        text_append_bytes(text, source, (size_t)(colon - source));
        text_append(text, ":***");
        source = at;
    }
    options_append_public(text, source);
}

static void unmounted_find(const Mount *mount, const char *resolved, MountIdentity *identity)
{
    FILE *fstab = setmntent("/etc/fstab", "re");
    if (!fstab)
        return;
    struct mntent entry;
    char line[2 * PATH_MAX];
    while (getmntent_r(fstab, &entry, line, sizeof line)) {
        char *folder = entry.mnt_dir;
        size_t length = strlen(folder);
        while (length > 1 && folder[length - 1] == '/')
            folder[--length] = '\0';
        if (length > strlen(mount->path) && path_below(resolved, folder))
            snprintf(identity->unmounted, sizeof identity->unmounted, "%s", folder);
    }
    endmntent(fstab);
}

typedef struct {
    const char *path;
    MountIdentity *identity;
} Inquiry;

static void inquiry_make(void *context)
{
    const Inquiry *inquiry = context;
    char inside[PATH_MAX]; /* looking inside a folder is what wakes an automounter */
    snprintf(inside, sizeof inside, "%s/.", inquiry->path);
    watchdog_begin("looking for its mount", inquiry->path);
    char *resolved = path_resolve_nearest(inside);
    MountTable table;
    mount_table_load("", &table);
    const Mount *mount = resolved ? mount_table_find(&table, resolved) : NULL;
    watchdog_end();
    if (mount) {
        MountIdentity *identity = inquiry->identity;
        Text source = {0};
        mount_public_source(mount, &source);
        snprintf(identity->filesystem, sizeof identity->filesystem, "%s", mount->filesystem);
        snprintf(identity->source, sizeof identity->source, "%s", text_string(&source));
        unmounted_find(mount, resolved, identity);
        text_free(&source);
    }
    mount_table_free(&table);
    free(resolved);
}

bool mount_identify(const char *path, MountIdentity *identity, Error *error)
{
    *identity = (MountIdentity){.filesystem = "unknown"};
    if (starts_with(path, "s3://")) {
        *identity = (MountIdentity){.filesystem = "s3"};
        snprintf(identity->source, sizeof identity->source, "s3://%.*s",
                 (int)strcspn(path + 5, "/"), path + 5);
        return true;
    }
    return watchdog_run(inquiry_make, &(Inquiry){path, identity}) ||
           (watchdog_check(error) && interrupt_check(error));
}
