/* Tells the user what was left out, and why. */
#include "base/units.h"
#include "dataset/listing.h"

#include <stdio.h>

enum { EXAMPLE_LIMIT = 5 };

typedef struct {
    uint64_t count;
    uint64_t bytes;
    const Entry *examples[EXAMPLE_LIMIT];
} Tally;

static const struct {
    const char *reason;
    const char *one;
    const char *many;
} wording[VERDICT_COUNT] = {
    [VERDICT_IMAGE] = {"other-format", "image beside the shards", "images beside the shards"},
    [VERDICT_UNKNOWN] = {"unknown-format", "file of no known format", "files of no known format"},
    [VERDICT_SIDECAR] = {"metadata", "index, checksum or metadata file",
                         "index, checksum or metadata files"},
    [VERDICT_UNFINISHED] = {"unfinished", "unfinished copy", "unfinished copies"},
    [VERDICT_HIDDEN] = {"hidden", "hidden file or folder", "hidden files or folders"},
    [VERDICT_SPECIAL] = {"special", "pipe, socket or device", "pipes, sockets or devices"},
    [VERDICT_BROKEN_LINK] = {"broken-link", "symbolic link that leads nowhere",
                             "symbolic links that lead nowhere"},
    [VERDICT_UNREADABLE] = {"unreadable", "file that cannot be read", "files that cannot be read"},
    [VERDICT_REPEATED] = {"repeated", "further name for the same file or folder",
                          "further names for the same files or folders"},
    [VERDICT_OTHER_SPLIT] = {"other-split", "file outside the split", "files outside the split"},
};

static void tally_report(DatasetListing *listing, Verdict verdict, const Tally *tally)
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
    const Entry *first = tally->examples[0];
    const Folder *folder = entry_folder(listing, first);
    char what[64];
    if (container)
        snprintf(what, sizeof what, "%s file%s beside data of another format",
                 format_get((FormatKind)(verdict - VERDICT_FORMAT))->title,
                 units_plural((double)tally->count));
    else
        snprintf(what, sizeof what, "%s",
                 tally->count == 1 ? wording[verdict].one : wording[verdict].many);
    listing_note(listing, "Ignored %s %s (%s%s%s).", units_count((double)tally->count).text, what,
                 folder->path + folder->typed_length, first->name,
                 tally->count == 1 ? "" : ", ...");
}

void listing_report_ignored(DatasetListing *listing)
{
    Tally tallies[VERDICT_COUNT] = {0};
    for (size_t i = 0; i < listing->entry_count; i++) {
        const Entry *entry = &listing->entries[i];
        Tally *tally = &tallies[entry->verdict];
        if (tally->count < EXAMPLE_LIMIT)
            tally->examples[tally->count] = entry;
        tally->count++;
        tally->bytes += entry->bytes;
    }
    for (Verdict verdict = VERDICT_FORMAT; verdict < VERDICT_COUNT; verdict++)
        if (tallies[verdict].count > 0)
            tally_report(listing, verdict, &tallies[verdict]);
}
