#include "json/json.h"

#include "base/file.h"

#include <cJSON.h>
#include <string.h>

typedef enum { ENCODING_UTF8, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG } Encoding;

/* JSON begins with an ASCII character, so UTF-16 shows even without a byte-order mark. */
static Encoding encoding_detect(const unsigned char *bytes, size_t size)
{
    if (size < 2)
        return ENCODING_UTF8;
    if ((bytes[0] == 0xFF && bytes[1] == 0xFE) || (bytes[0] && !bytes[1]))
        return ENCODING_UTF16_LITTLE;
    if ((bytes[0] == 0xFE && bytes[1] == 0xFF) || (!bytes[0] && bytes[1]))
        return ENCODING_UTF16_BIG;
    return ENCODING_UTF8;
}

static void utf8_append(Text *text, uint32_t point)
{
    static const unsigned char lead[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t length =
        1 + (size_t)(point >= 0x80) + (size_t)(point >= 0x800) + (size_t)(point >= 0x10000);
    unsigned char bytes[4];
    for (size_t i = length - 1; i > 0; i--, point >>= 6)
        bytes[i] = (unsigned char)(0x80 | (point & 0x3F));
    bytes[0] = (unsigned char)(lead[length] | point);
    text_append_bytes(text, bytes, length);
}

/* Not iconv, which a static binary cannot load. */
static void utf16_convert(const unsigned char *bytes, size_t size, bool little, Text *text)
{
    uint32_t high = 0;
    for (size_t i = 0; i + 1 < size; i += 2) {
        uint32_t unit = (uint32_t)bytes[i + little] << 8 | bytes[i + !little];
        if (unit >= 0xD800 && unit < 0xDC00) {
            high = unit;
            continue;
        }
        bool paired = high && unit >= 0xDC00 && unit < 0xE000;
        utf8_append(text, paired ? 0x10000 + ((high - 0xD800) << 10) + (unit - 0xDC00) : unit);
        high = 0;
    }
}

static void error_locate(Error *error, ErrorKind kind, const char *start, const char *place,
                         const char *cause)
{
    size_t line = 1;
    size_t column = 1;
    for (const char *at = start; at < place; at++) {
        if (*at == '\n' || (*at == '\r' && at[1] != '\n')) {
            line++;
            column = 1;
        } else if ((*at & 0xC0) != 0x80) {
            column++;
        }
    }
    error_record(error, kind, 0, "line %zu, column %zu: %s", line, column, cause);
}

typedef struct {
    const char *too_deep;     /* where nesting passes the limit */
    const char *escaped_zero; /* where cJSON would end a string early */
    bool unclosed;
} Outline;

static Outline outline_scan(const char *at)
{
    long depth = 0;
    bool in_string = false;
    for (; *at; at++) {
        if (in_string && *at == '\\' && strncmp(at + 1, "u0000", 5) == 0)
            return (Outline){.escaped_zero = at};
        if (in_string && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            in_string = !in_string;
        else if (!in_string && (*at == '[' || *at == '{') && ++depth > JSON_DEPTH_LIMIT)
            return (Outline){.too_deep = at};
        else if (!in_string && (*at == ']' || *at == '}'))
            depth--;
    }
    return (Outline){.unclosed = depth > 0};
}

/* cJSON points one character past the place where it wanted a key. */
static const char *syntax_place(const char *start, const char *place)
{
    const char *before = place - (place > start);
    const char *previous = before;
    while (previous > start && strchr(" \t\r\n", previous[-1]))
        previous--;
    bool wanted_key = previous > start && strchr("{,", previous[-1]) && !strchr(" \t\r\n", *before);
    return wanted_key ? before : place;
}

static const char *syntax_cause(const char *start, const char *place, bool unclosed)
{
    if (!start[strspn(start, " \t\r\n")])
        return "the file is empty";
    if (*place == '/' || *place == '#')
        return "not valid JSON: it has no comments";
    if (*place == '\'' || strncmp(place, "\xE2\x80", 2) == 0)
        return "not valid JSON: strings take straight double quotes";
    if (unclosed)
        return "not valid JSON: a bracket or quote is never closed; is the file cut short?";
    if (*place == '}' || *place == ']')
        return "not valid JSON: a value is missing, or a comma follows the last one";
    return "not valid JSON: look for a missing comma, colon or double quote";
}

static Json *utf8_parse(const char *start, size_t size, ErrorKind kind, Error *error)
{
    if (size >= 3 && memcmp(start, "\xEF\xBB\xBF", 3) == 0) {
        start += 3;
        size -= 3;
    }
    if (strlen(start) < size) {
        error_locate(error, kind, start, start + strlen(start), "not JSON: it holds a zero byte");
        return NULL;
    }
    Outline outline = outline_scan(start);
    if (outline.too_deep) {
        error_locate(error, kind, start, outline.too_deep, "nested deeper than the limit");
        error_append(error, " of %d levels", JSON_DEPTH_LIMIT);
        return NULL;
    }
    if (outline.escaped_zero) {
        error_locate(error, kind, start, outline.escaped_zero, "a string cannot hold a zero byte");
        return NULL;
    }
    const char *end = start;
    Json *json = cJSON_ParseWithOpts(start, &end, true);
    if (!json) {
        end = syntax_place(start, end);
        error_locate(error, kind, start, end, syntax_cause(start, end, outline.unclosed));
    }
    return json;
}

Json *json_parse(const char *bytes, size_t size, ErrorKind kind, Error *error)
{
    const unsigned char *raw = (const unsigned char *)bytes;
    Encoding encoding = encoding_detect(raw, size);
    Text text = {0};
    if (encoding == ENCODING_UTF8)
        text_append_bytes(&text, bytes, size);
    else
        utf16_convert(raw, size, encoding == ENCODING_UTF16_LITTLE, &text);
    Json *json = NULL;
    if (text.failed)
        error_no_memory(error);
    else
        json = utf8_parse(text_string(&text), text.length, kind, error);
    text_free(&text);
    return json;
}

Json *json_load(const char *path, size_t limit_bytes, ErrorKind kind, Error *error)
{
    Text text = {0};
    Error failure = {0};
    Json *json = NULL;
    if (file_read(path, limit_bytes, &text, &failure)) {
        json = json_parse(text.data, text.length, kind, &failure);
        error_prefix(&failure, "%s", path);
    }
    if (!json)
        error_record(error, kind, 0, "%s", failure.message);
    text_free(&text);
    return json;
}
