#include "format/protobuf.h"

bool wire_skip_group(Bytes *input, uint64_t start_tag)
{
    uint64_t open[WIRE_GROUP_DEPTH_LIMIT] = {start_tag};
    for (size_t depth = 1; depth > 0;) {
        WireField field;
        if (!wire_token(input, &field))
            return false;
        if (wire_type(field.tag) == WIRE_GROUP_START) {
            if (depth == WIRE_GROUP_DEPTH_LIMIT)
                return false;
            open[depth++] = field.tag;
        } else if (wire_type(field.tag) == WIRE_GROUP_END &&
                   open[--depth] >> WIRE_TYPE_BITS != field.tag >> WIRE_TYPE_BITS) {
            return false;
        }
    }
    return true;
}
