/* A class for each folder, numbered in the order of their names, as torchvision does. */
#include "dataset/listing.h"

#include "base/array.h"

#include <stdlib.h>
#include <string.h>

static const char *class_name(const Folder *folder)
{
    return folder->path + folder->class_offset;
}

static size_t class_length(const Folder *folder)
{
    return strcspn(class_name(folder), "/");
}

static int class_compare(const void *left, const void *right)
{
    const Folder *a = *(Folder *const *)left;
    const Folder *b = *(Folder *const *)right;
    size_t a_length = class_length(a);
    size_t b_length = class_length(b);
    int order = memcmp(class_name(a), class_name(b), MIN(a_length, b_length));
    return order != 0 ? order : (a_length > b_length) - (a_length < b_length);
}

/* A folder such as images/, which holds everything and only in further folders, is no class. */
static bool classes_are_wrapped(Folder *const *folders, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *slash = strchr(class_name(folders[i]), '/');
        if (!slash || !slash[1] ||
            class_compare((const void *)&folders[0], (const void *)&folders[i]) != 0)
            return false;
    }
    return count > 0;
}

/* Nor is a split. */
static void class_descend(Folder *folder)
{
    folder->class_offset += class_length(folder) + 1;
    if (folder->split != SPLIT_NONE && folder->class_offset == folder->split_offset)
        folder->class_offset += class_length(folder) + 1;
}

bool listing_assign_labels(DatasetListing *listing, Error *error)
{
    size_t count;
    Folder **folders = listing_shard_folders(listing, &count, error);
    if (!folders)
        return false;
    while (classes_are_wrapped(folders, count))
        for (size_t i = 0; i < count; i++)
            class_descend(folders[i]);
    listing_note_masks(listing);
    qsort((void *)folders, count, sizeof(Folder *), class_compare);
    int64_t label = -1;
    for (size_t i = 0; i < count; i++) {
        if (class_length(folders[i]) > 0 &&
            (i == 0 ||
             class_compare((const void *)&folders[i - 1], (const void *)&folders[i]) != 0))
            label++;
        folders[i]->label = label;
    }
    free((void *)folders);
    return true;
}
