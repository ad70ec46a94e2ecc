/* What a killed feedbench left in a folder. */
#pragma once

#include "store/store.h"

/* Warns of the entries of FOLDER whose names begin with PREFIX, with their size and the command
 * that removes them. It removes nothing, since they may belong to a feedbench that still runs. */
void leftovers_warn(const char *folder, const char *prefix);
