/* A trace's bytes or lines, from a file or from memory, with gzip undone. */
#pragma once

#include "base/text.h"

enum { INPUT_LINE_LIMIT = 4 << 20 };

typedef struct Input Input;

/* Errors here and below do not name the file. */
Input *input_open(const char *path, Error *error);
Input *input_open_memory(const void *data, size_t size, Error *error);
void input_close(Input *input);

/* The first few kilobytes, ended by NUL. Valid until something is taken. */
const char *input_head(const Input *input, size_t *size);

/* The next line, without its line end, valid until the next call. NULL at the end and on failure,
 * which sets ERROR. */
char *input_line(Input *input, size_t *length, Error *error);

/* Whether the last line had its line end. */
bool input_line_ended(const Input *input);

/* Sets an error that gives the number of the last line. Returns false. */
bool input_fail(const Input *input, const char *cause, Error *error);

/* Takes all that is left, which stays valid until input_close. */
const uint8_t *input_rest(Input *input, size_t limit_bytes, size_t *size, Error *error);

/* A hash of all that was taken. */
uint64_t input_fingerprint(const Input *input);
