#include "cache/survey.h"

#include "base/affix.h"
#include "base/array.h"
#include "base/watchdog.h"
#include "cache/pages.h"
#include "host/host.h"
#include "host/kernel.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ACCOUNTING = 1U << CACHE_METHOD_ACCOUNTING,
    RESIDENCY = 1U << CACHE_METHOD_RESIDENCY,
    DIRECT = 1U << CACHE_METHOD_DIRECT,
    MEMORY = 1U << CACHE_METHOD_MEMORY,
};

enum { COMPRESSION_SPECIMENS = 32 };

/* Lustre 2.16 and later can turn buffered reads of this size into direct ones. */
#define LUSTRE_HYBRID_BYTES (8 * MIB)

/* Daemons that can keep files on a local disk. No mount option shows whether they do. One that
 * sets no subtype has its name as the source. */
static bool fuse_can_cache(const Mount *mount)
{
    static const char names[] = "rclone,juicefs,gcsfuse,mountpoint-s3,s3fs,geesefs,blobfuse,"
                                "blobfuse2,alluxio-fuse,cvmfs2,seaweedfs,catfs";
    if (strcmp(mount->filesystem, "fuse") == 0)
        return mount->source && *mount->source && kernel_option(names, mount->source);
    return starts_with(mount->filesystem, "fuse.") &&
           kernel_option(names, mount->filesystem + strlen("fuse."));
}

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
    char type[32]; /* "fuse.sshfs" is a "fuse" */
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
    /* FS-Cache keeps copies on a local disk. */
    if (kernel_option(mount->options, "fsc") || fuse_can_cache(mount))
        return FILESYSTEM_OWN_CACHE;
    if (option_is(mount, "data", "journal") || kernel_option(mount->options, "compress") ||
        kernel_option(mount->options, "compress-force"))
        return kind == FILESYSTEM_OWN_CACHE ? kind : FILESYSTEM_BUFFERED;
    return kind;
}

/* One shard of the filesystem, to try things on. */
typedef struct {
    StoreFile *handle;
    uint64_t bytes;
} Specimen;

static bool specimen_shows_pages(Specimen file)
{
    uint64_t resident_bytes;
    return pages_resident(file.handle, MIN(MAX(file.bytes, 1), MIB), &resident_bytes);
}

/* What a read of bytes that were just dropped shows. */
static unsigned specimen_refetch(Specimen file, uint64_t start)
{
    uint64_t size = file.bytes - start;
    uint64_t before;
    uint64_t after;
    pages_drop(file.handle, start, 0);
    bool visible = pages_resident(file.handle, file.bytes, &before);
    double fetched_bytes = pages_read_counted(file.handle, start, size);
    visible = visible && pages_resident(file.handle, file.bytes, &after);
    /* A compressing or mirroring layer counts other bytes than those that were read. */
    bool counted =
        fetched_bytes >= 0.97 * (double)size && fetched_bytes <= (double)(size + 128 * KIB);
    /* ZFS, which may lie under an overlay, counts what its cache serves too. */
    counted = counted && pages_read_counted(file.handle, start, size) <= 0.03 * (double)size;
    return (counted ? ACCOUNTING : 0U) | (visible && after > before ? RESIDENCY : 0U);
}

static unsigned specimen_try(Specimen file)
{
    if (!file.handle->is_open || file.bytes == 0)
        return 0;
    uint64_t start = (file.bytes - 1) / FOLIO_BYTES * FOLIO_BYTES;
    uint64_t before = 0;
    uint64_t after = 0;
    pages_resident(file.handle, file.bytes, &before);
    bool was_absent = pages_read_counted(file.handle, file.bytes - 1, 1) > 0;
    pages_resident(file.handle, file.bytes, &after);

    unsigned methods = specimen_refetch(file, start);
    if (!(methods & ACCOUNTING)) { /* dirty pages cannot be dropped */
        store_sync(file.handle);
        methods = specimen_refetch(file, start);
    }
    if (was_absent || after > before)
        pages_drop(file.handle, start, 0);
    return methods;
}

/* Whether one plain read of SIZE leaves nothing cached, as on FUSE with direct_io. */
static bool specimen_keeps_nothing(Specimen file, uint64_t size)
{
    uint64_t resident_bytes;
    if (!file.handle->is_open || file.bytes < size ||
        !pages_resident(file.handle, file.bytes, &resident_bytes) || resident_bytes > 0)
        return false;
    void *block = malloc(size);
    store_control(file.handle, STORE_READ_RANDOMLY, 0, 0);
    bool nothing = block && store_read(file.handle, block, size, 0) == (ssize_t)size &&
                   pages_resident(file.handle, file.bytes, &resident_bytes) && resident_bytes == 0;
    free(block);
    pages_drop(file.handle, 0, 0);
    return nothing;
}

/* A file stays compressed under a later mount without the option, or is so by a property. */
static bool some_shard_is_compressed(const Dataset *dataset)
{
    uint64_t count = MIN(dataset->shard_count, COMPRESSION_SPECIMENS);
    bool compressed = false;
    for (uint64_t i = 0; i < count && !compressed; i++) {
        char path[PATH_MAX];
        StoreFile file = pages_open(dataset, (uint32_t)(i * dataset->shard_count / count), path);
        compressed = file.is_open && pages_are_compressed(&file);
        store_close(&file);
    }
    return compressed;
}

static bool mount_is(const Mount *mount, const char *filesystem)
{
    return mount && strcmp(mount->filesystem, filesystem) == 0;
}

/* What the mount's line does not show, and only reading as READ does will. */
static FilesystemKind kind_refine(const Dataset *dataset, const Mount *mount, Specimen file,
                                  const ReadSettings *read)
{
    FilesystemKind kind = filesystem_kind(mount);
    if (kind != FILESYSTEM_PAGED || !read)
        return kind;
    if (mount_is(mount, "btrfs"))
        return read->cache == CACHE_DIRECT && some_shard_is_compressed(dataset)
                   ? FILESYSTEM_BUFFERED
                   : kind;
    if (read->cache == CACHE_DIRECT)
        return kind;
    /* Lustre still serves large reads from pages that smaller ones left. */
    bool hybrid = mount_is(mount, "lustre") && read->cache == CACHE_COLD &&
                  read->read_bytes >= LUSTRE_HYBRID_BYTES;
    return specimen_keeps_nothing(file, hybrid ? read->read_bytes : 1) ? FILESYSTEM_UNCACHED : kind;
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
        return "can have a cache of its own, which the kernel neither shows nor empties and which "
               "O_DIRECT may not bypass";
    if (kind == FILESYSTEM_BUFFERED && direct)
        return "may serve O_DIRECT reads from the page cache, for compressed or journalled files";
    if (!file.handle->is_open)
        return "would not open the file that was chosen for a trial";
    if (!specimen_shows_pages(file))
        return "reads are not counted by this kernel, which shows cached pages only to a user who "
               "owns the files or may write them";
    return "did not use the page cache in a trial, so it may lie in memory or have a cache of its "
           "own";
}

static void survey_add(Survey *survey, const Dataset *dataset, const Mount *mount, Specimen file,
                       const ReadSettings *read)
{
    const char *name = mount ? mount->filesystem : "the filesystem";
    bool direct = read && read->cache == CACHE_DIRECT;
    FilesystemKind kind = kind_refine(dataset, mount, file, read);
    unsigned methods = methods_find(kind, file, direct);
    uint64_t resident_bytes;
    bool needs_mapping =
        kind == FILESYSTEM_UNTRIED || !pages_count(file.handle, file.bytes, &resident_bytes);
    const char *obstacle = methods == 0 ? obstacle_name(kind, file, direct) : NULL;
    if (read && methods == RESIDENCY && needs_mapping && mount_is(mount, "lustre")) {
        methods = 0;
        obstacle = "shows cached pages, before Linux 6.5, only by asking its servers, which would "
                   "slow every open";
    }
    survey->methods &= methods;
    survey->needs_mapping |= needs_mapping;
    survey->uncached &= kind == FILESYSTEM_UNCACHED;
    if (kind == FILESYSTEM_MEMORY)
        snprintf(survey->in_memory, sizeof survey->in_memory, "%s", name);
    if (!obstacle)
        return;
    survey->hidden_cache |= kind == FILESYSTEM_OWN_CACHE || kind == FILESYSTEM_UNTRIED;
    snprintf(survey->obstacle, sizeof survey->obstacle, "%.40s %s", name, obstacle);
}

typedef struct {
    const Dataset *dataset;
    const ReadSettings *read;
    Survey *survey;
} CacheInquiry;

static void filesystems_try(void *context)
{
    const CacheInquiry *inquiry = context;
    const Dataset *dataset = inquiry->dataset;
    Survey *survey = inquiry->survey;
    MountTable table;
    mount_table_load("", &table);
    for (size_t device = 0; device < dataset_device_count(dataset); device++) {
        uint32_t shard = dataset_device_shard(dataset, device);
        char path[PATH_MAX];
        StoreFile file = pages_open(dataset, shard, path);
        if (store_abilities(path)->page_cache) {
            survey->objects = false;
            survey_add(survey, dataset, mount_table_find(&table, path),
                       (Specimen){&file, dataset_shard_bytes(dataset, shard)}, inquiry->read);
        } else {
            survey->methods &= DIRECT;
        }
        store_close(&file);
    }
    mount_table_free(&table);
}

void survey_take(const Dataset *dataset, const ReadSettings *read, Survey *survey)
{
    *survey = (Survey){
        .methods = ACCOUNTING | RESIDENCY | DIRECT | MEMORY,
        .obstacle = "the dataset lies on several filesystems, and no one method is right for all",
        .uncached = true,
        .objects = true,
    };
    if (!watchdog_run(filesystems_try, &(CacheInquiry){dataset, read, survey}))
        *survey = (Survey){.obstacle = "the storage did not answer a trial"};
}
