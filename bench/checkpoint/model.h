/* The models that --model names, from workloads/models. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    char title[64]; /* "" where only the size is known */
    uint64_t bytes; /* of one whole checkpoint */
    unsigned ranks; /* that train it, or 0 where that is not known */
} CheckpointModel;

/* NAME is a built-in such as llama3-70b, or a count of parameters such as 13B. The count of a
 * built-in gives that one. Errors are ERROR_USAGE. */
bool checkpoint_model_find(const char *name, CheckpointModel *model, Error *error);

/* What WRITERS of the model's ranks write. As many as it has, or more, write all of it. */
uint64_t checkpoint_model_share(const CheckpointModel *model, unsigned writers);
