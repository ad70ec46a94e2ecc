/* --hosts: starting one rank on each host, through the installed MPI launcher. */
#pragma once

#include "base/error.h"

/* Becomes the launcher, which runs this program with WORDS on each of HOSTS, a list with commas.
 * It returns on failure, and is true in the ranks that were started so. */
bool hosts_start(const char *hosts, char *const *words, Error *error);
