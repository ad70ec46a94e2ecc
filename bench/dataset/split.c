/* Takes one split, told by file names or by folders. Each PATH is judged alone, so naming two
 * splits takes both. */
#include "base/array.h"
#include "base/units.h"
#include "dataset/listing.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define NAMED_SPLITS(splits) ((splits) & ~(SPLIT_BIT(SPLIT_NONE) | SPLIT_BIT(SPLIT_OTHER)))

enum { OTHER_NAME_LIMIT = 6 };

/* What one PATH holds, by one way of telling. */
typedef struct {
    unsigned splits; /* a bit for each */
    uint64_t files[SPLIT_OTHER + 1];
} Holdings;

typedef struct {
    Holdings by_name;
    Holdings by_folder;
    bool names_vary; /* single files have no split's word at one and the same place */
    size_t word_offset;
    bool uses_names;
    unsigned kept; /* a bit for each split */
} Argument;

typedef struct {
    DatasetListing *listing;
    SplitQuery query;
    Split wanted;
    Span *train_prefixes; /* for each folder, what a shard's name has before "train" */
    unsigned found;
    unsigned taken;
    uint64_t taken_files;
    uint64_t unmarked_files; /* among those */
    uint64_t left_files;
    const Entry *first_left;
    Span homes[2]; /* the first folders that are named for what was taken */
    Span other_names[OTHER_NAME_LIMIT];
    size_t other_count;
} Splitter;

static Split name_split(const Splitter *splitter, const Entry *entry, Span *word)
{
    return span_split((Span){entry->name, strlen(entry->name)}, splitter->query.custom, word);
}

static void holdings_add(Holdings *holdings, Split split)
{
    holdings->splits |= SPLIT_BIT(split);
    holdings->files[split]++;
}

/* An image may well be bullet_train.jpg, so its name counts only if all are like Train_1.jpg. */
static void entry_survey(const Splitter *splitter, const Entry *entry, Argument *argument)
{
    holdings_add(&argument->by_folder, entry_folder(splitter->listing, entry)->split);
    if (argument->names_vary)
        return;
    Span word;
    Split split = name_split(splitter, entry, &word);
    size_t offset = (size_t)(word.text - entry->name);
    if (!splitter->query.sharded)
        argument->names_vary =
            split == SPLIT_NONE || (argument->by_name.splits && offset != argument->word_offset);
    else if (split == SPLIT_TRAIN)
        splitter->train_prefixes[entry->folder] = (Span){entry->name, offset};
    argument->word_offset = offset;
    holdings_add(&argument->by_name, split);
}

static bool names_prevail(const Splitter *splitter, const Argument *argument)
{
    unsigned by_name = NAMED_SPLITS(argument->by_name.splits);
    unsigned by_folder = NAMED_SPLITS(argument->by_folder.splits);
    if (!splitter->query.sharded)
        return !argument->names_vary && !by_folder && __builtin_popcount(by_name) > 1;
    if ((by_name | by_folder) & SPLIT_BIT(SPLIT_CUSTOM))
        return by_name & SPLIT_BIT(SPLIT_CUSTOM);
    return by_name && __builtin_popcount(by_name) >= __builtin_popcount(by_folder);
}

static unsigned splits_choose(const Splitter *splitter, const Holdings *holdings)
{
    unsigned held = NAMED_SPLITS(holdings->splits);
    if (splitter->query.all || !held)
        return ~0U;
    bool exact = held & SPLIT_BIT(splitter->wanted);
    Split chosen = exact ? splitter->wanted : (Split)__builtin_ctz(held);
    bool sharded = splitter->query.sharded;
    if (chosen == SPLIT_TRAIN)
        return SPLIT_BIT(chosen) | (sharded ? SPLIT_BIT(SPLIT_NONE) : 0);
    /* With no training split, what belongs to none is the training data, unless it is a few
     * pictures for a README. */
    bool unmarked = holdings->files[SPLIT_NONE] > (sharded ? 0 : holdings->files[chosen] / 10);
    return SPLIT_BIT(!exact && unmarked ? SPLIT_NONE : chosen);
}

/* NAME is set for SPLIT_OTHER. */
static Split entry_split(const Splitter *splitter, const Entry *entry, const Argument *argument,
                         Span *name)
{
    const Folder *folder = entry_folder(splitter->listing, entry);
    if (!argument->uses_names) {
        const char *text = folder->path + folder->split_offset;
        if (folder->split == SPLIT_OTHER)
            *name = (Span){text, strcspn(text, "/")};
        bool loose_shard = folder->split == SPLIT_NONE && splitter->query.sharded;
        return loose_shard ? name_split(splitter, entry, name) : folder->split;
    }
    Split split = name_split(splitter, entry, name);
    Span prefix = splitter->train_prefixes[entry->folder];
    if (split != SPLIT_NONE || !prefix.text ||
        strncmp(entry->name, prefix.text, prefix.length) != 0)
        return split;
    const char *text = entry->name + prefix.length;
    Span rest = {text, strlen(text)};
    return word_next(&rest, name) && name->text == text ? SPLIT_OTHER : SPLIT_NONE;
}

static void other_name_add(Splitter *splitter, Span name)
{
    for (size_t i = 0; i < splitter->other_count; i++)
        if (span_equals(splitter->other_names[i], name))
            return;
    if (splitter->other_count < OTHER_NAME_LIMIT)
        splitter->other_names[splitter->other_count++] = name;
}

static void home_add(Splitter *splitter, const Folder *folder)
{
    const char *start = folder_rest(folder, 0);
    const char *end = strchr(folder->path + folder->split_offset, '/');
    Span home = {start, (size_t)(end - start)};
    if (!splitter->homes[0].text)
        splitter->homes[0] = home;
    else if (!splitter->homes[1].text && !span_equals(splitter->homes[0], home))
        splitter->homes[1] = home;
}

static void entry_judge(Splitter *splitter, Entry *entry, const Argument *argument)
{
    Span name = {"", 0};
    Split own = entry_split(splitter, entry, argument, &name);
    splitter->found |= SPLIT_BIT(own);
    if (own == SPLIT_OTHER)
        other_name_add(splitter, name);
    if ((argument->kept & SPLIT_BIT(own)) ||
        entry_folder(splitter->listing, entry)->origin == ORIGIN_NAMED) {
        splitter->taken |= SPLIT_BIT(own);
        splitter->taken_files++;
        splitter->unmarked_files += own == SPLIT_NONE;
        const Folder *folder = entry_folder(splitter->listing, entry);
        if (own != SPLIT_NONE && own == folder->split && !splitter->query.all)
            home_add(splitter, folder);
        return;
    }
    entry->verdict = VERDICT_OTHER_SPLIT;
    if (splitter->left_files++ == 0)
        splitter->first_left = entry;
}

static void entries_judge(Splitter *splitter, Argument *arguments, size_t argument_count)
{
    const DatasetListing *listing = splitter->listing;
    Entry *end = listing->entries + listing->entry_count;
    for (const Entry *entry = listing->entries; entry < end; entry++)
        if (entry->verdict == VERDICT_SHARD)
            entry_survey(splitter, entry, &arguments[entry_folder(listing, entry)->argument]);
    for (Argument *argument = arguments; argument < arguments + argument_count; argument++) {
        argument->uses_names = names_prevail(splitter, argument);
        argument->kept = splits_choose(splitter, argument->uses_names ? &argument->by_name
                                                                      : &argument->by_folder);
    }
    for (Entry *entry = listing->entries; entry < end; entry++)
        if (entry->verdict == VERDICT_SHARD)
            entry_judge(splitter, entry, &arguments[entry_folder(listing, entry)->argument]);
}

static const char *splits_list(const Splitter *splitter, unsigned splits, Text *text)
{
    const char *const names[] = {"",           "train", "trainval",
                                 "validation", "test",  splitter->query.custom};
    for (Split split = SPLIT_TRAIN; split <= SPLIT_CUSTOM; split++)
        if (splits & SPLIT_BIT(split))
            text_format(text, "%s%s", text->length ? ", " : "", names[split]);
    for (size_t i = 0; (splits & SPLIT_BIT(SPLIT_OTHER)) && i < splitter->other_count; i++)
        text_format(text, "%s%.*s", text->length ? ", " : "", (int)splitter->other_names[i].length,
                    splitter->other_names[i].text);
    return text_string(text);
}

static void choice_note(const Splitter *splitter, const char *taken, const char *found)
{
    Text text = {0};
    double unmarked = (double)splitter->unmarked_files;
    if (*taken)
        text_format(&text, "the %s split (found: %s)", taken, found);
    else
        text_format(&text, "the files that belong to no split (found: %s)", found);
    if (*taken && unmarked > 0)
        text_format(&text, " and %s file%s of no split", units_count(unmarked).text,
                    units_plural(unmarked));
    const Entry *left = splitter->first_left;
    listing_note(splitter->listing,
                 "Took %s: %s of %s files, leaving %s%s%s; --split chooses another, or all.",
                 text_string(&text), units_count((double)splitter->taken_files).text,
                 units_count((double)(splitter->taken_files + splitter->left_files)).text,
                 folder_rest(entry_folder(splitter->listing, left), 0), left->name,
                 splitter->left_files > 1 ? " and others" : "");
    text_free(&text);
    const Span *homes = splitter->homes;
    if (homes[1].text)
        listing_note(splitter->listing,
                     "That is more than one folder (%.*s/, %.*s/). If they are copies or folds of "
                     "one dataset, name the one to measure.",
                     (int)homes[0].length, homes[0].text, (int)homes[1].length, homes[1].text);
}

static bool splits_report(const Splitter *splitter, const char *wanted, Error *error)
{
    DatasetListing *listing = splitter->listing;
    unsigned found = NAMED_SPLITS(splitter->found);
    Text found_text = {0};
    Text taken_text = {0};
    const char *found_names = splits_list(splitter, splitter->found, &found_text);
    const char *taken_names = splits_list(splitter, splitter->taken, &taken_text);
    bool lacking =
        splitter->found && splitter->wanted != SPLIT_NONE && !(found & SPLIT_BIT(splitter->wanted));
    bool done = true;
    if (lacking && (splitter->query.custom || __builtin_popcount(found) > 1))
        done = error_set(error, ERROR_DATA,
                         "the dataset has no split called \"%s\" (it has %s); choose another with "
                         "--split, or --split all",
                         wanted, found ? found_names : "no splits");
    else if (splitter->first_left)
        choice_note(splitter, taken_names, found_names);
    else if (lacking && found)
        listing_note(listing, "There is no %s split, so the %s split was taken.", wanted,
                     taken_names);
    json_put_string(listing->description, "split", *taken_names ? taken_names : NULL);
    text_free(&found_text);
    text_free(&taken_text);
    return done;
}

bool listing_choose_split(DatasetListing *listing, const char *wanted, FormatKind kind,
                          size_t argument_count, Error *error)
{
    Span word;
    Splitter splitter = {
        .listing = listing,
        .wanted = span_split((Span){wanted, strlen(wanted)}, NULL, &word),
        .query = {.sharded = !format_get(kind)->single_record,
                  .all = strcasecmp(wanted, "all") == 0},
    };
    if (!splitter.query.all && word.length < strlen(wanted)) {
        splitter.query.custom = wanted;
        splitter.wanted = SPLIT_CUSTOM;
    }
    Argument *arguments = calloc(argument_count, sizeof *arguments);
    splitter.train_prefixes = calloc(listing->folder_count + 1, sizeof(Span));
    bool done = arguments && splitter.train_prefixes
                    ? listing_read_layout(listing, &splitter.query, error)
                    : error_no_memory(error);
    if (done)
        entries_judge(&splitter, arguments, argument_count);
    free(splitter.train_prefixes);
    free(arguments);
    return done && splits_report(&splitter, wanted, error);
}
