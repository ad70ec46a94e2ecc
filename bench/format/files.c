/* A plain file: one record, whose payload is the whole file. */
#include "format/container.h"

#include <inttypes.h>

typedef struct {
    uint64_t file_bytes;
    int64_t label;
    const char *fault;
    bool payload_given;
    bool record_given;
} FileFramer;

static void files_begin(void *state, const FormatSettings *settings, uint64_t file_bytes,
                        int64_t label)
{
    FileFramer *framer = state;
    *framer = (FileFramer){.file_bytes = file_bytes, .label = label};
    if (file_bytes == 0)
        framer->fault = "the file is empty";
    else if (file_bytes > settings->max_record_bytes)
        framer->fault = FAULT_TOO_LARGE;
}

static FrameEvent files_next(void *state, const uint8_t *data, size_t size, size_t *consumed,
                             Frame *frame, Error *error)
{
    (void)data;
    FileFramer *framer = state;
    *consumed = 0;
    *frame = (Frame){.payload_bytes = framer->file_bytes, .label = framer->label};
    if (!framer->fault && !framer->payload_given) {
        framer->payload_given = true;
        return FRAME_PAYLOAD;
    }
    if (!framer->fault && size > 0)
        return frame_damaged(error,
                             "the file has grown from the %" PRIu64 " bytes it was listed with",
                             framer->file_bytes);
    if (!framer->record_given) {
        framer->record_given = true;
        frame->fault = framer->fault;
        return FRAME_RECORD;
    }
    *consumed = size;
    return FRAME_MORE;
}

static FrameEvent files_finish(void *state, Frame *frame, Error *error)
{
    const FileFramer *framer = state;
    size_t consumed;
    FrameEvent event = files_next(state, NULL, 0, &consumed, frame, error);
    if (event == FRAME_PAYLOAD)
        return frame_damaged(error, "the file has lost the %" PRIu64 " bytes it was listed with",
                             framer->file_bytes);
    return event;
}

bool bare_check(const uint8_t *payload, size_t size, Error *error)
{
    (void)payload, (void)size, (void)error;
    return true;
}

bool bare_parse(const FormatSettings *settings, const uint8_t *payload, size_t size, Sample *sample,
                Error *error)
{
    (void)settings, (void)error;
    sample->image = size > 0 ? payload : NULL;
    sample->image_bytes = size;
    sample->box_count = 0;
    return true;
}

const Format files_format = {
    .name = "files",
    .title = "image",
    .extensions = "jpg jpeg jpe jfif png webp ",
    .noun = "image",
    .usual_access = ACCESS_STREAM,
    .loader_reads = {.step_bytes = 65536, .find_end = true}, /* Pillow */
    .single_record = true,
    .begin = files_begin,
    .next = files_next,
    .finish = files_finish,
    .check = bare_check,
    .parse = bare_parse,
};
