#include "dataset/listing.h"

#include "base/array.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

Folder *listing_add_folder(DatasetListing *listing, const char *path, size_t length,
                           const Folder *model, Error *error)
{
    Folder folder = *model;
    folder.names = (Text){0};
    folder.path = strndup(path, length);
    if (!folder.path || !array_reserve(&listing->folders, &listing->folder_capacity,
                                       listing->folder_count + 1, sizeof folder)) {
        free(folder.path);
        (void)error_no_memory(error);
        return NULL;
    }
    listing->folders[listing->folder_count] = folder;
    return &listing->folders[listing->folder_count++];
}

bool listing_add_entries(DatasetListing *listing, size_t folder, Error *error)
{
    const char *path = listing->folders[folder].path;
    const Text *names = &listing->folders[folder].names;
    if (names->failed)
        return error_no_memory(error);
    size_t path_length = strlen(path);
    for (size_t at = 0, length; at < names->length; at += length + 1) {
        const char *name = names->data + at;
        length = strlen(name);
        if (path_length + length + sizeof "/" > PATH_MAX)
            return error_set(error, ERROR_DATA, "%.200s...: a path is longer than %d bytes", path,
                             PATH_MAX);
        if (listing->entry_count == UINT32_MAX ||
            !array_reserve(&listing->entries, &listing->entry_capacity, listing->entry_count + 1,
                           sizeof(Entry)))
            return error_set(error, ERROR_DATA, "%s: too many files to list", path);
        listing->entries[listing->entry_count++] =
            (Entry){.name = name, .folder = (uint32_t)folder};
    }
    return true;
}

void listing_free(DatasetListing *listing)
{
    if (!listing)
        return;
    for (size_t i = 0; i < listing->folder_count; i++) {
        free(listing->folders[i].path);
        text_free(&listing->folders[i].names);
    }
    for (size_t i = 0; i < listing->manifest_count; i++)
        manifest_free(listing->manifests[i].manifest);
    for (RemarkKind kind = 0; kind < REMARK_COUNT; kind++)
        free(listing->remarks[kind]);
    extent_table_free(listing->extents);
    json_free(listing->description);
    free(listing->folders);
    free(listing->entries);
    free(listing->device_shards);
    free(listing->manifests);
    free((void *)listing->listed);
    free(listing);
}

/* As strcmp on the joined paths. What is left of the longer folder holds a slash and a name does
 * not, so those two settle the order. */
static int path_compare(const char *folder, const char *name, const char *other_folder,
                        const char *other_name)
{
    if (folder == other_folder)
        return strcmp(name, other_name);
    for (; *folder && *folder == *other_folder; folder++)
        other_folder++;
    return strcmp(*folder ? folder : name, *other_folder ? other_folder : other_name);
}

static int entry_compare(const void *left, const void *right, void *listing)
{
    const Entry *a = left;
    const Entry *b = right;
    return path_compare(entry_folder(listing, a)->path, a->name, entry_folder(listing, b)->path,
                        b->name);
}

void listing_sort(DatasetListing *listing, size_t first, size_t end)
{
    if (end - first > 1)
        qsort_r(listing->entries + first, end - first, sizeof(Entry), entry_compare, listing);
}

/* Where the run of entries in order that begins at FIRST ends. */
static size_t run_end(DatasetListing *listing, size_t first)
{
    size_t end = MIN(first + 1, listing->entry_count);
    while (end < listing->entry_count &&
           entry_compare(&listing->entries[end - 1], &listing->entries[end], listing) <= 0)
        end++;
    return end;
}

static bool runs_merge(DatasetListing *listing, size_t first, size_t middle, size_t end)
{
    Entry *entries = listing->entries;
    size_t count = middle - first;
    Entry *left = malloc(count * sizeof *left);
    if (!left)
        return false;
    memcpy(left, entries + first, count * sizeof *left);
    for (size_t taken = 0; taken < count; first++) {
        bool from_left =
            middle == end || entry_compare(&left[taken], &entries[middle], listing) <= 0;
        entries[first] = from_left ? left[taken++] : entries[middle++];
    }
    free(left);
    return true;
}

bool listing_merge(DatasetListing *listing, Error *error)
{
    for (size_t first = 0;;) {
        size_t middle = run_end(listing, first);
        size_t end = run_end(listing, middle);
        if (middle < end && !runs_merge(listing, first, middle, end))
            return error_no_memory(error);
        if (first == 0 && end == listing->entry_count)
            return true;
        first = end < listing->entry_count ? end : 0;
    }
}

size_t listing_search(const DatasetListing *listing, const char *folder_path, const char *name)
{
    size_t low = 0;
    for (size_t high = listing->entry_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const Entry *entry = &listing->entries[middle];
        if (path_compare(entry_folder(listing, entry)->path, entry->name, folder_path, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Folder **listing_shard_folders(const DatasetListing *listing, size_t *count, Error *error)
{
    *count = 0;
    Folder **folders = (Folder **)calloc(listing->folder_count + 1, sizeof(Folder *));
    if (!folders) {
        (void)error_no_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < listing->folder_count; i++)
        listing->folders[i].files = 0;
    for (size_t i = 0; i < listing->entry_count; i++)
        entry_folder(listing, &listing->entries[i])->files +=
            listing->entries[i].verdict == VERDICT_SHARD;
    for (size_t i = 0; i < listing->folder_count; i++)
        if (listing->folders[i].files > 0)
            folders[(*count)++] = &listing->folders[i];
    return folders;
}

void listing_note(DatasetListing *listing, const char *format, ...)
{
    char note[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    json_put_string(json_get(listing->description, "notes"), NULL, note);
}

const char *entry_path(const DatasetListing *listing, const Entry *entry, char path[PATH_MAX])
{
    char *end = stpcpy(path, entry_folder(listing, entry)->path);
    memcpy(end, entry->name, strlen(entry->name) + 1); /* listing_add_entries checked the length */
    return path;
}

unsigned listing_threads(void)
{
    /* The threads hide a server's latency, so their number does not follow the CPUs'. */
    enum { MOST_THREADS = 32, DESCRIPTORS_PER_THREAD = 8 };
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return 1;
    return (unsigned)MIN(MAX(limit.rlim_cur / DESCRIPTORS_PER_THREAD, 1), MOST_THREADS);
}
