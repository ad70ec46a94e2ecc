/* Every trace reader, since the format is told by content. */
#include "trace/trace.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error = {0};
    Json *json = trace_analyze_memory("input", data, size, &(TraceSettings){0}, &error);
    require(!json == !!error.kind);
    json_free(json);
    return 0;
}
