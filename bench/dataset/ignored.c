/* Tells the user what was left out, and why. */
#include "base/units.h"
#include "dataset/listing.h"
#include "image/foreign.h"

#include <stdio.h>

enum { EXAMPLE_LIMIT = 5 };

typedef struct {
    uint64_t count;
    uint64_t bytes;
    const Entry *examples[EXAMPLE_LIMIT];
} IgnoredFiles;

static const struct {
    const char *reason;
    const char *one;
    const char *many;
    const char *advice;
} wording[VERDICT_COUNT] = {
    [VERDICT_IMAGE] = {"other-format", "image beside the shards", "images beside the shards", NULL},
    [VERDICT_UNKNOWN] = {"unknown-format", "file of no known format", "files of no known format",
                         NULL},
    [VERDICT_FOREIGN] =
        {"unknown-format", "file in a format that feedbench does not read",
         "files in formats that feedbench does not read",
         "your loader may, and --loose-files --until read takes single files of any kind"},
    [VERDICT_NO_SAMPLES] = {"no-samples", "archive that holds other things than the shards do",
                            "archives that hold other things than the shards do",
                            "a file that you name is always read"},
    [VERDICT_MASK] = {"masks", "mask or annotation beside the images",
                      "masks or annotations beside the images", "--split all takes them too"},
    [VERDICT_SIDECAR] = {"metadata", "index, checksum or metadata file",
                         "index, checksum or metadata files", NULL},
    [VERDICT_UNFINISHED] = {"unfinished", "unfinished copy", "unfinished copies", NULL},
    [VERDICT_HIDDEN] = {"hidden", "hidden file or folder", "hidden files or folders", NULL},
    [VERDICT_SPECIAL] = {"special", "pipe, socket or device", "pipes, sockets or devices", NULL},
    [VERDICT_BROKEN_LINK] = {"broken-link", "symbolic link that leads nowhere",
                             "symbolic links that lead nowhere", NULL},
    [VERDICT_UNREADABLE] = {"unreadable", "file that cannot be read", "files that cannot be read",
                            NULL},
    [VERDICT_REPEATED] = {"repeated", "further name for the same file or folder",
                          "further names for the same files or folders", NULL},
    [VERDICT_OTHER_SPLIT] = {.reason =
                                 "other-split"}, /* the choice of the split has its own note */
};

static void tally_report(DatasetListing *listing, EntryKind verdict, const IgnoredFiles *tally)
{
    char path[PATH_MAX];
    Json *ignored = json_put_object(json_get(listing->description, "ignored"), NULL);
    bool container = verdict_is_container(verdict);
    json_put_string(ignored, "reason", container ? "other-format" : wording[verdict].reason);
    json_put_count(ignored, "count", tally->count);
    json_put_count(ignored, "bytes", tally->bytes);
    Json *examples = json_put_array(ignored, "examples");
    for (size_t i = 0; i < EXAMPLE_LIMIT && i < tally->count; i++)
        json_put_string(examples, NULL, entry_path(listing, tally->examples[i], path));
    if (verdict == VERDICT_OTHER_SPLIT)
        return;
    const Entry *first = tally->examples[0];
    const Folder *folder = entry_folder(listing, first);
    char what[96];
    if (container)
        snprintf(what, sizeof what, "%s file%s beside data of another format",
                 format_get((FormatKind)(verdict - VERDICT_FORMAT))->title,
                 units_plural((double)tally->count));
    else
        snprintf(what, sizeof what, "%s",
                 tally->count == 1 ? wording[verdict].one : wording[verdict].many);
    Text kinds = {0};
    if (verdict == VERDICT_FOREIGN && *foreign_list(listing->foreign_kinds, &kinds))
        text_append(&kinds, ": ");
    const char *advice = wording[verdict].advice;
    listing_note(listing, "Ignored %s %s (%s%s%s%s)%s%s.", units_count((double)tally->count).text,
                 what, text_string(&kinds), folder_rest(folder, 0), first->name,
                 tally->count == 1 ? "" : ", ...", advice ? "; " : "", advice ? advice : "");
    text_free(&kinds);
}

void listing_report_ignored(DatasetListing *listing)
{
    IgnoredFiles tallies[VERDICT_COUNT] = {0};
    for (size_t i = 0; i < listing->entry_count; i++) {
        const Entry *entry = &listing->entries[i];
        IgnoredFiles *tally = &tallies[entry->verdict];
        if (tally->count < EXAMPLE_LIMIT)
            tally->examples[tally->count] = entry;
        tally->count++;
        tally->bytes += entry->bytes;
    }
    for (EntryKind verdict = VERDICT_FORMAT; verdict < VERDICT_COUNT; verdict++)
        if (tallies[verdict].count > 0)
            tally_report(listing, verdict, &tallies[verdict]);
}
