#include "trace/input.h"

#include "base/interrupt.h"
#include "base/units.h"
#include "format/inflate.h"
#include "trace/table.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CHUNK_BYTES = 64 << 10, HEAD_BYTES = 16 << 10 };

struct Input {
    int descriptor;     /* or -1 */
    const uint8_t *raw; /* as stored, and not yet taken */
    size_t raw_size;
    Inflater *inflater;
    char *data; /* plain; the part from `start` to `end` is not yet taken */
    size_t start, end, capacity;
    bool drained, line_ended;
    uint64_t line, fingerprint;
    uint8_t chunk[CHUNK_BYTES];
};

static bool raw_refill(Input *input, Error *error)
{
    if (input->raw_size || input->descriptor < 0)
        return true;
    ssize_t size = TEMP_FAILURE_RETRY(read(input->descriptor, input->chunk, CHUNK_BYTES));
    if (size < 0)
        return error_system(error, errno, "cannot read it");
    input->raw = input->chunk;
    input->raw_size = (size_t)size;
    return interrupt_check(error);
}

static bool input_fill(Input *input, Error *error)
{
    if (input->start) {
        input->end -= input->start;
        memmove(input->data, input->data + input->start, input->end);
        input->start = 0;
    }
    if (!array_reserve(&input->data, &input->capacity, input->end + CHUNK_BYTES + 1, 1))
        return error_no_memory(error);
    if (!raw_refill(input, error))
        return false;
    uint8_t *out = (uint8_t *)input->data + input->end;
    size_t consumed = MIN(input->raw_size, CHUNK_BYTES);
    size_t produced = consumed;
    if (!input->inflater)
        memcpy(out, input->raw, produced);
    else if (!inflater_run(input->inflater, input->raw, input->raw_size, &consumed, out,
                           CHUNK_BYTES, &produced, error))
        return false;
    input->raw += consumed;
    input->raw_size -= consumed;
    input->end += produced;
    input->data[input->end] = '\0';
    input->drained = !consumed && !produced;
    return !input->drained || !input->inflater || inflater_finish(input->inflater, error);
}

static bool head_load(Input *input, Error *error)
{
    if (!raw_refill(input, error))
        return false;
    if (input->raw_size >= 2 && input->raw[0] == 0x1F && input->raw[1] == 0x8B) {
        input->inflater = inflater_create(error);
        if (!input->inflater)
            return false;
        inflater_begin(input->inflater, COMPRESSION_GZIP);
    }
    while (input->end < HEAD_BYTES && !input->drained) {
        if (!input_fill(input, error))
            return false;
    }
    return true;
}

static Input *input_create(int descriptor, const void *data, size_t size, Error *error)
{
    Input *input = calloc(1, sizeof *input);
    if (!input) {
        if (descriptor >= 0)
            close(descriptor);
        (void)error_no_memory(error);
        return NULL;
    }
    input->descriptor = descriptor;
    input->raw = size ? data : input->chunk;
    input->raw_size = size;
    if (head_load(input, error))
        return input;
    input_close(input);
    return NULL;
}

Input *input_open(const char *path, Error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0)
        return input_create(descriptor, NULL, 0, error);
    (void)error_system(error, errno, "cannot open it");
    return NULL;
}

Input *input_open_memory(const void *data, size_t size, Error *error)
{
    return input_create(-1, data, size, error);
}

void input_close(Input *input)
{
    if (!input)
        return;
    if (input->descriptor >= 0)
        close(input->descriptor);
    if (input->inflater)
        inflater_destroy(input->inflater);
    free(input->data);
    free(input);
}

const char *input_head(const Input *input, size_t *size)
{
    *size = input->end;
    return input->data;
}

char *input_line(Input *input, size_t *length, Error *error)
{
    char *end;
    while (!(end = memchr(input->data + input->start, '\n', input->end - input->start)) &&
           !input->drained) {
        if (input->end - input->start > INPUT_LINE_LIMIT) {
            input->line++;
            input_fail(input, "longer than the limit of 4 MiB", error);
            return NULL;
        }
        if (!input_fill(input, error))
            return NULL;
    }
    if (input->start == input->end)
        return NULL;
    char *line = input->data + input->start;
    *length = end ? (size_t)(end - line) : input->end - input->start;
    input->line_ended = end != NULL;
    input->start += *length + input->line_ended;
    input->line++;
    if (memchr(line, '\0', *length)) {
        input_fail(input, "holds a NUL byte, so the file is damaged", error);
        return NULL;
    }
    *length -= *length && line[*length - 1] == '\r';
    line[*length] = '\0';
    input->fingerprint = hash_bytes(input->fingerprint, line, *length);
    return line;
}

bool input_line_ended(const Input *input)
{
    return input->line_ended;
}

bool input_fail(const Input *input, const char *cause, Error *error)
{
    return error_set(error, ERROR_DATA, "line %" PRIu64 ": %s", input->line, cause);
}

const uint8_t *input_rest(Input *input, size_t limit_bytes, size_t *size, Error *error)
{
    while (!input->drained) {
        if (!input_fill(input, error))
            return NULL;
        if (input->end > limit_bytes) {
            (void)error_set(error, ERROR_DATA, "larger than the limit of %s",
                            units_bytes_binary((double)limit_bytes).text);
            return NULL;
        }
    }
    *size = input->end - input->start;
    input->fingerprint = hash_bytes(input->fingerprint, input->data + input->start, *size);
    return (const uint8_t *)input->data + input->start;
}

uint64_t input_fingerprint(const Input *input)
{
    return input->fingerprint;
}
