/* Every record and file of a dataset, as pure functions of its shape and seed. A change to what
 * they give needs a new RECIPE_GENERATOR. */
#pragma once

#include "synth/packing.h"
#include "synth/pictures.h"

enum { PLAN_NAME_BYTES = SHARD_NAME_BYTES };

typedef struct {
    DatasetShape shape; /* resolved: records, shards and classes are the real ones */
    uint64_t seed;
    Pictures pictures; /* none for random content */
    Packing packing;
    unsigned token_bytes; /* 0 unless the content is tokens */
    uint64_t files;
    double stored_record_bytes; /* the mean, with the container and before compression */
} DatasetPlan;

/* SOURCE is NULL, or the files to pack. Free the plan in any case. */
bool plan_make(const DatasetShape *shape, const Dataset *source, uint64_t seed, DatasetPlan *plan,
               Error *error);
void plan_free(DatasetPlan *plan);

/* Or else each record is a file. */
bool plan_has_shards(const DatasetPlan *plan);

void plan_record(const DatasetPlan *plan, uint64_t record, RecordFacts *facts);
uint64_t plan_content_seed(const DatasetPlan *plan, uint64_t record);

/* Of the labels as the format stores them. */
uint64_t plan_label_sum(const DatasetPlan *plan);

/* FILE may be plan->files, for the end of the last. */
uint64_t plan_first_record(const DatasetPlan *plan, uint64_t file);

/* A close estimate for the files from FIRST up to END, before compression. */
uint64_t plan_bytes(const DatasetPlan *plan, uint64_t first, uint64_t end);

/* Within the dataset's folder. */
void plan_file_name(const DatasetPlan *plan, uint64_t file, char name[PLAN_NAME_BYTES]);

/* Where each record is a file. */
uint64_t plan_class_folders(const DatasetPlan *plan);
void plan_class_name(uint64_t label, char name[RECORD_CLASS_BYTES]);
