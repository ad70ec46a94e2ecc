#include "dataset/manifest.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error = {0};
    Json *json = json_parse((const char *)data, size, ERROR_DATA, &error);
    Manifest *manifest = json ? manifest_from_json(json, &error) : NULL;
    require(!manifest == !!error.kind);
    for (size_t i = 0; manifest && i < manifest->shard_count; i++)
        require(!strchr(manifest->shards[i].name, '/'));
    manifest_free(manifest);
    json_free(json);
    return 0;
}
