#include "format/example.h"

#include "base/array.h"
#include "format/container.h"
#include "format/protobuf.h"

#define TAG_FEATURES WIRE_TAG(1, WIRE_BYTES)
#define TAG_FEATURE_LISTS WIRE_TAG(2, WIRE_BYTES) /* of a SequenceExample */
#define TAG_STEP WIRE_TAG(1, WIRE_BYTES)
#define TAG_ENTRY WIRE_TAG(1, WIRE_BYTES)
#define TAG_ENTRY_KEY WIRE_TAG(1, WIRE_BYTES)
#define TAG_ENTRY_FEATURE WIRE_TAG(2, WIRE_BYTES)
#define TAG_BYTES_LIST WIRE_TAG(1, WIRE_BYTES)
#define TAG_FLOAT_LIST WIRE_TAG(2, WIRE_BYTES)
#define TAG_INT64_LIST WIRE_TAG(3, WIRE_BYTES)
#define TAG_LIST_CHUNK WIRE_TAG(1, WIRE_BYTES) /* one string, or packed numbers */
#define TAG_LIST_FLOAT WIRE_TAG(1, WIRE_FIXED32)
#define TAG_LIST_INT64 WIRE_TAG(1, WIRE_VARINT)

/* The features that matter. Of two that give the same thing, the earlier is preferred. */
typedef enum {
    SLOT_IMAGE_NAMED,
    SLOT_IMAGE_CLASSIC,
    SLOT_IMAGE_TFDS,
    SLOT_IMAGE_TUTORIAL,
    SLOT_LABEL_NAMED,
    SLOT_LABEL_CLASSIC,
    SLOT_LABEL_TFDS,
    SLOT_YMIN,
    SLOT_XMIN,
    SLOT_YMAX,
    SLOT_XMAX,
    SLOT_COUNT,
} Slot;

typedef struct {
    Bytes image_key;
    Bytes label_key;
    Bytes entries[SLOT_COUNT]; /* the last map entry with each key */
} Features;

/* One feature's values. Lists of one kind are joined; another kind replaces what came before. */
typedef struct {
    uint64_t list_tag;
    size_t count;
    Bytes first_string;
    uint64_t first_integer;
    Sample *sample; /* NULL, or where floats go: into column `edge` of its boxes */
    size_t edge;
    bool sequence; /* an entry holds a list of features, one for each step */
} Values;

static inline bool key_equals(Bytes key, Bytes name)
{
    return key.size == name.size && key.size > 0 && memcmp(key.data, name.data, name.size) == 0;
}

static inline Bytes key_from(const char *name)
{
    return (Bytes){(const uint8_t *)name, strlen(name)};
}

/* A chain and not a table, so that the compiler compares with constants. */
static Slot slot_find(const Features *features, Bytes key)
{
    if (key_equals(key, features->image_key))
        return SLOT_IMAGE_NAMED;
    if (key_equals(key, features->label_key))
        return SLOT_LABEL_NAMED;
    if (key_equals(key, key_from("image/encoded")))
        return SLOT_IMAGE_CLASSIC;
    if (key_equals(key, key_from("image")))
        return SLOT_IMAGE_TFDS;
    if (key_equals(key, key_from("image_raw")))
        return SLOT_IMAGE_TUTORIAL;
    if (key_equals(key, key_from("image/class/label")))
        return SLOT_LABEL_CLASSIC;
    if (key_equals(key, key_from("label")))
        return SLOT_LABEL_TFDS;
    if (key_equals(key, key_from("image/object/bbox/ymin")))
        return SLOT_YMIN;
    if (key_equals(key, key_from("image/object/bbox/xmin")))
        return SLOT_XMIN;
    if (key_equals(key, key_from("image/object/bbox/ymax")))
        return SLOT_YMAX;
    if (key_equals(key, key_from("image/object/bbox/xmax")))
        return SLOT_XMAX;
    return SLOT_COUNT;
}

static bool entry_index(Features *features, Bytes entry)
{
    Bytes key = {0};
    WireField field;
    for (Bytes rest = entry; rest.size > 0;) {
        if (!wire_field(&rest, &field))
            return false;
        if (field.tag == TAG_ENTRY_KEY)
            key = field.value;
    }
    Slot slot = slot_find(features, key);
    if (slot != SLOT_COUNT)
        features->entries[slot] = entry;
    return true;
}

static bool features_index(Features *features, Bytes example, uint64_t map_tag)
{
    WireField map;
    WireField entry;
    while (example.size > 0) {
        if (!wire_field(&example, &map))
            return false;
        while (map.tag == map_tag && map.value.size > 0)
            if (!wire_field(&map.value, &entry) ||
                (entry.tag == TAG_ENTRY && !entry_index(features, entry.value)))
                return false;
    }
    return true;
}

static bool floats_add(Values *values, Bytes packed)
{
    for (Bytes one; wire_take(&packed, sizeof(float), &one); values->count++) {
        uint32_t bits = load_le32(one.data);
        if (values->sample && values->count < FORMAT_BOX_LIMIT)
            memcpy(&values->sample->boxes[values->count][values->edge], &bits, sizeof bits);
    }
    return packed.size == 0;
}

static bool integers_add(Values *values, Bytes packed)
{
    for (uint64_t integer; packed.size > 0;) {
        if (!wire_varint(&packed, &integer))
            return false;
        if (values->count++ == 0)
            values->first_integer = integer;
    }
    return true;
}

static bool value_add(Values *values, const WireField *field)
{
    bool chunk = field->tag == TAG_LIST_CHUNK;
    if (values->list_tag == TAG_FLOAT_LIST && (chunk || field->tag == TAG_LIST_FLOAT))
        return floats_add(values, field->value);
    if (values->list_tag == TAG_INT64_LIST && (chunk || field->tag == TAG_LIST_INT64))
        return integers_add(values, field->value);
    if (values->list_tag == TAG_BYTES_LIST && chunk && values->count++ == 0)
        values->first_string = field->value;
    return true;
}

static bool feature_read(Values *values, Bytes feature)
{
    WireField list;
    WireField value;
    while (feature.size > 0) {
        if (!wire_field(&feature, &list))
            return false;
        if (list.tag != TAG_BYTES_LIST && list.tag != TAG_FLOAT_LIST && list.tag != TAG_INT64_LIST)
            continue;
        if (list.tag != values->list_tag)
            values->count = 0;
        values->list_tag = list.tag;
        while (list.value.size > 0)
            if (!wire_field(&list.value, &value) || !value_add(values, &value))
                return false;
    }
    return true;
}

static bool steps_read(Values *values, Bytes steps)
{
    for (WireField step; steps.size > 0;)
        if (!wire_field(&steps, &step) ||
            (step.tag == TAG_STEP && !feature_read(values, step.value)))
            return false;
    return true;
}

/* Leaves a count of 0 unless the feature is a list of the kind that LIST_TAG names. */
static bool entry_read(Values *values, Bytes entry, uint64_t list_tag)
{
    WireField field;
    while (entry.size > 0)
        if (!wire_field(&entry, &field) ||
            (field.tag == TAG_ENTRY_FEATURE &&
             !(values->sequence ? steps_read : feature_read)(values, field.value)))
            return false;
    if (values->list_tag != list_tag)
        values->count = 0;
    return true;
}

/* Reads the first slot from FIRST to LAST that has a value. */
static bool slots_read(const Features *features, Slot first, Slot last, uint64_t list_tag,
                       Values *values)
{
    for (Slot slot = first; slot <= last && values->count == 0; slot++)
        if (features->entries[slot].size > 0 &&
            !entry_read(values, features->entries[slot], list_tag))
            return false;
    return true;
}

/* Four lists that differ in length describe no boxes. */
static bool boxes_read(const Features *features, Sample *sample)
{
    size_t count = 0;
    for (Slot slot = SLOT_YMIN; slot <= SLOT_XMAX; slot++) {
        Values edges = {.sample = sample, .edge = slot - SLOT_YMIN};
        if (!slots_read(features, slot, slot, TAG_FLOAT_LIST, &edges))
            return false;
        count = slot == SLOT_YMIN || edges.count == count ? edges.count : 0;
    }
    sample->box_count = MIN(count, FORMAT_BOX_LIMIT);
    return true;
}

/* A video is a SequenceExample, with its frames in a feature list. To an Example that field is
 * unknown, and may hold anything. */
static void frames_read(Features *features, Bytes record, Slot last_image, Values *image)
{
    memset(features->entries, 0, sizeof features->entries);
    *image = (Values){.sequence = true};
    if (!features_index(features, record, TAG_FEATURE_LISTS) ||
        !slots_read(features, SLOT_IMAGE_NAMED, last_image, TAG_BYTES_LIST, image))
        image->count = 0;
}

bool example_parse(const FormatSettings *settings, const uint8_t *data, size_t size, Sample *sample,
                   Error *error)
{
    Features features = {key_from(settings->image_key), key_from(settings->label_key), {{0}}};
    Slot last_image = features.image_key.size ? SLOT_IMAGE_NAMED : SLOT_IMAGE_TUTORIAL;
    Slot last_label = features.label_key.size ? SLOT_LABEL_NAMED : SLOT_LABEL_TFDS;
    Values image = {0};
    Values label = {0};
    if (!features_index(&features, (Bytes){data, size}, TAG_FEATURES) ||
        !slots_read(&features, SLOT_IMAGE_NAMED, last_image, TAG_BYTES_LIST, &image) ||
        !slots_read(&features, SLOT_LABEL_NAMED, last_label, TAG_INT64_LIST, &label) ||
        !boxes_read(&features, sample))
        return error_set(
            error, ERROR_DATA,
            "the record is not a tf.train.Example; --until read takes records of any kind");
    if (image.count == 0)
        frames_read(&features, (Bytes){data, size}, last_image, &image);
    sample->more_frames = image.count > 1;
    sample->image = image.count ? image.first_string.data : NULL;
    sample->image_bytes = image.count ? image.first_string.size : 0;
    if (label.count)
        sample->label = (int64_t)label.first_integer;
    return true;
}
