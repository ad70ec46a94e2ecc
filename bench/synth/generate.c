#include "synth/generate.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/watchdog.h"
#include "synth/recipe.h"
#include "synth/write.h"

#include <errno.h>
#include <stdlib.h>

struct Generation {
    GenerateRequest request;
    DatasetPlan plan;
    Json *recipe;
    OutputFolder folder;
    bool made_folder;
    bool claimed;
    GenerateReport report;
};

Generation *generation_create(const GenerateRequest *request, Error *error)
{
    Generation *generation = malloc(sizeof *generation);
    if (!generation) {
        error_record(error, ERROR_DATA, 0, "out of memory");
        return NULL;
    }
    *generation = (Generation){.request = *request, .folder = {.path = request->folder}};
    const DatasetPlan *plan = &generation->plan;
    if (plan_make(&request->shape, request->source, request->seed, &generation->plan, error)) {
        generation->report.records = plan->shape.records;
        generation->report.record_bytes = plan->shape.record_bytes;
        generation->report.images = plan->shape.content == CONTENT_JPEG;
        generation->report.files = plan->files;
        generation->report.planned_bytes = plan_bytes(plan, 0, plan->files);
        generation->recipe = recipe_from_plan(plan);
        if (generation->recipe || error_no_memory(error))
            return generation;
    }
    generation_destroy(generation);
    return NULL;
}

void generation_destroy(Generation *generation)
{
    if (!generation)
        return;
    folder_unlock(&generation->folder);
    json_free(generation->recipe);
    plan_free(&generation->plan);
    free(generation);
}

const GenerateReport *generation_report(const Generation *generation)
{
    return &generation->report;
}

static Manifest manifest_begin(const Generation *generation)
{
    const DatasetShape *shape = &generation->plan.shape;
    return (Manifest){.recipe = generation->recipe,
                      .container = {shape->format, shape->compression},
                      .records = shape->records,
                      .bytes = generation->report.planned_bytes,
                      .label_sum = plan_label_sum(&generation->plan)};
}

/* Loads the folder's manifest, which must be of this recipe, and its ledger. Free both. */
static bool dataset_open(Generation *generation, Manifest **manifest, Ledger *ledger, Error *error)
{
    OutputFolder *folder = &generation->folder;
    if (!manifest_load(folder->path, manifest, error))
        return false;
    if (!*manifest)
        return error_set(error, ERROR_DATA,
                         "%s: " MANIFEST_NAME " is missing. Was it removed, or is this not the "
                         "same folder on every host?",
                         folder->path);
    if (!recipe_match(generation->recipe, (*manifest)->recipe, error))
        return error_wrap(error, "%s", folder->path);
    return ledger_load(ledger, &generation->plan, folder, *manifest, error);
}

static bool room_check(const Generation *generation, uint64_t bytes, uint64_t files, Error *error)
{
    enum { SPARE_FILES = 4 }; /* the manifest and the work folder */
    uint64_t folders = generation->report.found ? 0 : plan_class_folders(&generation->plan);
    return folder_check_room(generation->folder.path, bytes, files + folders + SPARE_FILES, error);
}

/* The manifest comes first, and never replaces one, so it says whose the later files are. */
static bool dataset_begin(Generation *generation, Error *error)
{
    const OutputFolder *folder = &generation->folder;
    const GenerateReport *report = &generation->report;
    if (!folder_check_unused(folder, &generation->plan, error) ||
        !room_check(generation, report->planned_bytes, report->files, error) ||
        !folder_tidy(folder, true, error) || !folder_add(folder, WORK_FOLDER, error))
        return false;
    Manifest manifest = manifest_begin(generation);
    generation->claimed = manifest_save_new(&manifest, folder->path, error);
    return generation->claimed;
}

static bool dataset_continue(Generation *generation, Manifest *manifest, const Inventory *inventory,
                             Error *error)
{
    const OutputFolder *folder = &generation->folder;
    GenerateReport *report = &generation->report;
    report->found_files = inventory->present_files;
    report->complete = manifest->complete && inventory->present_files == report->files;
    report->found = report->complete ? FOUND_FINISHED : FOUND_UNFINISHED;
    report->bytes = inventory->present_bytes;
    generation->claimed = true;
    if (!folder_tidy(folder, report->complete, error))
        return false;
    if (report->complete)
        return true;
    bool lost_files = manifest->complete;
    manifest->complete = false;
    return room_check(generation, inventory->missing_bytes, report->files - report->found_files,
                      error) &&
           folder_add(folder, WORK_FOLDER, error) &&
           (!lost_files || manifest_save(manifest, folder->path, error));
}

static bool dataset_resume(Generation *generation, Error *error)
{
    Manifest *manifest = NULL;
    Ledger ledger = {0};
    Inventory inventory = {.file_count = generation->plan.files};
    bool done = dataset_open(generation, &manifest, &ledger, error) &&
                inventory_take(&inventory, &ledger, false, error) &&
                dataset_continue(generation, manifest, &inventory, error);
    free(inventory.present);
    ledger_free(&ledger);
    manifest_free(manifest);
    return done;
}

typedef bool FolderAction(const OutputFolder *folder, const char *name, Error *error);

static bool classes_visit(const Generation *generation, FolderAction *action, Error *error)
{
    for (uint64_t label = 0; label < plan_class_folders(&generation->plan); label++) {
        char name[RECORD_CLASS_BYTES];
        plan_class_name(label, name);
        if (!action(&generation->folder, name, error))
            return false;
    }
    return true;
}

bool generation_prepare(Generation *generation, Error *error)
{
    OutputFolder *folder = &generation->folder;
    const GenerateReport *report = &generation->report;
    StoreStatus status;
    if (store_stat(folder->path, &status) != 0) {
        if (!room_check(generation, report->planned_bytes, report->files, error))
            return false;
        generation->made_folder = true;
    }
    if (!store_make_folders(folder->path, error) || !folder_lock(folder, error))
        return false;
    char path[PATH_MAX];
    int failure = store_stat(folder_path(folder, MANIFEST_NAME, path), &status);
    if (failure && failure != ENOENT)
        return error_system(error, failure, "%s: cannot open", path);
    if (!(failure ? dataset_begin : dataset_resume)(generation, error))
        return false;
    return report->complete ||
           (classes_visit(generation, folder_add, error) && folder_sync(folder, ".", error));
}

GeneratePart *generation_write(Generation *generation, unsigned index, unsigned count, Error *error)
{
    uint64_t first = share_start(generation->plan.files, index, count);
    Inventory inventory = {.first_file = first,
                           .file_count =
                               share_start(generation->plan.files, index + 1, count) - first};
    bool empty = generation->claimed && generation->report.found == FOUND_NOTHING;
    Manifest *manifest = NULL;
    Ledger ledger = {0};
    bool ready = dataset_open(generation, &manifest, &ledger, error);
    manifest_free(manifest);
    GeneratePart *part = ready && inventory_take(&inventory, &ledger, empty, error)
                             ? part_write(&generation->request, &ledger, &inventory, error)
                             : NULL;
    if (ready && !part && count == 1) /* other parts may still need their drafts */
        folder_tidy(&generation->folder, false, error);
    free(inventory.present);
    ledger_free(&ledger);
    return part;
}

static bool manifest_complete(const Generation *generation, const GeneratePart *const *parts,
                              size_t count, Error *error)
{
    const DatasetPlan *plan = &generation->plan;
    Manifest manifest = manifest_begin(generation);
    manifest.complete = true;
    manifest.bytes = generation->report.bytes;
    manifest.shard_count = plan_has_shards(plan) ? plan->files : 0;
    manifest.shards = calloc(manifest.shard_count + 1, sizeof *manifest.shards);
    if (!manifest.shards)
        return error_no_memory(error);
    for (size_t p = 0; p < count && manifest.shard_count > 0; p++) {
        for (uint64_t i = 0, file = parts[p]->first_file; i < parts[p]->file_count; i++, file++) {
            ManifestShard *shard = &manifest.shards[file];
            plan_file_name(plan, file, shard->name);
            shard->bytes = parts[p]->receipts[i].bytes;
            shard->crc32c = (uint32_t)parts[p]->receipts[i].crc32c;
            shard->records = plan_first_record(plan, file + 1) - plan_first_record(plan, file);
        }
    }
    bool done = manifest_save(&manifest, generation->folder.path, error);
    free(manifest.shards);
    return done;
}

bool generation_finish(Generation *generation, const GeneratePart *const *parts, size_t count,
                       Error *error)
{
    const OutputFolder *folder = &generation->folder;
    GenerateReport *report = &generation->report;
    if (report->found == FOUND_FINISHED)
        return true;
    uint64_t files = 0;
    report->bytes = 0;
    for (size_t i = 0; i < count; i++) {
        const GeneratePart *part = parts[i];
        files += part->present_files + part->written_files;
        report->bytes += part->present_bytes + part->written_bytes;
        report->written_files += part->written_files;
        report->written_bytes += part->written_bytes;
        report->startup_seconds = MAX(report->startup_seconds, clock_seconds(part->startup_ns));
        report->write_seconds = MAX(report->write_seconds, clock_seconds(part->write_ns));
    }
    /* The names must be durable before the manifest says so, and it before the journals go. */
    if (!classes_visit(generation, folder_sync, error) || !folder_sync(folder, ".", error))
        return false;
    if (files != report->files)
        return true;
    report->complete = manifest_complete(generation, parts, count, error) &&
                       folder_sync(folder, ".", error) && folder_tidy(folder, true, error);
    return report->complete;
}

static bool file_remove(const OutputFolder *folder, const char *name, Error *error)
{
    char path[PATH_MAX];
    int failure = store_remove(folder_path(folder, name, path));
    return !failure || error_system(error, failure, "%s: cannot remove", path);
}

static bool class_remove(const OutputFolder *folder, const char *name, Error *error)
{
    (void)error;
    char path[PATH_MAX];
    store_remove_folder(folder_path(folder, name, path)); /* it stays if it holds anything */
    return true;
}

typedef struct {
    const Ledger *ledger;
    Error error;
} Removal;

static void files_remove_each(void *context)
{
    Removal *removal = context;
    const Ledger *ledger = removal->ledger;
    for (uint64_t file = 0; file < ledger->plan->files; file++) {
        uint64_t bytes;
        Error not_ours = {0};
        if (!ledger_find(ledger, file, &bytes, &not_ours) || bytes == 0)
            continue;
        char name[PLAN_NAME_BYTES];
        plan_file_name(ledger->plan, file, name);
        if (!file_remove(ledger->folder, name, &removal->error))
            return;
    }
}

static bool files_remove(const Ledger *ledger, Error *error)
{
    Removal removal = {.ledger = ledger};
    if (!watchdog_run(files_remove_each, &removal))
        return error_system(error, ERROR_NUMBER_ABANDONED, "abandoned");
    return removal.error.kind == ERROR_NONE ||
           error_set(error, removal.error.kind, "%s", removal.error.message);
}

bool generation_remove(Generation *generation, Error *error)
{
    OutputFolder *folder = &generation->folder;
    Manifest *manifest = NULL;
    Ledger ledger = {0};
    bool done = !generation->claimed ||
                (dataset_open(generation, &manifest, &ledger, error) &&
                 files_remove(&ledger, error) && classes_visit(generation, class_remove, error) &&
                 folder_tidy(folder, true, error) && file_remove(folder, MANIFEST_NAME, error));
    ledger_free(&ledger);
    manifest_free(manifest);
    if (!done)
        return false;
    if (generation->made_folder && generation->claimed)
        store_remove_folder(folder->path); /* it stays if it holds anything */
    generation->claimed = false;
    return true;
}
