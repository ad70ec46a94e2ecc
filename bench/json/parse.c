#include "json/json.h"

#include "base/file.h"
#include "json/watch.h"

#include <cJSON.h>
#include <errno.h>
#include <iconv.h>
#include <string.h>

/* As UCS-2, since a static binary cannot load iconv's module for UTF-16. The two differ only in
 * surrogates, which cJSON joins when they are given as escapes. */
static void utf16_convert(const char *bytes, size_t size, bool little, Text *text)
{
    iconv_t converter = iconv_open("UTF-8", little ? "UCS-2LE" : "UCS-2BE");
    if ((intptr_t)converter == -1) {
        text->failed = true;
        return;
    }
    for (char *in = (char *)bytes; size >= 2;) {
        char converted[4096];
        char *out = converted;
        size_t room = sizeof converted;
        bool surrogate = iconv(converter, &in, &size, &out, &room) == SIZE_MAX && errno == EILSEQ;
        text_append_bytes(text, converted, sizeof converted - room);
        if (surrogate) {
            text_format(text, "\\u%02x%02x", (uint8_t)in[little], (uint8_t)in[!little]);
            in += 2;
            size -= 2;
        }
    }
    iconv_close(converter);
}

void json_decode(const char *bytes, size_t size, Text *text)
{
    size_t mark = 0;
    if (size >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0)
        mark = 3;
    else if (size >= 2 && (memcmp(bytes, "\xFF\xFE", 2) == 0 || memcmp(bytes, "\xFE\xFF", 2) == 0))
        mark = 2;
    /* JSON begins with an ASCII character, which in UTF-16 has one zero byte. */
    if (size >= mark + 2 && !bytes[mark] != !bytes[mark + 1])
        utf16_convert(bytes + mark, size - mark, bytes[mark] != 0, text);
    else if (size > mark)
        text_append_bytes(text, bytes + mark, size - mark);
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
} Nesting;

static Nesting nesting_scan(const char *at)
{
    long depth = 0;
    bool in_string = false;
    for (; *at; at++) {
        if (in_string && *at == '\\' && strncmp(at + 1, "u0000", 5) == 0)
            return (Nesting){.escaped_zero = at};
        if (in_string && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            in_string = !in_string;
        else if (!in_string && (*at == '[' || *at == '{') && ++depth > JSON_DEPTH_LIMIT)
            return (Nesting){.too_deep = at};
        else if (!in_string && (*at == ']' || *at == '}'))
            depth--;
    }
    return (Nesting){.unclosed = depth > 0};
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
    if (strlen(start) < size) {
        error_locate(error, kind, start, start + strlen(start), "not JSON: it holds a zero byte");
        return NULL;
    }
    Nesting nesting = nesting_scan(start);
    if (nesting.too_deep) {
        error_locate(error, kind, start, nesting.too_deep, "nested deeper than the limit");
        error_append(error, " of %d levels", JSON_DEPTH_LIMIT);
        return NULL;
    }
    if (nesting.escaped_zero) {
        error_locate(error, kind, start, nesting.escaped_zero, "a string cannot hold a zero byte");
        return NULL;
    }
    const char *end = start;
    Json *json = cJSON_ParseWithOpts(start, &end, true);
    if (!json) {
        end = syntax_place(start, end);
        error_locate(error, kind, start, end, syntax_cause(start, end, nesting.unclosed));
    }
    watch_parsed(json);
    return json;
}

Json *json_parse(const char *bytes, size_t size, ErrorKind kind, Error *error)
{
    Text text = {0};
    json_decode(bytes, size, &text);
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
