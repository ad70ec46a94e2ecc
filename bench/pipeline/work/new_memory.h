/* Times this host's page faults, for the prediction of the stock loaders. */
#pragma once

#include "measure/new_memory.h"

/* Touches 12 MB, and holds no more than 2 MB at a time. */
NewMemoryCosts new_memory_measure(void);
