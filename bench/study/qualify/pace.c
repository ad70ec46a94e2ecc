/* The step that counts accelerators, by emulating them. */
#include "study/qualify/session.h"

#include "base/array.h"
#include "base/clock.h"
#include "study/points.h"
#include "study/qualify/answer.h"
#include "study/qualify/search.h"

#include <assert.h>
#include <math.h>

enum { STEPS_LEAST = 25, ACCELERATORS_MOST = 1024, TRIALS_EXPECTED = 15 };

/* The run that a threshold judges is not cut shorter than this. */
#define REQUESTED_SECONDS_LEAST 3.0

typedef struct {
    const char *name;
    uint64_t batch_size;
    double step_seconds;
} Model;

/* Those that have a published pace for ResNet-50, by rising demand. */
static const char *const model_names[] = {"V100", "A100", "H100"};

enum { MODEL_COUNT = COUNT_OF(model_names) };

static const char *const scopes[] = {"pipeline", "storage"};

typedef struct {
    Model model;
    Until until;
    Search search;
    Json *json;
} Hunt;

static Model model_find(size_t index)
{
    assert(index < MODEL_COUNT);
    TrainingPace pace = {1, NS_PER_SECOND};
    training_find_pace(&(TrainingJob){.name = "resnet50"}, model_names[index], &pace, &(Error){0});
    return (Model){model_names[index], pace.batch_size, clock_seconds(pace.step_ns)};
}

static double model_demand(const Model *model)
{
    return (double)model->batch_size / model->step_seconds;
}

Json *pace_describe_models(const char *reason)
{
    Json *list = json_new_array();
    for (size_t index = 0; index < MODEL_COUNT; index++) {
        const Model *model = (Model[]){model_find(index)};
        Json *json = json_put_object(list, NULL);
        json_put_string(json, "name", model->name);
        json_put_count(json, "batch_size", model->batch_size);
        json_put_rounded(json, "step_seconds", model->step_seconds);
        json_put_rounded(json, "images_per_second", model_demand(model));
        for (size_t i = 0; i < COUNT_OF(scopes); i++) {
            Json *scope = json_put_object(json, scopes[i]);
            json_put(scope, "count", NULL);
            json_put(scope, "utilization", NULL);
            json_put(scope, "cores_used", NULL);
            json_put(scope, "bottleneck", NULL);
            json_put_bool(scope, "exact", false);
            json_put_array(scope, "trials");
            json_put_string(scope, "reason", reason);
        }
    }
    return list;
}

/* A short run would hold too few steps, so they are cut into smaller ones at the same rate. */
static void pace_set(Workload *workload, const Model *model, uint64_t count, double seconds)
{
    double batch = (double)model->batch_size;
    double small = fmin(ceil(model_demand(model) * seconds / STEPS_LEAST), batch);
    workload->accelerators.count = count;
    workload->accelerators.step_ns = (uint64_t)(1e9 * small / model_demand(model));
    workload->batch.batch_size = (uint64_t)small;
    workload->batch.prefetch_batches = (uint64_t)fmin(
        round((double)workload->batch.prefetch_batches * batch / small), STEPS_LEAST);
}

/* Without one batch a run has no utilization, yet the search must go on from a guess. */
static double utilization_of(const Json *run)
{
    double utilization = json_number(run, "summary.accelerator_utilization");
    double demand = json_number(run, "accelerators.demand_images_per_second");
    return isnan(utilization)
               ? fmin(fmax(estimate_of_trial(run).mean / demand, 0), UTILIZATION_GOAL / 2)
               : utilization;
}

/* False, with the reason in the hunt's JSON, if the run could not be made or proves nothing. */
static bool hunt_try(Session *session, Hunt *hunt, double seconds, Error *error)
{
    Workload workload = session->workload;
    workload.run.until = hunt->until;
    if (hunt->until == UNTIL_FETCH)
        session_fetch_only(session, &workload, error);
    unsigned count = hunt->search.next;
    pace_set(&workload, &hunt->model, count, session_duration(session, seconds));
    Text label = {0};
    text_format(&label, "%u x %s%s", count * cluster_size(), hunt->model.name,
                hunt->until == UNTIL_DECODE ? "" : ", no decoding");
    Error reason = {0};
    Json *run = session_run(session, workload, session->dataset, text_string(&label), seconds,
                            &reason, error);
    text_free(&label);
    if (!run) {
        json_put_string(hunt->json, "reason",
                        reason.kind != ERROR_NONE ? reason.message : error->message);
        return false;
    }
    double utilization = utilization_of(run);
    if (utilization >= UTILIZATION_GOAL &&
        soundness_feeding(run, UTILIZATION_GOAL) != FEEDING_FED) {
        Json *doubts = soundness_doubts(run);
        if (isnan(json_number(hunt->json, "count")))
            json_put_copy(hunt->json, "reason", doubts, "0.reason");
        json_free(doubts);
        json_free(run);
        return false;
    }
    Json *trial = json_put_object(json_get(hunt->json, "trials"), NULL);
    json_put_count(trial, "accelerators", (uint64_t)count * cluster_size());
    json_put_rounded(trial, "utilization", utilization);
    search_learn(&hunt->search, utilization, UTILIZATION_GOAL);
    if (hunt->search.fed == count || hunt->search.starved == 1) {
        json_put_count(hunt->json, "count", (uint64_t)hunt->search.fed * cluster_size());
        json_put_rounded(hunt->json, "utilization", utilization);
        json_put_copy(hunt->json, "cores_used", run, "summary.cores_used");
        json_put_string(hunt->json, "reason", NULL);
    }
    if (hunt->search.starved == count)
        json_put_copy(hunt->json, "bottleneck", run, "summary.bottleneck");
    json_put_bool(hunt->json, "exact", hunt->search.starved == hunt->search.fed + 1);
    json_free(run);
    return true;
}

static void hunts_begin(const Session *session, Hunt *hunt)
{
    bool fetching = qualify_checks_held_back(session->result);
    double reading = json_number(
        session_measurement(session, fetching ? "read_fetch" : "read_cold"), "images_per_second");
    JSON_FOR_EACH (point, json_get(session->result, "read_grid"))
        reading = fmax(reading, point_rate(point).mean);
    Until last = session->workload.run.until;
    Until stages[] = {last, fetching ? UNTIL_FETCH : MIN(last, UNTIL_PARSE)};
    double rates[] = {json_number(session->result, "rate.mean"), reading};
    for (size_t scope = 0; scope < COUNT_OF(scopes); scope++) {
        size_t index = 0;
        JSON_FOR_EACH (json, json_get(session->result, "accelerators")) {
            Model model = model_find(index++);
            double supply = rates[scope] / model_demand(&model) / cluster_size();
            *hunt++ = (Hunt){model, stages[scope],
                             search_begin(supply, UTILIZATION_GOAL, ACCELERATORS_MOST),
                             json_get(json, scopes[scope])};
        }
    }
}

/* The workload's own accelerators, or else one V100. */
static void requested_measure(Session *session, double seconds, Error *error)
{
    const Workload *asked = session->request->workload;
    Model own = {"", asked->batch.batch_size, clock_seconds(asked->accelerators.step_ns)};
    Model least = model_find(0);
    const Model *model = asked->accelerators.count > 0 ? &own : &least;
    Workload workload = session->workload;
    workload.accelerators = asked->accelerators;
    pace_set(&workload, model, MAX(asked->accelerators.count, 1),
             session_duration(session, seconds));
    Json *run =
        session_run(session, workload, session->dataset, "accelerators", seconds, NULL, error);
    if (run) {
        Json *json = json_put_object(session->result, "paced");
        json_put_copy(json, "accelerators", run, "accelerators.count");
        json_put_count(json, "batch_size", model->batch_size);
        json_put_rounded(json, "step_seconds", model->step_seconds);
        json_put_rounded(json, "utilization", utilization_of(run));
        if (soundness_feeding(run, UTILIZATION_GOAL) != FEEDING_STARVED)
            soundness_inherit(session->result, run, "With the emulated GPUs");
    }
    json_free(run);
}

/* The hunts take turns, and those that have no count yet go first, since time may run out. */
static Hunt *hunt_pick(Hunt *hunts, size_t count)
{
    Hunt *picked = NULL;
    size_t least = SIZE_MAX;
    for (Hunt *hunt = hunts; hunt < hunts + count; hunt++) {
        size_t turn = json_length(json_get(hunt->json, "trials")) + (hunt->search.fed ? 2 : 0);
        if (hunt->search.next > 0 && turn < least) {
            picked = hunt;
            least = turn;
        }
    }
    return picked;
}

/* The models rise in demand, so where not one of a model is fed, none of the later ones is. */
static void zeros_infer(Hunt *hunts, size_t count)
{
    for (Hunt *hunt = hunts + 1; hunt < hunts + count; hunt++) {
        if (hunt->model.name != model_names[0] && json_number(hunt[-1].json, "count") == 0 &&
            isnan(json_number(hunt->json, "count"))) {
            json_put_count(hunt->json, "count", 0);
            json_put_bool(hunt->json, "exact", true);
            json_put_string(hunt->json, "reason", NULL);
        }
    }
}

bool pace_accelerators(Session *session, double seconds, Error *error)
{
    double end = session_elapsed(session, error) + seconds;
    double each = seconds / TRIALS_EXPECTED;
    if (session->request->pace || session->request->workload->accelerators.count > 0)
        requested_measure(session, fmax(2 * each, REQUESTED_SECONDS_LEAST), error);
    Hunt hunts[MODEL_COUNT * COUNT_OF(scopes)] = {0};
    hunts_begin(session, hunts);
    for (Hunt *hunt; (hunt = hunt_pick(hunts, COUNT_OF(hunts)));) {
        double cost = session_duration(session, each) + session->overhead_seconds;
        if (session_elapsed(session, error) + cost / 2 > end)
            break;
        if (!hunt_try(session, hunt, each, error))
            hunt->search.next = 0;
    }
    zeros_infer(hunts, COUNT_OF(hunts));
    if (session_duration(session, each) < STEPS_LEAST * hunts[0].model.step_seconds / 2)
        json_put_string(json_get(session->result, "notes"), NULL,
                        "The runs with GPUs were short, so their batches and steps were made "
                        "smaller, at the same rate.");
    return error->kind == ERROR_NONE;
}
