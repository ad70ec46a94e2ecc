/* What only a WebDataset framer can tell. */
#pragma once

#include "format/format.h"

/* The highest rank among the members that the framer at STATE has met. */
MemberRank webdataset_best_rank(const void *state);
