/* How a vendor repeats a check from an empty folder: with feedbench, and most nearly with fio. */
#pragma once

#include "dataset/dataset.h"
#include "model/workload.h"

typedef struct {
    const char *folder;
    const char *hosts; /* for --hosts, or NULL for one client */
} RecipeSite;

/* Sets `commands` and `fio` of a CHECK that ran WORKLOAD on each client, over DATASET. */
void recipe_put_reading(Json *check, RecipeSite site, const Workload *workload,
                        const Dataset *dataset);

/* The same for saving BYTES, or RESTORING them, with WRITERS on each of CLIENTS. */
void recipe_put_checkpoint(Json *check, RecipeSite site, double bytes, uint64_t writers,
                           unsigned clients, bool restoring);
