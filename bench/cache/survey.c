#include "cache/survey.h"

#include "base/affix.h"
#include "base/array.h"
#include "cache/pages.h"
#include "host/host.h"
#include "host/kernel.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    ACCOUNTING = 1U << CACHE_METHOD_ACCOUNTING,
    RESIDENCY = 1U << CACHE_METHOD_RESIDENCY,
    DIRECT = 1U << CACHE_METHOD_DIRECT,
    MEMORY = 1U << CACHE_METHOD_MEMORY,
};

static FilesystemKind kind_by_name(const char *filesystem)
{
    static const char *const names[] = {
        [FILESYSTEM_COUNTED] = "ext2,ext3,ext4,xfs",
        [FILESYSTEM_NFS] = "nfs,nfs4",
        [FILESYSTEM_PAGED] = "fuse,fuseblk,virtiofs,9p,btrfs,f2fs,cifs,smb3,ceph,lustre",
        [FILESYSTEM_BUFFERED] = "squashfs,erofs",
        [FILESYSTEM_MEMORY] = "tmpfs,ramfs,devtmpfs,hugetlbfs,rootfs",
        [FILESYSTEM_UNCACHED] = "",
        [FILESYSTEM_OWN_CACHE] = "zfs,gpfs,mmfs,beegfs,panfs,vxfs,cvfs,afs",
    };
    char type[32]; /* "fuse.rclone" is a "fuse" */
    snprintf(type, sizeof type, "%.*s", (int)strcspn(filesystem, "."), filesystem);
    for (size_t kind = 0; kind < COUNT_OF(names); kind++)
        if (kernel_option(names[kind], type))
            return (FilesystemKind)kind;
    return FILESYSTEM_UNTRIED;
}

static bool option_is(const Mount *mount, const char *name, const char *value)
{
    const char *found = kernel_option(mount->options, name);
    return found && strcspn(found, ",") == strlen(value) && starts_with(found, value);
}

FilesystemKind filesystem_kind(const Mount *mount)
{
    if (!mount)
        return FILESYSTEM_UNTRIED;
    FilesystemKind kind = kind_by_name(mount->filesystem);
    if (option_is(mount, "dax", "") || option_is(mount, "dax", "always"))
        return kind == FILESYSTEM_COUNTED ? FILESYSTEM_UNCACHED : FILESYSTEM_OWN_CACHE;
    if (kernel_option(mount->options, "fsc")) /* FS-Cache keeps copies on a local disk */
        return FILESYSTEM_OWN_CACHE;
    if (option_is(mount, "data", "journal") || kernel_option(mount->options, "compress") ||
        kernel_option(mount->options, "compress-force"))
        return kind == FILESYSTEM_OWN_CACHE ? kind : FILESYSTEM_BUFFERED;
    return kind;
}

/* One shard of the filesystem, to try things on. */
typedef struct {
    int descriptor;
    uint64_t bytes;
} Specimen;

static bool specimen_shows_pages(Specimen file)
{
    uint64_t resident_bytes;
    return cache_resident_bytes(file.descriptor, MIN(MAX(file.bytes, 1), MIB), &resident_bytes);
}

/* What a read of bytes that were just dropped shows. */
static unsigned specimen_refetch(Specimen file, uint64_t start)
{
    uint64_t size = file.bytes - start;
    uint64_t before;
    uint64_t after;
    pages_drop(file.descriptor, start, 0);
    bool visible = cache_resident_bytes(file.descriptor, file.bytes, &before);
    double fetched_bytes = pages_read_counted(file.descriptor, start, size);
    visible = visible && cache_resident_bytes(file.descriptor, file.bytes, &after);
    /* A compressing or mirroring layer counts other bytes than those that were read. */
    bool counted =
        fetched_bytes >= 0.97 * (double)size && fetched_bytes <= (double)(size + 128 * KIB);
    return (counted ? ACCOUNTING : 0U) | (visible && after > before ? RESIDENCY : 0U);
}

static unsigned specimen_try(Specimen file)
{
    if (file.descriptor < 0 || file.bytes == 0)
        return 0;
    uint64_t start = (file.bytes - 1) / FOLIO_BYTES * FOLIO_BYTES;
    uint64_t before = 0;
    uint64_t after = 0;
    cache_resident_bytes(file.descriptor, file.bytes, &before);
    bool was_absent = pages_read_counted(file.descriptor, file.bytes - 1, 1) > 0;
    cache_resident_bytes(file.descriptor, file.bytes, &after);

    unsigned methods = specimen_refetch(file, start);
    if (!(methods & ACCOUNTING)) { /* dirty pages cannot be dropped */
        fdatasync(file.descriptor);
        methods = specimen_refetch(file, start);
    }
    if (was_absent || after > before)
        pages_drop(file.descriptor, start, 0);
    return methods;
}

static unsigned methods_find(FilesystemKind kind, Specimen file, bool direct)
{
    unsigned accounting = isnan(host_fetched_bytes()) ? 0U : ACCOUNTING;
    unsigned residency = specimen_shows_pages(file) ? RESIDENCY : 0U;
    switch (kind) {
    case FILESYSTEM_COUNTED:
        return accounting | (direct ? DIRECT : residency);
    case FILESYSTEM_NFS:
        return direct ? accounting | DIRECT : (specimen_try(file) & accounting) | residency;
    case FILESYSTEM_PAGED:
        return direct ? DIRECT : residency;
    case FILESYSTEM_BUFFERED:
        return direct ? 0U : residency;
    case FILESYSTEM_MEMORY:
        return MEMORY | accounting | residency;
    case FILESYSTEM_UNCACHED:
        return DIRECT;
    case FILESYSTEM_OWN_CACHE:
        return 0;
    case FILESYSTEM_UNTRIED:
        break;
    }
    unsigned methods = specimen_try(file);
    return direct && methods ? DIRECT : methods;
}

static const char *obstacle_name(FilesystemKind kind, Specimen file, bool direct)
{
    if (kind == FILESYSTEM_OWN_CACHE)
        return "has a cache of its own, which the kernel neither shows nor empties and which "
               "O_DIRECT may not bypass";
    if (kind == FILESYSTEM_BUFFERED && direct)
        return "may serve O_DIRECT reads from the page cache, as it is mounted here";
    if (file.descriptor < 0)
        return "would not open the shard that was chosen for a trial";
    if (!specimen_shows_pages(file))
        return "reads are not counted by this kernel, which shows cached pages only to a user who "
               "owns the files or may write them";
    return "did not use the page cache in a trial, so it may lie in memory or have a cache of its "
           "own";
}

static void survey_add(Survey *survey, const Mount *mount, Specimen file, bool direct)
{
    const char *name = mount ? mount->filesystem : "the filesystem";
    FilesystemKind kind = filesystem_kind(mount);
    unsigned methods = methods_find(kind, file, direct);
    survey->methods &= methods;
    if (kind == FILESYSTEM_MEMORY)
        snprintf(survey->in_memory, sizeof survey->in_memory, "%s", name);
    if (methods != 0)
        return;
    survey->hidden_cache |= kind == FILESYSTEM_OWN_CACHE || kind == FILESYSTEM_UNTRIED;
    snprintf(survey->obstacle, sizeof survey->obstacle, "%.40s %s", name,
             obstacle_name(kind, file, direct));
}

void survey_take(const Dataset *dataset, bool direct, Survey *survey)
{
    *survey = (Survey){
        .methods = ACCOUNTING | RESIDENCY | DIRECT | MEMORY,
        .obstacle = "the dataset lies on several filesystems, and no one method is right for all",
    };
    MountTable table;
    mount_table_load("", &table);
    for (size_t device = 0; device < dataset_device_count(dataset); device++) {
        uint32_t shard = dataset_device_shard(dataset, device);
        char path[PATH_MAX];
        dataset_shard_path(dataset, shard, path);
        const Mount *mount = mount_table_find(&table, path);
        Specimen file = {pages_open(dataset, shard), dataset_shard_bytes(dataset, shard)};
        survey_add(survey, mount, file, direct);
        if (file.descriptor >= 0)
            close(file.descriptor);
    }
    mount_table_free(&table);
}
