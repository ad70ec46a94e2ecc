/* The file in which `generate` says what it wrote. It is saved incomplete before the first shard
 * and complete after the last. */
#pragma once

#include "format/format.h"
#include "json/json.h"

#define MANIFEST_NAME "feedbench-manifest.json"

enum { MANIFEST_VERSION = 1, MANIFEST_SHARD_NAME_BYTES = 96 };

typedef struct {
    char name[MANIFEST_SHARD_NAME_BYTES]; /* of a file in the manifest's own folder */
    uint64_t bytes;
    uint64_t records;
    uint32_t crc32c; /* of the whole file, as stored */
} ManifestShard;

typedef struct {
    bool complete;
    Json *recipe; /* an object that only the generator interprets */
    Container container;
    uint64_t records;
    uint64_t bytes; /* of the files, as stored */
    uint64_t label_sum;
    ManifestShard *shards; /* none for FORMAT_FILES; an incomplete manifest may list any number */
    size_t shard_count;
} Manifest;

/* Sets *MANIFEST to NULL, and succeeds, when FOLDER has none. A damaged one, or one of a newer
 * version, is an error. */
bool manifest_load(const char *folder, Manifest **manifest, Error *error);

/* An error gives the cause alone. */
Manifest *manifest_from_json(const Json *json, Error *error);

/* For what the two above return; frees the recipe and the shards too. */
void manifest_free(Manifest *manifest);

/* Atomic and synced. MANIFEST stays the caller's, and may lie anywhere. */
bool manifest_save(const Manifest *manifest, const char *folder, Error *error);

/* The same, but it never replaces one. */
bool manifest_save_new(const Manifest *manifest, const char *folder, Error *error);
