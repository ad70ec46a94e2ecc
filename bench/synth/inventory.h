/* What a run of a dataset's files holds already. */
#pragma once

#include "synth/ledger.h"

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
