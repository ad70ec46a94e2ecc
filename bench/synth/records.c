#include "synth/records.h"

#include "base/array.h"
#include "base/parallel.h"
#include "base/units.h"
#include "image/encode/noise.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#define NOISE_PIECE_BYTES (128 * KIB) /* stays in the CPU's cache */
#define ENCODING_MEMORY_BYTES GIB

static bool template_encode(void *context, size_t index, unsigned thread, Error *error)
{
    (void)thread;
    Records *records = context;
    records->templates[index] = jpeg_template_create(&records->plan->pictures.items[index], error);
    return records->templates[index] != NULL;
}

bool records_init(Records *records, const DatasetPlan *plan, unsigned threads, Error *error)
{
    const Pictures *pictures = &plan->pictures;
    *records = (Records){.plan = plan, .scratch_bytes = NOISE_PIECE_BYTES};
    if (plan->packing.source)
        records->scratch_bytes = MIB;
    records->templates = calloc(pictures->count + 1, sizeof(JpegTemplate *));
    if (!records->templates)
        return error_no_memory(error);
    for (size_t i = 0; i < pictures->count; i++) {
        const Picture *picture = &pictures->items[i];
        records->scratch_bytes = MAX(records->scratch_bytes, jpeg_template_room_bytes(picture));
        uint64_t coefficient_bytes = picture_blocks(picture) * 64 * sizeof(int16_t);
        threads = (unsigned)MIN(threads, ENCODING_MEMORY_BYTES / coefficient_bytes);
    }
    return parallel_for(pictures->count, MAX(threads, 1), template_encode, records, error);
}

void records_free(Records *records)
{
    for (size_t i = 0; records->templates && i < records->plan->pictures.count; i++)
        jpeg_template_destroy(records->templates[i]);
    free(records->templates);
}

typedef struct {
    const Records *records;
    uint64_t first;
    uint8_t *scratch;
} FileRecords;

static void record_describe(void *context, uint64_t record, RecordFacts *facts)
{
    const FileRecords *file = context;
    plan_record(file->records->plan, file->first + record, facts);
}

/* Keeps each token below a usual vocabulary's size: 2^15 in 16 bits, and otherwise 2^17. */
static void tokens_confine(uint8_t *bytes, size_t size, unsigned token_bytes)
{
    uint64_t mask = htole64(token_bytes == 2   ? UINT64_C(0x7FFF7FFF7FFF7FFF)
                            : token_bytes == 4 ? UINT64_C(0x0001FFFF0001FFFF)
                                               : UINT64_C(0x1FFFF));
    for (uint64_t at = 0, word; at < size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        word &= mask;
        memcpy(bytes + at, &word, sizeof word);
    }
}

static bool record_emit(void *context, uint64_t number, Sink sink, Error *error)
{
    const FileRecords *file = context;
    const Records *records = file->records;
    const DatasetPlan *plan = records->plan;
    uint64_t record = file->first + number;
    uint8_t *scratch = file->scratch;
    if (plan->packing.source)
        return packing_emit(&plan->packing, record, scratch, records->scratch_bytes, sink, error);
    RecordFacts facts;
    plan_record(plan, record, &facts);
    Random random = {plan_content_seed(plan, record)};
    for (uint64_t left = facts.content_bytes; left > 0;) {
        size_t size = plan->pictures.count ? left : MIN(left, NOISE_PIECE_BYTES);
        if (plan->pictures.count)
            jpeg_template_copy(records->templates[record % plan->pictures.count], random.state,
                               scratch);
        else
            noise_fill(&random, scratch, size);
        if (plan->token_bytes > 0)
            tokens_confine(scratch, size, plan->token_bytes);
        if (!sink_write(sink, scratch, size, error))
            return false;
        left -= size;
    }
    return true;
}

bool records_emit(const Records *records, uint64_t file, uint8_t *scratch, Sink sink, Error *error)
{
    const DatasetPlan *plan = records->plan;
    FileRecords own = {records, plan_first_record(plan, file), NULL};
    own.scratch = scratch;
    ShardContent content = {.context = &own,
                            .count = plan_first_record(plan, file + 1) - own.first,
                            .labelled = plan->shape.classes > 0,
                            .token_bytes = plan->token_bytes,
                            .describe = record_describe,
                            .emit = record_emit};
    return format_writer(plan->shape.format)->write(&content, sink, error);
}
