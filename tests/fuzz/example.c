#include "format/example.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const FormatSettings settings[] = {
        {.image_key = ""},
        {.image_key = "image/filename", .label_key = "image/height"},
    };
    for (size_t i = 0; i < 2; i++) {
        Sample sample = {.label = -1};
        Error error = {0};
        bool parsed = example_parse(&settings[i], data, size, &sample, &error);
        require(parsed == !error.kind && sample.box_count <= FORMAT_BOX_LIMIT);
        if (parsed && sample.image)
            require(sample.image >= data && sample.image + sample.image_bytes <= data + size);
    }
    return 0;
}
