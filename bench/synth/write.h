/* Writes a run of a dataset's files, in parallel. */
#pragma once

#include "synth/inventory.h"

/* Writes the files that the inventory found missing. The caller frees the result. */
GeneratePart *part_write(const GenerateRequest *request, const Ledger *ledger,
                         const Inventory *inventory, Error *error);
