/* Every record and file of a dataset, as pure functions of its shape and seed. A change to what
 * they give needs a new RECIPE_GENERATOR. */
#pragma once

#include "format/write/wrapper.h"
#include "synth/pictures.h"

enum { PLAN_NAME_BYTES = 96 };

typedef struct {
    DatasetShape shape; /* resolved: records, shards and classes are the real ones */
    uint64_t seed;
    Pictures pictures; /* none for random content */
    uint64_t files;
    double stored_record_bytes; /* the mean, with the container and before compression */
} Plan;

/* Free the plan in any case. */
bool plan_make(const DatasetShape *shape, uint64_t seed, Plan *plan, Error *error);
void plan_free(Plan *plan);

void plan_record(const Plan *plan, uint64_t record, RecordFacts *facts);
uint64_t plan_content_seed(const Plan *plan, uint64_t record);

/* Of the labels as the format stores them. */
uint64_t plan_label_sum(const Plan *plan);

/* FILE may be plan->files, for the end of the last. */
uint64_t plan_first_record(const Plan *plan, uint64_t file);

/* A close estimate for the files from FIRST up to END, before compression. */
uint64_t plan_bytes(const Plan *plan, uint64_t first, uint64_t end);

/* Within the dataset's folder. */
void plan_file_name(const Plan *plan, uint64_t file, char name[PLAN_NAME_BYTES]);

/* The folders of FORMAT_FILES. */
uint64_t plan_class_folders(const Plan *plan);
void plan_class_name(uint64_t label, char name[RECORD_CLASS_BYTES]);

/* The start of share INDEX, when TOTAL things are dealt evenly into COUNT runs. */
static inline uint64_t share_start(uint64_t total, uint64_t index, uint64_t count)
{
    return (uint64_t)((unsigned __int128)total * index / count);
}
