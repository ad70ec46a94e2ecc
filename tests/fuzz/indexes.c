/* Token files, and the index files and scans of streams. The input is a byte that chooses the
 * format, the size of the index file in two bytes, that file, and the shard. */
#include "indexed.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const FormatKind kinds[] = {FORMAT_TOKENS, FORMAT_TOKENS, FORMAT_TFRECORD,
                                       FORMAT_WEBDATASET};
    MemoryFiles files = {.shard = {data, size}};
    Bytes choice;
    if (!wire_take(&files.shard, 3, &choice) ||
        !wire_take(&files.shard, data[1] | (unsigned)data[2] << 8, &files.beside))
        return 0;
    format_recognize("a.bin", files.shard.data, MIN(files.shard.size, FORMAT_DETECT_BYTES),
                     &(Container){0});
    indexed_check(kinds[data[0] % 4],
                  (FormatSettings){.max_record_bytes = 1 << 20, .sequence_length = data[0] / 4U},
                  data[0] % 4 == 0 ? ACCESS_STREAM : ACCESS_RANDOM, files);
    return 0;
}
