#include "report/page/field.h"

#include "base/units.h"
#include "measure/bottleneck.h"
#include "measure/predict.h"

#include <math.h>
#include <time.h>

static const struct {
    Quantity (*format)(double value);
    const char *ending;
} units[] = {
    [AS_COUNT] = {units_count, ""},
    [AS_NUMBER] = {units_number, ""},
    [AS_PREDICTED] = {prediction_range, ""},
    [AS_IMAGE_RATE] = {units_number, " images/s"},
    [AS_SAMPLE_RATE] = {units_number, " samples/s"},
    [AS_MILLISECONDS] = {units_number, " ms"},
    [AS_TIMES] = {units_number, "×"},
    [AS_BYTES] = {units_bytes, ""},
    [AS_BYTES_BINARY] = {units_bytes_binary, ""},
    [AS_BYTE_RATE] = {units_byte_rate, ""},
    [AS_BANDWIDTH] = {units_bandwidth, ""},
    [AS_SECONDS] = {units_seconds, ""},
    [AS_PERCENT] = {units_percent, ""},
};

static bool field_is_text(const Field *field)
{
    return field->unit < AS_COUNT;
}

bool field_is_numeric(const Field *field)
{
    return !field_is_text(field) || field->unit == AS_QUANTITY;
}

bool field_is_known(const Field *field, const Json *source)
{
    const Json *value = json_get(source, field->path);
    JsonType type = json_type(value);
    if (field->unit == AS_INTERVAL)
        return isfinite(json_number(value, "low") + json_number(value, "high"));
    if (!field_is_text(field) || type == JSON_NUMBER)
        return isfinite(json_number(value, ""));
    return type == JSON_BOOL || *json_string(value, "", "") || json_length(value) > 0;
}

static void plain_format(const Json *value, Text *text)
{
    if (json_type(value) == JSON_STRING)
        text_append(text, json_string(value, "", ""));
    else if (json_type(value) == JSON_BOOL)
        text_append(text, json_is_true(value, "") ? "yes" : "no");
    else
        json_print(value, false, text);
}

static void list_format(const Json *list, Text *text)
{
    JSON_FOR_EACH (item, list) {
        if (json_type(list) == JSON_OBJECT)
            text_format(text, "%s ", json_key(item));
        plain_format(item, text);
        text_append(text, json_next(item) ? ", " : "");
    }
}

static void date_format(const char *started, Text *text)
{
    struct tm time = {0};
    char words[32];
    bool understood = strptime(started, "%Y-%m-%dT%H:%M:%SZ", &time) &&
                      strftime(words, sizeof words, "%Y-%m-%d %H:%M UTC", &time) > 0;
    text_append(text, understood ? words : started);
}

void field_format(const Field *field, const Json *source, Text *text)
{
    const Json *value = json_get(source, field->path);
    if (!field_is_known(field, source))
        text_append(text, "unknown");
    else if (field->unit == AS_INTERVAL)
        text_format(text, "%s to %s", units_number(json_number(value, "low")).text,
                    units_number(json_number(value, "high")).text);
    else if (!field_is_text(field))
        text_format(text, "%s%s", units[field->unit].format(json_number(value, "")).text,
                    units[field->unit].ending);
    else if (field->unit == AS_DATE)
        date_format(json_string(value, "", ""), text);
    else if (field->unit == AS_BOTTLENECK && json_type(value) == JSON_STRING)
        text_append(text, bottleneck_title(json_string(value, "", "")));
    else if (json_length(value) > 0)
        list_format(value, text);
    else
        plain_format(value, text);
}

void field_put(Json *parent, const char *key, const Field *field, const Json *source)
{
    Text text = {0};
    field_format(field, source, &text);
    json_put_string(parent, key, text_string(&text));
    text_free(&text);
}
