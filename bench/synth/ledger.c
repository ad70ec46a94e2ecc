#include "synth/ledger.h"

#include "base/affix.h"
#include "base/random.h"
#include "base/units.h"
#include "store/save.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t file;
    Receipt receipt;
    uint64_t seal; /* a crash may leave zeros, or part of an entry */
} LedgerEntry;

static uint64_t entry_seal(const LedgerEntry *entry)
{
    return random_derive(random_derive(entry->file, entry->receipt.bytes), entry->receipt.crc32c);
}

static bool journal_read(const OutputFolder *folder, const char *name, void *context, Error *error)
{
    Ledger *ledger = context;
    if (!starts_with(name, JOURNAL_PREFIX))
        return true;
    char *path = string_format("%s/" WORK_FOLDER "/%s", folder->path, name);
    Text journal = {0};
    bool done = path ? store_load(path, GIB, &journal, error) : error_no_memory(error);
    for (size_t at = 0; done && at + sizeof(LedgerEntry) <= journal.length;
         at += sizeof(LedgerEntry)) {
        LedgerEntry entry;
        memcpy(&entry, journal.data + at, sizeof entry);
        if (entry.seal == entry_seal(&entry) && entry.file < ledger->plan->files)
            ledger->receipts[entry.file] = entry.receipt;
    }
    text_free(&journal);
    free(path);
    return done;
}

bool ledger_load(Ledger *ledger, const DatasetPlan *plan, const OutputFolder *folder,
                 const Manifest *manifest, Error *error)
{
    *ledger = (Ledger){.plan = plan, .folder = folder};
    if (!plan_has_shards(plan))
        return true;
    ledger->receipts = calloc(plan->files, sizeof *ledger->receipts);
    if (!ledger->receipts)
        return error_no_memory(error);
    for (size_t i = 0; manifest->shard_count == plan->files && i < plan->files; i++)
        ledger->receipts[i] = (Receipt){manifest->shards[i].bytes, manifest->shards[i].crc32c};
    return folder_visit(folder, WORK_FOLDER, journal_read, ledger, error);
}

void ledger_free(Ledger *ledger)
{
    free(ledger->receipts);
    ledger->receipts = NULL;
}

static uint64_t expected_bytes(const Ledger *ledger, uint64_t file)
{
    if (ledger->receipts)
        return ledger->receipts[file].bytes;
    RecordFacts facts;
    plan_record(ledger->plan, file, &facts);
    return facts.content_bytes;
}

bool ledger_find(const Ledger *ledger, uint64_t file, uint64_t *bytes, Error *error)
{
    const OutputFolder *folder = ledger->folder;
    char name[PLAN_NAME_BYTES];
    plan_file_name(ledger->plan, file, name);
    char path[PATH_MAX];
    StoreStatus status;
    *bytes = 0;
    int failure = store_stat_link(folder_path(folder, name, path), &status);
    if (failure)
        return failure == ENOENT || error_system(error, failure, "%s", path);
    uint64_t expected = expected_bytes(ledger, file);
    if (status.kind != STORE_FILE || expected == 0 || status.bytes != expected)
        return error_set(error, ERROR_DATA,
                         "%s/%s: is not the file that feedbench writes there, and was left as it "
                         "is. Move it away and repeat the command",
                         folder->path, name);
    *bytes = expected;
    return true;
}

bool ledger_note(const OutputFolder *folder, const char *name, uint64_t *length, uint64_t first,
                 const Receipt *receipts, size_t count, Error *error)
{
    char path[PATH_MAX];
    StoreFile journal = store_file(folder_path(folder, name, path));
    int failure = store_open(&journal, O_WRONLY | O_CREAT | O_NOFOLLOW | (*length ? 0 : O_EXCL));
    for (size_t i = 0; i < count && !failure; i++) {
        LedgerEntry entry = {.file = first + i, .receipt = receipts[i]};
        entry.seal = entry_seal(&entry);
        if (entry.receipt.bytes == 0)
            continue;
        failure = store_write(&journal, &entry, sizeof entry, *length);
        *length += sizeof entry;
    }
    if (!failure)
        failure = store_finish(&journal);
    store_close(&journal);
    return !failure || error_system(error, failure, "%s: cannot write", path);
}
