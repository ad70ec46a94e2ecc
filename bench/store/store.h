/* Every touch of the storage under test. A path chooses its store, and the watchdog sees each call.
 *
 * Any thread may call. On the main thread a call costs a thread's start, so that it can be
 * abandoned: do many through parallel_for or watchdog_run. Elsewhere it is made in place.
 *
 * An int result is 0 or a failure, and an int64_t a count or minus a failure. A failure is an errno
 * value or a cause that the store has named; error_system puts either into words. */
#pragma once

#include "base/text.h"

#include <fcntl.h>

typedef struct Store Store;

typedef struct {
    bool page_cache; /* this host's may hold its bytes, and a file has a descriptor */
    bool direct;     /* O_DIRECT means something, though a mount may still refuse it */
    bool mapping;
    bool rename;  /* though a mount may still refuse. Without, a file appears whole when closed */
    bool folders; /* they exist of themselves, not only as the beginnings of names */
} StoreAbilities;

/* What a direct read's or write's buffer, size and offset are multiples of. */
enum { STORE_ALIGNMENT = 4096 };

typedef enum { STORE_FILE, STORE_FOLDER, STORE_LINK, STORE_SPECIAL } StoreKind;

typedef struct {
    StoreKind kind;
    uint64_t bytes;
    uint64_t block_bytes; /* the size of read that it prefers, or 0 */
    uint64_t device;
    uint64_t identity; /* the inode, or a digest of an object's version */
    bool has_other_names;
} StoreStatus;

/* UINT64_MAX where there is no fixed total. */
typedef struct {
    uint64_t free_bytes;
    uint64_t free_files;
    uint64_t block_bytes;
} StoreSpace;

typedef struct {
    const Store *store;
    const char *path; /* borrowed for as long as the file is in use */
    bool is_open;
    int descriptor;    /* -1 where the store has none */
    uint64_t identity; /* as listed, or 0. Reading an object that was replaced since then fails */
    void *state;       /* the store's */
} StoreFile;

const StoreAbilities *store_abilities(const char *path);

/* Whether PATH is missing, or may be: a bucket that cannot be listed denies what it lacks. */
bool store_failure_may_be_absence(const char *path, int failure);

/* Appends the address that serves PATH, where that is no mount. It holds no secret. */
void store_describe(const char *path, Text *server);

/* ENOSYS and its like: the store or the mount has no such call. */
bool store_failure_is_unsupported(int failure);

/* STATUS is NULL unless the listing itself tells it. False ends the listing, as no failure. */
typedef bool StoreVisit(void *context, const char *name, const StoreStatus *status);

/* Visits a folder's entries but "." and "..", in no order. VISIT may call the store. */
int store_list(const char *folder, StoreVisit *visit, void *context);

int store_stat(const char *path, StoreStatus *status);
int store_stat_link(const char *path, StoreStatus *status); /* does not follow a last link */

/* In a FOLDER that was opened with O_DIRECTORY, which saves looking it up again. */
int store_stat_in(const StoreFile *folder, const char *name, bool follow, StoreStatus *status);

/* A file that is not open yet. It makes no call. */
StoreFile store_file(const char *path);

/* FLAGS are those of open(2). An object store knows O_RDONLY, and O_WRONLY | O_CREAT with O_EXCL or
 * O_TRUNC; there a missing or an existing object may come to light only at a read or the close. */
int store_open(StoreFile *file, int flags);

/* One request. It may bring fewer bytes than there are, and brings 0 at the end. Several threads
 * may read one file. A BUFFER that outlives the calling thread is freed with watchdog_free. */
int64_t store_read(StoreFile *file, void *buffer, size_t size, uint64_t offset);

/* Writes all SIZE bytes. An object is written front to back, by one thread at a time. */
int store_write(StoreFile *file, const void *data, size_t size, uint64_t offset);

/* What was written is durable once this and then store_close have succeeded. */
int store_sync(StoreFile *file);

/* Both do nothing to a file that is not open. Discarding is for one that was created and is not
 * wanted after all: nothing of it stays, and an upload is aborted. */
int store_close(StoreFile *file);
int store_discard(StoreFile *file);

/* Without REPLACE, EEXIST where TO is taken. */
int store_rename(const char *from, const char *to, bool replace);
int store_remove(const char *path);
int store_make_folder(const char *path);
int store_remove_folder(const char *path); /* an empty one */
int store_check_writable(const char *folder);
int store_space(const char *path, StoreSpace *space);

/* Requests about an open file that only some stores know; the others answer EOPNOTSUPP. */
typedef enum {
    STORE_READ_RANDOMLY,
    STORE_READ_IN_ORDER,
    STORE_DROP_CACHED,      /* the range; a SIZE of 0 reaches to the end */
    STORE_START_WRITE_BACK, /* of the range */
    STORE_AWAIT_WRITE_BACK, /* of the range */
    STORE_SET_DIRECT,       /* to SIZE != 0 */
    STORE_RESERVE,          /* the range */
    STORE_TRUNCATE,         /* to SIZE */
    STORE_LOCK,             /* until it is closed; EWOULDBLOCK if another has it */
} StoreControl;

int store_control(StoreFile *file, StoreControl control, uint64_t offset, uint64_t size);

/* Appends a whole file of at most LIMIT_BYTES to TEXT. */
bool store_load(const char *path, size_t limit_bytes, Text *text, Error *error);

/* Creates a folder and those that lead to it; it may exist. */
bool store_make_folders(const char *path, Error *error);
