/* Writes a run of a dataset's files, in parallel. */
#pragma once

#include "synth/ledger.h"

/* What a run of files holds already. */
typedef struct {
    uint64_t first_file;
    uint64_t file_count;
    bool *present; /* for each of them */
    uint64_t present_files;
    uint64_t present_bytes;
    uint64_t missing_bytes; /* before compression */
} Inventory;

/* Fills in an inventory whose first two members are set. Where the folder is known to be EMPTY, no
 * file is looked for. The caller frees `present` in any case. */
bool inventory_take(Inventory *inventory, const Ledger *ledger, bool empty, Error *error);

/* Writes the files that the inventory found missing. The caller frees the result. */
GeneratePart *part_write(const GenerateRequest *request, const Ledger *ledger,
                         const Inventory *inventory, Error *error);
