/* Detection, and whatever it finds behind a codec's header. */
#include "splits.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Container container = {FORMAT_TFRECORD, compression_detect(data, size)};
    size_t head = MIN(size, FORMAT_DETECT_BYTES);
    if (!format_detect(data, head, &container))
        format_detect_damaged(data, head, &container);
    splits_compare(container, data, size);
    return 0;
}
