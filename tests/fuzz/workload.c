/* Whatever is accepted is written as a workload that is accepted too. */
#include "model/workload.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error = {0};
    Json *json = json_parse((const char *)data, size, ERROR_USAGE, &error);
    Workload workload;
    if (json && workload_from_json(json, &workload, &error) &&
        workload_validate(&workload, &error)) {
        Json *written = workload_to_json(&workload);
        require(workload_from_json(written, &workload, &error));
        json_free(written);
    } else {
        require(error.kind);
    }
    json_free(json);
    return 0;
}
