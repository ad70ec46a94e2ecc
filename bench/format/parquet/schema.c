#include "format/parquet/schema.h"

#include "base/array.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { SCHEMA_DEPTH_LIMIT = 64, COLUMN_LIMIT = 100000, CHOICES_SHOWN = 12 };

typedef struct {
    SchemaColumn column;
    bool repeated;
    bool annotated; /* text, a decimal, a date: anything but bare bytes */
} Leaf;

typedef struct {
    Leaf *leaves;
    size_t count;
    size_t capacity;
} Schema;

/* How well a leaf suits, under the name that the user gave or "". 0 for not at all. */
typedef unsigned LeafRank(const Leaf *leaf, const char *key);

static bool schema_read(ThriftValue elements, Schema *schema, Error *error)
{
    enum { TYPE = 1, REPETITION = 3, NAME, CHILDREN, CONVERTED_TYPE, LOGICAL_TYPE = 10 };
    enum { REQUIRED, OPTIONAL, REPEATED };
    struct {
        Leaf group;
        int64_t children_left;
    } open[SCHEMA_DEPTH_LIMIT] = {{.children_left = 1}};
    size_t depth = 0;
    for (ThriftValue item; thrift_item(&elements, &item);) {
        while (depth > 0 && open[depth].children_left == 0)
            depth--;
        if (open[depth].children_left-- == 0)
            return error_set(error, ERROR_DATA, "its schema is damaged");
        ThriftStruct element;
        thrift_open(&item, &element);
        const ThriftValue *field = element.field;
        Leaf leaf = open[depth].group;
        if (depth > 0) { /* the root has no part in a path or a level */
            size_t length = strlen(leaf.column.path);
            snprintf(leaf.column.path + length, FORMAT_KEY_BYTES - length, "%s%.*s",
                     length ? "." : "", (int)MIN(field[NAME].bytes.size, FORMAT_KEY_BYTES),
                     field[NAME].bytes.size ? (const char *)field[NAME].bytes.data : "");
            leaf.column.defined_level += field[REPETITION].number != REQUIRED;
            leaf.repeated |= field[REPETITION].number == REPEATED;
        }
        if (field[CHILDREN].number > 0 || field[TYPE].type == THRIFT_ABSENT) {
            if (++depth == SCHEMA_DEPTH_LIMIT)
                return error_set(error, ERROR_DATA, "its schema nests over %d deep",
                                 SCHEMA_DEPTH_LIMIT - 1);
            open[depth].group = leaf;
            open[depth].children_left = MAX(field[CHILDREN].number, 0);
            continue;
        }
        if (schema->count == COLUMN_LIMIT)
            return error_set(error, ERROR_DATA, "it has over %d columns", COLUMN_LIMIT);
        leaf.column.found = true;
        leaf.column.number = schema->count;
        leaf.column.type = (ParquetType)(field[TYPE].number & 0xFF);
        leaf.annotated = field[CONVERTED_TYPE].type || field[LOGICAL_TYPE].type;
        if (!array_reserve(&schema->leaves, &schema->capacity, schema->count + 1, sizeof leaf))
            return error_no_memory(error);
        schema->leaves[schema->count++] = leaf;
    }
    return true;
}

/* Whether the leaf is NAME, or lies in a structure of that name. */
static bool leaf_is_under(const Leaf *leaf, const char *name)
{
    const char *path = leaf->column.path;
    size_t length = strlen(name);
    return strncasecmp(path, name, length) == 0 && (!path[length] || path[length] == '.');
}

static bool leaf_is_under_any(const Leaf *leaf, const char *const *names)
{
    while (*names && !leaf_is_under(leaf, *names))
        names++;
    return *names != NULL;
}

static bool leaf_is_binary(const Leaf *leaf)
{
    return leaf->column.type == PARQUET_BYTE_ARRAY;
}

static bool leaf_is_integer(const Leaf *leaf)
{
    return leaf->column.type == PARQUET_INT32 || leaf->column.type == PARQUET_INT64;
}

static unsigned image_rank(const Leaf *leaf, const char *key)
{
    static const char *const usual[] = {"image", "img", "jpg", "jpeg", "png", "webp", NULL};
    if (!leaf_is_binary(leaf))
        return 0;
    if (!key[0])
        return leaf->annotated ? 0 : leaf->repeated ? 1 : leaf_is_under_any(leaf, usual) ? 3 : 2;
    if (strcmp(leaf->column.path, key) == 0)
        return 3;
    return !leaf_is_under(leaf, key) ? 0 : leaf->annotated ? 1 : 2;
}

static unsigned label_rank(const Leaf *leaf, const char *key)
{
    static const char *const usual[] = {"cls", "class", "class_id", "target", NULL};
    if (!leaf_is_integer(leaf) || leaf->repeated)
        return 0;
    if (key[0])
        return strcmp(leaf->column.path, key) == 0 ? 2 : leaf_is_under(leaf, key);
    if (strcasecmp(leaf->column.path, "label") == 0)
        return 2;
    return strcasestr(leaf->column.path, "label") || leaf_is_under_any(leaf, usual);
}

/* Sets *BEST to a leaf of the highest rank, or NULL. Returns how many share that rank. */
static size_t leaves_rank(const Schema *schema, LeafRank *rank, const char *key, const Leaf **best)
{
    size_t ties = 0;
    unsigned highest = 0;
    *best = NULL;
    for (const Leaf *leaf = schema->leaves; leaf && leaf < schema->leaves + schema->count; leaf++) {
        unsigned own = rank(leaf, key);
        if (own > highest) {
            highest = own;
            *best = leaf;
            ties = 0;
        }
        ties += own > 0 && own == highest;
    }
    return ties;
}

/* Ends the error with the columns that FLAG could name. */
static bool choices_name(const Schema *schema, bool (*suits)(const Leaf *), const char *flag,
                         Error *error)
{
    size_t count = 0;
    for (size_t i = 0; i < schema->count; i++) {
        const Leaf *leaf = &schema->leaves[i];
        if (!suits(leaf) || leaf->repeated || count++ > CHOICES_SHOWN)
            continue;
        if (count == 1)
            error_append(error, "; give %s one of", flag);
        error_append(error, "%s %s", count == 1 ? ":" : ",",
                     count > CHOICES_SHOWN ? "..." : leaf->column.path);
    }
    return false;
}

static bool image_choose(const Schema *schema, const char *key, SchemaColumn *image, Error *error)
{
    const Leaf *best;
    size_t ties = leaves_rank(schema, image_rank, key, &best);
    if (best && best->repeated) {
        error_record(error, ERROR_USAGE, 0,
                     "column %s holds its images in lists, which feedbench does not read",
                     best->column.path);
    } else if (best && ties == 1) {
        *image = best->column;
        return true;
    } else if (best) {
        error_record(error, ERROR_USAGE, 0, "several columns could hold the image");
    } else if (key[0]) {
        error_record(error, ERROR_USAGE, 0, "it has no column \"%s\" of bytes or text", key);
    } else {
        error_record(error, ERROR_USAGE, 0,
                     "no column holds images (a column of text can be read with --until parse)");
    }
    return choices_name(schema, leaf_is_binary, "--image-key", error);
}

static bool label_choose(const Schema *schema, const char *key, SchemaColumn *label, Error *error)
{
    const Leaf *best;
    size_t ties = leaves_rank(schema, label_rank, key, &best);
    *label = best ? best->column : (SchemaColumn){0};
    if (ties == 1 || (ties == 0 && !key[0]))
        return true;
    if (best)
        error_record(error, ERROR_USAGE, 0, "several columns could hold the label");
    else
        error_record(error, ERROR_USAGE, 0, "it has no column \"%s\" of whole numbers", key);
    return choices_name(schema, leaf_is_integer, "--label-key", error);
}

bool schema_choose(ThriftValue elements, const FormatSettings *settings, SchemaColumn *image,
                   SchemaColumn *label, Error *error)
{
    Schema schema = {0};
    bool done = schema_read(elements, &schema, error) &&
                image_choose(&schema, settings->image_key, image, error) &&
                label_choose(&schema, settings->label_key, label, error);
    free(schema.leaves);
    return done;
}
