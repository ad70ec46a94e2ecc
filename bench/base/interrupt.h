/* SIGINT, SIGTERM and SIGHUP. A thread of their own takes them, so they work even while every
 * other thread hangs on a dead mount. They end the program at once with status 128+N, except that
 * between interrupt_defer and interrupt_resume the first one is only noted. */
#pragma once

#include "base/error.h"

/* Call once, before any other thread starts. Child processes inherit the blocked signals. */
void interrupt_install(void);

/* For work that polls interrupt_signal and then winds up. Pairs nest. */
void interrupt_defer(void);
void interrupt_resume(void);

/* The signal that was noted, or 0. Any thread may ask. */
int interrupt_signal(void);

/* False, with ERROR_INTERRUPTED set, once a signal was noted. */
bool interrupt_check(Error *error);
