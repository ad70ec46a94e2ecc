#include "pipeline/work/worker.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/pages.h"
#include "base/thread.h"
#include "base/units.h"
#include "measure/predict.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* What a sound record adds to the tally once it is in a batch. */
typedef struct {
    int64_t label;
    uint64_t hash;
} RecordSums;

struct Worker {
    Loader *loader;
    RunContext *run;
    unsigned index;
    Reader *reader;
    RunDelay delay;
    Gauges *gauges;
    Transform *transform;
    uint64_t cpu_ns; /* charged so far */
    Tally tally;     /* of the parcel in hand */
    Error cause;
    Histogram image_ns;
    Sample sample;
    RecordSums outcomes[PARCEL_RECORDS_MOST];
};

Worker *worker_create(Loader *loader, unsigned index, Reader *reader)
{
    Worker *worker = calloc(1, sizeof *worker);
    if (!worker)
        return NULL;
    worker->loader = loader;
    worker->run = loader->run;
    worker->index = index;
    worker->reader = reader;
    worker->gauges = &loader->worker_gauges[index];
    return worker;
}

void worker_destroy(Worker *worker)
{
    if (worker && worker->transform)
        transform_destroy(worker->transform);
    free(worker);
}

static bool worker_prepare(Worker *worker, Error *error)
{
    const Loader *loader = worker->loader;
    const RunContext *run = worker->run;
    topology_bind_worker(run->request.topology, run->workload.batch.pinning,
                         loader->first_worker + worker->index, worker->loader->plan->workers);
    if (worker->reader && !reader_prepare(worker->reader, error))
        return false;
    if (run->workload.run.until != UNTIL_DECODE)
        return true;
    /* Any worker writes to any batch, so the batches' pages are spread over all their nodes. */
    size_t all_bytes = worker->loader->plan->batch_touched_bytes;
    size_t part_bytes = divide_up(all_bytes, loader->worker_count);
    size_t start = MIN(worker->index * part_bytes, all_bytes);
    if (loader->batches.tensors)
        pages_touch(loader->batches.tensors + start, MIN(part_bytes, all_bytes - start));
    worker->transform = transform_create(&run->workload.transform, error);
    return worker->transform != NULL;
}

static void cpu_charge(Worker *worker, Counter run)
{
    uint64_t cpu_ns = clock_thread_cpu_ns();
    gauge_add(worker->gauges, run, cpu_ns - worker->cpu_ns);
    worker->cpu_ns = cpu_ns;
}

static uint64_t bytes_hash(const Worker *worker, const void *bytes, size_t size)
{
    return worker->run->workload.run.checksum ? random_derive(crc32c_update(0, bytes, size), size)
                                              : 0;
}

static void record_skip(Worker *worker, const Record *record)
{
    Damage damage = {.shard = record->shard,
                     .compressed = record->compressed,
                     .record = record->index,
                     .offset = record->offset};
    snprintf(damage.cause, sizeof damage.cause, "%.*s", (int)sizeof damage.cause - 1,
             worker->cause.message);
    worker->cause.kind = ERROR_NONE;
    worker->tally.skipped++;
    run_damage(worker->run, &damage);
}

static void record_show(const Worker *worker, const Record *record)
{
    const RunHooks *hooks = &worker->run->request.hooks;
    const Sample *sample = &worker->sample;
    if (hooks->record)
        hooks->record(hooks->context,
                      &(RecordView){record->shard, record->payload_bytes, sample->label,
                                    sample->image, sample->image_bytes});
}

/* Checks the record and, unless only reading is asked for, finds its image and label. */
static bool record_open(Worker *worker, const Record *record)
{
    const Workload *workload = &worker->run->workload;
    const Format *format = format_get(record->format);
    Sample *sample = &worker->sample;
    sample->image = NULL;
    sample->image_bytes = 0;
    sample->label = record->label;
    sample->box_count = 0;
    sample->more_frames = false;
    if (workload->run.until == UNTIL_FETCH)
        return true;
    if (!format->check(record->payload, record->payload_bytes, &worker->cause)) {
        if (!record->compressed && !record->decoded)
            run_blame(worker->run, record->shard, record->payload_offset, record->payload,
                      record->payload_bytes, &worker->cause);
        return false;
    }
    if (workload->run.until == UNTIL_READ)
        return true;
    const FormatSettings *settings = &worker->run->request.dataset->format;
    if (!format->parse(settings, record->payload, record->payload_bytes, sample, &worker->cause))
        return false;
    if (!sample->image && settings->image_key[0])
        return error_set(&worker->cause, ERROR_DATA,
                         CAUSE_UNSUPPORTED "it holds nothing under the image key \"%s\"",
                         settings->image_key);
    return true;
}

static bool slot_claim(Worker *worker, uint64_t count, size_t tensor_bytes, BatchSlot *slot)
{
    Batches *batches = &worker->loader->batches;
    Claim claim = batches_claim(batches, count, tensor_bytes, false, slot);
    if (claim == CLAIM_FULL) {
        gauge_enter(worker->gauges, COUNTER_WORKER_BLOCKED, clock_now_ns());
        claim = batches_claim(batches, count, tensor_bytes, true, slot);
        gauge_enter(worker->gauges, COUNTER_WORKER_BUSY, clock_now_ns());
    }
    return claim == CLAIM_GRANTED;
}

static void slot_commit(Worker *worker, const BatchSlot *slot, const RecordSums *outcomes)
{
    for (size_t i = 0; i < slot->count; i++) {
        worker->tally.label_sum += (uint64_t)outcomes[i].label;
        worker->tally.checksum += outcomes[i].hash;
    }
    worker->tally.images += slot->count;
    gauge_add(worker->gauges, COUNTER_IMAGES, slot->count);
    batches_commit(&worker->loader->batches, slot);
}

/* Without decoding, a record can take less time than reading the clock, so parcels are timed. */
static void parcel_parse(Worker *worker, const Parcel *parcel)
{
    uint64_t start_ns = clock_now_ns();
    size_t sound = 0;
    for (const Record *record = parcel->records; record < parcel->records + parcel->count;
         record++) {
        if (!record_open(worker, record)) {
            record_skip(worker, record);
            continue;
        }
        const Sample *sample = &worker->sample;
        record_show(worker, record);
        worker->outcomes[sound++] = (RecordSums){
            sample->label, sample->image
                               ? bytes_hash(worker, sample->image, sample->image_bytes)
                               : bytes_hash(worker, record->payload, record->payload_bytes)};
    }
    histogram_add(&worker->image_ns, (clock_now_ns() - start_ns) / parcel->count, sound);
    cpu_charge(worker, COUNTER_CPU_PARSE);
    BatchSlot slot;
    for (size_t done = 0; done < sound && slot_claim(worker, sound - done, 0, &slot);
         done += slot.count)
        slot_commit(worker, &slot, worker->outcomes + done);
}

static bool image_decode(Worker *worker, const Record *record, uint64_t epoch,
                         DecodedImage *decoded)
{
    const Sample *sample = &worker->sample;
    const RunContext *run = worker->run;
    if (!sample->image)
        return error_set(&worker->cause, ERROR_DATA,
                         CAUSE_UNSUPPORTED
                         "it holds no image under a usual key; name the key with --image-key, or "
                         "run records that are not images with --until parse or --until read");
    if (sample->more_frames)
        dataset_remark(run->request.dataset, record->shard, REMARK_FRAMES,
                       "a record holds several images, as a SequenceExample of video frames does. "
                       "It counts as one sample, and only its first image is decoded, so your "
                       "loader needs more CPU; --using measures that.");
    uint64_t seed = order_seed(run->workload.run.seed, STREAM_OF_SAMPLES, epoch);
    EncodedImage encoded = {sample->image, sample->image_bytes, sample->boxes, sample->box_count,
                            random_derive(random_derive(seed, record->shard), record->index)};
    if (!transform_decode(worker->transform, &encoded, decoded, &worker->cause))
        return false;
    if (run->request.decode_only)
        decoded->tensor_bytes = 0;
    if (decoded->tensor_bytes > worker->loader->plan->batches.batch_bytes)
        return error_set(
            &worker->cause, ERROR_DATA,
            "its tensor takes %s, which is more than a whole batch; raise --batch-memory",
            units_bytes((double)decoded->tensor_bytes).text);
    return true;
}

static void image_count(Gauges *gauges, const Sample *sample, const DecodedImage *decoded)
{
    static const uint8_t samples_in_two_pixels[CHROMA_COUNT] = {
        [CHROMA_444] = 6,  [CHROMA_422] = 4,  [CHROMA_420] = 3, [CHROMA_OTHER] = 4,
        [CHROMA_GREY] = 2, [CHROMA_CMYK] = 8, [CHROMA_PNG] = 6, [CHROMA_WEBP] = 3,
    };
    uint64_t pixels = (uint64_t)decoded->image.width * decoded->image.height;
    gauge_add(gauges, COUNTER_ENCODED_BYTES, sample->image_bytes);
    gauge_add(gauges, COUNTER_IMAGE_PIXELS, pixels);
    gauge_add(gauges, COUNTER_IMAGE_SAMPLES,
              pixels * samples_in_two_pixels[decoded->image.chroma] / 2);
    gauge_add(gauges, COUNTER_WINDOW_PIXELS,
              (uint64_t)decoded->window_width * decoded->window_height);
    if (pixels > LARGE_IMAGE_PIXELS)
        gauge_add(gauges, COUNTER_LARGE_PIXELS, pixels);
    if (decoded->image.progressive || decoded->image.chroma == CHROMA_PNG ||
        decoded->image.chroma == CHROMA_WEBP)
        gauge_add(gauges, COUNTER_UNUSUAL_BYTES, sample->image_bytes);
}

static void record_decode(Worker *worker, const Record *record, uint64_t epoch)
{
    uint64_t start_ns = clock_now_ns();
    DecodedImage decoded;
    bool sound = record_open(worker, record);
    cpu_charge(worker, COUNTER_CPU_PARSE);
    sound = sound && image_decode(worker, record, epoch, &decoded);
    cpu_charge(worker, COUNTER_CPU_DECODE);
    if (!sound) {
        record_skip(worker, record);
        return;
    }
    uint64_t work_ns = clock_now_ns() - start_ns;
    BatchSlot slot;
    if (!slot_claim(worker, 1, decoded.tensor_bytes, &slot))
        return;
    RecordSums *outcome = worker->outcomes;
    *outcome = (RecordSums){.label = worker->sample.label};
    if (slot.tensor) {
        start_ns = clock_now_ns();
        transform_render(worker->transform, slot.tensor);
        work_ns += clock_now_ns() - start_ns;
        cpu_charge(worker, COUNTER_CPU_RESIZE);
        outcome->hash = bytes_hash(worker, slot.tensor, decoded.tensor_bytes);
    }
    record_show(worker, record);
    if (worker->run->workload.run.checksum || worker->run->request.hooks.record)
        cpu_charge(worker, COUNTER_CPU_OTHER);
    histogram_add(&worker->image_ns, work_ns, 1);
    image_count(worker->gauges, &worker->sample, &decoded);
    slot_commit(worker, &slot, outcome);
}

/* A wait is charged to what the readers were doing meanwhile. */
static Parcel *parcel_await(Worker *worker)
{
    Loader *loader = worker->loader;
    uint64_t start_ns = clock_now_ns();
    Upstream before = loader_readers_on_storage(loader, start_ns);
    gauge_enter(worker->gauges, COUNTER_WORKER_STARVED, start_ns);
    Parcel *parcel = parcel_queue_pop(&loader->queue, true);
    uint64_t end_ns = clock_now_ns();
    gauge_enter(worker->gauges, COUNTER_WORKER_BUSY, end_ns);
    double share = upstream_share(before, loader_readers_on_storage(loader, end_ns));
    if (!isnan(share)) {
        uint64_t storage_ns = (uint64_t)(share * (double)(end_ns - start_ns));
        gauge_add(worker->gauges, COUNTER_WORKER_STORAGE, storage_ns);
        gauge_add(worker->gauges, COUNTER_WORKER_READER, end_ns - start_ns - storage_ns);
    }
    return parcel;
}

/* Of the time that reading took, the part on a CPU was work. The rest was waiting for storage,
 * but for the time that others had its CPU, which is all of it if it never slept. */
static Pull parcel_pull(Worker *worker, Parcel **parcel)
{
    Gauges *reader_gauges = &worker->loader->reader_gauges[worker->index];
    uint64_t sleeps = thread_sleeps();
    uint64_t delay_ns = run_delay_ns(worker->delay);
    uint64_t start_ns = clock_now_ns();
    gauge_enter(worker->gauges, COUNTER_WORKER_STARVED, start_ns);
    gauge_enter(reader_gauges, COUNTER_READER_STORAGE, start_ns);
    Pull pull = reader_pull(worker->reader, parcel);
    uint64_t took_ns = clock_now_ns() - start_ns;
    uint64_t cpu_ns = clock_thread_cpu_ns() - worker->cpu_ns;
    worker->cpu_ns += cpu_ns; /* what no stage is charged with counts as reading */
    uint64_t wait_ns = 0;
    if (thread_sleeps() > sleeps)
        wait_ns = took_ns - MIN(cpu_ns + run_delay_ns(worker->delay) - delay_ns, took_ns);
    gauge_enter(reader_gauges, GAUGE_NO_STATE, start_ns + wait_ns);
    gauge_enter(worker->gauges, COUNTER_WORKER_BUSY, start_ns + wait_ns);
    gauge_add(worker->gauges, COUNTER_WORKER_STORAGE, wait_ns);
    return pull;
}

/* Reading ahead, it is at work until it has nothing but requests in flight. */
static Pull parcel_pull_ahead(Worker *worker, Parcel **parcel)
{
    Gauges *reader_gauges = &worker->loader->reader_gauges[worker->index];
    uint64_t now_ns = clock_now_ns();
    for (;;) {
        gauge_enter(worker->gauges, COUNTER_WORKER_BUSY, now_ns);
        gauge_enter(reader_gauges, COUNTER_READER_BUSY, now_ns);
        Pull pull = reader_pull(worker->reader, parcel);
        uint64_t start_ns = clock_now_ns();
        if (pull != PULL_WAIT) {
            gauge_enter(reader_gauges, GAUGE_NO_STATE, start_ns);
            worker->cpu_ns = clock_thread_cpu_ns(); /* which leaves the time to reading */
            return pull;
        }
        gauge_enter(worker->gauges, COUNTER_WORKER_STARVED, start_ns);
        gauge_enter(reader_gauges, COUNTER_READER_STORAGE, start_ns);
        reader_await(worker->reader);
        now_ns = clock_now_ns();
        gauge_add(worker->gauges, COUNTER_WORKER_STORAGE, now_ns - start_ns);
    }
}

static Parcel *parcel_read(Worker *worker)
{
    bool blocking = worker->loader->plan->blocking;
    Parcel *parcel = NULL;
    while ((blocking ? parcel_pull : parcel_pull_ahead)(worker, &parcel) == PULL_LATER) {
        gauge_enter(worker->gauges, GAUGE_NO_STATE, clock_now_ns());
        reader_await(worker->reader);
    }
    return parcel;
}

static Parcel *parcel_next(Worker *worker)
{
    if (worker->reader)
        return parcel_read(worker);
    ParcelQueue *queue = &worker->loader->queue;
    if (worker->index >= queue->active_workers) {
        gauge_enter(worker->gauges, COUNTER_WORKER_STARVED, clock_now_ns());
        parcel_queue_park(queue, worker->index);
        gauge_enter(worker->gauges, COUNTER_WORKER_BUSY, clock_now_ns());
    }
    Parcel *parcel = parcel_queue_pop(queue, false);
    return parcel ? parcel : parcel_await(worker);
}

static void worker_loop(Worker *worker)
{
    const RunContext *run = worker->run;
    /* Asking costs a microsecond, which only a decoded sample can spare. */
    worker->delay = worker->reader && worker->transform ? run_delay_open() : (RunDelay){-1};
    worker->cpu_ns = clock_thread_cpu_ns();
    gauge_enter(worker->gauges, COUNTER_WORKER_BUSY, clock_now_ns());
    for (Parcel *parcel; (parcel = parcel_next(worker)) && !control_stopping(&run->control);) {
        if (!worker->reader)
            cpu_charge(worker, COUNTER_CPU_OTHER);
        worker->tally = (Tally){0};
        if (run->workload.run.until != UNTIL_DECODE)
            parcel_parse(worker, parcel);
        for (size_t i = 0;
             worker->transform && i < parcel->count && !control_stopping(&run->control); i++)
            record_decode(worker, &parcel->records[i], parcel->epoch);
        recorder_tally(run->recorder, parcel->epoch, &worker->tally,
                       worker->tally.images + worker->tally.skipped);
        parcel_return(parcel);
    }
    cpu_charge(worker, COUNTER_CPU_OTHER);
    gauge_enter(worker->gauges, GAUGE_NO_STATE, clock_now_ns());
    run_delay_close(worker->delay);
}

void *worker_main(void *argument)
{
    Worker *worker = argument;
    RunContext *run = worker->run;
    Error error = {0};
    if (!worker_prepare(worker, &error))
        run_fail(run, &error);
    if (control_await_start(&run->control)) {
        worker_loop(worker);
        if (worker->reader)
            reader_report(worker->reader);
    }
    loader_worker_leave(worker->loader);
    control_done(&run->control, PENDING_WORK);
    recorder_latency(run->recorder, LATENCY_IMAGE, &worker->image_ns);
    control_done(&run->control, PENDING_REPORT);
    if (worker->reader)
        reader_finish(worker->reader);
    return NULL;
}
