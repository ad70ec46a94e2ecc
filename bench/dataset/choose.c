/* Decides which one format the dataset has, and makes shards of the files in it. */
#include "base/affix.h"
#include "dataset/names.h"
#include "image/foreign.h"

#include <stdio.h>
#include <string.h>

enum { KIND_COUNT = FORMAT_COUNT, KIND_NONE = KIND_COUNT };

typedef struct {
    uint64_t count;
    uint64_t bytes;
    bool named;
} Candidate;

static unsigned entry_kind(const Entry *entry, bool loose_files)
{
    if (verdict_is_container(entry->verdict)) {
        FormatKind kind = (FormatKind)(entry->verdict - VERDICT_FORMAT);
        return loose_files && !format_get(kind)->stream ? FORMAT_FILES : kind;
    }
    if (entry->verdict == VERDICT_IMAGE || (loose_files && verdict_is_unread(entry->verdict)))
        return FORMAT_FILES;
    return KIND_NONE;
}

/* Single files must outnumber the shards, or they are previews. Then they need only half the bytes,
 * since they often lie beside the archive that they came from. A guess counts for one byte. */
static unsigned kind_prevailing(const Candidate candidates[KIND_COUNT])
{
    for (unsigned kind = 0; kind < KIND_COUNT; kind++)
        if (candidates[kind].named)
            return kind;
    const Candidate *files = &candidates[FORMAT_FILES];
    unsigned sharded = 0;
    for (unsigned kind = 0; kind < KIND_COUNT; kind++)
        if (!format_get((FormatKind)kind)->single_record && candidates[kind].count > 0 &&
            candidates[kind].bytes >= candidates[sharded].bytes)
            sharded = kind;
    const Candidate *shards = &candidates[sharded];
    uint64_t file_count = files->count + format_get((FormatKind)sharded)->guessed;
    if (files->count > 0 &&
        (shards->bytes == 0 || (file_count > shards->count && files->bytes > shards->bytes / 2)))
        return FORMAT_FILES;
    return shards->count > 0 ? sharded : KIND_NONE;
}

/* A named file is never ignored: it is read as the others are, or refused here. */
static bool named_accept(const DatasetListing *listing, const Entry *entry, unsigned kind,
                         bool loose_files, Error *error)
{
    char path[PATH_MAX];
    entry_path(listing, entry, path);
    unsigned own = entry_kind(entry, loose_files);
    if (entry->verdict == VERDICT_SPECIAL)
        return error_set(error, ERROR_DATA,
                         "%s: a pipe, socket or device; a dataset must be in regular files", path);
    if (own != KIND_NONE)
        return error_set(error, ERROR_DATA,
                         "%s: its format is %s and another path's is %s; measure one at a time",
                         path, format_get((FormatKind)own)->name,
                         format_get((FormatKind)kind)->name);
    if (entry->verdict == VERDICT_SIDECAR)
        return error_set(
            error, ERROR_DATA,
            "%s: an index, checksum or text file, not a shard; name its folder, or put "
            "the pattern in quotes, to have such files ignored",
            path);
    if (entry->verdict == VERDICT_FOREIGN) {
        error_record(error, ERROR_DATA, 0, "%s: not a format that feedbench reads (", path);
        Text kinds = {0};
        error_append(error,
                     "%s); unpack or convert it, or add --loose-files --until read to read it as "
                     "one record",
                     foreign_list(listing->foreign_kinds, &kinds));
        text_free(&kinds);
        return false;
    }
    if (kind != KIND_NONE)
        return true;
    if (entry->verdict == VERDICT_UNREADABLE)
        return error_set(error, ERROR_DATA, "%s: cannot be read; check its permissions", path);
    return error_set(error, ERROR_DATA,
                     "%s: not a TFRecord file, a tar, a JPEG, a PNG or a WebP, nor Parquet, LMDB "
                     "or tokens; to read it as one record, "
                     "add --loose-files --until read",
                     path);
}

static bool index_lies_beside(const DatasetListing *listing, const Entry *entry)
{
    const char *folder = entry_folder(listing, entry)->path;
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%.*sidx", (int)(name_extension(entry->name) - entry->name),
             entry->name);
    size_t at = listing_search(listing, folder, name);
    return at < listing->entry_count && strcmp(listing->entries[at].name, name) == 0 &&
           strcmp(entry_folder(listing, &listing->entries[at])->path, folder) == 0;
}

void listing_claim_guesses(DatasetListing *listing, bool asked)
{
    for (FormatKind kind = 0; kind < FORMAT_COUNT; kind++) {
        for (size_t i = 0; format_get(kind)->guessed && i < listing->entry_count; i++) {
            Entry *entry = &listing->entries[i];
            const char *extension = name_extension(entry->name);
            if (entry->verdict == VERDICT_UNKNOWN &&
                word_among((Span){extension, strlen(extension)}, format_get(kind)->extensions) &&
                (asked || index_lies_beside(listing, entry)))
                entry->verdict = (uint8_t)verdict_of_format(kind);
        }
    }
}

static unsigned kind_elect(const DatasetListing *listing, bool loose_files, bool with_downloads)
{
    Candidate candidates[KIND_COUNT + 1] = {0};
    for (size_t i = 0; i < listing->entry_count; i++) {
        const Entry *entry = &listing->entries[i];
        if (!with_downloads &&
            starts_with(folder_rest(entry_folder(listing, entry), 0), "downloads/"))
            continue;
        Candidate *candidate = &candidates[entry_kind(entry, loose_files)];
        candidate->count++;
        unsigned own = (unsigned)(candidate - candidates);
        bool guessed = own != KIND_NONE && format_get((FormatKind)own)->guessed;
        candidate->bytes += guessed ? entry->bytes > 0 : entry->bytes;
        if (entry_folder(listing, entry)->origin == ORIGIN_NAMED &&
            !verdict_is_unread(entry->verdict))
            candidate->named = true;
    }
    return kind_prevailing(candidates);
}

bool listing_choose_format(DatasetListing *listing, bool loose_files, FormatKind *kind,
                           Error *error)
{
    /* TFDS keeps what it made its shards from in downloads/. */
    unsigned chosen = kind_elect(listing, loose_files, false);
    if (chosen == KIND_NONE || format_get((FormatKind)chosen)->single_record)
        chosen = kind_elect(listing, loose_files, true);
    for (size_t i = 0; i < listing->entry_count; i++) {
        Entry *entry = &listing->entries[i];
        bool named = entry_folder(listing, entry)->origin == ORIGIN_NAMED &&
                     entry->verdict != VERDICT_ENTERED && entry->verdict != VERDICT_REPEATED;
        bool fits = chosen != KIND_NONE && entry_kind(entry, loose_files) == chosen;
        if (named && !fits && !named_accept(listing, entry, chosen, loose_files, error))
            return false;
        if (named || fits)
            entry->verdict = VERDICT_SHARD;
    }
    *kind = chosen == KIND_NONE ? FORMAT_TFRECORD : (FormatKind)chosen;
    return true;
}
