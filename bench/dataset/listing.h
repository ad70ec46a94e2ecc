/* What the steps of dataset_find share. Private to this folder. */
#pragma once

#include "dataset/dataset.h"
#include "dataset/words.h"

#include <sys/types.h>

/* What an entry is, or why it is left out. */
typedef enum {
    VERDICT_PENDING,
    VERDICT_FOLDER,
    VERDICT_ENTERED, /* a folder that has a Folder of its own */
    VERDICT_SHARD,   /* chosen for the dataset */
    VERDICT_MANIFEST,
    VERDICT_FORMAT, /* plus a FormatKind. From here on, reported as ignored unless chosen */
    VERDICT_IMAGE = VERDICT_FORMAT + FORMAT_FILES,
    VERDICT_UNKNOWN = VERDICT_FORMAT + FORMAT_COUNT,
    VERDICT_FOREIGN, /* of a format that has a name, and is not read */
    VERDICT_NO_SAMPLES,
    VERDICT_MASK,
    VERDICT_SIDECAR,
    VERDICT_UNFINISHED,
    VERDICT_HIDDEN,
    VERDICT_SPECIAL,
    VERDICT_BROKEN_LINK,
    VERDICT_UNREADABLE,
    VERDICT_REPEATED,
    VERDICT_OTHER_SPLIT,
    VERDICT_COUNT,
} EntryKind;

static inline EntryKind verdict_of_format(FormatKind kind)
{
    return (EntryKind)(VERDICT_FORMAT + kind);
}

/* Whether it is a format whose files hold many records. */
static inline bool verdict_is_container(EntryKind verdict)
{
    return verdict >= VERDICT_FORMAT && verdict < VERDICT_UNKNOWN && verdict != VERDICT_IMAGE;
}

/* Whether only --loose-files would take it. */
static inline bool verdict_is_unread(EntryKind verdict)
{
    return verdict == VERDICT_UNKNOWN || verdict == VERDICT_FOREIGN;
}

typedef enum { ORIGIN_WALKED, ORIGIN_MATCHED, ORIGIN_NAMED } Origin;

typedef struct {
    const char *custom; /* a wanted split that goes by none of the usual words, or NULL */
    bool sharded;
    bool all;
} SplitQuery;

/* Names that share a folder: all that it holds, or those that one PATH gave. */
typedef struct {
    char *path; /* ends in a slash, or is empty */
    Text names; /* each with its terminator */
    Origin origin;
    size_t argument;     /* which PATH led here */
    size_t typed_length; /* how much of the path the user spelt out */
    size_t class_offset; /* where in the path a class's name may begin */
    size_t split_offset; /* where its split's name begins */
    Split split;
    EntryKind aside; /* VERDICT_PENDING, or why its shards are left out */
    uint32_t files;  /* shards directly in it, as listing_shard_folders last counted */
    int64_t label;
} Folder;

/* There may be many millions, so this is kept to 32 bytes. */
typedef struct {
    const char *name;
    uint64_t bytes;
    uint64_t inode;
    uint32_t folder;
    uint16_t device;
    uint8_t verdict;
    unsigned compression : 3;
    bool symbolic : 1;
    bool aliased : 1; /* another entry may be the same file */
} Entry;

typedef struct {
    Manifest *manifest;
    uint32_t folder;
} FoundManifest;

typedef struct ExtentTable ExtentTable;

struct DatasetListing {
    Folder *folders;
    size_t folder_count;
    size_t folder_capacity;
    Entry *entries; /* sorted by path after the walk; only shards in the end */
    size_t entry_count;
    size_t entry_capacity;
    uint32_t *device_shards;
    size_t device_count;
    FoundManifest *manifests;
    size_t manifest_count;
    size_t manifest_capacity;
    const ManifestShard **listed; /* NULL, or one for each shard */
    bool matches_manifests;
    ExtentTable *extents;           /* NULL where each shard is one */
    _Atomic uint64_t foreign_kinds; /* the foreign_bit of each that was met */
    bool found;                     /* dataset_find has returned it */
    _Atomic unsigned remarked;      /* a bit for each kind */
    char *_Atomic remarks[REMARK_COUNT];
    Json *description; /* paths, split, generated, ignored and notes */
};

/* Copies LENGTH bytes of PATH, and the other members of MODEL. Moves the other folders. */
Folder *listing_add_folder(DatasetListing *listing, const char *path, size_t length,
                           const Folder *model, Error *error);

/* Adds an entry for each of a folder's names, which may not change afterwards. */
bool listing_add_entries(DatasetListing *listing, size_t folder, Error *error);

void listing_free(DatasetListing *listing);

/* Both put entries in the order of their paths: those from FIRST up to END, or all of them, which
 * is quick once each folder's are. */
void listing_sort(DatasetListing *listing, size_t first, size_t end);
bool listing_merge(DatasetListing *listing, Error *error);

/* In a sorted listing, the first entry whose path is not before FOLDER_PATH followed by NAME. */
size_t listing_search(const DatasetListing *listing, const char *folder_path, const char *name);

/* The folders that hold a shard directly, in no order. The caller frees the array. */
Folder **listing_shard_folders(const DatasetListing *listing, size_t *count, Error *error);

void listing_note(DatasetListing *listing, const char *format, ...) PRINTF_LIKE(2, 3);

static inline Folder *entry_folder(const DatasetListing *listing, const Entry *entry)
{
    return &listing->folders[entry->folder];
}

/* Its path from OFFSET bytes after what the user typed. */
static inline const char *folder_rest(const Folder *folder, size_t offset)
{
    return folder->path + folder->typed_length + offset;
}

/* Returns PATH. */
const char *entry_path(const DatasetListing *listing, const Entry *entry, char path[PATH_MAX]);

/* How many threads may each wait on storage with one file open. */
unsigned listing_threads(void);

/* The steps, in their order. Each has a file of its own. */
bool listing_add_argument(DatasetListing *listing, const char *path, size_t argument, Error *error);
bool listing_walk(DatasetListing *listing, Error *error);
bool listing_load_manifests(DatasetListing *listing, Error *error);
bool listing_classify(DatasetListing *listing, Error *error);
void listing_claim_guesses(DatasetListing *listing, bool asked); /* by a flag, or by an index */
bool listing_choose_format(DatasetListing *listing, bool loose_files, FormatKind *kind,
                           Error *error);
bool dataset_drop_strays(const Dataset *dataset, bool keep_masks, Error *error);
bool listing_read_layout(DatasetListing *listing, const SplitQuery *query, Error *error);
bool listing_choose_split(DatasetListing *listing, const char *wanted, FormatKind kind,
                          size_t argument_count, Error *error);
bool listing_drop_repeats(DatasetListing *listing, Error *error);
void listing_report_ignored(DatasetListing *listing);
bool listing_refuse_pointers(const DatasetListing *listing, Error *error);
bool dataset_check_manifests(Dataset *dataset, bool allow_partial, Error *error);
void listing_note_empty_shards(DatasetListing *listing);
bool listing_check_series(DatasetListing *listing, Error *error);
void listing_note_masks(DatasetListing *listing);
bool listing_assign_labels(DatasetListing *listing, Error *error);
bool dataset_probe_records(Dataset *dataset, Error *error);
bool dataset_index(Dataset *dataset, bool skip_damaged, Error *error);

/* The shard of WHOLE that is the INDEXth of a subset's COUNT. */
typedef uint32_t ShardPick(const Dataset *whole, uint64_t index, uint64_t count);

/* Shares the indexes of WHOLE. A lone shard of far more than BYTES is cut to its first extents. */
bool subset_index(Dataset *subset, const Dataset *whole, ShardPick *pick, uint64_t bytes,
                  Error *error);
void extent_table_free(ExtentTable *table);

/* The best member among the first samples of each of some ENTRIES, or MEMBER_UNRANKED for one that
 * is damaged there. */
bool dataset_probe_ranks(const Dataset *dataset, const uint32_t *entries, size_t count,
                         MemberRank *ranks, Error *error);

/* With an empty listing. */
Dataset *dataset_create(Error *error);

/* Fills in what follows from the shards alone: counts, sizes, compression and devices. */
bool dataset_sum_up(Dataset *dataset, Error *error);
