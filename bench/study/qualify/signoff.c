/* The order of a sign-off's steps, NVIDIA's tiers, and what stands beside the verdict. */
#include "study/qualify/signoff.h"

#include "base/affix.h"
#include "base/array.h"
#include "base/clock.h"
#include "base/units.h"
#include "host/host.h"
#include "job/trial.h"
#include "measure/soundness.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define JOB_WEIGHT 3.0
#define CHECKPOINT_WEIGHT 2.0
#define TIER_WEIGHT 2.0
#define CLOSING_WEIGHT 0.4

#define DECODING_SECONDS 2.0
#define DECODING_BYTES 8e6

/* MLPerf Storage's least dataset, as times the clients' memory. */
#define UNCACHED_MEMORY_TIMES 5.0

/* DGX SuperPOD H100 reference architecture, RA-11333-001 V11, table 6: bytes a second, reading and
 * writing, for one node alone and for TIER_GPUS together. */
#define TIER_GPUS 256.0
static const struct {
    double node[2];
    double cluster[2];
} tiers[] = {
    [TIER_GOOD] = {{4e9, 2e9}, {15e9, 7e9}},
    [TIER_BETTER] = {{8e9, 4e9}, {40e9, 20e9}},
    [TIER_BEST] = {{40e9, 20e9}, {125e9, 62e9}},
};
static const char *const tier_names[] = {TIER_WORDS};

static bool is_first_on_its_host(unsigned rank)
{
    unsigned first = 0;
    while (strcmp(cluster_host_name(first), cluster_host_name(rank)) != 0)
        first++;
    return first == rank;
}

unsigned signoff_clients(void)
{
    unsigned clients = 0;
    for (unsigned rank = 0; rank < cluster_size(); rank++)
        clients += is_first_on_its_host(rank);
    return clients;
}

uint64_t signoff_node_gpus(const Session *session)
{
    const ClusterTarget *target = session->request->target;
    return divide_up(target->gpus, target->nodes);
}

RecipeSite signoff_site(const Session *session, bool all)
{
    return (RecipeSite){session->request->folder,
                        all ? json_string(session->result, "target.hosts", NULL) : NULL};
}

bool signoff_affords(Session *session, double seconds, Error *reason, Error *error)
{
    if (error->kind != ERROR_NONE)
        return false;
    double left = session->budget_seconds - session_elapsed(session, error);
    if (session->request->budget_is_firm && seconds > left)
        return error_set(reason, ERROR_USAGE,
                         "it takes %s, and --duration left %s; raise it, or leave it out",
                         units_seconds(seconds).text, units_seconds(fmax(left, 0)).text);
    return error->kind == ERROR_NONE;
}

static void target_describe(const ClusterTarget *target, Json *json)
{
    char gpu[TRAINING_NAME_BYTES] = "";
    for (size_t i = 0; target->gpu[i] && i + 1 < sizeof gpu; i++)
        gpu[i] = (char)toupper((unsigned char)target->gpu[i]);
    json_put_count(json, "gpus", target->gpus);
    json_put_string(json, "gpu", *gpu ? gpu : NULL);
    json_put_count(json, "nodes", target->nodes);
    json_put_count(json, "clients", signoff_clients());
    Text hosts = {0};
    for (unsigned rank = 0; rank < cluster_size(); rank++) {
        if (is_first_on_its_host(rank))
            text_format(&hosts, "%s%s", rank ? "," : "", cluster_host_name(rank));
    }
    json_put_string(json, "hosts", signoff_clients() > 1 ? text_string(&hosts) : NULL);
    text_free(&hosts);
    Json *jobs = json_put_array(json, "jobs");
    for (size_t i = 0; i < target->job_count; i++)
        json_put_string(jobs, NULL, target->jobs[i].name);
    json_put_string(json, "tier", target->tier ? tier_names[target->tier] : NULL);
    bool saves = target->checkpoint.bytes > 0;
    json_put_number(json, "checkpoint_bytes", saves ? (double)target->checkpoint.bytes : NAN);
    json_put_number(json, "checkpoint_interval_seconds",
                    saves ? clock_seconds(target->checkpoint.interval_ns) : NAN);
    json_put_number(json, "max_pause", saves ? target->max_pause : NAN);
}

void signoff_begin(Session *session)
{
    Json *result = session->result;
    json_put(result, "verdict", NULL);
    json_put_array(result, "checks");
    target_describe(session->request->target, json_put_object(result, "target"));
    json_put_array(result, "decoding");
    const char *folder = session->request->folder;
    json_put(json_put_array(result, "hosts"), NULL,
             host_describe(session->job->topology, &folder, store_abilities(folder)->page_cache));
}

/* The figure for one node does not multiply, so a cluster may need no more than that. */
static void tier_check(Session *session, double seconds, Error *error)
{
    static const char *const words[][2] = {{"tier-read", "reads"}, {"tier-write", "writes"}};
    const ClusterTarget *target = session->request->target;
    for (size_t way = 0; way < COUNT_OF(words); way++) {
        double needs[] = {tiers[target->tier].node[way],
                          tiers[target->tier].cluster[way] * (double)target->gpus / TIER_GPUS};
        Json *checks[2] = {NULL};
        for (size_t all = 0; all < COUNT_OF(needs) && (!all || needs[1] > needs[0]); all++) {
            Text title = {0};
            text_format(&title, "%s tier: %s on %s", tier_names[target->tier], words[way][1],
                        all ? "all nodes" : "one node");
            checks[all] = check_add(session->result, words[way][0], NULL, text_string(&title),
                                    CHECK_BYTES, needs[all]);
            text_free(&title);
        }
        (way ? signoff_check_tier_writes : signoff_check_tier_reads)(session, checks[0], checks[1],
                                                                     seconds / 2, error);
    }
}

/* From memory, so that it is the CPU's figure whatever the storage does. */
static void decoding_measure(Session *session, const TargetJob *job, Error *error)
{
    Workload workload = job->workload;
    Error reason = {0};
    if (workload.run.until != UNTIL_DECODE &&
        !(*job->decoding_workload && workload_load(job->decoding_workload, &workload, error)))
        return;
    if (!signoff_affords(session, 2 * DECODING_SECONDS, &reason, error)) {
        json_put_format(json_get(session->result, "notes"), NULL,
                        "There was no time to measure the cores that %s needs for decoding.",
                        job->name);
        return;
    }
    session_adopt_workload(session, &workload);
    Json *run = data_measure_decoding(session, DECODING_BYTES, DECODING_SECONDS, error);
    double thousands = (double)job->workload.batch.batch_size /
                       clock_seconds(job->workload.accelerators.step_ns) / 1e3;
    if (json_number(run, "summary.cpu_ms_per_image") > 0) {
        Json *json = json_put_object(json_get(session->result, "decoding"), NULL);
        json_put_string(json, "job", job->name);
        json_put_rounded(json, "cores_each",
                         thousands * json_number(run, "summary.cpu_ms_per_image"));
        Json *loaders = json_put_object(json, "loader_cores_each");
        JSON_FOR_EACH (cost, json_get(run, "summary.predicted_cpu_ms_per_image"))
            json_put_rounded(loaders, json_key(cost), thousands * json_number(cost, ""));
    }
    json_free(run);
}

/* A step's share of the time that is left, by its WEIGHT among those to come. */
static double seconds_take(Session *session, double weight, double *weights, Error *error)
{
    double left =
        error->kind == ERROR_NONE ? session->budget_seconds - session_elapsed(session, error) : 0;
    double seconds = fmax(left, 0) * weight / *weights;
    *weights -= weight;
    return seconds;
}

void signoff_run(Session *session, Error *error)
{
    const ClusterTarget *target = session->request->target;
    double weights = JOB_WEIGHT * (double)target->job_count + CLOSING_WEIGHT +
                     (target->checkpoint.bytes ? CHECKPOINT_WEIGHT : 0) +
                     (target->tier ? TIER_WEIGHT : 0);
    for (size_t i = 0; i < target->job_count; i++)
        signoff_check_job(session, &target->jobs[i],
                          seconds_take(session, JOB_WEIGHT, &weights, error), error);
    if (target->checkpoint.bytes)
        signoff_check_checkpoints(session,
                                  seconds_take(session, CHECKPOINT_WEIGHT, &weights, error), error);
    if (target->tier)
        tier_check(session, seconds_take(session, TIER_WEIGHT, &weights, error), error);
    for (size_t i = 0; i < target->job_count && error->kind == ERROR_NONE; i++)
        decoding_measure(session, &target->jobs[i], error);
}

/* Appends the command LINE without the flags that size its dataset. */
static void command_append_unsized(Text *command, const char *line)
{
    bool is_value = false;
    for (const char *at = line, *end; *at; at = end + strspn(end, " ")) {
        Text word = {0};
        end = text_append_unquoted(&word, at);
        const char *name = text_string(&word);
        bool is_flag = strcmp(name, "--size") == 0 || strcmp(name, "--records") == 0;
        if (!is_value && !is_flag && !starts_with(name, "--size=") &&
            !starts_with(name, "--records="))
            text_format(command, "%s%.*s", at == line ? "" : " ", (int)(end - at), at);
        is_value = is_flag;
        text_free(&word);
    }
}

/* No client can see a server's cache. It cannot have caused a miss, so it matters for a pass. */
static Json *cache_caveat_describe(const Session *session)
{
    const Json *result = session->result;
    bool passed = false;
    JSON_FOR_EACH (check, json_get(result, "checks"))
        passed |=
            check_verdict(check) == CHECK_PASS && strstr(json_string(check, "id", ""), "read");
    if (!passed || json_is_true(result, "flushed"))
        return NULL;
    double bytes = session->least_read_bytes;
    double memory = json_number(result, "hosts.0.memory_bytes") * signoff_clients();
    double gigabytes = ceil(fmax(UNCACHED_MEMORY_TIMES * memory, 2 * bytes) / 1e9);
    Text command = {0};
    command_append_unsized(&command, session->job->command_line);
    text_format(&command, " --size %.0fGB", gigabytes);
    Json *caveat = json_new_object();
    json_put_format(caveat, "reason",
                    "The reads were of %s, which a cache in the server, the drive or the mount may "
                    "have served. A --size beyond that cache rules it out, as does a "
                    "--flush-command that empties it.",
                    units_bytes(bytes).text);
    json_put_string(caveat, "command", text_string(&command));
    text_free(&command);
    return caveat;
}

void signoff_conclude(Session *session)
{
    const ClusterTarget *target = session->request->target;
    Json *result = session->result;
    Json *mount = json_put_object(result, "mount");
    for (const char *const *key = (const char *const[]){"filesystem", "source", "options", NULL};
         *key; key++)
        json_put_copy(mount, *key, json_get(result, "hosts.0.mounts.0"), *key);
    json_put(result, "cache_caveat", cache_caveat_describe(session));
    checks_conclude(result);
    /* The findings of a run that passed would read as praise beneath a verdict that did not. */
    if (!json_equals(result, "verdict", "pass") && !session->has_missed)
        json_put(result, "run", NULL);

    Json *spots = json_put_array(result, "blind_spots");
    if (target->job_count == 0)
        json_put_string(spots, NULL, "No --job was named, so no training job's reads were tested.");
    if (target->job_count + (target->checkpoint.bytes > 0) > 1)
        json_put_string(spots, NULL,
                        "Each check had the storage to itself. Jobs that run together share it.");
    if (target->checkpoint.bytes > 0)
        json_put_string(spots, NULL,
                        "A server's write cache may hold a few checkpoints and not empty in time "
                        "for more; `feedbench checkpoint --saves 20` shows whether it does.");
    if (signoff_clients() < target->nodes)
        json_put_string(spots, NULL,
                        "The nodes that took no part may have a slower path to the storage.");
    if (json_equals(result, "mount.filesystem", "tmpfs"))
        json_put_string(spots, NULL, "This filesystem is in memory, so it is no storage at all.");
    json_put_format(
        spots, NULL,
        "It lasted %s, and so misses burst credits that run out later, and slow spells.",
        units_seconds(json_number(result, "seconds")).text);
}
