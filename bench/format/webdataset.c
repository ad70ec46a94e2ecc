/* WebDataset: consecutive tar members whose names agree up to the first dot are one sample. */
#include "base/affix.h"
#include "base/array.h"
#include "base/file.h"
#include "format/container.h"
#include "format/index.h"
#include "format/tar.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { LABEL_TEXT_BYTES = 64, REMARK_BYTES = 400 };

typedef struct {
    bool open;
    bool payload_chosen;
    MemberRank payload_rank;
    uint64_t offset;
    int64_t label;
    const char *fault;
    const char *label_fault;
    size_t key_length;
    char payload_field[FORMAT_KEY_BYTES];
    char passed_field[FORMAT_KEY_BYTES]; /* an image that came before the payload */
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
    bool archive_ended;
    bool met_training;
    bool met_held_out;
    uint64_t samples;
    char lesser_images[FORMAT_KEY_BYTES];
    char remarks[REMARK_FRAMES][REMARK_BYTES]; /* of the kinds before that one */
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
    static const char *const images[] = {"jpg", "jpeg", "jpe", "jfif", "png", "webp", NULL};
    static const char *const metadata[] = {"json", "txt",   "text", "xml", "yaml", "csv",
                                           "cls",  "index", "id",   "url", NULL};
    const char *dot = strrchr(field, '.');
    const char *extension = dot ? dot + 1 : field;
    if (word_among(extension, images))
        return dot ? MEMBER_NAMED_IMAGE : MEMBER_IMAGE;
    return word_among(extension, metadata) ? MEMBER_METADATA : MEMBER_DATA;
}

/* Of two images of one rank, the likelier to be the photograph. Masks and depths are lossless. */
static int image_merit(const char *field)
{
    static const char *const lesser[] = {"mask", "seg",    "label", "annot", "depth",
                                         "gt.",  "normal", "thumb", "cond"};
    int merit = strcasestr(field, "png") ? 2 : 3;
    for (size_t i = 0; i < COUNT_OF(lesser); i++)
        if (strcasestr(field, lesser[i]))
            return merit - 2;
    return merit;
}

/* LIST has a slash, which no field can hold, after each. */
static bool field_listed(const char *list, const char *field, size_t length)
{
    for (const char *end; (end = strchr(list, '/')); list = end + 1)
        if ((size_t)(end - list) == length && strncasecmp(list, field, length) == 0)
            return true;
    return false;
}

static void field_list(char list[FORMAT_KEY_BYTES], const char *field, size_t length)
{
    size_t used = strlen(list);
    if (!field_listed(list, field, length) && used + length + sizeof "/" <= FORMAT_KEY_BYTES)
        snprintf(list + used, FORMAT_KEY_BYTES - used, "%.*s/", (int)length, field);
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
    const char *list = framer->lesser_images;
    for (const char *end; (end = strchr(list, '/')); list = end + 1)
        field_list(settings->lesser_images, list, (size_t)(end - list));
}

PRINTF_LIKE(3, 4)
static void remark_make(WebdatasetFramer *framer, RemarkKind kind, const char *format, ...)
{
    assert(kind < COUNT_OF(framer->remarks));
    if (framer->remarks[kind][0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(framer->remarks[kind], REMARK_BYTES, format, arguments);
    va_end(arguments);
}

static const char *webdataset_remark(const void *state, RemarkKind kind)
{
    const WebdatasetFramer *framer = state;
    return kind < COUNT_OF(framer->remarks) && framer->remarks[kind][0] ? framer->remarks[kind]
                                                                        : NULL;
}

/* The open sample's key and its dot, cut to what a remark has room for. */
static int key_shown(const WebdatasetFramer *framer)
{
    return (int)MIN(framer->sample.key_length, 60);
}

static void frame_fill(const WebdatasetFramer *framer, Frame *frame)
{
    const OpenSample *sample = &framer->sample;
    *frame = (Frame){
        .record_offset = sample->open ? sample->offset : framer->tar.member_offset,
        .label = sample->label,
        .fault = sample->fault,
        .label_fault = sample->label_fault,
    };
}

static FrameEvent sample_close(WebdatasetFramer *framer, Frame *frame)
{
    frame_fill(framer, frame);
    const OpenSample *sample = &framer->sample;
    if (!sample->payload_chosen && strchr(sample->passed_field, '.'))
        remark_make(
            framer, REMARK_FOLDED_NAMES,
            "%.*s%.40s is not taken for its sample's image, since a name ends at its first "
            "dot, as in webdataset. If it is a sample, take the other dots out of its name.",
            key_shown(framer), framer->key, sample->passed_field);
    else if (!sample->payload_chosen && framer->best_rank >= MEMBER_NAMED_IMAGE)
        remark_make(framer, REMARK_NO_PAYLOAD,
                    "the sample %.*s* has no image. As in webdataset, a sample is the members "
                    "next to each other whose names agree up to the first dot, so pack a folder "
                    "with `tar --sort=name`, and without stray files.",
                    key_shown(framer), framer->key);
    framer->sample.open = false;
    framer->samples++;
    return FRAME_RECORD;
}

static void label_parse(WebdatasetFramer *framer)
{
    char *end;
    framer->label_text[framer->label_filled] = '\0';
    const char *text =
        framer->label_text + (starts_with(framer->label_text, "\xEF\xBB\xBF") ? 3 : 0);
    errno = 0;
    long long label = strtoll(text, &end, 10);
    if (errno == 0 && end != text && end[strspn(end, " \t\r\n")] == '\0')
        framer->sample.label = label;
    else
        framer->sample.label_fault = CAUSE_UNSUPPORTED
            "the sample's label is not a whole number, as webdataset's decode() needs too; "
            "--label-key names another member, and `--label-key none` goes without";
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

/* The sample has its image, and FIELD is another. */
static void second_image_note(WebdatasetFramer *framer, const char *field, MemberRank rank)
{
    const char *taken = framer->sample.payload_field;
    int key = key_shown(framer);
    if (isdigit((unsigned char)field[0]) && isdigit((unsigned char)taken[0])) {
        remark_make(
            framer, REMARK_FOLDED_NAMES,
            "%.*s%.40s and %.*s%.40s are one sample, since a name ends at its first dot, as "
            "in webdataset, and only the first is decoded. If each image is a sample, "
            "take the other dots out of the names.",
            key, framer->key, taken, key, framer->key, field);
        return;
    }
    remark_make(framer, REMARK_SEVERAL_IMAGES,
                "a sample holds several images. Its %.40s is decoded, and its %.40s is only read; "
                "--image-key names the one to decode.",
                taken, field);
    int lead = rank == framer->sample.payload_rank ? image_merit(field) - image_merit(taken) : 0;
    const char *lesser = lead > 0 ? taken : field;
    if (lead != 0)
        field_list(framer->lesser_images, lesser, strlen(lesser));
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
        bool lesser =
            rank < least || field_listed(framer->settings->lesser_images, field, strlen(field));
        if (named[0] ? !field_is_named(field, named) : lesser) {
            if (!named[0] && rank >= MEMBER_NAMED_IMAGE)
                snprintf(sample->passed_field, sizeof sample->passed_field, "%s", field);
            return false;
        }
        sample->payload_chosen = true;
        sample->payload_rank = rank;
        memcpy(sample->payload_field, field, strnlen(field, FORMAT_KEY_BYTES - 1));
        if (sample->passed_field[0])
            second_image_note(framer, sample->passed_field, MEMBER_UNRANKED);
        return true;
    }
    if (strcasecmp(field, sample->payload_field) == 0)
        sample->fault = "the sample has two members of the same name";
    else if (!named[0] && rank > sample->payload_rank)
        sample->fault = CAUSE_UNSUPPORTED
            "several members could be the sample's image; name one with --image-key";
    else if (!named[0] && rank >= MEMBER_NAMED_IMAGE)
        second_image_note(framer, field, rank);
    return false;
}

/* A whole dataset's folder may have been packed into one tar. */
static void splits_watch(WebdatasetFramer *framer, const char *path)
{
    for (const char *end; (end = strchr(path, '/')); path = end + 1) {
        size_t length = (size_t)(end - path);
        framer->met_training |= field_listed("train/training/", path, length);
        framer->met_held_out |= field_listed("val/valid/validation/test/", path, length);
    }
    if (framer->met_training && framer->met_held_out)
        remark_make(framer, REMARK_SPLITS_INSIDE,
                    "it holds folders of several splits, and all are read, as by webdataset. To "
                    "measure one, unpack the file or pack each split apart.");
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
        splits_watch(framer, tar->name);
    } else if (key_length != sample->key_length ||
               memcmp(framer->key, tar->name, key_length) != 0) {
        return sample_close(framer, frame);
    }
    framer->waiting_field = NULL;
    if (field_is_label(field, framer->settings)) {
        label_begin(framer);
        return FRAME_MORE;
    }
    if (!payload_choose(framer, field))
        return FRAME_MORE;
    if (tar->size == 0 && sample->payload_rank >= MEMBER_NAMED_IMAGE)
        sample->label_fault = "the sample's image is empty";
    if (tar->size == 0)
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
    if (event == TAR_FILE && framer->archive_ended)
        remark_make(framer, REMARK_JOINED,
                    "several tars were joined in this file. feedbench reads them all, but Python's "
                    "tarfile, and so webdataset, stops after %" PRIu64
                    " samples; `tar --concatenate` joins tars so that it reads on.",
                    framer->samples);
    framer->archive_ended |= event == TAR_END;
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
    .extensions = "tar tgz txz tbz tbz2 tzst ",
    .noun = "image",
    .usual_access = ACCESS_STREAM,
    .loader_reads = {.step_bytes = 10240, .origin = 512}, /* tarfile, as a stream */
    .stream = true,
    .choosy = true,
    .index = webdataset_index,
    .locate = index_locate,
    .begin = webdataset_begin,
    .begin_extent = webdataset_begin_extent,
    .next = webdataset_next,
    .finish = webdataset_finish,
    .remark = webdataset_remark,
    .learn = webdataset_learn,
    .check = bare_check,
    .parse = bare_parse,
};
