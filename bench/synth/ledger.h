/* Which of a dataset's files exist and were made by generate. A shard's receipt is synced to a
 * journal before the shard takes its name, and ends up in the manifest. A file of FORMAT_FILES
 * needs none, since the plan gives its size. */
#pragma once

#include "dataset/manifest.h"
#include "synth/folder.h"
#include "synth/generate.h"

typedef struct Receipt Receipt;

typedef struct {
    const DatasetPlan *plan;
    const OutputFolder *folder;
    Receipt *receipts; /* for each shard; NULL for FORMAT_FILES */
} Ledger;

/* Reads the journals. MANIFEST is of the plan's recipe. Free the ledger in any case. */
bool ledger_load(Ledger *ledger, const DatasetPlan *plan, const OutputFolder *folder,
                 const Manifest *manifest, Error *error);
void ledger_free(Ledger *ledger);

/* Sets *BYTES to the file's size, or to 0 when there is none. Anything else under its name is an
 * error. Any thread may call it. */
bool ledger_find(const Ledger *ledger, uint64_t file, uint64_t *bytes, Error *error);

/* Appends the receipts of the shards from FIRST on to the journal NAME, which has one writer and
 * *LENGTH bytes. A journal of length 0 is created. */
bool ledger_note(const OutputFolder *folder, const char *name, uint64_t *length, uint64_t first,
                 const Receipt *receipts, size_t count, Error *error);
