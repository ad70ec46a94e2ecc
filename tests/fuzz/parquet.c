#include "indexed.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    indexed_check(FORMAT_PARQUET, (FormatSettings){.max_record_bytes = 1 << 20}, ACCESS_STREAM,
                  (MemoryFiles){.shard = {data, size}});
    return 0;
}
