/* Files that look like shards and are none: an archive of tools or labels, a pointer to data that
 * was never fetched, a file of no bytes. */
#include "base/units.h"
#include "dataset/names.h"
#include "dataset/peek.h"
#include "image/foreign.h"

#include <stdalign.h>
#include <string.h>

enum { FAMILY_LIMIT = 32, POINTER_LEAST_BYTES = 120, POINTER_MOST_BYTES = 160, POINTER_READS = 8 };

/* Shards whose names differ only in numbers or, where there are many such, have one extension. */
typedef struct {
    size_t count;
    bool by_extension;
    uint64_t keys[FAMILY_LIMIT];
    uint64_t bytes[FAMILY_LIMIT];
    uint32_t largest[FAMILY_LIMIT]; /* the entry that speaks for it */
    MemberRank ranks[FAMILY_LIMIT];
} Families;

/* Their count, for a name of none of them. */
static size_t family_find(const Families *families, const char *name, uint64_t *key)
{
    *key = name_pattern_hash(0, families->by_extension ? name_extension(name) : name);
    size_t family = 0;
    while (family < families->count && families->keys[family] != *key)
        family++;
    return family;
}

static bool families_gather(const DatasetListing *listing, Families *families)
{
    for (uint32_t i = 0; i < listing->entry_count; i++) {
        const Entry *entry = &listing->entries[i];
        if (entry->verdict != VERDICT_SHARD)
            continue;
        uint64_t key;
        size_t family = family_find(families, entry->name, &key);
        if (family == FAMILY_LIMIT)
            return false;
        if (family == families->count ||
            entry->bytes > listing->entries[families->largest[family]].bytes)
            families->largest[family] = i;
        families->count += family == families->count;
        families->keys[family] = key;
        families->bytes[family] += entry->bytes;
    }
    return true;
}

/* Images of any name are alike. */
static MemberRank rank_class(MemberRank rank)
{
    return rank == MEMBER_NAMED_IMAGE ? MEMBER_IMAGE : rank;
}

/* What the most bytes hold; but text beside images is their labels, however long. */
static MemberRank rank_prevailing(const Families *families)
{
    uint64_t bytes[MEMBER_IMAGE + 1] = {0};
    for (size_t i = 0; i < families->count; i++)
        bytes[rank_class(families->ranks[i])] += families->bytes[i];
    if (bytes[MEMBER_IMAGE] > 0 && bytes[MEMBER_IMAGE] >= bytes[MEMBER_DATA] / 4)
        return MEMBER_IMAGE;
    return bytes[MEMBER_DATA] >= bytes[MEMBER_METADATA] / 4 && bytes[MEMBER_DATA] > 0
               ? MEMBER_DATA
               : MEMBER_METADATA;
}

static bool name_has_word(const char *name, const char *words)
{
    return span_has_word((Span){name, strlen(name)}, words);
}

bool dataset_drop_strays(const Dataset *dataset, bool keep_masks, Error *error)
{
    const DatasetListing *listing = dataset->listing;
    Families families = {0};
    if (!format_get(dataset->container.kind)->choosy)
        return true;
    if (!families_gather(listing, &families)) {
        families = (Families){.by_extension = true};
        if (!families_gather(listing, &families))
            return true;
    }
    if (families.count < 2)
        return true;
    if (!dataset_probe_ranks(dataset, families.largest, families.count, families.ranks, error))
        return false;
    MemberRank usual = rank_prevailing(&families);
    bool has_images = false;
    for (size_t i = 0; i < families.count; i++) {
        const char *name = listing->entries[families.largest[i]].name;
        has_images |= name_has_word(name, IMAGE_WORDS) && !name_has_word(name, MASK_WORDS);
    }
    for (Entry *entry = listing->entries; entry < listing->entries + listing->entry_count;
         entry++) {
        if (entry->verdict != VERDICT_SHARD || entry_folder(listing, entry)->origin == ORIGIN_NAMED)
            continue;
        uint64_t key;
        MemberRank rank = families.ranks[family_find(&families, entry->name, &key)];
        if (rank != MEMBER_UNRANKED && rank_class(rank) != usual)
            entry->verdict = VERDICT_NO_SAMPLES;
        else if (has_images && !keep_masks && name_has_word(entry->name, MASK_WORDS))
            entry->verdict = VERDICT_MASK;
    }
    return true;
}

static bool file_is_pointer(const char *path)
{
    Peek peek;
    if (peek_open(&peek, path) != 0)
        return false;
    alignas(PEEK_ALIGNMENT) uint8_t head[PEEK_ALIGNMENT];
    int64_t size = peek_read(&peek, head, sizeof head, 0);
    peek_close(&peek);
    const Foreign *kind = size > 0 ? foreign_identify(head, (size_t)size) : NULL;
    return kind && strcmp(kind->name, FOREIGN_LFS_POINTER) == 0;
}

bool listing_refuse_pointers(const DatasetListing *listing, Error *error)
{
    char path[PATH_MAX];
    for (size_t i = 0, reads = 0; i < listing->entry_count && reads < POINTER_READS; i++) {
        const Entry *entry = &listing->entries[i];
        if (entry->bytes < POINTER_LEAST_BYTES || entry->bytes > POINTER_MOST_BYTES)
            continue;
        reads++;
        if (file_is_pointer(entry_path(listing, entry, path)))
            return error_set(error, ERROR_DATA,
                             "%s: a " FOREIGN_LFS_POINTER ", not the data; fetch that with `git "
                             "lfs pull` in the repository",
                             path);
    }
    return true;
}

void listing_note_empty_shards(DatasetListing *listing)
{
    const Entry *first = NULL;
    double count = 0;
    for (size_t i = 0; i < listing->entry_count; i++)
        if (listing->entries[i].bytes == 0 && count++ == 0)
            first = &listing->entries[i];
    if (first)
        listing_note(listing, "%s file%s no bytes (%s%s%s), as after a failed copy.",
                     units_count(count).text, count == 1 ? " has" : "s have",
                     folder_rest(entry_folder(listing, first), 0), first->name,
                     count == 1 ? "" : ", ...");
}
