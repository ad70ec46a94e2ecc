#include "format/write/example.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>

enum { LIST_BYTES = 1, LIST_FLOAT = 2, LIST_INT64 = 3 };

/* The tag and length of a field that holds SIZE bytes. */
static uint8_t *field_open(uint8_t *out, unsigned number, uint64_t size)
{
    *out++ = (uint8_t)(number << 3 | 2);
    return varint_put(out, size);
}

static uint64_t field_bytes(uint64_t size)
{
    uint8_t head[1 + VARINT_BYTES];
    return (uint64_t)(field_open(head, 1, size) - head) + size;
}

/* A map entry, up to its SIZE bytes of packed values or of one string. */
static uint8_t *feature_open(uint8_t *out, const char *key, unsigned list, uint64_t size)
{
    uint64_t list_bytes = size ? field_bytes(size) : 0;
    uint64_t feature_bytes = field_bytes(list_bytes);
    size_t key_bytes = strlen(key);
    out = field_open(out, 1, field_bytes(key_bytes) + field_bytes(feature_bytes));
    out = mempcpy(field_open(out, 1, key_bytes), key, key_bytes);
    out = field_open(field_open(out, 2, feature_bytes), list, list_bytes);
    return size ? field_open(out, 1, size) : out;
}

static uint8_t *string_put(uint8_t *out, const char *key, const char *string)
{
    size_t size = strlen(string);
    return mempcpy(feature_open(out, key, LIST_BYTES, size), string, size);
}

static uint8_t *integers_put(uint8_t *out, const char *key, uint64_t value, size_t times)
{
    uint8_t bytes[VARINT_BYTES];
    size_t size = (size_t)(varint_put(bytes, value) - bytes);
    out = feature_open(out, key, LIST_INT64, size * times);
    for (size_t i = 0; i < times; i++)
        out = mempcpy(out, bytes, size);
    return out;
}

static uint8_t *boxes_put(uint8_t *out, const RecordFacts *facts)
{
    static const char *const keys[] = {"image/object/bbox/ymin", "image/object/bbox/xmin",
                                       "image/object/bbox/ymax", "image/object/bbox/xmax"};
    for (size_t edge = 0; edge < 4; edge++) {
        out = feature_open(out, keys[edge], LIST_FLOAT, 4 * facts->box_count);
        for (size_t box = 0; box < facts->box_count; box++) {
            uint32_t bits;
            memcpy(&bits, &facts->boxes[box][edge], sizeof bits);
            bits = htole32(bits);
            out = mempcpy(out, &bits, sizeof bits);
        }
    }
    return out;
}

static uint8_t *imagenet_put(uint8_t *out, const RecordFacts *facts)
{
    char text[sizeof facts->key + 8];
    out = integers_put(out, "image/height", facts->height, 1);
    out = integers_put(out, "image/width", facts->width, 1);
    /* ImageNet's shards say this of grey pictures too. */
    out = integers_put(out, "image/channels", 3, 1);
    out = string_put(out, "image/colorspace", "RGB");
    out = string_put(out, "image/format", "JPEG");
    snprintf(text, sizeof text, "%s.JPEG", facts->key);
    out = string_put(out, "image/filename", text);
    if (facts->label >= 0) {
        uint64_t label = (uint64_t)facts->label + 1; /* these keys keep 0 for the background */
        out = integers_put(out, "image/class/label", label, 1);
        out = string_put(out, "image/class/synset", facts->class_name);
        out = string_put(out, "image/class/text", "noise");
        out = integers_put(out, "image/object/bbox/label", label, facts->box_count);
    }
    return feature_open(boxes_put(out, facts), "image/encoded", LIST_BYTES, facts->content_bytes);
}

static uint8_t *dlio_put(uint8_t *out, const RecordFacts *facts)
{
    out = integers_put(out, "size", facts->content_bytes, 1);
    if (facts->label >= 0)
        out = integers_put(out, "label", (uint64_t)facts->label, 1);
    return feature_open(out, "image", LIST_BYTES, facts->content_bytes);
}

size_t example_write_head(const RecordFacts *facts, uint8_t head[EXAMPLE_HEAD_BYTES])
{
    uint8_t features[EXAMPLE_HEAD_BYTES - 1 - VARINT_BYTES];
    size_t size = (size_t)((facts->width ? imagenet_put : dlio_put)(features, facts) - features);
    uint8_t *end = mempcpy(field_open(head, 1, size + facts->content_bytes), features, size);
    return (size_t)(end - head);
}
