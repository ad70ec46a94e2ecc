/* Making sure, before any work, that a command's paths are on the storage that was meant. */
#pragma once

#include "cli/arguments.h"

/* Refuses what --expect-fs or --hosts rule out, and warns of a mount that is missing. Collective
 * for a command that runs on ranks. */
bool mounts_check(const Arguments *arguments, Error *error);
