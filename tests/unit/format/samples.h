/* Reading the sample shards in tests/data. */
#pragma once

#include "unit.h"

#include "base/file.h"
#include "base/units.h"
#include "format/transcript.h"
#include "json/json.h"

enum { SPLIT_SEEDS = 40 };

static const FormatSettings default_settings = {.max_record_bytes = 1 << 20};

static inline Text sample_load(const char *folder, const char *name)
{
    char *path = string_format("tests/data/%s/%s", folder, name);
    Text bytes = {0};
    Error error = {0};
    assert_true(file_read(path, MIB, &bytes, &error));
    free(path);
    return bytes;
}

static inline Json *answers_load(const char *folder)
{
    Text text = sample_load(folder, "expected.json");
    Error error = {0};
    Json *answers = json_parse(text.data, text.length, ERROR_DATA, &error);
    assert_non_null(answers);
    text_free(&text);
    return answers;
}

/* Reads BYTES whole, and asserts that every seeded split into reads gives the same. */
static inline Transcript read_every_way(Container container, const FormatSettings *settings,
                                        const Text *bytes)
{
    Transcript whole;
    transcript_take(&whole, container, settings, bytes->data, bytes->length, 0);
    for (uint64_t seed = 1; seed <= SPLIT_SEEDS; seed++) {
        Transcript pieces;
        transcript_take(&pieces, container, settings, bytes->data, bytes->length, seed);
        assert_int_equal(pieces.count, whole.count);
        assert_int_equal(pieces.digest, whole.digest);
        assert_string_equal(pieces.damage.message, whole.damage.message);
    }
    return whole;
}

static inline bool bytes_detect(const Text *bytes, Container *container)
{
    return format_detect((const uint8_t *)bytes->data, MIN(bytes->length, FORMAT_DETECT_BYTES),
                         container);
}
