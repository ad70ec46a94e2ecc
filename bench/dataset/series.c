/* Notes the gaps in a series of shards named NNNNN-of-NNNNN, which may span several folders. */
#include "base/units.h"
#include "dataset/names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NOTE_LIMIT = 5 };

typedef struct {
    uint64_t series;
    uint64_t index;
    const Entry *entry;
} SeriesMember;

static int member_compare(const void *left, const void *right)
{
    const SeriesMember *a = left;
    const SeriesMember *b = right;
    if (a->series != b->series)
        return a->series < b->series ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* True if it made a note. A part of a series that the user picked out needs none. */
static bool series_check(DatasetListing *listing, const SeriesMember *members, size_t count)
{
    const char *name = members[0].entry->name;
    SeriesPlace place;
    if (!name_series(name, &place))
        return false;
    uint64_t first_missing = members[0].index > 0 && members[count - 1].index == place.total;
    uint64_t present = 0;
    for (size_t i = 0; i < count; i++) {
        if (entry_folder(listing, members[i].entry)->origin != ORIGIN_WALKED)
            return false;
        present += i == 0 || members[i].index != members[i - 1].index;
        first_missing += members[i].index == first_missing;
    }
    /* Such as TFDS's 1.0.0/ and 2.0.0/, or the configurations of a Hugging Face dataset. */
    for (size_t i = 1; i < count; i++) {
        const Folder *one = entry_folder(listing, members[i - 1].entry);
        const Folder *other = entry_folder(listing, members[i].entry);
        if (members[i].index != members[i - 1].index || one == other ||
            one->argument != other->argument)
            continue;
        listing_note(listing,
                     "Took both %s and %s, which each have a %s. If they are versions of one "
                     "dataset, name the folder to measure.",
                     one->path, other->path, members[i].entry->name);
        return true;
    }
    if (present >= place.total)
        return false;
    listing_note(listing, "Missing %s of a series of %s shards, first %.*s%0*" PRIu64 "%s.",
                 units_count((double)(place.total - present)).text,
                 units_count((double)place.total).text, (int)place.start, name, (int)place.digits,
                 first_missing, name + place.start + place.digits);
    return true;
}

bool listing_check_series(DatasetListing *listing, Error *error)
{
    SeriesMember *members = calloc(listing->entry_count + 1, sizeof *members);
    if (!members)
        return error_no_memory(error);
    size_t count = 0;
    for (size_t i = 0; i < listing->entry_count; i++) {
        const Entry *entry = &listing->entries[i];
        SeriesPlace place;
        if (name_series(entry->name, &place))
            members[count++] = (SeriesMember){name_hash(place.total, entry->name, place.start),
                                              place.index, entry};
    }
    qsort(members, count, sizeof *members, member_compare);
    for (size_t first = 0, end = 0, notes = 0; first < count && notes < NOTE_LIMIT; first = end) {
        while (end < count && members[end].series == members[first].series)
            end++;
        notes += series_check(listing, members + first, end - first);
    }
    free(members);
    return true;
}
