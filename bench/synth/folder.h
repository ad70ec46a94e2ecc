/* The folder that a dataset goes into. A file is written in the hidden work folder, and takes its
 * real name only when it is whole and synced. Where nothing can be renamed, it is written in place.
 */
#pragma once

#include "store/store.h"
#include "synth/plan.h"

#include <limits.h>

#define WORK_FOLDER ".feedbench-work"
#define DRAFT_PREFIX "draft-"
#define JOURNAL_PREFIX "journal-"

typedef struct {
    const char *path;
    StoreFile locked;
} OutputFolder;

/* Returns PATH. The NAME "." is the folder itself. One that is too long comes out empty. */
const char *folder_path(const OutputFolder *folder, const char *name, char path[PATH_MAX]);

/* The lock may hold on this host alone; nothing but tidiness depends on it. */
bool folder_lock(OutputFolder *folder, Error *error);
void folder_unlock(OutputFolder *folder);

/* Refuses a folder with entries that PLAN's files would replace, or be read together with. */
bool folder_check_unused(const OutputFolder *folder, const DatasetPlan *plan, Error *error);

/* PATH need not exist yet. */
bool folder_check_room(const char *path, uint64_t bytes, uint64_t files, Error *error);

/* NAME may exist, as a real folder. */
bool folder_add(const OutputFolder *folder, const char *name, Error *error);

/* Whether files can be renamed there, by a trial with two unused names of the work folder. */
bool folder_can_rename(const OutputFolder *folder, const char *name, const char *other);

/* Says why NAME could not be created. */
bool folder_refuses(const OutputFolder *folder, const char *name, int failure, Error *error);

/* Renames a file, unless that would replace one. */
bool folder_publish(const OutputFolder *folder, const char *from, const char *to, Error *error);

/* Makes a file, or the entries of a folder, durable, and drops it from the page cache. */
bool folder_sync(const OutputFolder *folder, const char *name, Error *error);

/* Calls VISIT for each entry of the folder NAME, which need not exist. */
typedef bool FolderVisit(const OutputFolder *folder, const char *entry, void *context,
                         Error *error);
bool folder_visit(const OutputFolder *folder, const char *name, FolderVisit *visit, void *context,
                  Error *error);

/* Empties the work folder of drafts; with EVERYTHING, of journals too, and removes it. */
bool folder_tidy(const OutputFolder *folder, bool everything, Error *error);
