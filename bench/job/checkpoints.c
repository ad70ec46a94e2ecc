#include "job/checkpoints.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/pause.h"
#include "base/random.h"
#include "base/watchdog.h"
#include "cluster/exchange.h"
#include "console/console.h"
#include "host/host.h"
#include "job/estimate.h"
#include "measure/soundness.h"
#include "model/result.h"
#include "store/leftovers.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HOST_MEMORY_BYTES (128 * MIB) /* for all of a host's writers */
#define PROBE_BYTES_EACH (128.0 * KIB)
#define PROBE_GROWTH 4
#define CHOSEN_BYTES_EACH_MOST 14e9 /* what a rank of a large model writes */

typedef struct {
    const Job *job;
    const char *folder;
    CheckpointPlan plan;
    Json *result;

    unsigned hosts;
    unsigned host;       /* this rank's */
    unsigned host_ranks; /* which share its writers */
    unsigned host_rank;

    /* The leader's, on every rank. */
    struct {
        uint64_t seed;
        double free_bytes;
        bool made_folder;
    } site;
    char scratch[PATH_MAX - 64];

    Checkpoint checkpoint;
    char save_folder[PATH_MAX - 32];
    Writers writers;
    uint64_t begun;   /* saves whose folders may exist, probes included */
    uint64_t removed; /* the first so many of them are gone */
    char phase[64];
    _Atomic uint64_t moved_bytes;
} CheckpointSession;

static const char *host_name(const CheckpointSession *session, unsigned host)
{
    const Json *entry = json_get(session->result, "hosts.0");
    for (unsigned i = 0; i < host % session->hosts; i++)
        entry = json_next(entry);
    return json_string(entry, "name", "");
}

static unsigned first_rank_beside(unsigned rank)
{
    unsigned first = 0;
    while (strcmp(cluster_host_name(first), cluster_host_name(rank)) != 0)
        first++;
    return first;
}

/* Collective. Hosts are numbered by their first ranks, which describe them. */
static bool hosts_find(CheckpointSession *session, Error *error)
{
    unsigned first = first_rank_beside(cluster_rank());
    for (unsigned rank = first; rank < cluster_size(); rank++) {
        bool beside = strcmp(cluster_host_name(rank), cluster_host_name(first)) == 0;
        session->host_ranks += beside;
        session->host_rank += beside && rank < cluster_rank();
    }
    Text own = {0};
    if (first == cluster_rank()) {
        size_t paths = store_abilities(session->folder)->page_cache;
        Json *host = host_describe(session->job->topology, &session->folder, paths);
        json_print(host, false, &own);
        if (own.failed)
            (void)error_no_memory(error);
        json_free(host);
    }
    ClusterPart *parts = cluster_gather(text_string(&own), own.length, error);
    Json *hosts = json_put_array(session->result, "hosts");
    for (unsigned rank = 0; parts && rank < cluster_size(); rank++) {
        if (parts[rank].size == 0)
            continue;
        session->host += rank < first;
        session->hosts++;
        json_put(hosts, NULL, json_parse(parts[rank].bytes, parts[rank].size, ERROR_DATA, error));
    }
    free(parts);
    text_free(&own);
    return cluster_agree(error);
}

static unsigned writers_in_all(const CheckpointSession *session)
{
    return session->hosts * (unsigned)session->plan.writers;
}

static bool folder_prepare(CheckpointSession *session, Error *error)
{
    const char *folder = session->folder;
    StoreStatus status = {.kind = STORE_FOLDER};
    int failure = store_abilities(folder)->folders ? store_stat(folder, &status) : 0;
    if (failure == ENOENT) {
        failure = store_make_folder(folder);
        session->site.made_folder = !failure;
    } else if (!failure && status.kind != STORE_FOLDER) {
        return error_set(error, ERROR_USAGE, "%s is no folder; name one to save in", folder);
    }
    if (failure)
        return error_system(error, failure, "%s: the folder is missing, and cannot be made",
                            folder);
    leftovers_warn(folder, CHECKPOINT_PREFIX);
    const CheckpointModel *model = &session->plan.model;
    if (checkpoint_check_space(folder, checkpoint_model_share(model, writers_in_all(session)),
                               &session->site.free_bytes, error))
        return true;
    if (session->site.free_bytes > 0)
        error_append(error, ". Make room, or measure less with --size");
    return false;
}

/* Collective. It makes the folder that holds all saves. */
static bool scratch_make(CheckpointSession *session, Error *error)
{
    if (strlen(session->folder) > sizeof session->scratch - 64)
        error_record(error, ERROR_USAGE, ENAMETOOLONG, "%.200s...", session->folder);
    else if (cluster_is_leader() && folder_prepare(session, error))
        session->site.seed = random_derive(clock_now_ns(), (uint64_t)getpid());
    if (!cluster_broadcast(&session->site, sizeof session->site, error))
        return false;
    snprintf(session->scratch, sizeof session->scratch, "%s/" CHECKPOINT_PREFIX "%012" PRIx64,
             session->folder, session->site.seed >> 16);
    if (!store_abilities(session->scratch)->folders)
        return true;
    int failure = cluster_is_leader() ? store_make_folder(session->scratch) : 0;
    if (failure)
        checkpoint_write_failed(session->scratch, failure, error);
    if (cluster_agree(error) && store_stat(session->scratch, &(StoreStatus){0}) == ENOENT)
        error_record(error, ERROR_USAGE, 0,
                     "%s here does not show what %s wrote there; every host needs the same shared "
                     "storage at that path",
                     session->folder, host_name(session, 0));
    return cluster_agree(error);
}

/* Points the session at one of its saves. */
static const Checkpoint *save_select(CheckpointSession *session, uint64_t number)
{
    snprintf(session->save_folder, sizeof session->save_folder, "%s/save-%" PRIu64,
             session->scratch, number + 1);
    session->checkpoint.folder = session->save_folder;
    session->checkpoint.seed = random_derive(session->site.seed, number);
    return &session->checkpoint;
}

/* Collective, also after an error. No rank may still be writing. */
static void saves_remove(CheckpointSession *session, Error *error)
{
    cluster_agree(error);
    for (; session->removed < session->begun; session->removed++) {
        console_progress("removing a checkpoint");
        if (cluster_is_leader())
            checkpoint_remove(save_select(session, session->removed));
    }
    console_progress_clear();
}

static bool progress_note(void *context, size_t part, uint64_t bytes, Error *error)
{
    (void)part;
    CheckpointSession *session = context;
    uint64_t moved_bytes = atomic_fetch_add(&session->moved_bytes, bytes) + bytes;
    double own_bytes = (double)session->checkpoint.bytes * (double)session->writers.count /
                       session->checkpoint.writers;
    console_progress("%s: %s", session->phase,
                     units_percent(fmin((double)moved_bytes / own_bytes, 1)).text);
    return !exchange_heartbeat() || !heartbeat_is_alarmed(exchange_heartbeat()) ||
           error_set(error, ERROR_DATA, "another rank failed");
}

/* Collective. It sets the size of the saves to come. */
static bool writers_resize(CheckpointSession *session, uint64_t bytes, Error *error)
{
    unsigned each = (unsigned)session->plan.writers;
    unsigned all = writers_in_all(session);
    session->checkpoint = (Checkpoint){
        .pattern = session->plan.pattern,
        .bytes = bytes,
        .writers = all,
        .block_bytes = checkpoint_block_bytes(bytes, all, HOST_MEMORY_BYTES / each),
    };
    writers_close(&session->writers);
    session->writers = (Writers){.advance = progress_note, .context = session};
    size_t count = (each + session->host_ranks - 1 - session->host_rank) / session->host_ranks;
    writers_open(&session->writers, count, session->checkpoint.block_bytes, error);
    return cluster_agree(error);
}

/* This rank's writers take the files of those of a host. */
static void writers_assign(CheckpointSession *session, unsigned host)
{
    for (unsigned i = 0; i < session->writers.count; i++)
        session->writers.parts[i] =
            (CheckpointPart){.writer = host % session->hosts * (unsigned)session->plan.writers +
                                       i * session->host_ranks + session->host_rank};
}

/* Ranks that have waited long look up seldom, and leave a barrier apart. Not so a second one. */
static bool ranks_start(CheckpointSession *session, Error *error)
{
    session->moved_bytes = 0;
    interrupt_check(error);
    cluster_agree(error);
    return cluster_agree(error);
}

typedef Json *TransferDescription(const Checkpoint *checkpoint, const CheckpointPart *parts,
                                  const char *const *hosts, double commit_seconds);

/* Frees GATHERED. Each file was dealt with by the host SHIFT places after its writer's. */
static Json *transfer_describe(const CheckpointSession *session, ClusterPart *gathered,
                               unsigned shift, TransferDescription *describe, double commit_seconds)
{
    unsigned count = session->checkpoint.writers;
    CheckpointPart *parts = calloc(count, sizeof *parts);
    const char **hosts = calloc(count, sizeof *hosts);
    for (unsigned rank = 0; parts && hosts && rank < cluster_size(); rank++) {
        const CheckpointPart *own = gathered[rank].bytes;
        for (size_t i = 0; i < gathered[rank].size / sizeof *own; i++) {
            parts[own[i].writer] = own[i];
            hosts[own[i].writer] =
                host_name(session, own[i].writer / (unsigned)session->plan.writers + shift);
        }
    }
    Json *json =
        parts && hosts ? describe(&session->checkpoint, parts, hosts, commit_seconds) : NULL;
    free(hosts);
    free(parts);
    free(gathered);
    return json;
}

static ClusterPart *parts_gather(const CheckpointSession *session, Error *error)
{
    const Writers *writers = &session->writers;
    return cluster_gather(writers->parts, writers->count * sizeof *writers->parts, error);
}

/* Collective. It appends the next save to SAVES. */
static bool save_measure(CheckpointSession *session, Json *saves, Error *error)
{
    const Checkpoint *checkpoint = save_select(session, session->begun++);
    writers_assign(session, session->host);
    if (!cluster_is_leader() || store_make_folders(checkpoint->folder, error))
        writers_fill(&session->writers, checkpoint, error);
    if (!ranks_start(session, error))
        return false;
    writers_save(&session->writers, checkpoint, error);
    ClusterPart *gathered = parts_gather(session, error);
    uint64_t start_ns = clock_now_ns();
    if (gathered && cluster_is_leader())
        checkpoint_commit(checkpoint, error);
    double commit_seconds = clock_seconds(clock_now_ns() - start_ns);
    if (!gathered || !cluster_broadcast(&commit_seconds, sizeof commit_seconds, error)) {
        free(gathered);
        return false;
    }
    json_put(saves, NULL,
             transfer_describe(session, gathered, 0, checkpoint_describe_save, commit_seconds));
    return true;
}

/* Collective. Each host reads what the one before it wrote. */
static bool restore_measure(CheckpointSession *session, uint64_t number, Json *restores,
                            Error *error)
{
    const Checkpoint *checkpoint = save_select(session, number);
    unsigned source = session->host + session->hosts - 1;
    const char *here = host_name(session, session->host);
    writers_assign(session, source);
    if (writers_evict(&session->writers, checkpoint, error) && session->job->site.flush_command[0])
        cache_flush_command(session->job->site.flush_command, error);
    if (!ranks_start(session, error))
        return false;
    uint64_t start_ns = clock_now_ns();
    bool found = checkpoint_read_commit(checkpoint, (Route){host_name(session, 0), here}, error);
    double commit_seconds = clock_seconds(clock_now_ns() - start_ns);
    if (found)
        writers_restore(&session->writers, checkpoint, (Route){host_name(session, source), here},
                        error);
    ClusterPart *gathered = parts_gather(session, error);
    if (!gathered || !cluster_broadcast(&commit_seconds, sizeof commit_seconds, error)) {
        free(gathered);
        return false;
    }
    json_put(restores, NULL,
             transfer_describe(session, gathered, 1, checkpoint_describe_restore, commit_seconds));
    return true;
}

/* Collective. COUNT saves follow each other, so that a write cache fills; then each is restored. */
static bool round_measure(CheckpointSession *session, uint64_t count, Json *saves, Json *restores,
                          Error *error)
{
    bool done = true;
    for (uint64_t i = 0; i < count && done; i++) {
        snprintf(session->phase, sizeof session->phase, "save %zu of %s", json_length(saves) + 1,
                 units_bytes((double)session->checkpoint.bytes).text);
        done = save_measure(session, saves, error);
    }
    for (uint64_t number = session->removed; number < session->begun && done; number++) {
        snprintf(session->phase, sizeof session->phase, "restore %zu of %s",
                 json_length(restores) + 1, units_bytes((double)session->checkpoint.bytes).text);
        done = restore_measure(session, number, restores, error);
    }
    saves_remove(session, error);
    return error->kind == ERROR_NONE;
}

/* Collective. Ever larger trials find the size whose saves and restores fill the budget. */
static uint64_t size_choose(CheckpointSession *session, Error *error)
{
    const CheckpointPlan *plan = &session->plan;
    double seconds_each = 0.8 * clock_seconds(plan->budget_ns) / (double)plan->saves;
    double most = fmin(CHOSEN_BYTES_EACH_MOST * writers_in_all(session),
                       session->site.free_bytes / 4 / (double)plan->saves);
    most = plan->most_bytes ? fmin(most, (double)plan->most_bytes) : most;
    double bytes = fmin(PROBE_BYTES_EACH * writers_in_all(session), most);
    Json *trials = json_new_array();
    for (double seconds = 0; seconds < seconds_each / 10 && bytes < most;) {
        uint64_t start_ns = clock_now_ns();
        if (!writers_resize(session, (uint64_t)bytes, error) ||
            !round_measure(session, 1, trials, trials, error))
            break;
        seconds = clock_seconds(clock_now_ns() - start_ns);
        cluster_broadcast(&seconds, sizeof seconds, error);
        bytes *= seconds < seconds_each / 10 ? PROBE_GROWTH : seconds_each / seconds;
    }
    json_free(trials);
    double unit = pow(10, floor(log10(fmax(bytes, 10))) - 1); /* two digits */
    return (uint64_t)fmax(bytes < most ? floor(bytes / unit) * unit : most, 1);
}

/* The rows by which results are compared, as those of a qualification are. */
static void measurement_put(Json *result, const char *key, const char *title, const Json *transfers)
{
    double *rates = calloc(json_length(transfers) + 1, sizeof *rates);
    size_t count = 0;
    JSON_FOR_EACH (transfer, rates ? transfers : NULL) {
        if (!json_is_true(transfer, "flattered"))
            rates[count++] = json_number(transfer, "bytes_per_second");
    }
    if (count > 0) {
        Json *row = json_put_object(json_get(result, "measurements"), key);
        json_put_string(row, "title", title);
        json_put_copy(row, "bytes_per_second", json_get(json_get(result, "summary"), key),
                      "bytes_per_second");
        json_put(row, "rate",
                 estimate_to_json(count > 1 ? estimate_of_repeats(rates, count)
                                            : estimate_of_figure(rates[0])));
    }
    free(rates);
}

static void session_measure(CheckpointSession *session, uint64_t bytes, Error *error)
{
    Json *result = session->result;
    Json *saves = json_put_array(result, "saves");
    Json *restores = json_put_array(result, "restores");
    uint64_t count = session->plan.saves;
    bool roomy = (double)bytes * (double)count <= session->site.free_bytes / 2;
    PauseWatch watch;
    pause_watch_start(&watch);
    bool done = writers_resize(session, bytes, error);
    while (done && json_length(saves) < count)
        done = round_measure(session, roomy ? count : 1, saves, restores, error);

    uint64_t paused_ns = pause_watch_stop(&watch);
    ClusterPart *pauses = done ? cluster_gather(&paused_ns, sizeof paused_ns, error) : NULL;
    for (unsigned rank = 0; pauses && rank < cluster_size(); rank++)
        paused_ns = MAX(paused_ns, *(const uint64_t *)pauses[rank].bytes);
    free(pauses);
    result_put_status(result, error);
    checkpoint_result_fill(result, &session->plan, &session->checkpoint, clock_seconds(paused_ns));
    json_put_object(result, "measurements");
    measurement_put(result, "save", "Checkpoint saves", saves);
    measurement_put(result, "restore", "Checkpoint restores", restores);
    json_put(result, "doubts", soundness_doubts(result));
}

Json *job_checkpoint(Job *job, const char *folder, const CheckpointPlan *plan, Error *error)
{
    CheckpointSession session = {.job = job,
                                 .folder = folder,
                                 .plan = *plan,
                                 .result = result_start("checkpoint", job->command_line)};
    json_put_string(session.result, "folder", folder);
    interrupt_defer();
    uint64_t bytes = 0;
    if (cluster_broadcast(&session.plan, sizeof session.plan, error) &&
        hosts_find(&session, error) && scratch_make(&session, error))
        bytes = session.plan.model.bytes
                    ? checkpoint_model_share(&session.plan.model, writers_in_all(&session))
                    : size_choose(&session, error);
    bool began = error->kind == ERROR_NONE;
    if (began)
        session_measure(&session, bytes, error);
    writers_close(&session.writers);
    bool removes = cluster_is_leader() && watchdog_check(&(Error){0});
    if (removes && session.scratch[0] && store_abilities(folder)->folders)
        store_remove_folder(session.scratch);
    if (removes && session.site.made_folder)
        store_remove_folder(folder);
    cluster_agree(error);
    interrupt_resume();
    if (began)
        return session.result;
    json_free(session.result);
    return NULL;
}
