/* Thrift's compact protocol, read in place. */
#pragma once

#include "format/protobuf.h"

enum { THRIFT_FIELDS = 16, THRIFT_DEPTH_LIMIT = 32 };

typedef enum {
    THRIFT_ABSENT,
    THRIFT_TRUE,
    THRIFT_FALSE,
    THRIFT_BYTE,
    THRIFT_I16,
    THRIFT_I32,
    THRIFT_I64,
    THRIFT_DOUBLE,
    THRIFT_BINARY,
    THRIFT_LIST,
    THRIFT_SET,
    THRIFT_MAP,
    THRIFT_STRUCT,
    THRIFT_UUID,
} ThriftType;

typedef struct {
    ThriftType type;
    ThriftType item_type; /* of a list */
    int64_t number;       /* an integer, or the length of a list; otherwise 0 */
    Bytes bytes;          /* a binary, a structure as encoded, or the items of a list */
} ThriftValue;

/* By field number. Higher numbers are passed over. */
typedef struct {
    ThriftValue field[THRIFT_FIELDS];
} ThriftStruct;

typedef enum { THRIFT_SOUND, THRIFT_CUT_SHORT, THRIFT_MALFORMED } ThriftOutcome;

/* Reads one structure, of at most VALUE_LIMIT values in all, and advances INPUT past it. */
ThriftOutcome thrift_read(Bytes *input, uint64_t value_limit, ThriftStruct *fields);

/* These two go into what thrift_read accepted. What is no structure opens as an empty one. */
void thrift_open(const ThriftValue *value, ThriftStruct *fields);

/* Takes the first item off LIST. False when there is none, or it is no list. */
bool thrift_item(ThriftValue *list, ThriftValue *item);

static inline int64_t zigzag_decode(uint64_t value)
{
    return (int64_t)(value >> 1 ^ (0 - (value & 1)));
}
