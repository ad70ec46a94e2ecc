#include "study/qualify/qualify.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/watchdog.h"
#include "model/result.h"
#include "study/points.h"
#include "study/qualify/answer.h"
#include "study/qualify/signoff.h"

#include <math.h>

#define NO_TIME "the budget left no time for it"
#define ENDED_EARLY "the qualification ended before it"
#define NOT_ASKED "the target did not call for it"

/* Each step gets its share of the time that is left, so a late one takes from all the rest. The
 * most telling come first. */
static const struct {
    Step *run;
    double weight;
    bool required;
} steps[] = {
    {data_measure_writing, 5, true},      {data_generate, 22, true},
    {measure_cold_reads, 5, true},        {measure_fetch, 3, false},
    {measure_read_grid, 10, false},       {measure_whole_pipeline, 10, true},
    {pace_accelerators, 40, false},       {measure_ceilings, 8, false},
    {measure_direct_reads, 3, false},     {measure_second_epoch, 5, false},
    {data_measure_small_files, 6, false}, {metadata_measure, 4, false},
};

/* For removing the dataset and writing the result. */
#define CLOSING_WEIGHT 4.0

static const char *const measurements[][2] = {
    {"write", "Write, synced"},
    {"read_cold", "Read, cold"},
    {"read_fetch", "Read, cold, unchecked"},
    {"read_direct", "Read, direct"},
    {"small_files", "Small files, cold"},
    {"decode_ceiling", "Decode, from memory"},
    {"harness_ceiling", "Parse, from memory"},
    {"pipeline", "Whole pipeline, cold"},
};

static bool result_begin(Session *session, Error *error)
{
    const QualifyRequest *request = session->request;
    Json *result = session->result = result_start("qualify", session->job->command_line);
    const char *unmeasured = request->target ? NOT_ASKED : NO_TIME;
    result_put_status(result, error);
    json_put_bool(result, "kept", false);
    json_put_string(result, "folder", request->folder);
    json_put_number(result, "budget_seconds", session->budget_seconds);
    json_put_bool(result, "flushed", session->job->site.flush_command[0] != '\0');
    json_put_number(result, "utilization_goal", UTILIZATION_GOAL);
    json_put(result, "workload",
             workload_to_json(request->target && request->target->job_count
                                  ? &request->target->jobs[0].workload
                                  : request->workload));
    for (const char *const *key =
             (const char *const[]){"summary", "rate", "best_read", "paced", "run", NULL};
         *key; key++)
        json_put(result, *key, NULL);
    Json *list = json_put_object(result, "measurements");
    for (size_t i = 0; i < COUNT_OF(measurements); i++) {
        json_put_string(json_put_object(list, measurements[i][0]), "title", measurements[i][1]);
        session_record(session, measurements[i][0], NULL, unmeasured);
    }
    Json *epoch = json_put_object(result, "second_epoch");
    json_put(epoch, "gain", NULL);
    json_put_string(epoch, "reason", unmeasured);
    json_put_string(json_put_object(result, "metadata"), "reason", unmeasured);
    json_put_array(result, "read_grid");
    json_put(result, "accelerators", pace_describe_models(unmeasured));
    return json_put_array(result, "notes") || error_no_memory(error);
}

static void reasons_revise(Json *json)
{
    if (json_equals(json, "reason", NO_TIME))
        json_put_string(json, "reason", ENDED_EARLY);
}

static void result_finish(Session *session, const Error *error)
{
    Json *result = session->result;
    result_put_status(result, error);
    json_put_rounded(result, "seconds", clock_seconds(clock_now_ns() - session->start_ns));
    if (error->kind != ERROR_NONE) {
        reasons_revise(json_get(result, "second_epoch"));
        reasons_revise(json_get(result, "metadata"));
        JSON_FOR_EACH (measurement, json_get(result, "measurements"))
            reasons_revise(measurement);
        JSON_FOR_EACH (model, json_get(result, "accelerators")) {
            reasons_revise(json_get(model, "pipeline"));
            reasons_revise(json_get(model, "storage"));
        }
    }
    if (session->request->target) {
        signoff_conclude(session);
        return;
    }
    if (session->workload.read.shuffle_buffer < session->request->workload->read.shuffle_buffer)
        json_put_string(json_get(result, "notes"), NULL,
                        "To start quickly, the runs had almost no shuffle buffer.");
    qualify_conclude(result);
}

static bool steps_run(Session *session, Error *error)
{
    bool found = session->whole != NULL;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        double weights = CLOSING_WEIGHT;
        for (size_t later = i; later < COUNT_OF(steps); later++)
            weights += found && steps[later].run == data_generate ? 0 : steps[later].weight;
        double left = session->budget_seconds - session_elapsed(session, error);
        if (error->kind != ERROR_NONE)
            return false;
        bool affordable = left > 2 * (RUN_SECONDS_LEAST + session->overhead_seconds);
        /* A threshold on utilization would be missed for want of its run. */
        bool required =
            steps[i].required || (steps[i].run == pace_accelerators && session->request->pace);
        if ((found && steps[i].run == data_generate) || !(required || affordable))
            continue;
        if (!steps[i].run(session, fmax(left * steps[i].weight / weights, RUN_SECONDS_LEAST),
                          error))
            return false;
    }
    return true;
}

bool qualify_run(Job *job, const QualifyRequest *request, Error *error)
{
    Session session = {.job = job,
                       .request = request,
                       .start_ns = clock_now_ns(),
                       .budget_seconds = clock_seconds(request->budget_ns),
                       .least_read_bytes = NAN};
    session_adopt_workload(&session, request->workload);
    if (request->target)
        session.workload.checkpoint = (CheckpointSettings){0};
    bool surveyed = result_begin(&session, error) && data_survey(&session, error);
    interrupt_defer();
    if (surveyed && request->target) {
        signoff_begin(&session);
        signoff_run(&session, error);
    } else if (surveyed) {
        steps_run(&session, error);
    }
    interrupt_check(error);
    data_keep(&session);
    if (json_get(session.result, "hosts")) {
        result_finish(&session, error);
        request->deliver(request->context, session.result, error);
    }
    /* A missed threshold is less grave than storage that stops answering. */
    Error failure = {0};
    if (data_release(&session, &failure) && session.made_folder)
        store_remove_folder(request->folder);
    interrupt_resume();
    if (error->kind == ERROR_NONE || error->kind == ERROR_THRESHOLD) {
        if (!watchdog_check(&failure) || !interrupt_check(&failure))
            *error = failure;
    }
    json_free(session.result);
    return error->kind == ERROR_NONE;
}
