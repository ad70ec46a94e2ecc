/* The folders that a qualification writes in. */
#include "study/qualify/session.h"

#include "base/clock.h"
#include "base/units.h"
#include "console/console.h"
#include "store/leftovers.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define KEPT_PREFIX "feedbench-dataset-"

static bool folder_survey(Session *session, Error *error)
{
    const char *folder = session->request->folder;
    StoreStatus status = {.kind = STORE_FOLDER};
    int failure = store_abilities(folder)->folders ? store_stat(folder, &status) : 0;
    if (failure == ENOENT) {
        failure = store_make_folder(folder);
        session->made_folder = !failure;
    }
    if (failure)
        return error_system(error, failure, "%s: the folder is missing, and cannot be made",
                            folder);
    if (!session->made_folder && status.kind != STORE_FOLDER)
        return error_set(error, ERROR_USAGE, "%s is no folder; qualify takes the folder to assess",
                         folder);
    leftovers_warn(folder, HIDDEN_PREFIX);
    failure = store_check_writable(folder);
    Error refusal = {0};
    if (failure)
        error_record(&refusal, ERROR_DATA, failure, "%s: the folder is not writable", folder);
    session_sort_failure(&refusal, &session->unwritable, error);
    return error->kind == ERROR_NONE;
}

bool scratch_survey(Session *session, Error *error)
{
    if (cluster_is_leader())
        folder_survey(session, error);
    return cluster_broadcast(&session->unwritable, sizeof session->unwritable, error);
}

static void progress_show(void *context, uint64_t done_bytes, uint64_t total_bytes, double seconds)
{
    console_progress("[%s] %s of %s  %s", (const char *)context,
                     units_bytes((double)done_bytes).text, units_bytes((double)total_bytes).text,
                     units_byte_rate((double)done_bytes / seconds).text);
}

static bool scratch_name(const Session *session, ScratchDataset *scratch, Error *error)
{
    bool kept = scratch == &session->generated && session->request->keep_dataset;
    int length =
        snprintf(scratch->folder, PATH_MAX, "%s/%s%x-%x", session->request->folder,
                 kept ? KEPT_PREFIX : HIDDEN_PREFIX, (unsigned)getpid(), (unsigned)clock_now_ns());
    if (length >= PATH_MAX)
        error_system(error, ENAMETOOLONG, "%.200s", session->request->folder);
    return cluster_broadcast(scratch->folder, PATH_MAX, error);
}

bool scratch_write(Session *session, ScratchDataset *scratch, const DatasetShape *shape,
                   const char *label, double seconds, Error *error)
{
    GenerateRequest request = {.folder = scratch->folder,
                               .shape = *shape,
                               .seed = session->workload.run.seed + session->runs++,
                               .budget_ns = (uint64_t)(seconds * 1e9),
                               .progress = progress_show,
                               .progress_context = (void *)label};
    bool written = scratch_name(session, scratch, error) &&
                   job_generation_prepare(session->job, &request, &scratch->generation, error) &&
                   job_generation_write(&scratch->generation, error);
    console_progress_clear();
    return written;
}

/* The budget may have cut the writing short. */
Dataset *scratch_find(const Session *session, const ScratchDataset *scratch, Error *error)
{
    const InputSettings *input = &session->workload.input;
    DatasetQuery query = {
        .split = "", .format = &input->format, .allow_partial = true, .access = input->access};
    Dataset *dataset = dataset_find(&(const char *){scratch->folder}, 1, &query, error);
    if (cluster_agree(error))
        return dataset;
    dataset_free(dataset);
    return NULL;
}

void scratch_remove(const Session *session, ScratchDataset *scratch)
{
    Error error = {0};
    if (scratch->generation.generation && cluster_is_leader()) {
        if (!generation_remove(scratch->generation.generation, &error))
            console_warn("%s; remove %s by hand", error.message, scratch->folder);
        else if (store_abilities(session->request->folder)->folders)
            store_remove_folder(scratch->folder); /* if writing failed before it was claimed */
    }
    generation_destroy(scratch->generation.generation);
    scratch->generation.generation = NULL;
}

double scratch_fit(const Session *session, double bytes, Error *error)
{
    StoreSpace space;
    if (store_space(session->request->folder, &space) == 0)
        bytes = fmin(bytes, (double)space.free_bytes / 2);
    cluster_broadcast(&bytes, sizeof bytes, error);
    return bytes;
}
