/* The values of an LMDB file: pickles, msgpack and Caffe's Datum. */
#include "format/values.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    value_coding_find(data, size);
    for (ValueCoding coding = VALUE_BARE; coding <= VALUE_DATUM; coding++) {
        FormatSettings settings = {.value_coding = coding};
        Sample sample = {0};
        Error error = {0};
        if (value_parse(&settings, data, size, &sample, &error) && sample.image)
            require(sample.image >= data && sample.image + sample.image_bytes <= data + size);
    }
    return 0;
}
