/* cJSON's printer passes invalid UTF-8 through and rounds integers above 10^15. */
#include "json/json.h"

#include "base/file.h"
#include "base/numbers.h"

#include <math.h>

static void string_print(const char *string, Text *text)
{
    text_append(text, "\"");
    while (*string) {
        uint32_t point;
        size_t length = utf8_decode(string, &point);
        if (length == 0)
            text_append(text, "\\ufffd");
        else if (point == '"' || point == '\\')
            text_format(text, "\\%c", (char)point);
        else if (code_point_controls(point))
            text_format(text, "\\u%04x", point);
        else
            text_append_bytes(text, string, length);
        string += length ? length : 1;
    }
    text_append(text, "\"");
}

static void number_print(double number, Text *text)
{
    if (number == floor(number) && fabs(number) < 1e19)
        text_format(text, "%.0f", number + 0.0);
    else if (isfinite(number))
        number_append_exact(text, number);
    else
        text_append(text, "null");
}

static bool spans_lines(const Json *json)
{
    JSON_FOR_EACH (child, json) {
        if (json_type(json) == JSON_OBJECT || json_first(child))
            return true;
    }
    return false;
}

static void value_print(const Json *json, bool indented, int depth, Text *text);

static void container_print(const Json *json, bool indented, int depth, Text *text)
{
    bool is_object = json_type(json) == JSON_OBJECT;
    bool lines = indented && spans_lines(json);
    text_append(text, is_object ? "{" : "[");
    JSON_FOR_EACH (child, json) {
        if (lines)
            text_format(text, "\n%*s", 2 * depth + 2, "");
        if (is_object) {
            string_print(json_key(child), text);
            text_append(text, indented ? ": " : ":");
        }
        value_print(child, indented, depth + 1, text);
        if (json_next(child))
            text_append(text, indented && !lines ? ", " : ",");
    }
    if (lines)
        text_format(text, "\n%*s", 2 * depth, "");
    text_append(text, is_object ? "}" : "]");
}

static void value_print(const Json *json, bool indented, int depth, Text *text)
{
    switch (json_type(json)) {
    case JSON_OBJECT:
    case JSON_ARRAY:
        container_print(json, indented, depth, text);
        break;
    case JSON_STRING:
        string_print(json_string(json, "", ""), text);
        break;
    case JSON_NUMBER:
        number_print(json_number(json, ""), text);
        break;
    case JSON_BOOL:
        text_append(text, json_is_true(json, "") ? "true" : "false");
        break;
    case JSON_NULL:
    case JSON_MISSING:
        text_append(text, "null");
        break;
    }
}

void json_print(const Json *json, bool indented, Text *text)
{
    text->failed |= json_lost_members();
    value_print(json, indented, 0, text);
    if (indented)
        text_append(text, "\n");
}

void json_describe(const Json *json, Text *text)
{
    if (json_type(json) == JSON_STRING)
        text_append(text, json_string(json, "", ""));
    else if (json_type(json) == JSON_NULL || json_type(json) == JSON_MISSING)
        text_append(text, "none");
    else
        json_print(json, false, text);
}

bool json_save(const Json *json, const char *path, Error *error)
{
    Text text = {0};
    json_print(json, true, &text);
    bool saved =
        text.failed ? error_no_memory(error) : file_replace(path, text.data, text.length, error);
    text_free(&text);
    return saved;
}
