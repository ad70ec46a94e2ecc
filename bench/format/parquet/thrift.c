#include "format/parquet/thrift.h"

typedef struct {
    Bytes input;
    uint64_t values_left;
    bool cut_short;
} ThriftReader;

static bool value_read(ThriftReader *reader, ThriftType type, unsigned depth, ThriftValue *value);

static bool bytes_take(ThriftReader *reader, uint64_t size, Bytes *taken)
{
    reader->cut_short = size > reader->input.size;
    return wire_take(&reader->input, size, taken);
}

static bool varint_take(ThriftReader *reader, uint64_t *number)
{
    enum { VARINT_MOST_BYTES = 10 };
    bool near_end = reader->input.size < VARINT_MOST_BYTES;
    bool sound = wire_varint(&reader->input, number);
    reader->cut_short = !sound && near_end;
    return sound;
}

/* A field's type holds its truth, but an item's truth takes a byte. */
static ThriftType item_type(unsigned nibble)
{
    return nibble == THRIFT_TRUE || nibble == THRIFT_FALSE ? THRIFT_BYTE : (ThriftType)nibble;
}

// NOLINTBEGIN(misc-no-recursion): THRIFT_DEPTH_LIMIT bounds it
static bool struct_read(ThriftReader *reader, unsigned depth, ThriftStruct *fields)
{
    Bytes header;
    for (uint64_t id = 0; bytes_take(reader, 1, &header);) {
        if (header.data[0] == 0)
            return true;
        id += header.data[0] >> 4;
        if (header.data[0] >> 4 == 0) {
            if (!varint_take(reader, &id))
                return false;
            id = (uint64_t)zigzag_decode(id);
        }
        ThriftValue value;
        if (!value_read(reader, (ThriftType)(header.data[0] & 15), depth, &value))
            return false;
        if (fields && id < THRIFT_FIELDS)
            fields->field[id] = value;
    }
    return false;
}

static bool list_read(ThriftReader *reader, unsigned depth, ThriftValue *list)
{
    Bytes header;
    if (!bytes_take(reader, 1, &header))
        return false;
    uint64_t count = header.data[0] >> 4;
    if (count == 15 && !varint_take(reader, &count))
        return false;
    list->item_type = item_type(header.data[0] & 15);
    list->number = (int64_t)count;
    list->bytes = reader->input;
    for (ThriftValue item; count > 0; count--)
        if (!value_read(reader, list->item_type, depth, &item))
            return false;
    list->bytes.size -= reader->input.size;
    return true;
}

static bool map_skip(ThriftReader *reader, unsigned depth)
{
    uint64_t count;
    Bytes types;
    if (!varint_take(reader, &count) || !bytes_take(reader, count > 0, &types))
        return false;
    for (ThriftValue item; count > 0; count--)
        if (!value_read(reader, item_type(types.data[0] >> 4), depth, &item) ||
            !value_read(reader, item_type(types.data[0] & 15), depth, &item))
            return false;
    return true;
}

static bool value_read(ThriftReader *reader, ThriftType type, unsigned depth, ThriftValue *value)
{
    if (depth == THRIFT_DEPTH_LIMIT || reader->values_left-- == 0)
        return false;
    *value = (ThriftValue){.type = type};
    uint64_t number;
    switch (type) {
    case THRIFT_TRUE:
    case THRIFT_FALSE:
        return true;
    case THRIFT_BYTE:
        return bytes_take(reader, 1, &value->bytes);
    case THRIFT_DOUBLE:
        return bytes_take(reader, 8, &value->bytes);
    case THRIFT_UUID:
        return bytes_take(reader, 16, &value->bytes);
    case THRIFT_I16:
    case THRIFT_I32:
    case THRIFT_I64:
        if (!varint_take(reader, &number))
            return false;
        value->number = zigzag_decode(number);
        return true;
    case THRIFT_BINARY:
        return varint_take(reader, &number) && bytes_take(reader, number, &value->bytes);
    case THRIFT_LIST:
    case THRIFT_SET:
        return list_read(reader, depth + 1, value);
    case THRIFT_MAP:
        return map_skip(reader, depth + 1);
    case THRIFT_STRUCT:
        value->bytes = reader->input;
        if (!struct_read(reader, depth + 1, NULL))
            return false;
        value->bytes.size -= reader->input.size;
        return true;
    default:
        return false;
    }
}
// NOLINTEND(misc-no-recursion)

ThriftOutcome thrift_read(Bytes *input, uint64_t value_limit, ThriftStruct *fields)
{
    ThriftReader reader = {*input, value_limit, false};
    *fields = (ThriftStruct){0};
    if (!struct_read(&reader, 0, fields))
        return reader.cut_short ? THRIFT_CUT_SHORT : THRIFT_MALFORMED;
    *input = reader.input;
    return THRIFT_SOUND;
}

void thrift_open(const ThriftValue *value, ThriftStruct *fields)
{
    Bytes input = value->type == THRIFT_STRUCT ? value->bytes : (Bytes){0};
    thrift_read(&input, UINT64_MAX, fields);
}

bool thrift_item(ThriftValue *list, ThriftValue *item)
{
    ThriftReader reader = {list->bytes, UINT64_MAX, false};
    if (list->type != THRIFT_LIST || list->number == 0 ||
        !value_read(&reader, list->item_type, 0, item))
        return false;
    list->bytes = reader.input;
    list->number--;
    return true;
}
