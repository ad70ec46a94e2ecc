/* liblmdb trusts its file: a damaged one makes it abort, or follow a wild pointer. So a child
 * process walks the tree and sends what it finds. */
#include "store/database.h"

#if HAVE_LMDB
#include "base/array.h"
#include "base/interrupt.h"
#include "base/watchdog.h"
#include "store/store.h"

#include <errno.h>
#include <inttypes.h>
#include <lmdb.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KEY_BYTES = 64, PACKET_PAIRS = 128, LEAST_PAIR_BYTES = 10 };

typedef struct {
    uint64_t offset;
    uint64_t bytes;
    size_t key_bytes;
    uint8_t key[KEY_BYTES];
    uint8_t small[INDEX_SMALL_VALUE_BYTES];
} SentPair;

typedef struct {
    size_t count;
    bool last;
    Error error; /* in the last */
    SentPair pairs[PACKET_PAIRS];
} Packet;

typedef struct {
    int socket;
    uint64_t file_bytes;
    MDB_txn *transaction;
    MDB_stat tree;
    uintptr_t map;
    Packet packet;
} Lister;

static bool status_check(int status, Error *error)
{
    if (status > 0)
        return error_system(error, status, "cannot open the database");
    return status == 0 || error_set(error, ERROR_DATA, "liblmdb cannot read the database: %s",
                                    mdb_strerror(status));
}

static void packet_send(Lister *lister)
{
    while (send(lister->socket, &lister->packet, sizeof lister->packet, MSG_NOSIGNAL) < 0)
        if (errno != EINTR)
            _exit(1);
    lister->packet.count = 0;
}

/* The library does not say where it mapped the file, but a key's page begins with its number. That
 * page may be larger than this machine's. */
static uintptr_t map_find(const Lister *lister, const uint8_t *key)
{
    enum { LEAF_FLAG = 2 };
    size_t page_bytes = lister->tree.ms_psize;
    size_t step = MIN(page_bytes, (size_t)sysconf(_SC_PAGESIZE));
    for (size_t back = (uintptr_t)key % step; back < page_bytes; back += step) {
        struct {
            size_t number;
            uint16_t padding;
            uint16_t flags;
        } header;
        memcpy(&header, key - back, sizeof header);
        if (header.number < lister->file_bytes / page_bytes && header.flags == LEAF_FLAG)
            return (uintptr_t)key - back - header.number * page_bytes;
    }
    return 0;
}

static bool key_names_database(const Lister *lister, const MDB_val *key, const MDB_val *value)
{
    enum { DATABASE_RECORD_BYTES = 48 };
    char name[KEY_BYTES] = {0};
    MDB_dbi inner;
    return value->mv_size == DATABASE_RECORD_BYTES && key->mv_size < sizeof name &&
           mdb_dbi_open(lister->transaction, memcpy(name, key->mv_data, key->mv_size), 0, &inner) ==
               0;
}

static bool pairs_send(Lister *lister, MDB_cursor *cursor, Error *error)
{
    MDB_val key;
    MDB_val value;
    uint64_t count = 0;
    int status;
    while ((status = mdb_cursor_get(cursor, &key, &value, MDB_NEXT)) == 0 &&
           count++ < MIN(lister->tree.ms_entries, lister->file_bytes / LEAST_PAIR_BYTES)) {
        if (key_names_database(lister, &key, &value))
            return error_set(error, ERROR_DATA,
                             "it keeps its data in named databases, which feedbench does not read");
        if (!lister->map)
            lister->map = map_find(lister, key.mv_data);
        if (key.mv_size == 0 || (uintptr_t)key.mv_data - lister->map >= lister->file_bytes)
            return error_set(error, ERROR_DATA,
                             "key %" PRIu64 " does not lie in the file; the database is damaged",
                             count - 1);
        SentPair *pair = &lister->packet.pairs[lister->packet.count++];
        pair->offset = (uintptr_t)value.mv_data - lister->map;
        pair->bytes = value.mv_size;
        pair->key_bytes = MIN(key.mv_size, KEY_BYTES);
        memcpy(pair->key, key.mv_data, pair->key_bytes);
        if (value.mv_size <= sizeof pair->small)
            memcpy(pair->small, value.mv_data, value.mv_size);
        if (lister->packet.count == PACKET_PAIRS)
            packet_send(lister);
    }
    return status_check(status == MDB_NOTFOUND ? 0 : status, error) &&
           (count == lister->tree.ms_entries ||
            error_set(error, ERROR_DATA,
                      "its tree does not hold the %zu keys that it claims; the database is damaged",
                      lister->tree.ms_entries));
}

/* As the loaders open it. The process ends next, which frees everything. */
static bool database_walk(Lister *lister, const char *path, Error *error)
{
    unsigned flags = MDB_RDONLY | MDB_NOLOCK | MDB_NORDAHEAD | MDB_NOSUBDIR;
    MDB_env *environment;
    MDB_envinfo extent;
    MDB_dbi main_database;
    MDB_cursor *cursor;
    if (!status_check(mdb_env_create(&environment), error) ||
        !status_check(mdb_env_set_maxdbs(environment, 1), error) ||
        !status_check(mdb_env_set_mapsize(environment, 1), error) || /* raised to what is used */
        !status_check(mdb_env_open(environment, path, flags, 0), error) ||
        !status_check(mdb_env_info(environment, &extent), error) ||
        !status_check(mdb_env_stat(environment, &lister->tree), error))
        return false;
    if (extent.me_last_pgno >= lister->file_bytes / lister->tree.ms_psize)
        return error_set(error, ERROR_DATA,
                         "the file is cut short: it has %" PRIu64 " of the database's %zu pages",
                         lister->file_bytes / lister->tree.ms_psize, extent.me_last_pgno + 1);
    return status_check(mdb_txn_begin(environment, NULL, MDB_RDONLY, &lister->transaction),
                        error) &&
           status_check(mdb_dbi_open(lister->transaction, NULL, 0, &main_database), error) &&
           status_check(mdb_cursor_open(lister->transaction, main_database, &cursor), error) &&
           pairs_send(lister, cursor, error);
}

static _Noreturn void child_main(Lister *lister, const char *path)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        signal(faults[i], SIG_DFL);
    if (lister->socket > STDERR_FILENO) {
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
    }
    database_walk(lister, path, &lister->packet.error);
    lister->packet.last = true;
    packet_send(lister);
    _exit(0);
}

static bool packets_receive(int socket, const char *path, Packet *packet, KeyedValueVisit *visit,
                            void *visitor, Error *error)
{
    while (!packet->last) {
        if (!interrupt_check(error))
            return false;
        watchdog_begin("listing its keys", path);
        ssize_t size = recv(socket, packet, sizeof *packet, 0);
        watchdog_end();
        if (size < 0 && errno == EINTR)
            continue;
        if (size != sizeof *packet || packet->count > PACKET_PAIRS)
            return error_set(error, ERROR_DATA,
                             "liblmdb crashed while listing its keys: the database is damaged, or "
                             "the storage failed a read");
        if (packet->error.kind != ERROR_NONE)
            return error_set(error, ERROR_DATA, "%.1000s", packet->error.message);
        for (const SentPair *pair = packet->pairs; pair < packet->pairs + packet->count; pair++) {
            KeyedValue value = {{pair->key, MIN(pair->key_bytes, KEY_BYTES)},
                                pair->offset,
                                pair->bytes,
                                pair->bytes <= sizeof pair->small ? pair->small : NULL};
            if (!visit(visitor, &value, error))
                return false;
        }
    }
    return true;
}

bool database_list(const char *path, uint64_t file_bytes, KeyedValueVisit *visit, void *visitor,
                   Error *error)
{
    if (!store_abilities(path)->mapping)
        return error_set(error, ERROR_USAGE,
                         "LMDB is read through a mapping, which this store cannot give; copy it to "
                         "a filesystem");
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(error, errno, "cannot start listing its keys");
    Lister lister = {.socket = ends[1], .file_bytes = file_bytes};
    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        child_main(&lister, path);
    }
    bool done = child > 0 || error_system(error, errno, "cannot start listing its keys");
    close(ends[1]);
    done = done && packets_receive(ends[0], path, &lister.packet, visit, visitor, error);
    close(ends[0]);
    if (child > 0) {
        kill(child, SIGKILL);
        watchdog_begin("closing it", path);
        waitpid(child, NULL, 0);
        watchdog_end();
    }
    return done;
}
#else
bool database_list(const char *path, uint64_t file_bytes, KeyedValueVisit *visit, void *visitor,
                   Error *error)
{
    (void)path, (void)file_bytes, (void)visit, (void)visitor;
    return error_set(error, ERROR_DATA,
                     "it is an LMDB file, and this feedbench was built without liblmdb; install "
                     "liblmdb-dev and build it again");
}
#endif
