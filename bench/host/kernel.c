#include "host/kernel.h"

#include "base/file.h"
#include "base/units.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *kernel_read(const char *folder, const char *name, Text *text)
{
    Error ignored = {0};
    char *path = string_format("%s/%s", folder, name);
    text_free(text);
    if (!path || !file_read(path, 256 * MIB, text, &ignored))
        text_free(text);
    free(path);
    while (text->length > 0 && isspace((unsigned char)text->data[text->length - 1]))
        text->data[--text->length] = '\0';
    return text_string(text);
}

double kernel_number(const char *folder, const char *name)
{
    Text text = {0};
    double number;
    kernel_numbers(kernel_read(folder, name, &text), &number, 1);
    text_free(&text);
    return number;
}

const char *kernel_value(const char *text, const char *key)
{
    size_t length = strlen(key);
    for (const char *line = text; line; line = kernel_next_line(line)) {
        line += strspn(line, " \t");
        size_t gap = strncmp(line, key, length) == 0 ? strspn(line + length, ": \t") : 0;
        if (gap > 0)
            return line + length + gap;
    }
    return NULL;
}

double kernel_field(const char *text, const char *key)
{
    double number;
    kernel_numbers(kernel_value(text, key), &number, 1);
    return number;
}

void kernel_numbers(const char *line, double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *start = line ? line + strspn(line, " \t") : "";
        char *end = NULL;
        numbers[i] = isdigit((unsigned char)start[*start == '-']) ? strtod(start, &end) : NAN;
        line = end;
    }
}

const char *kernel_next_line(const char *line)
{
    const char *end = strchr(line, '\n');
    return end ? end + 1 : NULL;
}

void kernel_unescape(char *path)
{
    const char *from = path;
    while (*from) {
        if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
            *path++ = (char)((from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0'));
            from += 4;
        } else {
            *path++ = *from++;
        }
    }
    *path = '\0';
}

const char *kernel_option(const char *options, const char *name)
{
    size_t length = strlen(name);
    for (const char *option = options; *option; option += *option == ',') {
        if (strcspn(option, "=,") == length && strncmp(option, name, length) == 0)
            return option + length + (option[length] == '=');
        option += strcspn(option, ",");
    }
    return NULL;
}
