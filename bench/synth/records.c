#include "synth/records.h"

#include "base/array.h"
#include "base/parallel.h"
#include "base/units.h"
#include "image/encode/noise.h"

#include <stdlib.h>

#define NOISE_PIECE_BYTES (128 * KIB) /* stays in the CPU's cache */
#define ENCODING_MEMORY_BYTES GIB

static bool template_encode(void *context, size_t index, unsigned thread, Error *error)
{
    (void)thread;
    Records *records = context;
    records->templates[index] = jpeg_template_create(&records->plan->pictures.items[index], error);
    return records->templates[index] != NULL;
}

bool records_init(Records *records, const Plan *plan, unsigned threads, Error *error)
{
    const Pictures *pictures = &plan->pictures;
    *records = (Records){.plan = plan, .scratch_bytes = NOISE_PIECE_BYTES};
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

static bool record_emit(const Records *records, uint64_t record, uint8_t *scratch,
                        DeflateSink *sink, void *context, Error *error)
{
    const Plan *plan = records->plan;
    RecordFacts facts;
    plan_record(plan, record, &facts);
    Wrapper wrapper;
    wrapper_begin(&wrapper, plan->shape.format, &facts);
    if (!sink(context, wrapper.head, wrapper.head_bytes, error))
        return false;
    Random random = {plan_content_seed(plan, record)};
    for (uint64_t left = facts.content_bytes; left > 0;) {
        size_t size = plan->pictures.count ? left : MIN(left, NOISE_PIECE_BYTES);
        if (plan->pictures.count)
            jpeg_template_copy(records->templates[record % plan->pictures.count], random.state,
                               scratch);
        else
            noise_fill(&random, scratch, size);
        wrapper_absorb(&wrapper, scratch, size);
        if (!sink(context, scratch, size, error))
            return false;
        left -= size;
    }
    return sink(context, wrapper.tail, wrapper.tail_bytes, error);
}

bool records_emit(const Records *records, uint64_t file, uint8_t *scratch, DeflateSink *sink,
                  void *context, Error *error)
{
    static const uint8_t zeros[WRAPPER_BYTES];
    const Plan *plan = records->plan;
    uint64_t end = plan_first_record(plan, file + 1);
    for (uint64_t record = plan_first_record(plan, file); record < end; record++)
        if (!record_emit(records, record, scratch, sink, context, error))
            return false;
    return sink(context, zeros, wrapper_end_bytes(plan->shape.format), error);
}
