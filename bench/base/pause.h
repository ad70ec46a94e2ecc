/* Times when the whole process stood still: Ctrl-Z, a scheduler's suspension, a frozen container.
 */
#pragma once

#include <stdint.h>

/* Whoever measures asks this often, since a pause shows as a longer gap between two calls. */
#define PAUSE_POLL_NS (100 * NS_PER_MS)

/* All pauses so far. Any thread may ask, and the first to do so after a pause already sees it. Only
 * the difference of two answers means anything, and only if it was polled between them. */
uint64_t pause_total_ns(void);
