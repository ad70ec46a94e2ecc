/* How fast the storage creates, opens, lists and deletes empty files. */
#include "study/qualify/session.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/histogram.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/random.h"
#include "base/watchdog.h"
#include "cluster/cluster.h"
#include "console/console.h"
#include "store/store.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WRITERS = 8, FILES_EACH_MOST = 2500 };

typedef enum { PHASE_CREATE, PHASE_OPEN, PHASE_LIST, PHASE_DELETE, PHASE_COUNT } MetadataPhase;

static const char *const verbs[PHASE_COUNT] = {"create", "open", "list", "delete"};

typedef struct {
    double operations;
    double seconds;
    Histogram latency_ns;
} PhaseTally;

typedef struct {
    char root[PATH_MAX - 128];
    bool shared; /* one folder for all, rather than one for each writer */
    bool cold;   /* the names that it opens are new to this host */
    MetadataPhase phase;
    uint64_t start_ns;
    uint64_t deadline_ns;
    unsigned peer; /* the rank whose files this one opens and lists */
    uint64_t peer_files[WRITERS];
    uint64_t created[WRITERS];
    uint64_t deleted[WRITERS];
    PhaseTally tallies[WRITERS];
} MetadataTest;

static void folder_name(const MetadataTest *test, unsigned rank, size_t writer, char path[PATH_MAX])
{
    if (test->shared)
        snprintf(path, PATH_MAX, "%s", test->root);
    else
        snprintf(path, PATH_MAX, "%s/%u-%zu", test->root, rank, writer);
}

static void file_name(const MetadataTest *test, unsigned rank, size_t writer, uint64_t number,
                      char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%u-%zu%c%" PRIu64, test->root, rank, writer,
             test->shared ? '-' : '/', number);
}

static int file_touch(const char *path, int flags)
{
    /* Opening an object makes no request, so it is looked up instead. */
    if (flags == O_RDONLY && !store_abilities(path)->page_cache)
        return store_stat(path, &(StoreStatus){0});
    StoreFile file = store_file(path);
    int failure = store_open(&file, flags);
    return failure ? failure : store_close(&file);
}

typedef struct {
    uint64_t deadline_ns;
    double names;
} NameCount;

static bool name_count(void *context, const char *name, const StoreStatus *status)
{
    (void)name, (void)status;
    NameCount *count = context;
    count->names++;
    return !interrupt_signal() && clock_now_ns() < count->deadline_ns;
}

static uint64_t operations_most(const MetadataTest *test, size_t writer)
{
    /* One folder lets writers create unequal numbers, and the last would open its files alone. */
    uint64_t opens = UINT64_MAX;
    for (size_t each = 0; each < WRITERS; each++)
        opens = MIN(opens, test->peer_files[each]);
    const uint64_t counts[PHASE_COUNT] = {FILES_EACH_MOST, opens, 1, test->created[writer]};
    return counts[test->phase];
}

static bool operation_make(MetadataTest *test, size_t writer, uint64_t number, Error *error)
{
    bool own = test->phase == PHASE_CREATE || test->phase == PHASE_DELETE;
    char path[PATH_MAX];
    if (test->phase == PHASE_LIST)
        folder_name(test, test->peer, writer, path);
    else
        file_name(test, own ? cluster_rank() : test->peer, writer, number, path);
    NameCount count = {test->deadline_ns, test->phase != PHASE_LIST};
    test->created[writer] += test->phase == PHASE_CREATE; /* even one that fails may exist */
    uint64_t start_ns = clock_now_ns();
    int failure;
    if (test->phase == PHASE_LIST)
        failure = store_list(path, name_count, &count);
    else if (test->phase == PHASE_DELETE)
        failure = store_remove(path);
    else
        failure = file_touch(path, own ? O_WRONLY | O_CREAT | O_EXCL : O_RDONLY);
    uint64_t end_ns = clock_now_ns();
    if (failure)
        return error_system(error, failure, "%s: cannot %s it", path, verbs[test->phase]);
    test->deleted[writer] += test->phase == PHASE_DELETE;
    PhaseTally *tally = &test->tallies[writer];
    histogram_add(&tally->latency_ns, end_ns - start_ns, 1);
    tally->operations += count.names;
    tally->seconds = clock_seconds(end_ns - test->start_ns);
    return interrupt_check(error) && watchdog_check(error);
}

static bool writer_work(void *context, size_t writer, unsigned thread, Error *error)
{
    (void)thread;
    MetadataTest *test = context;
    for (uint64_t number = 0; number < operations_most(test, writer); number++) {
        if (number > 0 && test->phase != PHASE_DELETE && clock_now_ns() >= test->deadline_ns)
            break;
        if (!operation_make(test, writer, number, error))
            return false;
    }
    return true;
}

static void tally_merge(PhaseTally *into, const PhaseTally *from)
{
    into->operations += from->operations;
    into->seconds = MAX(into->seconds, from->seconds);
    histogram_merge(&into->latency_ns, &from->latency_ns);
}

/* Collective. It lasts until the slowest writer of all is through. */
static bool phase_measure(MetadataTest *test, double seconds, Json *json, Error *error)
{
    memset(test->tallies, 0, sizeof test->tallies);
    if (!cluster_agree(error))
        return false;
    test->start_ns = clock_now_ns();
    test->deadline_ns = test->start_ns + (uint64_t)(seconds * 1e9);
    parallel_for(WRITERS, WRITERS, writer_work, test, error);
    PhaseTally *sum = &test->tallies[0];
    for (size_t writer = 1; writer < WRITERS; writer++)
        tally_merge(sum, &test->tallies[writer]);
    ClusterPart *parts = cluster_gather(sum, sizeof *sum, error);
    if (!parts)
        return false;
    *sum = (PhaseTally){0};
    for (unsigned rank = 0; rank < cluster_size(); rank++)
        tally_merge(sum, parts[rank].bytes);
    free(parts);
    json_put_number(json, "operations", sum->operations);
    json_put_rounded(json, "operations_per_second", sum->operations / sum->seconds);
    json_put_rounded(json, "p99_seconds", histogram_percentile(&sum->latency_ns, 0.99) / 1e9);
    return true;
}

static bool peer_files_learn(MetadataTest *test, Error *error)
{
    ClusterPart *parts = cluster_gather(test->created, sizeof test->created, error);
    if (parts)
        memcpy(test->peer_files, parts[test->peer].bytes, sizeof test->peer_files);
    free(parts);
    return error->kind == ERROR_NONE;
}

/* After an error, files may be left too. */
static void own_remove(void *context)
{
    MetadataTest *test = context;
    for (size_t writer = 0; writer < WRITERS; writer++) {
        char path[PATH_MAX];
        while (test->deleted[writer] < test->created[writer]) {
            file_name(test, cluster_rank(), writer, test->deleted[writer]++, path);
            store_remove(path);
        }
        test->created[writer] = test->deleted[writer] = 0;
        folder_name(test, cluster_rank(), writer, path);
        if (!test->shared && store_abilities(path)->folders)
            store_remove_folder(path);
    }
}

static bool layout_measure(MetadataTest *test, double seconds, Json *tests, Error *error)
{
    const char *const titles[PHASE_COUNT] = {
        "Creates", test->cold ? "Cold opens" : "Opens of known names", "Names listed", "Deletes"};
    for (size_t writer = 0; writer < WRITERS && !test->shared && !error->kind; writer++) {
        char path[PATH_MAX];
        folder_name(test, cluster_rank(), writer, path);
        store_make_folders(path, error);
    }
    for (test->phase = 0; test->phase < PHASE_COUNT; test->phase++) {
        console_progress("[metadata] %s", titles[test->phase]);
        Json *figures = json_put_object(tests, NULL);
        json_put_format(figures, "title", "%s, %s", titles[test->phase],
                        test->shared ? "one folder" : "a folder each");
        json_put_string(figures, "operation", verbs[test->phase]);
        json_put_bool(figures, "shared_folder", test->shared);
        if (!phase_measure(test, seconds / PHASE_COUNT, figures, error) ||
            (test->phase == PHASE_CREATE && !peer_files_learn(test, error)))
            break;
    }
    if (watchdog_check(&(Error){0}))
        watchdog_run(own_remove, test);
    console_progress_clear();
    return cluster_agree(error);
}

/* A client remembers the names that it made, so only another host's are cold to it. */
static unsigned peer_choose(void)
{
    for (unsigned step = 1; step < cluster_size(); step++) {
        unsigned rank = (cluster_rank() + step) % cluster_size();
        if (strcmp(cluster_host_name(rank), cluster_host_name(cluster_rank())) != 0)
            return rank;
    }
    return cluster_rank();
}

/* In a new folder, whose path begins with STEM and which is removed. NULL after an error. */
static Json *tests_run(const char *stem, double seconds, Error *error)
{
    MetadataTest *test = calloc(1, sizeof *test);
    uint64_t name = random_derive(clock_now_ns(), (uint64_t)getpid());
    if (!test)
        error_no_memory(error);
    else if (strlen(stem) > sizeof test->root - 32)
        error_system(error, ENAMETOOLONG, "%.200s...", stem);
    if (!cluster_broadcast(&name, sizeof name, error) || !test) {
        free(test);
        return NULL;
    }
    snprintf(test->root, sizeof test->root, "%s%012" PRIx64, stem, name >> 16);
    test->peer = peer_choose();
    Json *json = json_new_object();
    json_put_count(json, "writers", (uint64_t)WRITERS * cluster_size());
    test->cold = test->peer != cluster_rank() || !store_abilities(stem)->page_cache;
    json_put_bool(json, "cold", test->cold);
    Json *tests = json_put_array(json, "tests");
    if (cluster_is_leader())
        store_make_folders(test->root, error);
    test->shared = true;
    bool done = layout_measure(test, seconds / 2, tests, error);
    test->shared = false;
    done = done && layout_measure(test, seconds / 2, tests, error);
    if (cluster_is_leader() && store_abilities(stem)->folders && watchdog_check(&(Error){0}))
        store_remove_folder(test->root);
    watchdog_free(test);
    if (done)
        return json;
    json_free(json);
    return NULL;
}

bool metadata_measure(Session *session, double seconds, Error *error)
{
    Error reason = session->unwritable;
    Json *metadata = NULL;
    if (reason.kind == ERROR_NONE) {
        Error failure = {0};
        Text stem = {0};
        text_format(&stem, "%s/" HIDDEN_PREFIX, session->request->folder);
        metadata = tests_run(text_string(&stem), seconds, &failure);
        session_sort_failure(&failure, &reason, error);
        text_free(&stem);
    }
    if (metadata)
        json_put(session->result, "metadata", metadata);
    else if (reason.kind != ERROR_NONE)
        json_put_string(json_put_object(session->result, "metadata"), "reason", reason.message);
    if (metadata && !json_is_true(metadata, "cold"))
        json_put_string(json_get(session->result, "notes"), NULL,
                        "One host remembers the names that it created, so cold opens and listings "
                        "need a second one, with --hosts.");
    return error->kind == ERROR_NONE;
}
