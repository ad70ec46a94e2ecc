/* Gives every file a verdict by content, without opening every file: files of one folder whose
 * names differ only in numbers form a group, and a few of each group speak for the rest. */
#include "base/array.h"
#include "base/cause.h"
#include "base/parallel.h"
#include "base/random.h"
#include "dataset/names.h"
#include "dataset/peek.h"
#include "format/inflate.h"
#include "image/foreign.h"
#include "image/transform.h"

#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum {
    GROUP_SLOTS = 8192,
    GROUP_LIMIT = GROUP_SLOTS / 2,
    PATTERNS_PER_EXTENSION = 64, /* further ones share one mixed group */
    SAMPLES = 3,
    MIXED_SAMPLES = 16,
    MIXED_OPEN_LIMIT = 4096, /* a mixed group up to this size is searched for a stray shard */
};

typedef struct {
    uint64_t key;   /* 0 in a free slot */
    uint32_t count; /* of members that are not empty */
    uint32_t passed;
    uint32_t patterns;
    uint32_t seen; /* a bit for each verdict of a sample */
    uint8_t compression;
    bool mixed;
} NameGroup;

typedef struct {
    DatasetListing *listing;
    NameGroup groups[GROUP_SLOTS];
    size_t group_count;
    uint16_t *entry_groups;
    uint32_t *queue; /* of entries to open */
    size_t queue_count;
    size_t queue_capacity;
} Classifier;

#define BIT(verdict) (1U << (verdict))
#define RECOGNISED (BIT(VERDICT_UNKNOWN) - BIT(VERDICT_FORMAT))

static NameGroup *group_slot(Classifier *classifier, uint64_t key)
{
    size_t slot = random_derive(key, 0) % GROUP_SLOTS;
    while (classifier->groups[slot].key && classifier->groups[slot].key != key)
        slot = (slot + 1) % GROUP_SLOTS;
    return &classifier->groups[slot];
}

static NameGroup *group_claim(Classifier *classifier, uint64_t key, bool mixed)
{
    NameGroup *group = group_slot(classifier, key);
    if (!group->key && classifier->group_count >= GROUP_LIMIT) {
        key = 2; /* the group of last resort; other keys are odd */
        mixed = true;
        group = group_slot(classifier, key);
    }
    if (!group->key) {
        *group = (NameGroup){.key = key, .mixed = mixed};
        classifier->group_count++;
    }
    return group;
}

static NameGroup *group_find(Classifier *classifier, const Entry *entry)
{
    uint64_t extension = name_pattern_hash(0, name_extension(entry->name));
    bool image = name_is_of_image(entry->name);
    NameGroup *family = group_claim(classifier, extension << 1 | 1, !image);
    if (image)
        return family;
    const char *folder = entry_folder(classifier->listing, entry)->path;
    uint64_t key = name_pattern_hash(name_hash(1, folder, strlen(folder)), entry->name) << 1 | 1;
    if (!group_slot(classifier, key)->key) {
        if (family->patterns == PATTERNS_PER_EXTENSION)
            return family;
        family->patterns++;
    }
    return group_claim(classifier, key, false);
}

static bool bytes_are_text(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (bytes[i] < '\t' || (bytes[i] > '\r' && bytes[i] < ' '))
            return false;
    return size > 0;
}

/* An image or an index stays one whatever it holds, and so does a shard that is yet to be fetched.
 */
static bool foreign_prevails(const Foreign *kind, EntryKind suggested)
{
    if (!kind || suggested == VERDICT_UNKNOWN)
        return kind != NULL;
    return verdict_is_container(suggested) && strcmp(kind->name, FOREIGN_LFS_POINTER) != 0 &&
           format_get((FormatKind)(suggested - VERDICT_FORMAT))->stream;
}

static void head_judge(DatasetListing *listing, Entry *entry, const uint8_t *head, size_t size)
{
    Container container = {.compression = compression_detect(head, size)};
    EntryKind suggested = name_suggests(entry->name);
    const Foreign *foreign = foreign_identify(head, size);
    if (format_detect(head, size, &container) || format_detect_damaged(head, size, &container) ||
        (!image_recognize(head, size) && format_recognize(entry->name, head, size, &container)))
        entry->verdict = (uint8_t)verdict_of_format(container.kind);
    else if (image_recognize(head, size))
        entry->verdict = VERDICT_IMAGE;
    else if (foreign_prevails(foreign, suggested))
        entry->verdict = VERDICT_FOREIGN;
    else if (verdict_is_container(suggested) && !foreign && bytes_are_text(head, size))
        entry->verdict = VERDICT_SIDECAR; /* an index that is named like its shard */
    else
        entry->verdict = VERDICT_UNKNOWN;
    entry->compression = container.compression & 7U;
    if (foreign && entry->verdict == VERDICT_FOREIGN)
        listing->foreign_kinds |= foreign_bit(foreign->name);
}

/* For a codec that gives nothing until its first block is whole. */
static void block_judge(DatasetListing *listing, Entry *entry, Peek *peek)
{
    uint8_t *block = aligned_alloc(PEEK_ALIGNMENT, FORMAT_DETECT_MOST_BYTES);
    size_t size = 0;
    for (ssize_t part = PEEK_LIMIT_BYTES;
         block && part == PEEK_LIMIT_BYTES && size < FORMAT_DETECT_MOST_BYTES;) {
        part = peek_read(peek, block + size, PEEK_LIMIT_BYTES, size);
        size += (size_t)MAX(part, 0);
    }
    if (size > FORMAT_DETECT_BYTES)
        head_judge(listing, entry, block, size);
    free(block);
}

static bool entry_sniff(void *context, size_t index, unsigned thread, Error *error)
{
    (void)thread;
    const Classifier *classifier = context;
    Entry *entry = &classifier->listing->entries[classifier->queue[index]];
    char path[PATH_MAX];
    Peek peek;
    int failure = peek_open(&peek, entry_path(classifier->listing, entry, path));
    entry->verdict = VERDICT_UNREADABLE;
    if (failure)
        return (failure != EMFILE && failure != ENFILE) ||
               error_system(error, failure, "%s: cannot open", path);
    alignas(PEEK_ALIGNMENT) uint8_t head[FORMAT_DETECT_BYTES];
    ssize_t size = peek_read(&peek, head, sizeof head, 0);
    if (size >= 0)
        head_judge(classifier->listing, entry, head, (size_t)size);
    if (entry->verdict == VERDICT_UNKNOWN && entry->compression > COMPRESSION_ZLIB)
        block_judge(classifier->listing, entry, &peek);
    peek_close(&peek);
    /* What a store puts into words, such as a refused key, is seldom about one file alone. */
    return !cause_text((int)-size) || error_system(error, (int)-size, "%s: cannot read", path);
}

/* Evenly spaced members, from the first to the last. */
static bool member_is_sample(NameGroup *group, const Entry *entry)
{
    (void)entry;
    uint64_t steps = (group->mixed ? MIXED_SAMPLES : SAMPLES) - 1;
    uint64_t place = group->passed++;
    uint64_t last = MAX(group->count, 2) - 1;
    return place == 0 || place * steps / last != (place - 1) * steps / last;
}

/* Whether the samples leave a member in doubt. */
static bool member_is_doubtful(NameGroup *group, const Entry *entry)
{
    unsigned kinds = (unsigned)__builtin_popcount(group->seen & RECOGNISED);
    if (kinds != 0)
        return kinds > 1 || (group->mixed && (group->seen & ~RECOGNISED));
    return group->mixed && group->count <= MIXED_OPEN_LIMIT &&
           name_suggests(entry->name) != VERDICT_SIDECAR;
}

static bool members_sniff(Classifier *classifier, bool (*wanted)(NameGroup *, const Entry *),
                          Error *error)
{
    const DatasetListing *listing = classifier->listing;
    classifier->queue_count = 0;
    for (uint32_t i = 0; i < listing->entry_count; i++) {
        const Entry *entry = &listing->entries[i];
        if (entry->verdict != VERDICT_PENDING || entry->bytes == 0 ||
            !wanted(&classifier->groups[classifier->entry_groups[i]], entry))
            continue;
        if (!array_reserve(&classifier->queue, &classifier->queue_capacity,
                           classifier->queue_count + 1, sizeof i))
            return error_no_memory(error);
        classifier->queue[classifier->queue_count++] = i;
    }
    if (!parallel_for(classifier->queue_count, listing_threads(), entry_sniff, classifier, error))
        return false;
    for (size_t i = 0; i < classifier->queue_count; i++) {
        const Entry *entry = &listing->entries[classifier->queue[i]];
        NameGroup *group = &classifier->groups[classifier->entry_groups[classifier->queue[i]]];
        if (!(group->seen & RECOGNISED))
            group->compression = entry->compression;
        group->seen |= BIT(entry->verdict);
    }
    return true;
}

/* A member of a group of shards is a shard even when it is empty, damaged or unreadable: the run
 * then reports it, where ignoring it would quietly change the counts. */
static EntryKind member_verdict(const NameGroup *group, const Entry *entry)
{
    EntryKind own = entry->verdict;
    unsigned recognised = group->seen & RECOGNISED;
    if (BIT(own) & RECOGNISED)
        return own;
    if (recognised && (!group->mixed || group->seen == recognised))
        return (EntryKind)__builtin_ctz(recognised);
    if (own == VERDICT_PENDING && __builtin_popcount(group->seen) == 1)
        own = (EntryKind)__builtin_ctz(group->seen);
    EntryKind suggested = name_suggests(entry->name);
    if (own == VERDICT_SIDECAR || own == VERDICT_FOREIGN ||
        (own == VERDICT_UNREADABLE && suggested == VERDICT_UNKNOWN))
        return own;
    return suggested;
}

static bool classifier_run(Classifier *classifier, Error *error)
{
    const DatasetListing *listing = classifier->listing;
    for (size_t i = 0; i < listing->entry_count; i++) {
        const Entry *entry = &listing->entries[i];
        classifier->entry_groups[i] = GROUP_SLOTS;
        if (entry->verdict != VERDICT_PENDING)
            continue;
        NameGroup *group = group_find(classifier, entry);
        group->count += entry->bytes > 0;
        classifier->entry_groups[i] = (uint16_t)(group - classifier->groups);
    }
    if (!members_sniff(classifier, member_is_sample, error) ||
        !members_sniff(classifier, member_is_doubtful, error))
        return false;
    for (size_t i = 0; i < listing->entry_count; i++) {
        Entry *entry = &listing->entries[i];
        if (classifier->entry_groups[i] == GROUP_SLOTS)
            continue;
        const NameGroup *group = &classifier->groups[classifier->entry_groups[i]];
        if (!(BIT(entry->verdict) & RECOGNISED))
            entry->compression = group->compression & 7U;
        entry->verdict = (uint8_t)member_verdict(group, entry);
    }
    return true;
}

bool listing_classify(DatasetListing *listing, Error *error)
{
    Classifier *classifier = calloc(1, sizeof *classifier);
    if (!classifier)
        return error_no_memory(error);
    classifier->listing = listing;
    classifier->entry_groups = calloc(listing->entry_count + 1, sizeof(uint16_t));
    bool done =
        classifier->entry_groups ? classifier_run(classifier, error) : error_no_memory(error);
    free(classifier->entry_groups);
    free(classifier->queue);
    free(classifier);
    return done;
}
