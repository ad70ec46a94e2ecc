/* Lists folders a level at a time. Folders are read in parallel, and then their entries are
 * examined in parallel, so that one flat folder of millions gains as much as a tree does. */
#include "base/array.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/watchdog.h"
#include "dataset/names.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { ENTRIES_PER_TASK = 256 };

typedef struct {
    uint64_t device;
    uint64_t inode;
} Identity;

/* What a listing of objects tells of each name, which spares looking them up one by one. */
typedef struct {
    uint64_t identity;
    uint64_t bytes; /* UINT64_MAX for a folder */
} Told;

typedef struct {
    Text *names;
    Text told; /* empty, or a Told for each name */
    size_t first_entry;
} FolderReading;

typedef struct {
    DatasetListing *listing;
    FolderReading *readings; /* for each folder of the level at hand */
    size_t first_folder;     /* of the level at hand */
    size_t first_entry;
    size_t first_link; /* entries before this hold no linked folder that waits */
    void *entered;     /* a tree of Identity */
    pthread_mutex_t device_mutex;
    uint64_t *devices;
    size_t device_count;
    size_t device_capacity;
} Walk;

static bool name_take(void *context, const char *name, const StoreStatus *status)
{
    FolderReading *reading = context;
    text_append_bytes(reading->names, name, strlen(name) + 1);
    if (status) {
        Told told = {status->identity, status->kind == STORE_FOLDER ? UINT64_MAX : status->bytes};
        text_append_bytes(&reading->told, &told, sizeof told);
    }
    return !interrupt_signal();
}

static bool folder_read(void *context, size_t index, unsigned thread, Error *error)
{
    (void)thread;
    const Walk *walk = context;
    Folder *folder = &walk->listing->folders[walk->first_folder + index];
    if (folder->origin != ORIGIN_WALKED)
        return true;
    FolderReading *reading = &walk->readings[index];
    reading->names = &folder->names;
    int failure = store_list(folder->path, name_take, reading);
    if (failure)
        return error_system(error, failure, "%s: cannot list the folder", folder->path);
    return reading->told.failed ? error_no_memory(error) : interrupt_check(error);
}

static bool device_number(Walk *walk, uint64_t device, Entry *entry, Error *error)
{
    pthread_mutex_lock(&walk->device_mutex);
    size_t number = 0;
    while (number < walk->device_count && walk->devices[number] != device)
        number++;
    bool known = number < walk->device_count;
    if (!known && number <= UINT16_MAX &&
        array_reserve(&walk->devices, &walk->device_capacity, number + 1, sizeof device)) {
        walk->devices[walk->device_count++] = device;
        known = true;
    }
    pthread_mutex_unlock(&walk->device_mutex);
    entry->device = (uint16_t)number;
    return known || error_set(error, ERROR_DATA, "the files lie on too many filesystems");
}

static bool entry_failed(const Walk *walk, Entry *entry, int number, Error *error)
{
    char path[PATH_MAX];
    entry_path(walk->listing, entry, path);
    bool absent = number == ENOENT || number == ELOOP || number == ENOTDIR;
    if (absent && entry_folder(walk->listing, entry)->origin != ORIGIN_NAMED) {
        entry->verdict = entry->symbolic ? VERDICT_BROKEN_LINK : VERDICT_UNREADABLE;
        return true;
    }
    if (number != ENOENT)
        return error_system(error, number, "%s: cannot open", path);
    if (entry->symbolic)
        return error_set(error, ERROR_DATA, "%s: the symbolic link leads nowhere", path);
    return error_set(error, ERROR_DATA,
                     "%s: no such file or folder; check the path, or make a dataset with "
                     "`feedbench generate DIR`",
                     path);
}

/* False where the name says all. */
static bool entry_wants_status(const Walk *walk, Entry *entry)
{
    Origin origin = entry_folder(walk->listing, entry)->origin;
    EntryKind settled = origin == ORIGIN_NAMED ? VERDICT_PENDING : name_settles(entry->name);
    entry->verdict = (uint8_t)settled;
    return settled != VERDICT_HIDDEN && settled != VERDICT_MANIFEST;
}

static bool entry_fill(Walk *walk, Entry *entry, const StoreStatus *status, Error *error)
{
    entry->inode = status->identity;
    entry->aliased = entry->symbolic || status->has_other_names ||
                     entry_folder(walk->listing, entry)->origin != ORIGIN_WALKED;
    if (status->kind == STORE_FILE)
        entry->bytes = status->bytes;
    else if (entry->verdict != VERDICT_UNFINISHED || !strstr(entry->name, "incomplete"))
        entry->verdict = status->kind == STORE_FOLDER ? VERDICT_FOLDER : VERDICT_SPECIAL;
    return device_number(walk, status->device, entry, error);
}

static bool entry_examine(Walk *walk, const StoreFile *folder, Entry *entry, Error *error)
{
    bool told = entry->inode != 0;
    if (told || !entry_wants_status(walk, entry))
        return true;
    StoreStatus status;
    int failure = store_stat_in(folder, entry->name, false, &status);
    entry->symbolic = !failure && status.kind == STORE_LINK;
    if (entry->symbolic)
        failure = store_stat_in(folder, entry->name, true, &status);
    return failure ? entry_failed(walk, entry, failure, error)
                   : entry_fill(walk, entry, &status, error);
}

/* Examines entries from *NEXT for as long as they share a folder, whose path is looked up once. */
static bool neighbours_examine(Walk *walk, Entry **next, const Entry *end, Error *error)
{
    uint32_t number = (*next)->folder;
    const char *path = walk->listing->folders[number].path;
    StoreFile folder = store_file(*path ? path : ".");
    int failure = store_open(&folder, O_PATH | O_DIRECTORY);
    if (failure)
        return entry_failed(walk, (*next)++, failure, error);
    bool done = true;
    for (; done && *next < end && (*next)->folder == number; ++*next)
        done = entry_examine(walk, &folder, *next, error);
    store_close(&folder);
    return done;
}

static bool entries_examine(void *context, size_t index, unsigned thread, Error *error)
{
    (void)thread;
    Walk *walk = context;
    size_t first = walk->first_entry + index * ENTRIES_PER_TASK;
    Entry *next = &walk->listing->entries[first];
    const Entry *end = next + MIN(ENTRIES_PER_TASK, walk->listing->entry_count - first);
    while (next < end)
        if (!neighbours_examine(walk, &next, end, error))
            return false;
    return true;
}

static int identity_compare(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(Identity));
}

/* Following a link to a folder above itself would draw in whatever lies beside the dataset. */
static bool link_leads_up(const char *link, const char *folder)
{
    char target[PATH_MAX];
    char place[PATH_MAX];
    watchdog_begin("following the link", link);
    bool resolved = realpath(link, target) && realpath(*folder ? folder : ".", place);
    watchdog_end();
    return resolved && path_below(place, target);
}

static bool folder_enter(Walk *walk, Entry *entry, Error *error)
{
    char path[PATH_MAX];
    size_t length = strlen(entry_path(walk->listing, entry, path));
    Folder model = *entry_folder(walk->listing, entry);
    entry->verdict = VERDICT_REPEATED;
    if (entry->symbolic && model.origin != ORIGIN_NAMED && link_leads_up(path, model.path))
        return true;
    Identity *identity = malloc(sizeof *identity);
    if (!identity)
        return error_no_memory(error);
    *identity = (Identity){entry->device, entry->inode};
    Identity **known = (Identity **)tsearch(identity, &walk->entered, identity_compare);
    if (!known || *known != identity) {
        free(identity);
        return known || error_no_memory(error);
    }
    entry->verdict = VERDICT_ENTERED;
    path[length++] = '/';
    if (model.origin == ORIGIN_NAMED)
        model.typed_length = length;
    model.origin = ORIGIN_WALKED;
    return listing_add_folder(walk->listing, path, length, &model, error) != NULL;
}

/* A folder with several names goes by the first of these. */
typedef enum { CLAIM_SPLIT, CLAIM_LINKED_SPLIT, CLAIM_OWN, CLAIM_LINK } FolderClaim;

static FolderClaim folder_claim(const DatasetListing *listing, const Entry *entry)
{
    if (entry_folder(listing, entry)->origin == ORIGIN_NAMED)
        return CLAIM_SPLIT;
    Span word;
    if (span_split((Span){entry->name, strlen(entry->name)}, NULL, &word) != SPLIT_NONE)
        return entry->symbolic ? CLAIM_LINKED_SPLIT : CLAIM_SPLIT;
    return entry->symbolic ? CLAIM_LINK : CLAIM_OWN;
}

static bool folders_enter(Walk *walk, size_t first_entry, FolderClaim last, Error *error)
{
    DatasetListing *listing = walk->listing;
    for (FolderClaim claim = CLAIM_SPLIT; claim <= last; claim++)
        for (size_t i = first_entry; i < listing->entry_count; i++) {
            Entry *entry = &listing->entries[i];
            if (entry->verdict == VERDICT_FOLDER && folder_claim(listing, entry) == claim &&
                !folder_enter(walk, entry, error))
                return false;
        }
    return true;
}

static bool entries_add(Walk *walk, size_t folder, const Text *told, Error *error)
{
    size_t first = walk->listing->entry_count;
    bool done = listing_add_entries(walk->listing, folder, error);
    for (size_t i = 0; done && i < told->length / sizeof(Told); i++) {
        Told each;
        memcpy(&each, told->data + i * sizeof each, sizeof each);
        StoreStatus status = {.kind = each.bytes == UINT64_MAX ? STORE_FOLDER : STORE_FILE,
                              .bytes = each.bytes,
                              .identity = each.identity};
        Entry *entry = &walk->listing->entries[first + i];
        done = !entry_wants_status(walk, entry) || entry_fill(walk, entry, &status, error);
    }
    return done;
}

static bool folder_sort(void *context, size_t index, unsigned thread, Error *error)
{
    (void)thread, (void)error;
    const Walk *walk = context;
    if (walk->readings[index].names) /* what was named keeps the order in which it was typed */
        listing_sort(walk->listing, walk->readings[index].first_entry,
                     walk->readings[index + 1].first_entry);
    return true;
}

static bool level_list(Walk *walk, Error *error)
{
    size_t count = walk->listing->folder_count - walk->first_folder;
    walk->readings = calloc(count + 1, sizeof *walk->readings);
    if (!walk->readings)
        return error_no_memory(error);
    bool done = parallel_for(count, listing_threads(), folder_read, walk, error);
    walk->first_entry = walk->listing->entry_count;
    for (size_t i = 0; i < count; i++) {
        walk->readings[i].first_entry = walk->listing->entry_count;
        done = done && entries_add(walk, walk->first_folder++, &walk->readings[i].told, error);
        text_free(&walk->readings[i].told);
    }
    walk->readings[count].first_entry = walk->listing->entry_count;
    done = done && parallel_for(count, listing_threads(), folder_sort, walk, error);
    free(walk->readings);
    return done;
}

static bool level_walk(Walk *walk, Error *error)
{
    DatasetListing *listing = walk->listing;
    size_t folder_end = listing->folder_count;
    if (!level_list(walk, error))
        return false;
    size_t tasks = divide_up(listing->entry_count - walk->first_entry, ENTRIES_PER_TASK);
    if (!parallel_for(tasks, listing_threads(), entries_examine, walk, error) ||
        !folders_enter(walk, walk->first_entry, CLAIM_OWN, error))
        return false;
    if (listing->folder_count > folder_end)
        return true;
    /* Links wait until no real folder is left, so that a folder goes by its own name. */
    size_t first_link = walk->first_link;
    walk->first_link = listing->entry_count;
    return folders_enter(walk, first_link, CLAIM_LINK, error);
}

bool listing_walk(DatasetListing *listing, Error *error)
{
    Walk walk = {.listing = listing, .device_mutex = PTHREAD_MUTEX_INITIALIZER};
    bool done = true;
    while (done && walk.first_folder < listing->folder_count)
        done = level_walk(&walk, error);
    tdestroy(walk.entered, free);
    free(walk.devices);
    return done && listing_merge(listing, error);
}
