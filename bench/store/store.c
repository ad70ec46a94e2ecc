/* Chooses a path's store, and makes each call where the watchdog can see and abandon it. */
#include "store/backend.h"

#include "base/affix.h"
#include "base/array.h"
#include "base/cause.h"
#include "base/watchdog.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    CALL_LIST,
    CALL_STAT,
    CALL_STAT_IN,
    CALL_OPEN,
    CALL_READ,
    CALL_WRITE,
    CALL_SYNC,
    CALL_CLOSE,
    CALL_RENAME,
    CALL_REMOVE,
    CALL_MAKE_FOLDER,
    CALL_CHECK_WRITABLE,
    CALL_SPACE,
    CALL_CONTROL,
} CallKind;

static const char *const call_actions[] = {
    [CALL_LIST] = "listing it",
    [CALL_STAT] = "looking it up (stat)",
    [CALL_STAT_IN] = "looking up a file in it (stat)",
    [CALL_OPEN] = "opening it",
    [CALL_READ] = "the read",
    [CALL_WRITE] = "the write",
    [CALL_SYNC] = "syncing it (fsync)",
    [CALL_CLOSE] = "closing it",
    [CALL_RENAME] = "renaming it",
    [CALL_REMOVE] = "removing it",
    [CALL_MAKE_FOLDER] = "creating the folder",
    [CALL_CHECK_WRITABLE] = "asking whether it is writable",
    [CALL_SPACE] = "asking for its free space",
};

static const char *const control_actions[] = {
    [STORE_READ_RANDOMLY] = "setting its readahead",
    [STORE_READ_IN_ORDER] = "setting its readahead",
    [STORE_DROP_CACHED] = "evicting it from the page cache",
    [STORE_START_WRITE_BACK] = "writing it back",
    [STORE_AWAIT_WRITE_BACK] = "writing it back",
    [STORE_SET_DIRECT] = "setting O_DIRECT",
    [STORE_RESERVE] = "reserving its space",
    [STORE_TRUNCATE] = "truncating it",
    [STORE_LOCK] = "locking it",
};

typedef struct {
    CallKind kind;
    StoreFile file;
    const char *name; /* a second path */
    int option;       /* flags, a StoreControl, or the call's one bool */
    void *buffer;
    const void *data;
    uint64_t size;
    uint64_t offset;
    StoreVisit *visit;
    void *context;

    int64_t result; /* a count, or minus a failure */
    StoreStatus status;
    StoreSpace space;
} StoreCall;

#if !HAVE_S3
const Store store_objects = {0};
#endif

static const Store *substitute;

void store_substitute(const Store *store)
{
    substitute = store;
}

static const Store *store_of(const char *path)
{
    if (substitute)
        return substitute;
    return starts_with(path, "s3://") ? &store_objects : &store_files;
}

const IoEngine *store_engine(const char *path)
{
    return store_of(path)->engine;
}

void store_describe(const char *path, Text *server)
{
    if (store_of(path)->describe)
        store_of(path)->describe(path, server);
}

bool store_failure_may_be_absence(const char *path, int failure)
{
    const Store *store = store_of(path);
    return failure == ENOENT || failure == ENOTDIR || (store->denial && failure == store->denial());
}

const StoreAbilities *store_abilities(const char *path)
{
    return &store_of(path)->abilities;
}

bool store_failure_is_unsupported(int failure)
{
    return failure == EINVAL || failure == ENOSYS || failure == EOPNOTSUPP || failure == EPERM;
}

StoreFile store_file(const char *path)
{
    return (StoreFile){.store = store_of(path), .path = path, .descriptor = -1};
}

/* Each entry is progress, and the visitor's time is not the listing's. */
static bool entry_visit(void *context, const char *name, const StoreStatus *status)
{
    const StoreCall *call = context;
    watchdog_end();
    bool goes_on = call->visit(call->context, name, status);
    watchdog_begin(call_actions[CALL_LIST], call->file.path);
    return goes_on;
}

static int64_t call_dispatch(StoreCall *call)
{
    StoreFile *file = &call->file;
    const Store *store = file->store;
    switch (call->kind) {
    case CALL_LIST:
        return -store->list(file->path, entry_visit, call);
    case CALL_STAT:
        return -store->stat(NULL, file->path, call->option, &call->status);
    case CALL_STAT_IN:
        return -store->stat(file, call->name, call->option, &call->status);
    case CALL_OPEN:
        return -store->open(file, call->option);
    case CALL_READ:
        return store->read(file, call->buffer, call->size, call->offset);
    case CALL_WRITE:
        return -store->write(file, call->data, call->size, call->offset);
    case CALL_SYNC:
        return -store->sync(file);
    case CALL_CLOSE:
        return -store->close(file, call->option);
    case CALL_RENAME:
        return -store->rename(file->path, call->name, call->option);
    case CALL_REMOVE:
        return -store->remove(file->path, call->option);
    case CALL_MAKE_FOLDER:
        return -store->make_folder(file->path);
    case CALL_CHECK_WRITABLE:
        return -store->check_writable(file->path);
    case CALL_SPACE:
        return -store->space(file->path, &call->space);
    case CALL_CONTROL:
        return -store->control(file, (StoreControl)call->option, call->offset, call->size);
    }
    return -EOPNOTSUPP;
}

/* It works on a copy, since whoever asked may be gone when the store answers. */
static void call_perform(void *context)
{
    StoreCall own = *(StoreCall *)context;
    bool transfers = own.kind == CALL_READ || own.kind == CALL_WRITE;
    watchdog_begin_at(own.kind == CALL_CONTROL ? control_actions[own.option]
                                               : call_actions[own.kind],
                      own.file.path, transfers ? own.offset : WATCHDOG_NO_OFFSET);
    own.result = call_dispatch(&own);
    watchdog_end();
    *(StoreCall *)context = own;
}

static int64_t call_make(StoreCall *call)
{
    if (!call->file.store->open)
        return -cause_name(false, "this feedbench was built without S3; install the development "
                                  "packages of libcurl, expat and OpenSSL, and build it again");
    if (watchdog_has_given_up() || !watchdog_run(call_perform, call))
        return -ERROR_NUMBER_ABANDONED;
    return call->result;
}

static int call_failure(StoreCall *call)
{
    return (int)-call_make(call);
}

static int path_call(CallKind kind, const char *path, int option)
{
    return call_failure(&(StoreCall){.kind = kind, .file = store_file(path), .option = option});
}

int store_list(const char *folder, StoreVisit *visit, void *context)
{
    return call_failure(&(StoreCall){
        .kind = CALL_LIST, .file = store_file(folder), .visit = visit, .context = context});
}

static int status_call(StoreCall *call, StoreStatus *status)
{
    int failure = call_failure(call);
    *status = call->status;
    return failure;
}

int store_stat(const char *path, StoreStatus *status)
{
    return status_call(&(StoreCall){.kind = CALL_STAT, .file = store_file(path), .option = true},
                       status);
}

int store_stat_link(const char *path, StoreStatus *status)
{
    return status_call(&(StoreCall){.kind = CALL_STAT, .file = store_file(path)}, status);
}

int store_stat_in(const StoreFile *folder, const char *name, bool follow, StoreStatus *status)
{
    assert(folder->is_open);
    return status_call(
        &(StoreCall){.kind = CALL_STAT_IN, .file = *folder, .name = name, .option = follow},
        status);
}

int store_open(StoreFile *file, int flags)
{
    assert(!file->is_open);
    StoreCall call = {.kind = CALL_OPEN, .file = *file, .option = flags};
    int failure = call_failure(&call);
    if (!failure) {
        *file = call.file;
        file->is_open = true;
    }
    return failure;
}

/* The main thread goes on after an abandoned call, so it lends the store no memory of its own. */
static void *bounce_buffer(size_t size)
{
    return aligned_alloc(STORE_ALIGNMENT, round_up(size + 1, STORE_ALIGNMENT));
}

int64_t store_read(StoreFile *file, void *buffer, size_t size, uint64_t offset)
{
    assert(file->is_open);
    StoreCall call = {
        .kind = CALL_READ, .file = *file, .buffer = buffer, .size = size, .offset = offset};
    if (!watchdog_is_main_thread())
        return call_make(&call);
    call.buffer = bounce_buffer(size);
    if (!call.buffer)
        return -ENOMEM;
    int64_t count = call_make(&call);
    if (count > 0)
        memcpy(buffer, call.buffer, (size_t)count);
    watchdog_free(call.buffer);
    return count;
}

int store_write(StoreFile *file, const void *data, size_t size, uint64_t offset)
{
    assert(file->is_open);
    StoreCall call = {
        .kind = CALL_WRITE, .file = *file, .data = data, .size = size, .offset = offset};
    if (!watchdog_is_main_thread())
        return call_failure(&call);
    void *copy = bounce_buffer(size);
    if (!copy)
        return ENOMEM;
    call.data = memcpy(copy, data, size);
    int failure = call_failure(&call);
    watchdog_free(copy);
    return failure;
}

int store_sync(StoreFile *file)
{
    assert(file->is_open);
    return call_failure(&(StoreCall){.kind = CALL_SYNC, .file = *file});
}

static int file_end(StoreFile *file, bool keep)
{
    if (!file->is_open)
        return 0;
    int failure = call_failure(&(StoreCall){.kind = CALL_CLOSE, .file = *file, .option = keep});
    file->is_open = false;
    file->descriptor = -1;
    file->state = NULL;
    return failure;
}

int store_close(StoreFile *file)
{
    return file_end(file, true);
}

int store_discard(StoreFile *file)
{
    return file_end(file, false);
}

int store_rename(const char *from, const char *to, bool replace)
{
    return call_failure(
        &(StoreCall){.kind = CALL_RENAME, .file = store_file(from), .name = to, .option = replace});
}

int store_remove(const char *path)
{
    return path_call(CALL_REMOVE, path, false);
}

int store_make_folder(const char *path)
{
    return path_call(CALL_MAKE_FOLDER, path, 0);
}

int store_remove_folder(const char *path)
{
    return path_call(CALL_REMOVE, path, true);
}

int store_check_writable(const char *folder)
{
    return path_call(CALL_CHECK_WRITABLE, folder, 0);
}

int store_space(const char *path, StoreSpace *space)
{
    StoreCall call = {.kind = CALL_SPACE, .file = store_file(path)};
    int failure = call_failure(&call);
    *space = call.space;
    return failure;
}

int store_control(StoreFile *file, StoreControl control, uint64_t offset, uint64_t size)
{
    assert(file->is_open);
    return call_failure(&(StoreCall){.kind = CALL_CONTROL,
                                     .file = *file,
                                     .option = (int)control,
                                     .offset = offset,
                                     .size = size});
}
