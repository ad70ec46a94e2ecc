#include "cli/operands.h"

#include "base/array.h"
#include "base/file.h"
#include "base/watchdog.h"
#include "console/console.h"
#include "dataset/manifest.h"
#include "model/result.h"

#include <stdlib.h>
#include <string.h>

static bool is_result(const char *path)
{
    const char *extension = strrchr(path_name(path), '.');
    if (!extension || strcmp(extension, ".json") != 0)
        return false;
    Json *result = result_load(path, &(Error){0});
    bool loaded = result != NULL;
    json_free(result);
    return loaded;
}

Dataset *operands_find_dataset(Job *job, const Invocation *invocation, Error *error)
{
    Error failure = {0};
    Dataset *dataset = job_find_dataset(job, invocation->operands, invocation->operand_count,
                                        &invocation->workload, &failure);
    if (dataset)
        return dataset;
    for (size_t i = 0;
         failure.kind == ERROR_DATA && watchdog_check(error) && i < invocation->operand_count;
         i++) {
        if (is_result(invocation->operands[i]))
            error_record(error, ERROR_DATA, 0,
                         "%s is a result, not a dataset; `feedbench report` shows it, and -w with "
                         "it repeats its settings on a dataset",
                         invocation->operands[i]);
    }
    error_record(error, failure.kind, 0, "%s", failure.message);
    return NULL;
}

bool operands_check_no_dataset(const Invocation *invocation, Error *error)
{
    for (size_t i = 0; i < invocation->operand_count; i++) {
        char *manifest = string_format("%s/" MANIFEST_NAME, invocation->operands[i]);
        bool is_dataset = manifest && store_stat(manifest, &(StoreStatus){0}) == 0;
        free(manifest);
        if (is_dataset)
            return error_set(error, ERROR_DATA,
                             "%s is a dataset, not a result; measure it first, with `feedbench run "
                             "DIR --json FILE`, and name that file",
                             invocation->operands[i]);
    }
    return true;
}

void operands_suggest_workload(const Invocation *invocation, const char *format)
{
    static const char *const fits[][3] = {
        {"files", "torchvision-folders", "PyTorch reads a folder of images"},
        {"webdataset", "torchvision-webdataset", "PyTorch reads WebDataset tars"},
        {"parquet", "torchvision-webdataset", "PyTorch streams shards of images"},
        {"lmdb", "torchvision-folders", "PyTorch reads images one by one"},
        {"tokens", "llm", "Megatron-LM reads tokens"},
    };
    if (*invocation->workload_name || invocation->workload.input.loose_files)
        return;
    for (size_t i = 0; i < COUNT_OF(fits); i++) {
        if (strcmp(format, fits[i][0]) == 0)
            console_note("The default workload imitates TensorFlow; -w %s reads as %s (see "
                         "`feedbench workloads`).",
                         fits[i][1], fits[i][2]);
    }
}
