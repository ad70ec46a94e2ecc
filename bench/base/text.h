/* Building strings, and keeping other people's text harmless. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* A growing string. Start from {0}. After an allocation fails, `failed` stays set and appending
 * does nothing, so a writer checks once, at the end. */
typedef struct {
    char *data;
    size_t length;
    size_t capacity;
    bool failed;
} Text;

void text_append(Text *text, const char *string);
void text_append_bytes(Text *text, const void *bytes, size_t size);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* Whether showing the character would move the cursor, or reorder what stands beside it. */
bool code_point_controls(uint32_t point);

/* Appends STRING with control characters and invalid UTF-8 as \xNN, fit for a terminal. */
void text_append_printable(Text *text, const char *string);

/* Appends STRING as one word of a POSIX shell command, quoted where it must be. */
void text_append_shell_word(Text *text, const char *string);

/* The reverse: appends the word of a shell command that begins at AT, and gives its end. */
const char *text_append_unquoted(Text *text, const char *at);

/* Never NULL. */
const char *text_string(const Text *text);
void text_free(Text *text);

/* The caller frees the result, which is NULL when memory runs out. */
char *string_format(const char *format, ...) PRINTF_LIKE(1, 2);

/* The length of the valid UTF-8 sequence that starts STRING, or 0 when there is none. */
size_t utf8_decode(const char *string, uint32_t *code_point);
