/* Frames the first records of a few shards, to learn how large a record is and, in a tar, which
 * member is the payload. Of a plain shard only the headers are read. Damage just ends a probe: it
 * is the run's to report. */
#include "base/array.h"
#include "base/parallel.h"
#include "base/units.h"
#include "dataset/listing.h"
#include "dataset/peek.h"
#include "format/inflate.h"

#include <stdlib.h>
#include <string.h>

enum {
    PROBE_SHARDS = 8,
    PLAIN_READS = 64,      /* in all, of PEEK_ALIGNMENT bytes */
    COMPRESSED_READS = 32, /* in all, of PEEK_LIMIT_BYTES */
    FIRST_SAMPLE_READS = 64,
};

#define INFLATED_LIMIT_BYTES (16 * MIB)

typedef struct {
    const Format *format;
    void *framer;
    bool ended;
    uint64_t offset; /* in the uncompressed stream, past any payload that was announced */
    uint64_t payloads;
    uint64_t records;
    uint64_t measured_bytes; /* up to the end of the last payload */
    uint64_t possible_bytes; /* a length that the file cannot hold must not size any buffer */
} Probe;

typedef struct {
    const Dataset *dataset;
    FormatSettings settings;
    size_t count;
    uint32_t shards[PROBE_SHARDS];
    Probe probes[PROBE_SHARDS];
} ProbeSet;

/* DATA begins at START in the stream, which is not past the probe's offset. */
static void probe_feed(Probe *probe, const uint8_t *data, size_t size, uint64_t start)
{
    while (!probe->ended && probe->offset <= start + size) {
        size_t at = probe->offset - start;
        size_t consumed;
        Frame frame;
        Error ignored = {0};
        FrameEvent event =
            probe->format->next(probe->framer, data + at, size - at, &consumed, &frame, &ignored);
        probe->offset += consumed;
        if (event == FRAME_MORE)
            return;
        probe->ended = event == FRAME_DAMAGED;
        probe->records += event == FRAME_RECORD;
        if (event == FRAME_PAYLOAD) {
            probe->offset += frame.payload_bytes;
            probe->payloads++;
        }
        if (event == FRAME_PAYLOAD || (event == FRAME_RECORD && probe->payloads == 0))
            probe->measured_bytes = probe->offset;
    }
}

static bool probe_goes_on(const Probe *probe, size_t reads, size_t read_budget)
{
    bool wants_record = probe->offset == 0 || (probe->format->choosy && probe->records == 0);
    return !probe->ended && (reads < read_budget || (wants_record && reads < FIRST_SAMPLE_READS));
}

static void plain_probe(Probe *probe, Peek *peek, uint8_t *buffer, ssize_t size, size_t budget)
{
    uint64_t start = 0;
    for (size_t reads = 1; size > 0; reads++) {
        probe_feed(probe, buffer, (size_t)size, start);
        if (size < PEEK_ALIGNMENT || !probe_goes_on(probe, reads, budget))
            return;
        start = probe->offset - probe->offset % PEEK_ALIGNMENT;
        size = peek_read(peek, buffer, PEEK_ALIGNMENT, start);
    }
}

static void compressed_probe(Probe *probe, Peek *peek, uint8_t *buffer, Inflater *inflater,
                             size_t budget)
{
    uint8_t *plain = buffer + PEEK_LIMIT_BYTES;
    uint64_t inflated = 0;
    for (size_t reads = 0; probe_goes_on(probe, reads, budget); reads++) {
        ssize_t size = peek_read(peek, buffer, PEEK_LIMIT_BYTES, reads * PEEK_LIMIT_BYTES);
        if (size <= 0)
            return;
        for (size_t at = 0, consumed, produced = 1; produced > 0; at += consumed) {
            Error ignored = {0};
            bool sound = inflater_run(inflater, buffer + at, (size_t)size - at, &consumed, plain,
                                      PEEK_LIMIT_BYTES, &produced, &ignored);
            probe_feed(probe, plain, produced, inflated);
            inflated += produced;
            if (!sound || inflated > INFLATED_LIMIT_BYTES)
                return;
        }
    }
}

static bool file_probe(const ProbeSet *survey, Probe *probe, Peek *peek, uint8_t *buffer,
                       Error *error)
{
    ssize_t size = peek_read(peek, buffer, PEEK_ALIGNMENT, 0);
    if (size <= 0)
        return true;
    Container container = {survey->dataset->container.kind,
                           compression_detect(buffer, (size_t)size)};
    bool in_blocks = container.compression > COMPRESSION_ZLIB;
    if ((!format_detect(buffer, (size_t)size, &container) && !in_blocks) ||
        !format_get(container.kind)->stream)
        return true;
    probe->format = format_get(container.kind);
    probe->format->begin(probe->framer, &survey->settings, 0, -1);
    if (container.compression == COMPRESSION_NONE) {
        plain_probe(probe, peek, buffer, size, PLAIN_READS / survey->count);
    } else {
        Inflater *inflater = inflater_create(error);
        if (!inflater)
            return false;
        probe->possible_bytes =
            INFLATED_LIMIT_BYTES + probe->possible_bytes * INFLATE_EXPANSION_LIMIT;
        inflater_begin(inflater, container.compression);
        compressed_probe(probe, peek, buffer, inflater, COMPRESSED_READS / survey->count);
        inflater_destroy(inflater);
    }
    return true;
}

static bool shard_probe(void *context, size_t index, unsigned thread, Error *error)
{
    (void)thread;
    ProbeSet *survey = context;
    Probe *probe = &survey->probes[index];
    char path[PATH_MAX];
    dataset_shard_path(survey->dataset, survey->shards[index], path);
    probe->possible_bytes = dataset_shard_bytes(survey->dataset, survey->shards[index]);
    Peek peek;
    if (peek_open(&peek, path) != 0)
        return true;
    uint8_t *buffer = aligned_alloc(PEEK_ALIGNMENT, (size_t)2 * PEEK_LIMIT_BYTES);
    probe->framer = format_state_create();
    bool done = buffer && probe->framer ? file_probe(survey, probe, &peek, buffer, error)
                                        : error_no_memory(error);
    free(buffer);
    peek_close(&peek);
    return done;
}

/* Evenly spaced by bytes, so that empty and tiny shards do not speak for large ones. */
static void shards_pick(ProbeSet *survey)
{
    const Dataset *dataset = survey->dataset;
    uint64_t step = divide_up(dataset->total_bytes, PROBE_SHARDS);
    uint64_t passed = 0;
    for (uint32_t shard = 0; shard < dataset->shard_count; shard++) {
        uint64_t before = passed;
        passed += dataset_shard_bytes(dataset, shard);
        if (survey->count < PROBE_SHARDS && divide_up(before, step) != divide_up(passed, step))
            survey->shards[survey->count++] = shard;
    }
}

static bool survey_run(ProbeSet *survey, MemberRank least, Error *error)
{
    survey->settings = survey->dataset->format;
    survey->settings.payload_rank = MAX(survey->settings.payload_rank, least);
    survey->settings.max_record_bytes = UINT64_MAX;
    return parallel_for(survey->count, listing_threads(), shard_probe, survey, error);
}

static void survey_clear(ProbeSet *survey)
{
    for (size_t i = 0; i < survey->count; i++)
        format_state_destroy(survey->probes[i].framer);
    memset(survey->probes, 0, sizeof survey->probes);
}

static void probe_learn(const Probe *probe, FormatSettings *settings)
{
    if (probe->format && probe->format->learn)
        probe->format->learn(probe->framer, settings);
}

bool dataset_probe_ranks(const Dataset *dataset, const uint32_t *entries, size_t count,
                         MemberRank *ranks, Error *error)
{
    bool done = true;
    for (size_t first = 0; done && first < count; first += PROBE_SHARDS) {
        ProbeSet survey = {.dataset = dataset, .count = MIN(count - first, PROBE_SHARDS)};
        memcpy(survey.shards, entries + first, survey.count * sizeof *entries);
        done = survey_run(&survey, MEMBER_METADATA, error); /* a long text is then leapt over too */
        for (size_t i = 0; i < survey.count; i++) {
            FormatSettings learnt = {0};
            probe_learn(&survey.probes[i], &learnt);
            bool telling = !survey.probes[i].ended && survey.probes[i].records > 0;
            ranks[first + i] = telling ? learnt.payload_rank : MEMBER_UNRANKED;
        }
        survey_clear(&survey);
    }
    return done;
}

static bool survey_has_remarks(const ProbeSet *survey)
{
    for (const Probe *probe = survey->probes; probe < survey->probes + survey->count; probe++)
        for (RemarkKind kind = 0; probe->format && probe->format->remark && kind < REMARK_COUNT;
             kind++)
            if (probe->format->remark(probe->framer, kind))
                return true;
    return false;
}

bool dataset_probe_records(Dataset *dataset, Error *error)
{
    ProbeSet survey = {.dataset = dataset};
    shards_pick(&survey);
    bool done = survey_run(&survey, MEMBER_UNRANKED, error);
    for (size_t i = 0; i < survey.count; i++)
        probe_learn(&survey.probes[i], &dataset->format);
    /* What was learnt may change which member is taken, and the user is told the truth. */
    if (done && survey_has_remarks(&survey)) {
        survey_clear(&survey);
        done = survey_run(&survey, MEMBER_UNRANKED, error);
    }
    uint64_t bytes = 0;
    uint64_t records = 0;
    for (size_t i = 0; i < survey.count; i++) {
        const Probe *probe = &survey.probes[i];
        if (probe->format)
            dataset_take_remarks(dataset, survey.shards[i], probe->format, probe->framer);
        bytes += MIN(probe->measured_bytes, probe->possible_bytes);
        records += MAX(probe->payloads, probe->records);
    }
    survey_clear(&survey);
    uint64_t mean = records ? bytes / records : MIN(dataset->largest_shard_bytes, 128 * KIB);
    dataset->mean_record_bytes = MAX(mean, 1);
    return done;
}
