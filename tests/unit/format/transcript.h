/* Drives a format as a reader does, and writes down what came of it. The fuzzers use it too. */
#pragma once

#include "base/array.h"
#include "base/random.h"
#include "base/text.h"
#include "format/inflate.h"

#include <stdlib.h>
#include <string.h>

enum { TRANSCRIPT_RECORDS = 32 };

typedef struct {
    uint64_t offset;
    int64_t label;
    size_t image_bytes;
    uint32_t image_crc;
    size_t box_count;
    bool checked;
    bool parsed;
    const char *fault;
} SeenRecord;

typedef struct {
    size_t count;
    SeenRecord records[TRANSCRIPT_RECORDS]; /* the first ones */
    uint64_t digest;                        /* of them all, and of the damage */
    Error damage;
    uint64_t damage_offset;
    size_t suspect_bytes;
} Transcript;

typedef struct {
    const Format *format;
    const FormatSettings *settings;
    void *state;
    Text payload;
    uint64_t payload_wanted;
    Frame frame;
    Transcript *transcript;
} Scribe;

static inline void scribe_record(Scribe *scribe)
{
    const uint8_t *payload = (const uint8_t *)scribe->payload.data;
    size_t size = scribe->payload.length;
    Sample sample = {.label = scribe->frame.label};
    Error error = {0};
    SeenRecord seen = {.offset = scribe->frame.record_offset,
                       .fault =
                           scribe->frame.fault ? scribe->frame.fault : scribe->frame.label_fault};
    seen.checked = scribe->format->check(payload, size, &error);
    seen.parsed = scribe->format->parse(scribe->settings, payload, size, &sample, &error);
    seen.label = sample.label;
    seen.image_bytes = sample.image_bytes;
    seen.image_crc = crc32c_update(0, sample.image, sample.image_bytes);
    seen.box_count = sample.box_count;
    Transcript *transcript = scribe->transcript;
    uint64_t facts[] = {seen.offset, (uint64_t)seen.label, seen.image_crc, seen.checked,
                        !seen.fault};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        transcript->digest = random_derive(transcript->digest, facts[i]);
    if (transcript->count < TRANSCRIPT_RECORDS)
        transcript->records[transcript->count] = seen;
    transcript->count++;
    scribe->payload.length = 0;
}

/* False after damage. */
static inline bool scribe_feed(Scribe *scribe, const uint8_t *data, size_t size)
{
    for (size_t at = 0, consumed;; at += consumed) {
        consumed = MIN(scribe->payload_wanted, size - at);
        text_append_bytes(&scribe->payload, data + at, consumed);
        at += consumed;
        scribe->payload_wanted -= consumed;
        if (scribe->payload_wanted > 0)
            return true;
        FrameEvent event = scribe->format->next(scribe->state, data + at, size - at, &consumed,
                                                &scribe->frame, &scribe->transcript->damage);
        if (consumed > size - at || (event == FRAME_MORE && consumed != size - at) ||
            (event == FRAME_PAYLOAD && scribe->payload.length > 0))
            abort();
        if (event == FRAME_MORE || event == FRAME_DAMAGED)
            return event == FRAME_MORE;
        if (event == FRAME_PAYLOAD)
            scribe->payload_wanted = scribe->frame.payload_bytes;
        else
            scribe_record(scribe);
    }
}

static inline void scribe_finish(Scribe *scribe)
{
    Error *damage = &scribe->transcript->damage;
    if (scribe->payload_wanted > 0)
        error_record(damage, ERROR_DATA, 0, "cut short inside a payload");
    while (!damage->kind &&
           scribe->format->finish(scribe->state, &scribe->frame, damage) == FRAME_RECORD)
        scribe_record(scribe);
}

/* Seed 0 gives all that is left; others give pieces of 1 byte to 4 KiB, mostly small. */
static inline size_t piece_size(Random *random, uint64_t seed, size_t left)
{
    size_t size = 1 + random_below(random, UINT64_C(1) << random_below(random, 13));
    return seed == 0 ? left : MIN(size, left);
}

static inline bool scribe_inflate(Scribe *scribe, Inflater *inflater, const uint8_t *data,
                                  size_t size, size_t out_size)
{
    uint8_t out[4096];
    for (size_t at = 0, consumed, produced = 1; produced > 0 || at < size; at += consumed) {
        Error error = {0};
        bool sound = inflater_run(inflater, data + at, size - at, &consumed, out, out_size,
                                  &produced, &error);
        if (!scribe_feed(scribe, out, produced))
            return false;
        if (!sound)
            return error_set(&scribe->transcript->damage, ERROR_DATA, "%s", error.message);
    }
    return true;
}

/* SEED decides how the bytes are split into reads. */
static inline void transcript_take(Transcript *transcript, Container container,
                                   const FormatSettings *settings, const void *bytes, size_t size,
                                   uint64_t seed)
{
    *transcript = (Transcript){0};
    Scribe scribe = {.format = format_get(container.kind),
                     .settings = settings,
                     .state = malloc(format_state_bytes()),
                     .transcript = transcript};
    Inflater *inflater = container.compression ? inflater_create(&transcript->damage) : NULL;
    if (!scribe.state || transcript->damage.kind)
        abort();
    scribe.format->begin(scribe.state, settings, size, -1);
    if (inflater)
        inflater_begin(inflater, container.compression);
    Random random = {seed};
    bool sound = true;
    for (size_t at = 0, piece; sound && at < size; at += piece) {
        const uint8_t *data = (const uint8_t *)bytes + at;
        piece = piece_size(&random, seed, size - at);
        sound = inflater ? scribe_inflate(&scribe, inflater, data, piece,
                                          piece_size(&random, seed, 4096))
                         : scribe_feed(&scribe, data, piece);
    }
    if (sound && (!inflater || inflater_finish(inflater, &transcript->damage)))
        scribe_finish(&scribe);
    if (transcript->damage.kind && !inflater) {
        transcript->damage_offset = scribe.frame.record_offset;
        transcript->suspect_bytes = scribe.frame.suspect_bytes;
        transcript->digest = random_derive(transcript->digest, transcript->damage_offset);
    }
    transcript->digest += transcript->damage.kind;
    inflater_destroy(inflater);
    text_free(&scribe.payload);
    free(scribe.state);
}
