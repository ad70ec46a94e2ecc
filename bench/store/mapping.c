/* Each read maps only its own range. The kernel reads ahead by the file's offsets, whatever is
 * mapped, so storage sees what a mapping of the whole file would ask of it. But no page stays
 * mapped, where it could not be evicted and where page tables would grow with the dataset. */
#include "store/mapping.h"

#include "base/watchdog.h"

#include <assert.h>
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static _Thread_local sigjmp_buf *volatile escape;

static void fault_handle(int number)
{
    if (escape)
        siglongjmp(*escape, 1);
    signal(number, SIG_DFL);
    raise(number);
}

void mapping_catch_faults(void)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = fault_handle, .sa_flags = SA_NODEFER},
              NULL);
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
}

static bool bytes_copy(void *buffer, const uint8_t *mapped, size_t size)
{
    sigjmp_buf here;
    if (sigsetjmp(here, 0) != 0) {
        escape = NULL;
        mapping_catch_faults(); /* a sanitizer blocks signals in a handler, despite SA_NODEFER */
        return false;
    }
    escape = &here;
    memcpy(buffer, mapped, size);
    escape = NULL;
    return true;
}

/* The page in which a file ends is filled up with zeroes, and gives no fault. */
static bool bytes_are_real(const StoreFile *file, const uint8_t *buffer, size_t size,
                           uint64_t offset)
{
    struct statx status;
    return buffer[size - 1] != 0 || (statx(file->descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
                                           STATX_SIZE, &status) == 0 &&
                                     status.stx_size >= offset + size);
}

static void mapping_advise(void *start, size_t size, MappingAdvice advice)
{
    if (advice != MAPPING_NORMAL)
        madvise(start, size, advice == MAPPING_SEQUENTIAL ? MADV_SEQUENTIAL : MADV_RANDOM);
    if (advice == MAPPING_WILL_NEED)
        madvise(start, size, MADV_WILLNEED);
}

int64_t mapping_read(StoreFile *file, void *buffer, size_t size, uint64_t offset,
                     MappingAdvice advice)
{
    assert(file->descriptor >= 0 && size > 0);
    size_t lead = offset % (size_t)sysconf(_SC_PAGESIZE);
    watchdog_begin_at("the page fault", file->path, offset);
    uint8_t *start =
        mmap(NULL, lead + size, PROT_READ, MAP_SHARED, file->descriptor, (off_t)(offset - lead));
    int failure = start == MAP_FAILED ? errno : 0;
    bool copied = false;
    if (!failure) {
        mapping_advise(start, lead + size, advice);
        copied =
            bytes_copy(buffer, start + lead, size) && bytes_are_real(file, buffer, size, offset);
        munmap(start, lead + size);
    }
    watchdog_end();
    if (failure)
        return -failure;
    /* The signal is the same for a file that shrank and a server that failed. A read tells. */
    return copied ? (int64_t)size : store_read(file, buffer, size, offset);
}
