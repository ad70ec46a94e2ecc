/* Reads the tree of folders a level at a time, and tells by the names that stand side by side which
 * are splits, which hold masks, and which are classes. */
#include "base/array.h"
#include "base/units.h"
#include "dataset/listing.h"

#include <stdlib.h>
#include <string.h>

#define FILLER_WORDS "set data dataset split "

/* More folders than this side by side are classes, whatever some of them are called. */
enum { ROLE_BRANCH_LIMIT = 16, FEW_BRANCHES = 3, KIN_LIMIT = 64 };

/* One folder of a level, with all that lies under it. */
typedef struct {
    Folder **folders;
    size_t count;
    Span name;
    uint64_t files;
    Span word;
    Split split; /* that a word of its name tells */
    bool plain;  /* it is named for the split alone, as val2017 is and test_tube is not */
    bool kin;    /* another differs from it only in the split, as cars_train and cars_test do */
    bool aside;
} Branch;

typedef struct {
    Branch *branches;
    size_t count;
    size_t offset; /* of their names, from what the user typed */
    bool trunk;    /* no level above has a second folder */
    bool settled;  /* it lies inside a split */
} Level;

typedef struct {
    DatasetListing *listing;
    const SplitQuery *query;
    bool has_splits;       /* anywhere under this PATH */
    const Folder *doubted; /* under a class that is named like a split */
    size_t doubted_end;
    Error *error;
} Layout;

static bool words_are_all(Span name, Span except, const char *words)
{
    for (Span word; word_next(&name, &word);)
        if ((word.text < except.text || word.text >= except.text + except.length) &&
            !word_among(word, words))
            return false;
    return true;
}

static Span word_before(const Branch *branch)
{
    return (Span){branch->name.text, (size_t)(branch->word.text - branch->name.text)};
}

static Span word_after(const Branch *branch)
{
    size_t end = word_before(branch).length + branch->word.length;
    return (Span){branch->name.text + end, branch->name.length - end};
}

static void kin_find(const Level *level)
{
    Branch *loose[KIN_LIMIT];
    size_t count = 0;
    for (size_t at = 0; at < level->count; at++) {
        Branch *branch = &level->branches[at];
        if (branch->split == SPLIT_NONE || branch->plain)
            continue;
        for (size_t i = 0; i < count; i++)
            if (loose[i]->split != branch->split &&
                span_equals(word_before(loose[i]), word_before(branch)) &&
                span_equals(word_after(loose[i]), word_after(branch)))
                loose[i]->kin = branch->kin = true;
        if (count < KIN_LIMIT)
            loose[count++] = branch;
    }
}

/* The sorted FOLDERS agree up to the level's offset. Files that lie directly there are in none. */
static bool level_fill(const Layout *layout, Level *level, Folder **folders, size_t count)
{
    size_t capacity = 0;
    for (size_t at = 0; at < count;) {
        const char *name = folder_rest(folders[at], level->offset);
        Branch branch = {.folders = folders + at, .name = {name, strcspn(name, "/")}};
        for (; at < count &&
               strncmp(folder_rest(folders[at], level->offset), name, branch.name.length + 1) == 0;
             at++, branch.count++)
            branch.files += folders[at]->files;
        if (!*name)
            continue;
        branch.split = span_split(branch.name, layout->query->custom, &branch.word);
        branch.plain = branch.split != SPLIT_NONE &&
                       words_are_all(branch.name, branch.word, FILLER_WORDS IMAGE_WORDS);
        if (!array_reserve(&level->branches, &capacity, level->count + 1, sizeof branch))
            return error_no_memory(layout->error);
        level->branches[level->count++] = branch;
    }
    kin_find(level);
    return true;
}

static void branch_set_aside(Branch *branch, EntryKind verdict)
{
    branch->aside = true;
    for (size_t i = 0; i < branch->count; i++)
        branch->folders[i]->aside = verdict;
}

static Branch *branch_find(const Level *level, const char *name)
{
    for (size_t i = 0; i < level->count; i++)
        if (span_equals(level->branches[i].name, (Span){name, strlen(name)}))
            return &level->branches[i];
    return NULL;
}

/* Hugging Face's cache keeps every revision's files in blobs/, and names them in snapshots/. */
static bool hub_cache_resolve(const Layout *layout, const Level *level)
{
    Branch *blobs = branch_find(level, "blobs");
    const Branch *snapshots = branch_find(level, "snapshots");
    if (!blobs || !snapshots)
        return true;
    branch_set_aside(blobs, VERDICT_REPEATED);
    size_t offset = level->offset + snapshots->name.length + 1;
    const Folder *folder = snapshots->folders[0];
    const char *first = folder_rest(folder, offset);
    size_t length = strcspn(first, "/");
    if (length == 0 ||
        strncmp(first, folder_rest(snapshots->folders[snapshots->count - 1], offset), length) == 0)
        return true;
    return error_set(layout->error, ERROR_DATA,
                     "%.*s: holds several revisions of the dataset; name the folder of one. The "
                     "latest is the one in refs/main",
                     (int)(first - folder->path), folder->path);
}

static bool branch_is_deep(const Branch *branch, const Level *level)
{
    return *folder_rest(branch->folders[0], level->offset + branch->name.length + 1) != '\0';
}

static bool splits_are_several(unsigned splits)
{
    return __builtin_popcount(splits) > 1;
}

/* Among folders of single files, "train" and "test" may well be classes. */
static bool level_has_splits(const Layout *layout, const Level *level)
{
    const unsigned sure_pair = SPLIT_BIT(SPLIT_TRAIN) | SPLIT_BIT(SPLIT_VALIDATION);
    unsigned plain = 0;
    unsigned loose = 0;
    int64_t folder_lead = 0;
    uint64_t files = 0;
    uint64_t plain_files = 0;
    uint64_t loose_files = 0;
    bool deep = false;
    for (size_t i = 0; i < level->count; i++) {
        const Branch *branch = &level->branches[i];
        if (branch->kin || (branch->split != SPLIT_NONE && layout->query->sharded) ||
            (branch->split == SPLIT_CUSTOM && branch->plain))
            return true;
        if (branch->aside || span_has_word(branch->name, MASK_WORDS))
            continue;
        files += branch->files;
        if (branch->split != SPLIT_NONE) {
            *(branch->plain ? &plain : &loose) |= SPLIT_BIT(branch->split);
            *(branch->plain ? &plain_files : &loose_files) += branch->files;
        }
        deep |= branch->plain && branch_is_deep(branch, level);
        Span none = {branch->name.text, 0};
        bool neutral = span_has_word(branch->name, FILLER_WORDS IMAGE_WORDS) &&
                       words_are_all(branch->name, none, FILLER_WORDS IMAGE_WORDS);
        folder_lead += branch->plain ? 1 : -(int)!neutral;
    }
    if ((plain & sure_pair) == sure_pair ||
        (((plain | loose) & sure_pair) == sure_pair && 2 * (plain_files + loose_files) > files))
        return true;
    bool most_files = 2 * plain_files > files;
    if (splits_are_several(plain))
        return folder_lead > 0 || most_files;
    return (level->trunk || layout->has_splits) &&
           (folder_lead > 0 || (deep && (most_files || level->count <= FEW_BRANCHES)));
}

/* The classes mask and no_mask have no folder of images beside them. */
static void masks_set_aside(const Level *level, bool has_splits)
{
    bool has_images = false;
    for (size_t i = 0; i < level->count; i++) {
        const Branch *branch = &level->branches[i];
        has_images |= !span_has_word(branch->name, MASK_WORDS) &&
                      (span_has_word(branch->name, IMAGE_WORDS) ||
                       (has_splits && branch->split != SPLIT_NONE));
    }
    for (size_t i = 0; has_images && i < level->count; i++)
        if (level->branches[i].split != SPLIT_CUSTOM &&
            span_has_word(level->branches[i].name, MASK_WORDS))
            branch_set_aside(&level->branches[i], VERDICT_MASK);
}

/* Beside train/, train_extra/ is a split of its own. */
static void splits_settle(const Layout *layout, const Level *level, bool has_splits)
{
    unsigned firm = 0;
    unsigned all = 0;
    for (size_t i = 0; i < level->count; i++) {
        const Branch *branch = &level->branches[i];
        all |= branch->aside ? 0 : SPLIT_BIT(branch->split);
        if (!branch->aside && (branch->plain || branch->kin))
            firm |= SPLIT_BIT(branch->split);
    }
    for (size_t at = 0; at < level->count; at++) {
        Branch *branch = &level->branches[at];
        bool outranked = !branch->plain && !branch->kin && !layout->query->sharded &&
                         (firm & SPLIT_BIT(branch->split));
        if (!has_splits || outranked)
            branch->split = SPLIT_NONE;
        if (has_splits && branch->split == SPLIT_NONE && (all & SPLIT_BIT(SPLIT_TRAIN)))
            branch->split = SPLIT_OTHER;
    }
}

/* Classes lie below a split, but for the layout cat/train, dog/train. */
static void branch_mark(const Branch *branch, const Level *level)
{
    for (size_t i = 0; i < branch->count; i++) {
        Folder *folder = branch->folders[i];
        folder->split = branch->split;
        folder->split_offset = folder->typed_length + level->offset;
        size_t below = folder->split_offset + branch->name.length + 1;
        if (level->trunk || folder->path[below])
            folder->class_offset = below;
    }
}

static bool level_walk(Layout *layout, Level level, Folder **folders, size_t count);

/* A lone split folder may hold the real ones, as test_data/train and test_data/val do. */
static bool branches_walk(Layout *layout, const Level *level)
{
    size_t kept = 0;
    for (size_t i = 0; i < level->count; i++)
        kept += !level->branches[i].aside;
    for (size_t at = 0; at < level->count; at++) {
        const Branch *branch = &level->branches[at];
        if (branch->aside)
            continue;
        bool named = branch->split != SPLIT_NONE && branch->split != SPLIT_OTHER;
        if (branch->split != SPLIT_NONE)
            branch_mark(branch, level);
        layout->has_splits |= named;
        Level below = {
            .offset = level->offset + branch->name.length + 1,
            .trunk = level->trunk && kept == 1,
            .settled = level->settled || (named && (kept > 1 || branch->split == SPLIT_CUSTOM)),
        };
        if (!level_walk(layout, below, branch->folders, branch->count))
            return false;
    }
    return true;
}

static void doubt_find(Layout *layout, const Level *level)
{
    unsigned loose = 0;
    for (size_t i = 0; i < level->count && !layout->doubted; i++) {
        const Branch *branch = &level->branches[i];
        loose |= branch->split == SPLIT_NONE ? 0 : SPLIT_BIT(branch->split);
        if (branch->plain || (splits_are_several(loose) && level->count <= ROLE_BRANCH_LIMIT)) {
            layout->doubted = branch->folders[0];
            layout->doubted_end = level->offset + branch->name.length;
        }
    }
}

/* Its depth is bounded by the length of a path. */
static bool level_walk(Layout *layout, Level level, Folder **folders, size_t count)
{
    bool done = level_fill(layout, &level, folders, count) && hub_cache_resolve(layout, &level);
    if (done) {
        bool has_splits = !level.settled && level_has_splits(layout, &level);
        if (!has_splits && !level.settled)
            doubt_find(layout, &level);
        if (!layout->query->all && level.count <= ROLE_BRANCH_LIMIT)
            masks_set_aside(&level, has_splits);
        splits_settle(layout, &level, has_splits);
        done = branches_walk(layout, &level);
    }
    free(level.branches);
    return done;
}

static bool argument_mark(Layout *layout, Folder **folders, size_t count)
{
    const Level top = {.trunk = true};
    if (!level_walk(layout, top, folders, count))
        return false;
    /* Once there are splits, a lone train/ in some other folder is one too. */
    if (layout->has_splits && layout->doubted) {
        layout->doubted = NULL;
        if (!level_walk(layout, top, folders, count))
            return false;
    }
    if (layout->doubted && !layout->has_splits && !layout->query->all)
        listing_note(layout->listing,
                     "Took %.*s/ for a class, like the folders beside it. If it is a split, name "
                     "the folder to measure.",
                     (int)layout->doubted_end, folder_rest(layout->doubted, 0));
    return true;
}

static int folder_compare(const void *left, const void *right)
{
    const Folder *a = *(Folder *const *)left;
    const Folder *b = *(Folder *const *)right;
    if (a->argument != b->argument)
        return a->argument < b->argument ? -1 : 1;
    return strcmp(folder_rest(a, 0), folder_rest(b, 0));
}

bool listing_read_layout(DatasetListing *listing, const SplitQuery *query, Error *error)
{
    size_t count;
    Folder **folders = listing_shard_folders(listing, &count, error);
    if (!folders)
        return false;
    for (size_t i = 0; i < count; i++)
        folders[i]->class_offset = folders[i]->typed_length;
    qsort((void *)folders, count, sizeof(Folder *), folder_compare);
    bool done = true;
    for (size_t first = 0, end = 0; done && first < count; first = end) {
        while (end < count && folders[end]->argument == folders[first]->argument)
            end++;
        Layout layout = {.listing = listing, .query = query, .error = error};
        done = argument_mark(&layout, folders + first, end - first);
    }
    free((void *)folders);
    for (Entry *entry = listing->entries; entry < listing->entries + listing->entry_count; entry++)
        if (entry->verdict == VERDICT_SHARD && entry_folder(listing, entry)->aside)
            entry->verdict = (uint8_t)entry_folder(listing, entry)->aside;
    return done;
}

/* As in 0001_mask.png. */
static bool name_is_of_mask(const char *name)
{
    const char *dot = strrchr(name, '.');
    const char *mark = dot ? memrchr(name, '_', (size_t)(dot - name)) : NULL;
    return mark && span_has_word((Span){mark, (size_t)(dot - mark)}, MASK_WORDS);
}

void listing_note_masks(DatasetListing *listing)
{
    size_t count = 0;
    const Entry *first = NULL;
    for (size_t i = 0; i < listing->entry_count; i++)
        if (name_is_of_mask(listing->entries[i].name) && count++ == 0)
            first = &listing->entries[i];
    if (first && count < listing->entry_count && 4 * count >= listing->entry_count)
        listing_note(listing,
                     "Took %s files that are named like masks (%s) for samples, as ImageFolder "
                     "does; a quoted pattern, such as 'DIR/*.jpg', leaves them out.",
                     units_count((double)count).text, first->name);
}
