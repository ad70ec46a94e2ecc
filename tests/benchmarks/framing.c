/* framing SHARD: the CPU time to frame, check and parse a plain shard's records from memory. */
#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "console/console.h"
#include "format/format.h"

#include <stdlib.h>

static bool shard_read(const Format *format, void *framer, const uint8_t *data, size_t size,
                       uint64_t *records, Error *error)
{
    static const FormatSettings settings = {.max_record_bytes = GIB};
    Sample sample;
    format->begin(framer, &settings, size, -1);
    for (size_t at = 0, consumed;;) {
        Frame frame;
        FrameEvent event = format->next(framer, data + at, size - at, &consumed, &frame, error);
        at += consumed;
        if (event == FRAME_MORE || event == FRAME_DAMAGED)
            return event == FRAME_MORE;
        if (event == FRAME_RECORD) {
            ++*records;
            continue;
        }
        if (frame.payload_bytes > size - at)
            return error_set(error, ERROR_DATA, "the shard is cut short");
        if (!format->check(data + at, frame.payload_bytes, error) ||
            !format->parse(&settings, data + at, frame.payload_bytes, &sample, error))
            return false;
        at += frame.payload_bytes;
    }
}

static bool shard_time(const Text *shard, void *framer, Error *error)
{
    const uint8_t *data = (const uint8_t *)shard->data;
    Container container;
    if (!format_detect(data, shard->length, &container) || container.compression)
        return error_set(error, ERROR_DATA, "not an uncompressed shard");
    uint64_t records = 0;
    uint64_t start_ns = clock_thread_cpu_ns();
    while (clock_thread_cpu_ns() - start_ns < NS_PER_SECOND)
        if (!shard_read(format_get(container.kind), framer, data, shard->length, &records, error))
            return false;
    printf("{\"records_per_cpu_second\": %.0f}\n",
           (double)records / clock_seconds(clock_thread_cpu_ns() - start_ns));
    return true;
}

int main(int count, char **arguments)
{
    Error error = {0};
    Text shard = {0};
    void *framer = malloc(format_state_bytes());
    if (count != 2 || !framer)
        error_record(&error, ERROR_USAGE, 0, "usage: framing SHARD");
    else if (file_read(arguments[1], GIB, &shard, &error))
        shard_time(&shard, framer, &error);
    if (error.kind)
        console_error(&error);
    free(framer);
    text_free(&shard);
    return (int)error.kind;
}
