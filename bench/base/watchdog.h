/* The one watchdog. It sees every call that storage may never answer: it names a slow one after
 * five seconds, and declares a stall at --stall-timeout. Its clock stands still while the process
 * is stopped.
 *
 * A call that hangs cannot be interrupted, so its thread is abandoned instead: should the call ever
 * return, that thread sleeps for good. The main thread must stay free to save what was measured,
 * so it makes such calls through watchdog_run, as the store does for it. */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <stdint.h>

#define WATCHDOG_NO_OFFSET UINT64_MAX

typedef void WatchdogWarn(const char *format, ...) PRINTF_LIKE(1, 2);
typedef void WatchdogReport(const Error *error);

/* Once, from the main thread. REPORT has the last word where that thread is stuck all the same;
 * the process then exits. Without this call nothing is watched, and all else here still works. */
bool watchdog_start(WatchdogWarn *warn, WatchdogReport *report, Error *error);

/* 0 waits for ever. */
void watchdog_set_timeout(uint64_t timeout_ns);

/* False, with the stall's message, from the first stall on. Any thread may ask. */
bool watchdog_check(Error *error);

/* Around a call or a page fault. ACTION fits "PATH: ACTION has not returned", as "opening it" does.
 * The strings are borrowed until the end. Pairs nest, and the outermost is named. They keep errno,
 * read no clock, and touch nothing that another working thread does. */
void watchdog_begin(const char *action, const char *path);
void watchdog_begin_at(const char *action, const char *path, uint64_t offset);
void watchdog_end(void);

/* Runs TASK, on another thread if this is the main one. False if it had to be abandoned. Between a
 * begin and its end, TASK must hold no lock and write only to memory of its own. */
bool watchdog_run(void (*task)(void *context), void *context);
bool watchdog_is_main_thread(void);

/* Joins THREAD or, after a stall or a signal, abandons it in a call that does not return. */
bool watchdog_join(pthread_t thread);

/* Whether calls have gone on hanging after a stall or a signal, so that more are pointless. */
bool watchdog_has_given_up(void);

/* Frees a buffer, unless an abandoned call may still fill it. */
void watchdog_free(void *buffer);

/* For a queue of requests, which shows the watchdog its oldest one. */
typedef struct {
    const char *action; /* NULL for none */
    const char *path;
    uint64_t offset;
    uint64_t started_ns; /* from watchdog_now_ns */
} WatchedCall;

typedef struct WatchSlot {
    pthread_mutex_t mutex; /* between its owner and the watchdog alone */
    WatchedCall call;
    bool abandoned;
    bool has_thread;
    pthread_t thread;
    struct WatchSlot *next;
    struct WatchSlot **link;
} WatchSlot;

uint64_t watchdog_now_ns(void);
void watchdog_add_slot(WatchSlot *slot);
void watchdog_remove_slot(WatchSlot *slot);
void watchdog_show(WatchSlot *slot, const WatchedCall *call);

/* For a caller that leaves threads of its own behind in a call. Once any thread was abandoned, the
 * process must end without its exit handlers, which would free what that thread may still use. */
void watchdog_abandon_threads(void);
bool watchdog_has_abandoned(void);

/* Whether ERROR tells of a stall, on this rank or another. */
bool watchdog_caused(const Error *error);
