/* Linked into a copy of the program. FEEDBENCH_FAULT=KIND:N spoils the Nth call, counted from 1:
 *
 *   fail      that store call fails with EIO
 *   hang      that store call and all later ones never return
 *   signal    the same, and a Ctrl-C comes
 *   memory    that allocation fails
 *   norename  every rename fails, as on Mountpoint for S3; N means nothing
 *
 * Standard error says when the fault has struck and, at a normal exit, how many calls there were.
 */
#include "store/backend.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char kind[16];
static long chosen;
static atomic_long calls;

static bool kind_is(const char *name)
{
    return strcmp(kind, name) == 0;
}

static void strike_announce(void)
{
    static const char line[] = "\nfault: struck\n";
    if (write(STDERR_FILENO, line, sizeof line - 1) < 0)
        abort();
}

static bool call_fails(void)
{
    if (kind_is("memory") || kind_is("norename"))
        return false;
    long number = ++calls;
    if (number == chosen)
        strike_announce();
    if (number == chosen && kind_is("signal"))
        kill(getpid(), SIGINT);
    if (chosen > 0 && number >= chosen && !kind_is("fail"))
        for (;;)
            pause();
    return number == chosen;
}

static bool allocation_fails(void)
{
    if (!kind_is("memory") || ++calls != chosen)
        return false;
    strike_announce();
    errno = ENOMEM;
    return true;
}

/* NOLINTBEGIN: the linker chooses these names, and the arguments are lists. */
#define ALLOCATOR(name, parameters, arguments)                                                     \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters;                                                                \
    void *__wrap_##name parameters                                                                 \
    {                                                                                              \
        return allocation_fails() ? NULL : __real_##name arguments;                                \
    }

ALLOCATOR(malloc, (size_t size), (size))
ALLOCATOR(calloc, (size_t count, size_t size), (count, size))
ALLOCATOR(realloc, (void *old, size_t size), (old, size))
ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
ALLOCATOR(strdup, (const char *text), (text))
ALLOCATOR(strndup, (const char *text, size_t most), (text, most))

#define OPERATION(name, parameters, arguments)                                                     \
    static int faulty_##name parameters                                                            \
    {                                                                                              \
        return call_fails() ? EIO : store_files.name arguments;                                    \
    }

OPERATION(list, (const char *path, StoreVisit *visit, void *context), (path, visit, context))
OPERATION(stat, (const StoreFile *in, const char *path, bool follow, StoreStatus *status),
          (in, path, follow, status))
OPERATION(open, (StoreFile * file, int flags), (file, flags))
OPERATION(write, (const StoreFile *file, const void *data, size_t size, uint64_t offset),
          (file, data, size, offset))
OPERATION(sync, (const StoreFile *file), (file))
OPERATION(close, (const StoreFile *file, bool keep), (file, keep))
OPERATION(remove, (const char *path, bool folder), (path, folder))
OPERATION(make_folder, (const char *path), (path))
OPERATION(check_writable, (const char *path), (path))
OPERATION(space, (const char *path, StoreSpace *space), (path, space))
OPERATION(control, (const StoreFile *file, StoreControl control, uint64_t offset, uint64_t size),
          (file, control, offset, size))
/* NOLINTEND */

static int64_t faulty_read(const StoreFile *file, void *buffer, size_t size, uint64_t offset)
{
    return call_fails() ? -EIO : store_files.read(file, buffer, size, offset);
}

static int faulty_rename(const char *from, const char *to, bool replace)
{
    if (kind_is("norename"))
        return ENOSYS;
    return call_fails() ? EIO : store_files.rename(from, to, replace);
}

static void calls_report(void)
{
    fprintf(stderr, "\nfault: %ld calls\n", (long)calls);
}

__attribute__((constructor)) static void faults_install(void)
{
    const char *fault = getenv("FEEDBENCH_FAULT");
    const char *colon = fault ? strchr(fault, ':') : NULL;
    if (!colon)
        return;
    snprintf(kind, sizeof kind, "%.*s", (int)(colon - fault), fault);
    chosen = strtol(colon + 1, NULL, 10);
    static Store store = {
        .list = faulty_list,
        .stat = faulty_stat,
        .open = faulty_open,
        .read = faulty_read,
        .write = faulty_write,
        .sync = faulty_sync,
        .close = faulty_close,
        .rename = faulty_rename,
        .remove = faulty_remove,
        .make_folder = faulty_make_folder,
        .check_writable = faulty_check_writable,
        .space = faulty_space,
        .control = faulty_control,
    };
    store.abilities = store_files.abilities;
    store_substitute(&store);
    atexit(calls_report);
}
