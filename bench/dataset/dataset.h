/* The files of a dataset. In a folder of images, each image is a shard of one record. */
#pragma once

#include "dataset/manifest.h"
#include "store/store.h"

#include <limits.h>

typedef struct {
    const char *split; /* "" takes the training split where there are several; "all" takes all */
    const FormatSettings *format;
    bool loose_files;   /* files of no known format are records, as in MLPerf's UNet3D */
    bool allow_partial; /* accept what an unfinished or since damaged `generate` left */
    Access access;
    bool skip_damaged; /* a shard that cannot be indexed gives an extent with a fault */
} DatasetQuery;

typedef struct DatasetListing DatasetListing;

/* Read-only once found, so any thread may use it. Shards are sorted by path. */
typedef struct {
    Container container; /* of most shards */
    uint32_t shard_count;
    uint64_t total_bytes;
    uint64_t largest_shard_bytes;
    uint64_t record_count;      /* exact, from a manifest or a folder of files; otherwise 0 */
    uint64_t mean_record_bytes; /* uncompressed and at least 1; estimated if the count is unknown */
    Access access;              /* never ACCESS_AUTO; with ACCESS_RANDOM an extent is one sample */
    bool indexed;               /* extents are parts of shards, framed from `begin_extent` */
    uint64_t extent_count;      /* may be billions; shard_count where it is not indexed */
    uint64_t largest_extent_bytes;
    uint64_t framer_bytes; /* about what each extent in hand takes to decode, as for its pages */
    uint64_t listing_ns;
    FormatSettings format; /* the query's, with what finding learnt: give these to the framers */
    DatasetListing *listing;
} Dataset;

/* Each of PATHS is a folder, a file, a glob or a brace range. Finding reads only a few KiB of a few
 * files, so it leaves the page cache nearly as it was. */
Dataset *dataset_find(const char *const *paths, size_t path_count, const DatasetQuery *query,
                      Error *error);
void dataset_free(Dataset *dataset);

/* A dataset of its own, made of evenly spaced shards of about BYTES in all, and at least one. */
Dataset *dataset_subset(const Dataset *dataset, uint64_t bytes, Error *error);

void dataset_shard_path(const Dataset *dataset, uint32_t shard, char path[PATH_MAX]);
/* Not open yet, and tied to what was listed. It borrows PATH, which it fills. */
StoreFile dataset_shard_file(const Dataset *dataset, uint32_t shard, char path[PATH_MAX]);
uint64_t dataset_shard_bytes(const Dataset *dataset, uint32_t shard);
int64_t dataset_shard_label(const Dataset *dataset, uint32_t shard); /* its class folder, or -1 */

/* Extents are numbered in the order of their shards. It takes a binary search and no I/O. */
Extent dataset_extent(const Dataset *dataset, uint64_t number);

/* The shards lie on dataset_device_count filesystems; this gives one shard on each. */
size_t dataset_device_count(const Dataset *dataset);
uint32_t dataset_device_shard(const Dataset *dataset, size_t device);

/* The manifests of the generated datasets that the shards belong to; a subset has none. */
size_t dataset_manifest_count(const Dataset *dataset);
const Manifest *dataset_manifest(const Dataset *dataset, size_t index);

/* Where a manifest was found, as it begins its shards' paths: it ends in a slash, or is empty. */
const char *dataset_manifest_folder(const Dataset *dataset, size_t index);

/* Whether all of that folder was asked for, rather than some files in it. */
bool dataset_manifest_is_whole(const Dataset *dataset, size_t index);

/* What a manifest says of a shard, or NULL. */
const ManifestShard *dataset_shard_manifest(const Dataset *dataset, uint32_t shard);

/* Whether every manifest is complete, and the shards are theirs: all, no others, at full size. */
bool dataset_matches_manifests(const Dataset *dataset);

/* For any thread. The first remark of each kind is printed, and joins the dataset's notes. */
void dataset_remark(const Dataset *dataset, uint32_t shard, RemarkKind kind, const char *text);
void dataset_take_remarks(const Dataset *dataset, uint32_t shard, const Format *format,
                          const void *framer);

/* Equal for the same names and sizes, wherever they are mounted. */
uint64_t dataset_fingerprint(const Dataset *dataset);

/* The "dataset" member of a result: paths, format, compression, shards, bytes, records,
 * mean_record_bytes, listing_seconds, split, fingerprint, generated, ignored[], and notes[]:
 * sentences for the user on which split was taken and what was ignored. Each of ignored[] is
 * {reason, count, bytes, examples[]}. */
Json *dataset_describe(const Dataset *dataset);
