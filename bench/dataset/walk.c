/* Lists folders a level at a time. Folders are read in parallel, and then their entries are
 * examined in parallel, so that one flat folder of millions gains as much as a tree does. */
#include "base/array.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "dataset/names.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ENTRIES_PER_TASK = 256 };

typedef struct {
    uint64_t device;
    uint64_t inode;
} Identity;

typedef struct {
    DatasetListing *listing;
    size_t first_folder; /* of the level at hand */
    size_t first_entry;
    size_t first_link; /* entries before this hold no linked folder that waits */
    void *entered;     /* a tree of Identity */
    pthread_mutex_t device_mutex;
    dev_t *devices;
    size_t device_count;
    size_t device_capacity;
} Walk;

static bool folder_read(void *context, size_t index, unsigned thread, Error *error)
{
    (void)thread;
    const Walk *walk = context;
    Folder *folder = &walk->listing->folders[walk->first_folder + index];
    if (folder->origin != ORIGIN_WALKED)
        return true;
    DIR *stream = opendir(folder->path);
    if (!stream)
        return error_system(error, errno, "%s: cannot list the folder", folder->path);
    const struct dirent *item;
    for (errno = 0; !interrupt_signal() && (item = readdir(stream)); errno = 0)
        if (strcmp(item->d_name, ".") != 0 && strcmp(item->d_name, "..") != 0)
            text_append_bytes(&folder->names, item->d_name, strlen(item->d_name) + 1);
    int failure = errno;
    closedir(stream);
    return failure ? error_system(error, failure, "%s: cannot list the folder", folder->path)
                   : interrupt_check(error);
}

static bool device_number(Walk *walk, dev_t device, Entry *entry, Error *error)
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

static bool entry_examine(Walk *walk, int folder_descriptor, Entry *entry, Error *error)
{
    Origin origin = entry_folder(walk->listing, entry)->origin;
    Verdict settled = origin == ORIGIN_NAMED ? VERDICT_PENDING : name_settles(entry->name);
    entry->verdict = (uint8_t)settled;
    if (settled == VERDICT_HIDDEN || settled == VERDICT_MANIFEST)
        return true;
    struct stat status;
    if (fstatat(folder_descriptor, entry->name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return entry_failed(walk, entry, errno, error);
    entry->symbolic = S_ISLNK(status.st_mode);
    if (entry->symbolic && fstatat(folder_descriptor, entry->name, &status, 0) != 0)
        return entry_failed(walk, entry, errno, error);
    entry->inode = status.st_ino;
    entry->aliased = entry->symbolic || status.st_nlink > 1 || origin != ORIGIN_WALKED;
    if (S_ISREG(status.st_mode))
        entry->bytes = (uint64_t)status.st_size;
    else
        entry->verdict = S_ISDIR(status.st_mode) ? VERDICT_FOLDER : VERDICT_SPECIAL;
    return device_number(walk, status.st_dev, entry, error);
}

/* Examines entries from *NEXT for as long as they share a folder, whose path is looked up once. */
static bool neighbours_examine(Walk *walk, Entry **next, const Entry *end, Error *error)
{
    uint32_t folder = (*next)->folder;
    const char *path = walk->listing->folders[folder].path;
    int descriptor = open(*path ? path : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return entry_failed(walk, (*next)++, errno, error);
    bool done = true;
    for (; done && *next < end && (*next)->folder == folder; ++*next)
        done = entry_examine(walk, descriptor, *next, error);
    close(descriptor);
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
    return realpath(link, target) && realpath(*folder ? folder : ".", place) &&
           path_below(place, target);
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

static bool folders_enter(Walk *walk, size_t first_entry, bool links, Error *error)
{
    DatasetListing *listing = walk->listing;
    for (size_t i = first_entry; i < listing->entry_count; i++) {
        Entry *entry = &listing->entries[i];
        bool waits =
            entry->symbolic && !links && entry_folder(listing, entry)->origin != ORIGIN_NAMED;
        if (entry->verdict == VERDICT_FOLDER && !waits && !folder_enter(walk, entry, error))
            return false;
    }
    return true;
}

static bool level_walk(Walk *walk, Error *error)
{
    DatasetListing *listing = walk->listing;
    size_t folder_end = listing->folder_count;
    if (!parallel_for(folder_end - walk->first_folder, listing_threads(), folder_read, walk, error))
        return false;
    walk->first_entry = listing->entry_count;
    for (; walk->first_folder < folder_end; walk->first_folder++)
        if (!listing_add_entries(listing, walk->first_folder, error))
            return false;
    size_t tasks = divide_up(listing->entry_count - walk->first_entry, ENTRIES_PER_TASK);
    if (!parallel_for(tasks, listing_threads(), entries_examine, walk, error) ||
        !folders_enter(walk, walk->first_entry, false, error))
        return false;
    if (listing->folder_count > folder_end)
        return true;
    /* Links wait until no real folder is left, so that a folder goes by its own name. */
    size_t first_link = walk->first_link;
    walk->first_link = listing->entry_count;
    return folders_enter(walk, first_link, true, error);
}

bool listing_walk(DatasetListing *listing, Error *error)
{
    Walk walk = {.listing = listing, .device_mutex = PTHREAD_MUTEX_INITIALIZER};
    bool done = true;
    while (done && walk.first_folder < listing->folder_count)
        done = level_walk(&walk, error);
    tdestroy(walk.entered, free);
    free(walk.devices);
    if (done)
        listing_sort(listing);
    return done;
}
