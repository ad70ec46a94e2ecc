#include "base/text.h"

#include "base/array.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool text_reserve(Text *text, size_t extra)
{
    text->failed = text->failed || extra >= SIZE_MAX - text->length ||
                   !array_reserve(&text->data, &text->capacity, text->length + extra + 1, 1);
    return !text->failed;
}

void text_append_bytes(Text *text, const void *bytes, size_t size)
{
    if (!text_reserve(text, size))
        return;
    if (size > 0)
        memcpy(text->data + text->length, bytes, size);
    text->length += size;
    text->data[text->length] = '\0';
}

void text_append(Text *text, const char *string)
{
    text_append_bytes(text, string, strlen(string));
}

void text_format(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (!text_reserve(text, length < 0 ? SIZE_MAX : (size_t)length))
        return;
    va_start(arguments, format);
    vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
    text->length += (size_t)length;
}

/* Controls and line separators move the cursor; bidirectional controls reorder what is shown. */
bool code_point_controls(uint32_t point)
{
    return point < 0x20 || (point >= 0x7F && point < 0xA0) || point == 0x061C || point == 0x200E ||
           point == 0x200F || (point >= 0x2028 && point <= 0x202E) ||
           (point >= 0x2066 && point <= 0x2069);
}

void text_append_printable(Text *text, const char *string)
{
    while (*string) {
        uint32_t point;
        size_t length = utf8_decode(string, &point);
        if (length == 0 || code_point_controls(point)) {
            text_format(text, "\\x%02x", (unsigned char)*string++);
        } else {
            text_append_bytes(text, string, length);
            string += length;
        }
    }
}

void text_append_shell_word(Text *text, const char *string)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%";
    if (*string && !string[strspn(string, plain)]) {
        text_append(text, string);
        return;
    }
    text_append(text, "'");
    for (; *string; string++) {
        if (*string == '\'')
            text_append(text, "'\\''");
        else
            text_append_bytes(text, string, 1);
    }
    text_append(text, "'");
}

const char *text_append_unquoted(Text *text, const char *at)
{
    for (char quote = 0; *at && (quote || *at != ' '); at++) {
        if (quote ? *at == quote : *at == '\'' || *at == '"')
            quote = (char)(quote ? 0 : *at);
        else
            text_append_bytes(text, !quote && *at == '\\' && at[1] ? ++at : at, 1);
    }
    return at;
}

const char *text_string(const Text *text)
{
    return text->data ? text->data : "";
}

void text_free(Text *text)
{
    free(text->data);
    *text = (Text){0};
}

char *string_format(const char *format, ...)
{
    char *string;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : string;
}

size_t utf8_decode(const char *string, uint32_t *code_point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    *code_point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return 0;
    size_t length = 2 + (size_t)(bytes[0] >= 0xE0) + (size_t)(bytes[0] >= 0xF0);
    uint32_t point = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        point = point << 6 | (bytes[i] & 0x3FU);
    }
    if (point < least[length] || point > 0x10FFFF || (point >= 0xD800 && point <= 0xDFFF))
        return 0;
    *code_point = point;
    return length;
}
