/* Takes one of the training, validation and test splits, told by file names or by folders. Each
 * PATH is judged alone, so naming two splits takes both. */
#include "base/array.h"
#include "dataset/listing.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BIT(split) (1U << (split))
#define NAMED_SPLITS(splits) ((splits) & ~BIT(SPLIT_NONE))

/* What one PATH holds, as a bit for each split. */
typedef struct {
    unsigned by_name;
    unsigned by_folder;
} Holdings;

typedef struct {
    DatasetListing *listing;
    const char *custom; /* a wanted split that goes by none of the usual words, or NULL */
    Split wanted;
    bool sharded;
    bool all;
    unsigned found;
    unsigned taken;
    unsigned left;
} Splitter;

static bool word_equals(const char *word, size_t length, const char *other)
{
    return strlen(other) == length && strncasecmp(word, other, length) == 0;
}

static Split word_split(const char *word, size_t length)
{
    static const struct {
        const char *word;
        Split split;
    } words[] = {
        {"train", SPLIT_TRAIN},           {"training", SPLIT_TRAIN},
        {"val", SPLIT_VALIDATION},        {"valid", SPLIT_VALIDATION},
        {"validation", SPLIT_VALIDATION}, {"eval", SPLIT_VALIDATION},
        {"dev", SPLIT_VALIDATION},        {"test", SPLIT_TEST},
        {"testing", SPLIT_TEST},
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (word_equals(word, length, words[i].word))
            return words[i].split;
    return SPLIT_NONE;
}

static bool is_letter(char character)
{
    return isalpha((unsigned char)character) || (unsigned char)character >= 0x80;
}

static size_t word_length(const char *word)
{
    size_t length = 0;
    while (is_letter(word[length]))
        length++;
    return length;
}

/* By the last word that names a split, as in imagenet2012-train.tfrecord and val2017. */
static Split name_split(const Splitter *splitter, const char *name, size_t length)
{
    size_t custom_length = splitter->custom ? strlen(splitter->custom) : 0;
    Split split = SPLIT_NONE;
    for (size_t at = 0; at < length; at++) {
        if (at > 0 && is_letter(name[at - 1]))
            continue;
        if (splitter->custom && custom_length <= length - at &&
            strncasecmp(name + at, splitter->custom, custom_length) == 0 &&
            !is_letter(name[at + custom_length]))
            return SPLIT_CUSTOM;
        Split word = word_split(name + at, word_length(name + at));
        split = word == SPLIT_NONE ? split : word;
    }
    return split;
}

/* A folder of single files is named for a split alone, as val, train2017 and test_images are and
 * the class test_tube is not. */
static Split folder_split(const Splitter *splitter, const char *name, size_t length)
{
    static const char *const fillers[] = {"", "set", "data", "split", "images", "imgs"};
    Split split = name_split(splitter, name, length);
    if (splitter->sharded || split == SPLIT_NONE)
        return split;
    if (splitter->custom && split == SPLIT_CUSTOM)
        return length == strlen(splitter->custom) ? split : SPLIT_NONE;
    for (size_t at = 0, size; at < length; at += size + 1) {
        size = word_length(name + at);
        bool fits = word_split(name + at, size) != SPLIT_NONE;
        for (size_t i = 0; i < COUNT_OF(fillers); i++)
            fits |= word_equals(name + at, size, fillers[i]);
        if (!fits)
            return SPLIT_NONE;
    }
    return split;
}

static const char *folder_rest(const Folder *folder, size_t offset)
{
    return folder->path + folder->typed_length + offset;
}

static int folder_compare(const void *left, const void *right)
{
    const Folder *a = *(Folder *const *)left;
    const Folder *b = *(Folder *const *)right;
    if (a->argument != b->argument)
        return a->argument < b->argument ? -1 : 1;
    return strcmp(folder_rest(a, 0), folder_rest(b, 0));
}

/* How many of the sorted FOLDERS share the first one's component at OFFSET, and its LENGTH. */
static size_t branch_size(Folder *const *folders, size_t count, size_t offset, size_t *length)
{
    const char *name = folder_rest(folders[0], offset);
    *length = strcspn(name, "/");
    size_t size = 1;
    while (size < count && strncmp(folder_rest(folders[size], offset), name, *length + 1) == 0)
        size++;
    return size;
}

/* Among folders of single files, "train" may be a class. It is a split only where folders named
 * like splits are the majority. */
static bool level_has_splits(const Splitter *splitter, Folder *const *folders, size_t count,
                             size_t offset)
{
    int64_t lead = 0;
    for (size_t at = 0, size, length; at < count; at += size) {
        size = branch_size(folders + at, count - at, offset, &length);
        Split split = folder_split(splitter, folder_rest(folders[at], offset), length);
        if (split == SPLIT_CUSTOM)
            return true;
        if (length > 0)
            lead += split == SPLIT_NONE ? -1 : 1;
    }
    return splitter->sharded || lead > 0;
}

/* A lone split folder may hold the real ones, as test_data/train and test_data/val do, so the
 * search goes on below it. Its depth is bounded by the length of a path. */
static void level_mark(const Splitter *splitter, Folder *const *folders, size_t count,
                       size_t offset)
{
    bool has_splits = level_has_splits(splitter, folders, count, offset);
    for (size_t at = 0, size, length; at < count; at += size) {
        size = branch_size(folders + at, count - at, offset, &length);
        const char *name = folder_rest(folders[at], offset);
        Split split = has_splits ? folder_split(splitter, name, length) : SPLIT_NONE;
        for (size_t i = at; split != SPLIT_NONE && i < at + size; i++) {
            folders[i]->split = split;
            folders[i]->class_offset = folders[i]->typed_length + offset + length + 1;
        }
        bool classes = !splitter->sharded && size < count;
        if (*name && !classes && (split == SPLIT_NONE || (size == count && split != SPLIT_CUSTOM)))
            level_mark(splitter, folders + at, size, offset + length + 1);
    }
}

static bool folders_mark(const Splitter *splitter, Error *error)
{
    size_t count;
    Folder **folders = listing_shard_folders(splitter->listing, &count, error);
    if (!folders)
        return false;
    for (size_t i = 0; i < count; i++)
        folders[i]->class_offset = folders[i]->typed_length;
    qsort((void *)folders, count, sizeof(Folder *), folder_compare);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && folders[end]->argument == folders[first]->argument)
            end++;
        level_mark(splitter, folders + first, end - first, 0);
    }
    free((void *)folders);
    return true;
}

/* An image's own name says nothing: it may well be bullet_train.jpg. */
static Split entry_name_split(const Splitter *splitter, const Entry *entry)
{
    return splitter->sharded ? name_split(splitter, entry->name, strlen(entry->name)) : SPLIT_NONE;
}

static void entry_judge(Splitter *splitter, Entry *entry, const Holdings *holdings)
{
    const Folder *folder = entry_folder(splitter->listing, entry);
    bool by_name = (holdings->by_name & BIT(SPLIT_CUSTOM)) ||
                   (!(holdings->by_folder & BIT(SPLIT_CUSTOM)) &&
                    __builtin_popcount(NAMED_SPLITS(holdings->by_name)) >=
                        MAX(__builtin_popcount(NAMED_SPLITS(holdings->by_folder)), 1));
    unsigned held = NAMED_SPLITS(by_name ? holdings->by_name : holdings->by_folder);
    Split own = by_name ? entry_name_split(splitter, entry) : folder->split;
    bool exact = (held & BIT(splitter->wanted)) != 0;
    bool keep = splitter->all || !held || folder->origin == ORIGIN_NAMED;
    if (!keep) {
        Split chosen = exact ? splitter->wanted : (Split)__builtin_ctz(held);
        /* A shard of no split is training data, and then what lies beside it is not. */
        bool unmarked = splitter->sharded && (!exact || chosen == SPLIT_TRAIN) &&
                        ((by_name ? holdings->by_name : holdings->by_folder) & BIT(SPLIT_NONE));
        keep = own == SPLIT_NONE ? unmarked : own == chosen && (chosen == SPLIT_TRAIN || !unmarked);
    }
    splitter->found |= BIT(own);
    *(keep ? &splitter->taken : &splitter->left) |= BIT(own);
    if (!keep)
        entry->verdict = VERDICT_OTHER_SPLIT;
}

static bool entries_judge(Splitter *splitter, size_t argument_count, Error *error)
{
    const DatasetListing *listing = splitter->listing;
    Holdings *holdings = calloc(argument_count, sizeof *holdings);
    if (!holdings)
        return error_no_memory(error);
    for (size_t i = 0; i < listing->entry_count; i++) {
        const Entry *entry = &listing->entries[i];
        const Folder *folder = entry_folder(listing, entry);
        if (entry->verdict != VERDICT_SHARD)
            continue;
        holdings[folder->argument].by_name |= BIT(entry_name_split(splitter, entry));
        holdings[folder->argument].by_folder |= BIT(folder->split);
    }
    for (size_t i = 0; i < listing->entry_count; i++) {
        Entry *entry = &listing->entries[i];
        if (entry->verdict == VERDICT_SHARD)
            entry_judge(splitter, entry, &holdings[entry_folder(listing, entry)->argument]);
    }
    free(holdings);
    return true;
}

static const char *splits_list(const Splitter *splitter, unsigned splits, Text *text)
{
    const char *const names[] = {"", "train", "validation", "test", splitter->custom};
    for (Split split = SPLIT_TRAIN; split <= SPLIT_CUSTOM; split++)
        if (splits & BIT(split))
            text_format(text, "%s%s", text->length ? ", " : "", names[split]);
    return text_string(text);
}

static bool splits_report(const Splitter *splitter, const char *wanted, Error *error)
{
    DatasetListing *listing = splitter->listing;
    unsigned found = NAMED_SPLITS(splitter->found);
    unsigned taken = NAMED_SPLITS(splitter->taken);
    Text found_text = {0};
    Text taken_text = {0};
    const char *found_names = splits_list(splitter, found, &found_text);
    const char *taken_names = splits_list(splitter, taken, &taken_text);
    bool lacking =
        splitter->found && splitter->wanted != SPLIT_NONE && !(found & BIT(splitter->wanted));
    bool done = true;
    if (lacking && (splitter->custom || __builtin_popcount(found) > 1))
        done = error_set(error, ERROR_DATA,
                         "the dataset has no split called \"%s\" (it has %s); choose another with "
                         "--split, or --split all",
                         wanted, found ? found_names : "no splits");
    else if (splitter->left && taken)
        listing_note(listing, "Took the %s split (found: %s); --split chooses another, or all.",
                     taken_names, found_names);
    else if (splitter->left)
        listing_note(listing,
                     "Took the shards that belong to no split (found: %s); --split chooses "
                     "a split, or all.",
                     found_names);
    else if (lacking && found)
        listing_note(listing, "There is no %s split, so the %s split was taken.", wanted,
                     taken_names);
    json_put_string(listing->description, "split", taken ? taken_names : NULL);
    text_free(&found_text);
    text_free(&taken_text);
    return done;
}

bool listing_choose_split(DatasetListing *listing, const char *wanted, FormatKind kind,
                          size_t argument_count, Error *error)
{
    Splitter splitter = {
        .listing = listing,
        .wanted = word_split(wanted, strlen(wanted)),
        .sharded = !format_get(kind)->single_record,
        .all = strcasecmp(wanted, "all") == 0,
    };
    if (*wanted && !splitter.all && splitter.wanted == SPLIT_NONE) {
        splitter.custom = wanted;
        splitter.wanted = SPLIT_CUSTOM;
    }
    return folders_mark(&splitter, error) && entries_judge(&splitter, argument_count, error) &&
           splits_report(&splitter, wanted, error);
}
