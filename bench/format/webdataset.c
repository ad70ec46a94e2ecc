/* WebDataset: consecutive tar members whose names agree up to the first dot are one sample. */
#include "base/array.h"
#include "base/file.h"
#include "format/container.h"
#include "format/tar.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

enum { LABEL_TEXT_BYTES = 64 };

typedef struct {
    bool open;
    bool payload_chosen;
    MemberRank payload_rank;
    uint64_t offset;
    int64_t label;
    const char *fault;
    size_t key_length;
    char payload_field[FORMAT_KEY_BYTES];
} OpenSample;

typedef struct {
    const FormatSettings *settings;
    bool in_extent;
    MemberRank best_rank;
    const char *waiting_field; /* of a member whose header was read but not yet acted on */
    size_t label_wanted;
    size_t label_filled;
    char label_text[LABEL_TEXT_BYTES];
    OpenSample sample;
    char key[TAR_NAME_BYTES];
    TarReader tar;
} WebdatasetFramer;

static_assert(sizeof(WebdatasetFramer) <= FORMAT_STATE_BYTES, "the largest state");

/* What follows the key and its dot, or NULL for a member that belongs to no sample: a hidden file
 * such as macOS's ._NAME, a name without a dot, or anything under a name like __meta__. */
static const char *field_find(const char *path)
{
    size_t top = strcspn(path, "/");
    if (top >= 4 && strncmp(path, "__", 2) == 0 && strncmp(path + top - 2, "__", 2) == 0)
        return NULL;
    const char *name = path_name(path);
    const char *dot = strchr(name, '.');
    return dot && dot != name ? dot + 1 : NULL;
}

static bool word_among(const char *word, const char *const *words)
{
    while (*words && strcasecmp(word, *words) != 0)
        words++;
    return *words != NULL;
}

static MemberRank field_rank(const char *field)
{
    static const char *const images[] = {"jpg", "jpeg", "png", NULL};
    static const char *const metadata[] = {"json", "txt",   "text", "xml", "yaml", "csv",
                                           "cls",  "index", "id",   "url", NULL};
    const char *dot = strrchr(field, '.');
    const char *extension = dot ? dot + 1 : field;
    if (word_among(extension, images))
        return dot ? MEMBER_NAMED_IMAGE : MEMBER_IMAGE;
    return word_among(extension, metadata) ? MEMBER_METADATA : MEMBER_DATA;
}

static bool field_is_named(const char *field, const char *key)
{
    return strcasecmp(field, key + (key[0] == '.')) == 0;
}

static bool field_is_label(const char *field, const FormatSettings *settings)
{
    static const char *const labels[] = {"cls", "cls2", "class", NULL};
    return settings->label_key[0] ? field_is_named(field, settings->label_key)
                                  : word_among(field, labels);
}

static void webdataset_begin(void *state, const FormatSettings *settings, uint64_t file_bytes,
                             int64_t label)
{
    (void)file_bytes, (void)label;
    WebdatasetFramer *framer = state;
    memset(framer, 0, offsetof(WebdatasetFramer, key));
    framer->settings = settings;
    framer->best_rank = settings->payload_rank;
    tar_begin(&framer->tar);
}

static void webdataset_begin_extent(void *state, const FormatSettings *settings,
                                    const Extent *extent)
{
    webdataset_begin(state, settings, extent->bytes, -1);
    ((WebdatasetFramer *)state)->in_extent = true;
}

static void webdataset_learn(const void *state, FormatSettings *settings)
{
    const WebdatasetFramer *framer = state;
    settings->payload_rank = MAX(settings->payload_rank, framer->best_rank);
}

static void frame_fill(const WebdatasetFramer *framer, Frame *frame)
{
    const OpenSample *sample = &framer->sample;
    *frame = (Frame){
        .record_offset = sample->open ? sample->offset : framer->tar.member_offset,
        .label = sample->label,
        .fault = sample->fault,
    };
}

static FrameEvent sample_close(WebdatasetFramer *framer, Frame *frame)
{
    frame_fill(framer, frame);
    framer->sample.open = false;
    return FRAME_RECORD;
}

static void label_parse(WebdatasetFramer *framer)
{
    char *end;
    framer->label_text[framer->label_filled] = '\0';
    errno = 0;
    long long label = strtoll(framer->label_text, &end, 10);
    if (errno == 0 && end != framer->label_text && end[strspn(end, " \t\r\n")] == '\0')
        framer->sample.label = label;
    else
        framer->sample.fault =
            "the sample's label is not a whole number; --label-key names another";
}

static void label_begin(WebdatasetFramer *framer)
{
    framer->label_filled = 0;
    framer->label_wanted = framer->tar.size < LABEL_TEXT_BYTES ? framer->tar.size : 0;
    if (framer->label_wanted > 0)
        tar_take(&framer->tar);
    else
        label_parse(framer);
}

static size_t label_read(WebdatasetFramer *framer, const uint8_t *data, size_t size)
{
    size_t part = MIN(framer->label_wanted, size);
    memcpy(framer->label_text + framer->label_filled, data, part);
    framer->label_filled += part;
    framer->label_wanted -= part;
    if (framer->label_wanted == 0)
        label_parse(framer);
    return part;
}

/* A stream cannot be read ahead, so the payload is the first member that ranks with the best seen
 * so far. Where that proves wrong, the sample is refused rather than misread. */
static bool payload_choose(WebdatasetFramer *framer, const char *field)
{
    OpenSample *sample = &framer->sample;
    const char *named = framer->settings->image_key;
    MemberRank rank = field_rank(field);
    MemberRank least = framer->best_rank == MEMBER_UNRANKED ? MEMBER_DATA : framer->best_rank;
    framer->best_rank = MAX(framer->best_rank, rank);
    if (!sample->payload_chosen) {
        if (named[0] ? !field_is_named(field, named) : rank < least)
            return false;
        sample->payload_chosen = true;
        sample->payload_rank = rank;
        memcpy(sample->payload_field, field, strnlen(field, FORMAT_KEY_BYTES - 1));
        return true;
    }
    if (strcasecmp(field, sample->payload_field) == 0)
        sample->fault = "the sample has two members of the same name";
    else if (!named[0] && rank > sample->payload_rank)
        sample->fault = "several members could be the sample's image; name one with --image-key";
    return false;
}

static FrameEvent member_accept(WebdatasetFramer *framer, Frame *frame)
{
    OpenSample *sample = &framer->sample;
    TarReader *tar = &framer->tar;
    const char *field = framer->waiting_field;
    size_t key_length = (size_t)(field - tar->name);
    if (!sample->open) {
        *sample = (OpenSample){
            .open = true, .offset = tar->member_offset, .label = -1, .key_length = key_length};
        memcpy(framer->key, tar->name, key_length);
    } else if (key_length != sample->key_length ||
               memcmp(framer->key, tar->name, key_length) != 0) {
        return sample_close(framer, frame);
    }
    framer->waiting_field = NULL;
    if (field_is_label(field, framer->settings)) {
        label_begin(framer);
        return FRAME_MORE;
    }
    if (!payload_choose(framer, field) || tar->size == 0)
        return FRAME_MORE;
    if (tar->size > framer->settings->max_record_bytes) {
        sample->fault = FAULT_TOO_LARGE;
        return FRAME_MORE;
    }
    tar_take(tar);
    frame_fill(framer, frame);
    frame->payload_bytes = tar->size;
    return FRAME_PAYLOAD;
}

static FrameEvent tar_advance(WebdatasetFramer *framer, const uint8_t *data, size_t size,
                              size_t *consumed, Frame *frame, Error *error)
{
    TarReader *tar = &framer->tar;
    TarEvent event = tar_next(tar, data, size, consumed, error);
    if (event == TAR_FILE)
        framer->waiting_field = field_find(tar->name);
    if (event == TAR_END && framer->sample.open)
        return sample_close(framer, frame);
    if (event != TAR_DAMAGED)
        return FRAME_MORE;
    frame_fill(framer, frame);
    if (tar->suspect) {
        frame->suspect = tar->block;
        frame->suspect_bytes = TAR_BLOCK_BYTES;
        frame->suspect_offset = tar->offset - TAR_BLOCK_BYTES;
    }
    return FRAME_DAMAGED;
}

static FrameEvent webdataset_next(void *state, const uint8_t *data, size_t size, size_t *consumed,
                                  Frame *frame, Error *error)
{
    WebdatasetFramer *framer = state;
    FrameEvent event = FRAME_MORE;
    *consumed = 0;
    while (event == FRAME_MORE && (framer->waiting_field || *consumed < size)) {
        size_t part = 0;
        if (framer->waiting_field)
            event = member_accept(framer, frame);
        else if (framer->label_wanted > 0)
            part = label_read(framer, data + *consumed, size - *consumed);
        else
            event = tar_advance(framer, data + *consumed, size - *consumed, &part, frame, error);
        *consumed += part;
    }
    return event;
}

/* An end marker closes a file's last sample, so one that is still open there may lack members. An
 * extent has no marker. */
static FrameEvent webdataset_finish(void *state, Frame *frame, Error *error)
{
    WebdatasetFramer *framer = state;
    const TarReader *tar = &framer->tar;
    if (framer->in_extent && tar->skip_bytes == 0 && tar->block_filled == 0 && !tar->extended &&
        framer->label_wanted == 0)
        return framer->sample.open ? sample_close(framer, frame) : FRAME_MORE;
    frame_fill(framer, frame);
    return tar_finish(tar, error) ? FRAME_MORE : FRAME_DAMAGED;
}

const Format webdataset_format = {
    .name = "webdataset",
    .title = "tar",
    .extensions = "tar tgz ",
    .stream = true,
    .choosy = true,
    .begin = webdataset_begin,
    .begin_extent = webdataset_begin_extent,
    .next = webdataset_next,
    .finish = webdataset_finish,
    .learn = webdataset_learn,
    .check = bare_check,
    .parse = bare_parse,
};
