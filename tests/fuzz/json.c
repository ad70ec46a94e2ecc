/* Whatever is accepted prints as JSON that is accepted too. */
#include "json/json.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error = {0};
    Json *json = json_parse((const char *)data, size, ERROR_DATA, &error);
    require(!json == !!error.kind);
    if (!json)
        return 0;
    Text text = {0};
    json_print(json, size % 2, &text);
    Json *again = json_parse(text_string(&text), text.length, ERROR_DATA, &error);
    require(again && json_length(again) == json_length(json));
    json_free(again);
    json_free(json);
    text_free(&text);
    return 0;
}
