#include "synth/inventory.h"

#include "base/parallel.h"

#include <stdlib.h>

enum { SEARCH_THREADS = 16 };

typedef struct {
    Inventory *inventory;
    const Ledger *ledger;
    _Atomic uint64_t bytes;
} InventoryScan;

static bool file_search(void *context, size_t index, unsigned thread, Error *error)
{
    (void)thread;
    InventoryScan *search = context;
    uint64_t bytes;
    if (!ledger_find(search->ledger, search->inventory->first_file + index, &bytes, error))
        return false;
    search->inventory->present[index] = bytes > 0;
    search->bytes += bytes;
    return true;
}

bool inventory_take(Inventory *inventory, const Ledger *ledger, bool empty, Error *error)
{
    inventory->present = calloc(inventory->file_count + 1, sizeof *inventory->present);
    if (!inventory->present)
        return error_no_memory(error);
    InventoryScan search = {.inventory = inventory, .ledger = ledger};
    if (!empty && !parallel_for(inventory->file_count, SEARCH_THREADS, file_search, &search, error))
        return false;
    inventory->present_bytes = search.bytes;
    for (uint64_t i = 0, file = inventory->first_file; i < inventory->file_count; i++, file++) {
        inventory->present_files += inventory->present[i];
        inventory->missing_bytes +=
            inventory->present[i] ? 0 : plan_bytes(ledger->plan, file, file + 1);
    }
    return true;
}
