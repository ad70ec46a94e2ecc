#include "pipeline/plan.h"

#include "base/array.h"
#include "base/pages.h"
#include "base/units.h"
#include "pipeline/queue/parcel.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

enum {
    DECODE_PARCEL_RECORDS = 4,
    IMAGES_AHEAD_PER_WORKER = 16,
    SPARE_BLOCKS_MOST = 64,
    SPARE_FILES = 16,
};

#define ARENA_SLACK 1.12 /* headers, gaps between chunks, and an estimated mean */
#define CHECKED_BYTES_MOST (64.0 * MIB)
#define BASE_BYTES (16.0 * MIB)
#define WORKER_BYTES (4.0 * MIB)
#define BYTES_PER_SHARD 100.0

/* CPU time, on the dear side for a reader and on the cheap side for a worker that decodes. */
#define READER_NS_PER_BYTE 0.75
#define READER_NS_PER_FILE 20e3
#define READER_NS_PER_EXTENT 5e3
#define DECODER_NS_PER_BYTE 10.0

#define LOADER_BUFFER_BYTES_MOST (16 * MIB)

bool plan_is_mapped(const RunRequest *request)
{
    const ReadSettings *read = &request->workload->read;
    return read->engine == ENGINE_MMAP ||
           (read->engine == ENGINE_AUTO && read->reading != READING_AHEAD &&
            read->cache != CACHE_DIRECT && format_get(request->dataset->container.kind)->mapped);
}

bool plan_is_blocking(const RunRequest *request)
{
    return request->workload->read.reading == READING_BLOCKING || plan_is_mapped(request);
}

/* Python reads through a buffer. What a request needs in whole buffers, it reads at once, and for
 * the rest it fills the buffer. */
size_t plan_read_bytes(const Plan *plan, uint64_t offset)
{
    const LoaderReads *reads = &plan->loader_reads;
    size_t buffer_bytes = plan->loader_buffer_bytes;
    if (reads->step_bytes == 0)
        return plan->read_bytes;
    uint64_t needed = reads->step_bytes - (offset - reads->origin) % reads->step_bytes;
    size_t bytes =
        offset == 0 || needed < buffer_bytes ? buffer_bytes : needed / buffer_bytes * buffer_bytes;
    return MIN(bytes, plan->read_bytes);
}

static bool threads_plan(const RunRequest *request, const Allowance *allowance, Plan *plan,
                         Measurement *notes, Error *error)
{
    const Workload *workload = request->workload;
    const AcceleratorSettings *accelerators = &workload->accelerators;
    unsigned ranks = MAX(request->ranks, 1);
    plan->loaders =
        accelerators->loaders == LOADERS_EACH ? (unsigned)MAX(accelerators->count, 1) : 1;
    plan->first_loader = request->rank * plan->loaders;
    plan->order = (ExtentOrder){
        .seed = workload->run.seed,
        .extent_count = request->dataset->extent_count,
        .shuffled = workload->read.shuffle_shards,
        .split = accelerators->sharding == SHARDING_SPLIT,
        .loaders = ranks * plan->loaders,
        .of_samples = request->dataset->access == ACCESS_RANDOM,
    };
    if (ranks == 1 && order_count(&plan->order, plan->loaders - 1) == 0)
        return error_set(error, ERROR_USAGE,
                         "%u loaders cannot split %" PRIu64 " %s; use --loaders one or "
                         "--sharding all",
                         plan->loaders, plan->order.extent_count,
                         plan->order.of_samples      ? "samples"
                         : request->dataset->indexed ? "parts of shards"
                                                     : "shards");

    bool counted =
        workload->batch.workers != WORKERS_AUTO && workload->batch.workers != WORKERS_CPUS;
    plan->workers = counted ? (unsigned)workload->batch.workers : allowance->usable_cpus;
    if (plan->workers < plan->loaders) {
        measurement_note(notes, "Each loader needs a worker, so %u ran instead of %u.",
                         plan->loaders, plan->workers);
        plan->workers = plan->loaders;
    }
    return true;
}

static void lanes_plan(const RunRequest *request, Plan *plan, Measurement *notes)
{
    const ReadSettings *read = &request->workload->read;
    uint64_t extents = MAX(order_count(&plan->order, plan->first_loader), 1);
    if (plan->blocking) {
        plan->readers = plan->interleave = (unsigned)divide_up(plan->workers, plan->loaders);
        if (extents < plan->readers && !plan->order.of_samples)
            measurement_note(
                notes,
                "With blocking reads each of feedbench's workers reads files of its own, so only "
                "%" PRIu64 " of a loader's %u workers had any work.",
                extents, plan->readers);
        return;
    }
    uint64_t ahead = read->open_ahead;
    /* A sample is a read or two, so a lane's depth takes as many samples. Twice that lets reading
     * go on behind one that is slow. */
    if (plan->order.of_samples && request->dataset->indexed)
        ahead = read->interleave * (2 * read->queue_depth - 1);
    plan->interleave = (unsigned)MIN(read->interleave, extents);
    plan->open_ahead = (unsigned)MIN(ahead, extents - plan->interleave);
    plan->readers = MIN(plan->readers, plan->interleave);
}

static bool files_plan(const Dataset *dataset, const Allowance *allowance, Plan *plan,
                       Measurement *notes, Error *error)
{
    /* A reader takes two descriptors of its own, and each loader has at least one reader. */
    uint64_t files = allowance->open_files - MIN(allowance->open_files, SPARE_FILES);
    files = files / plan->loaders - MIN(files / plan->loaders, 2 * (uint64_t)plan->readers);
    if (files < (plan->blocking ? plan->readers : 1))
        return error_set(error, ERROR_DATA,
                         "the limit on open files leaves room for %" PRIu64
                         " more, which is too few; raise it with ulimit -n",
                         allowance->open_files);
    if (dataset->indexed && files / plan->readers >= dataset->shard_count) {
        plan->kept_files = dataset->shard_count;
        return true;
    }
    if (plan->interleave + plan->open_ahead > files) {
        plan->interleave = (unsigned)MIN(plan->interleave, files);
        plan->open_ahead = (unsigned)(files - plan->interleave);
        measurement_note(notes,
                         "The limit on open files (ulimit -n) allowed only %u files interleaved "
                         "and %u opened ahead.",
                         plan->interleave, plan->open_ahead);
    }
    plan->readers = MIN(plan->readers, plan->interleave);
    if (!dataset->indexed)
        return true;
    plan->kept_files = (uint32_t)((files - plan->interleave - plan->open_ahead) / plan->readers);
    if (plan->order.of_samples)
        measurement_note(notes,
                         "The limit on open files (ulimit -n) let each reader keep only %" PRIu32
                         " of the %" PRIu32 " files open; the others were opened for each sample.",
                         plan->kept_files, dataset->shard_count);
    return true;
}

/* Buffers are as large and as many as the extents can fill. */
static void reads_plan(const RunRequest *request, const Allowance *allowance, Plan *plan)
{
    const Workload *workload = request->workload;
    const Dataset *dataset = request->dataset;
    bool direct = workload->read.cache == CACHE_DIRECT;
    plan->open_flags = O_RDONLY | O_CLOEXEC | (direct ? O_DIRECT : 0);
    plan->io.direct = direct;
    uint64_t read_bytes = workload->read.read_bytes;
    if (plan->blocking && workload->read.loader_reads && read_bytes == READ_BYTES_DEFAULT &&
        !plan_is_mapped(request) && !dataset->indexed && !workload->input.loose_files &&
        allowance->block_bytes > 0)
        plan->loader_reads = format_get(dataset->container.kind)->loader_reads;
    if (plan->loader_reads.step_bytes > 0) {
        plan->loader_buffer_bytes =
            round_up(MIN(allowance->block_bytes, LOADER_BUFFER_BYTES_MOST), STORE_ALIGNMENT);
        assert(plan->loader_buffer_bytes > 0);
        read_bytes = round_up(plan->loader_reads.step_bytes, plan->loader_buffer_bytes);
    }
    uint64_t extent_bytes =
        MAX(dataset->largest_extent_bytes, 1) + (direct && dataset->indexed ? STORE_ALIGNMENT : 0);
    plan->read_bytes = MIN(read_bytes, round_up(extent_bytes, PAGE_BYTES));

    uint64_t lane_extents =
        1 + divide_up(divide_up(plan->open_ahead, plan->readers), plan->interleave / plan->readers);
    plan->queue_depth = (unsigned)MIN(workload->read.queue_depth,
                                      lane_extents * divide_up(extent_bytes, plan->read_bytes));
    if (plan->blocking || allowance->needs_order)
        plan->queue_depth = 1;
    plan->io.capacity =
        (unsigned)(divide_up(plan->interleave, plan->readers) * (plan->queue_depth + 1) +
                   divide_up(plan->open_ahead, plan->readers));
}

/* The readers that one decoding worker keeps busy. */
static double readers_per_decoder(const Dataset *dataset)
{
    static const double inflating_ns_per_byte[COMPRESSION_COUNT] = {
        [COMPRESSION_GZIP] = 4, [COMPRESSION_ZLIB] = 4, [COMPRESSION_SNAPPY] = 1,
        [COMPRESSION_ZSTD] = 2, [COMPRESSION_XZ] = 50,  [COMPRESSION_BZIP2] = 100,
    };
    double extent_bytes = fmax((double)dataset->total_bytes / (double)dataset->extent_count, 1);
    double extent_ns = dataset->indexed ? READER_NS_PER_EXTENT : READER_NS_PER_FILE;
    return (READER_NS_PER_BYTE + inflating_ns_per_byte[dataset->container.compression] +
            extent_ns / extent_bytes) /
           DECODER_NS_PER_BYTE;
}

/* As few as keep up, since only within one reader do shards take turns as they do in tf.data. */
static unsigned readers_wanted(const RunRequest *request, const Allowance *allowance,
                               const Plan *plan)
{
    const Workload *workload = request->workload;
    uint64_t readers = workload->read.readers;
    if (readers == READERS_AUTO) {
        readers = divide_up(MIN(plan->workers, allowance->usable_cpus), plan->loaders);
        if (workload->run.until == UNTIL_DECODE)
            readers =
                (uint64_t)ceil((double)readers * fmin(readers_per_decoder(request->dataset), 1));
    }
    return (unsigned)MIN(readers, workload->read.interleave);
}

/* Where every core would run a reader and a worker by turns, and the worker only checks, one thread
 * does both: a hand-over costs as much as the checksum, and the bytes leave the core's cache. It
 * must never be long away from its reads, as it would be for an accelerator or a huge record, nor
 * be held up in submitting them. */
static bool workers_read(const RunRequest *request, const Allowance *allowance, const Plan *plan)
{
    const Workload *workload = request->workload;
    return plan->blocking ||
           (workload->run.until != UNTIL_DECODE && workload->accelerators.count == 0 &&
            !allowance->remote && workload->batch.workers != WORKERS_AUTO &&
            plan->readers == plan->workers && plan->workers == allowance->usable_cpus &&
            request->dataset->mean_record_bytes <= PARCEL_BYTES);
}

/* An estimate that errs high, for sizing. */
static double records_per_epoch(const Dataset *dataset, const Plan *plan)
{
    double records = (double)dataset->record_count;
    if (records == 0) {
        double expansion = dataset->container.compression == COMPRESSION_NONE ? 1.05 : 2;
        records = expansion * (double)dataset->total_bytes / (double)dataset->mean_record_bytes;
    }
    return ceil(records * (double)order_count(&plan->order, plan->first_loader) /
                (double)dataset->extent_count);
}

static void buffers_plan(const RunRequest *request, Plan *plan)
{
    const Workload *workload = request->workload;
    const Dataset *dataset = request->dataset;
    double record_bytes = (double)dataset->mean_record_bytes;
    /* In the pipeline's order, the shuffle comes after reading and before parsing. Samples in a
     * random order need none. */
    if (workload->run.until > UNTIL_READ && !plan->order.of_samples)
        plan->shuffle_records = workload->read.shuffle_buffer;

    plan->parcel_records =
        workload->run.until == UNTIL_DECODE ? DECODE_PARCEL_RECORDS : PARCEL_RECORDS_MOST;
    plan->parcels =
        2 * (unsigned)divide_up(plan->workers, (uint64_t)plan->loaders * plan->readers) + 2;
    if (plan->blocking)
        plan->parcel_records = 1;
    if (plan->workers_read)
        plan->parcels = 1;
    double parcel_bytes =
        record_bytes * fmin((double)plan->parcel_records, ceil(PARCEL_BYTES / record_bytes));
    /* Checksums are far faster than storage, so huge records need not be held for every worker. */
    if (workload->run.until != UNTIL_DECODE)
        plan->parcels = (unsigned)fmin(plan->parcels, fmax(CHECKED_BYTES_MOST / parcel_bytes, 2));
    double travelling_bytes = plan->parcels * parcel_bytes;

    /* Workers hold buffers while they use the records in them, and that must not stop prefetch. */
    double lanes = ceil((double)plan->interleave / plan->readers);
    bool samples = plan->order.of_samples && dataset->indexed;
    double block_bytes = (double)plan->read_bytes;
    double filled_bytes = samples ? record_bytes / ceil(record_bytes / block_bytes) : block_bytes;
    double held_blocks = ceil(travelling_bytes / lanes / filled_bytes) + 1;
    bool untouched = workload->run.until == UNTIL_FETCH;
    bool copied = plan->shuffle_records > 0 || held_blocks > SPARE_BLOCKS_MOST ||
                  dataset->container.compression != COMPRESSION_NONE;
    plan->blocks = plan->queue_depth * (samples ? 2 : 1) + 1 +
                   (copied || untouched || plan->blocking ? 0 : (unsigned)held_blocks);
    /* A record may stay in a shuffle buffer for ever, and would pin its buffer as long. A small
     * sample pins a whole buffer, and costs little to copy. */
    plan->views = plan->shuffle_records == 0 && !(samples && copied);

    double epoch_records = records_per_epoch(dataset, plan);
    double shuffled =
        fmin((double)plan->shuffle_records, epoch_records * (plan->epochs > 1 ? 2 : 1));
    plan->expected_records = (size_t)ceil(shuffled / plan->readers);
    double moving_bytes = travelling_bytes + lanes * record_bytes;
    moving_bytes = fmin(moving_bytes, epoch_records * record_bytes) * (copied ? 1 : 0.5);
    plan->arena_bytes = (size_t)fmin(
        ARENA_SLACK * ((double)plan->expected_records * (record_bytes + 32) + moving_bytes), 1e18);
}

/* Where no accelerator takes batches, none waits. Workers then only need room to go on while the
 * last images of a batch are being written. */
static size_t batch_ring_bytes(const Plan *plan, size_t tensor_bytes)
{
    const BatchLayout *layout = &plan->batches;
    double bytes = (double)layout->count * (double)layout->batch_bytes;
    if (!layout->consumed && layout->batch_bytes == tensor_bytes * layout->batch_size) {
        uint64_t ahead =
            MAX(layout->batch_size / 4, (uint64_t)IMAGES_AHEAD_PER_WORKER * plan->workers);
        bytes = fmin(bytes, (double)(layout->batch_size + ahead) * (double)tensor_bytes);
    }
    return (size_t)fmin(bytes, 1e18);
}

static void batches_plan(const RunRequest *request, Plan *plan)
{
    const Workload *workload = request->workload;
    const BatchSettings *batch = &workload->batch;
    uint64_t accelerators = workload->accelerators.count / plan->loaders;
    uint64_t filling = divide_up(divide_up(plan->workers, plan->loaders), batch->batch_size);
    plan->batches = (BatchLayout){
        .count = filling + (accelerators ? accelerators * batch->prefetch_batches : 1),
        .batch_size = batch->batch_size,
        .consumed = accelerators > 0,
    };
    if (workload->run.until != UNTIL_DECODE || request->decode_only)
        return;

    double tensor_bytes = (double)transform_tensor_bytes(&workload->transform);
    double batch_bytes = tensor_bytes > 0 ? tensor_bytes * (double)batch->batch_size : 1e15;
    if (batch->batch_memory_bytes > 0)
        batch_bytes = fmin(batch_bytes, (double)batch->batch_memory_bytes);
    plan->batches.batch_bytes = round_up((uint64_t)fmin(batch_bytes, 1e15), 64);
    plan->batches.ring_bytes = batch_ring_bytes(plan, (size_t)tensor_bytes);
    double touched = (double)plan->batches.ring_bytes;
    if (tensor_bytes > 0)
        touched = fmin(touched, records_per_epoch(request->dataset, plan) * (double)plan->epochs *
                                    tensor_bytes);
    plan->batch_touched_bytes = (size_t)fmin(touched, 1e18);
}

static bool memory_check(const RunRequest *request, const Allowance *allowance, Plan *plan,
                         Error *error)
{
    double readers = (double)plan->loaders * plan->readers;
    bool budgeted = request->workload->batch.batch_memory_bytes > 0;
    const struct {
        double bytes;
        const char *what;
        const char *flags;
    } parts[] = {
        {readers *
             ((double)plan->arena_bytes + 2.0 * sizeof(Record) * (double)plan->expected_records),
         plan->shuffle_records ? "the shuffle buffer" : "records in flight",
         plan->shuffle_records ? "--shuffle-buffer" : "--interleave or --workers"},
        {(double)plan->loaders * (double)plan->batches.ring_bytes, "batches",
         budgeted ? "--batch-memory" : "--batch-size"},
        {(double)plan->loaders * plan->interleave * plan->blocks * (double)plan->read_bytes,
         "read buffers", "--read-size, --queue-depth or --interleave"},
        {fmin((double)plan->loaders * plan->interleave, (double)request->dataset->extent_count) *
             (double)request->dataset->framer_bytes,
         "the files' pages", plan->blocking ? "--workers" : "--interleave"},
        {request->workload->run.until == UNTIL_DECODE ? plan->workers * WORKER_BYTES : 0, "workers",
         "--workers"},
    };
    plan->memory_bytes = BASE_BYTES + BYTES_PER_SHARD * request->dataset->shard_count;
    size_t largest = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        plan->memory_bytes += parts[i].bytes;
        largest = parts[i].bytes > parts[largest].bytes ? i : largest;
    }
    double spare_bytes = fmin(allowance->memory_bytes, 1e15) - plan->memory_bytes;
    if (spare_bytes < 0)
        return error_set(error, ERROR_USAGE,
                         "this run needs about %s of memory, %s of it for %s, and %s is "
                         "available; lower %s",
                         units_bytes(plan->memory_bytes).text,
                         units_bytes(parts[largest].bytes).text, parts[largest].what,
                         units_bytes(allowance->memory_bytes).text, parts[largest].flags);
    plan->arena_limit_bytes =
        plan->arena_bytes + 2 * (size_t)PAGE_BYTES + (size_t)(spare_bytes / readers);
    return true;
}

bool plan_run(const RunRequest *request, const Allowance *allowance, Plan *plan, Measurement *notes,
              Error *error)
{
    *plan = (Plan){.epochs = request_epochs(request)};
    if (!threads_plan(request, allowance, plan, notes, error))
        return false;
    plan->readers = readers_wanted(request, allowance, plan);
    plan->blocking = plan_is_blocking(request);
    lanes_plan(request, plan, notes);
    if (!files_plan(request->dataset, allowance, plan, notes, error))
        return false;
    plan->workers_read = workers_read(request, allowance, plan);
    reads_plan(request, allowance, plan);
    buffers_plan(request, plan);
    batches_plan(request, plan);
    return memory_check(request, allowance, plan, error);
}
