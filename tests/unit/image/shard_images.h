/* The images inside the shards of tests/data/tfrecord. */
#pragma once

#include "reference.h"

#include "format/format.h"

/* Indexes into "variants-00000-of-00001". */
enum { VARIANT_420 = 1, VARIANT_PROGRESSIVE = 8, VARIANT_RESTART = 9, VARIANT_PNG = 12 };
enum { VARIANT_COUNT = 16 };

static inline Text shard_image(const char *shard_name, size_t index)
{
    Text shard = reference_file("tfrecord", shard_name);
    const Format *format = format_get(FORMAT_TFRECORD);
    const FormatSettings settings = {.max_record_bytes = MIB};
    void *state = malloc(format_state_bytes());
    assert_non_null(state);
    format->begin(state, &settings, shard.length, -1);

    const uint8_t *bytes = (const uint8_t *)shard.data;
    Frame frame;
    size_t at = 0;
    for (size_t payloads = 0; payloads <= index;) {
        size_t used;
        FrameEvent event =
            format->next(state, bytes + at, shard.length - at, &used, &frame, &(Error){0});
        assert_true(event == FRAME_PAYLOAD || event == FRAME_RECORD);
        at += used + (event == FRAME_PAYLOAD ? frame.payload_bytes : 0);
        payloads += event == FRAME_PAYLOAD;
    }
    Sample sample = {0};
    assert_true(format->parse(&settings, bytes + at - frame.payload_bytes, frame.payload_bytes,
                              &sample, &(Error){0}));
    Text image = {0};
    if (sample.image)
        text_append_bytes(&image, sample.image, sample.image_bytes);
    free(state);
    text_free(&shard);
    return image;
}

static inline Text variant_image(size_t index)
{
    return shard_image("variants-00000-of-00001", index);
}

/* The first JPEG marker with this CODE. */
static inline uint8_t *find_marker(const Text *jpeg, uint8_t code)
{
    uint8_t *marker = memmem(jpeg->data, jpeg->length, (uint8_t[]){0xFF, code}, 2);
    assert_non_null(marker);
    return marker;
}
