/* A reader with its lanes and streams, on an engine that answers in any order, in pieces, or with
 * an error. The test stands in for the workers. */
#include "unit.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/thread.h"
#include "pipeline/read/reader.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SHARDS = 5,
    RECORDS = 40, /* in each */
    EPOCHS = 2,
    FRAMING_BYTES = 16,
    PAYLOAD_BYTES_MOST = 20000,
    HELD_MOST = 256,
    SEEDS = 12,
};

static uint64_t offsets[SHARDS][RECORDS + 1];

static uint8_t byte_of(uint64_t shard, uint64_t record, size_t place)
{
    return (uint8_t)(shard * 83 + record * 31 + place * 7 + place / 251);
}

static void checksum_put(uint8_t *after, size_t size)
{
    uint32_t crc = crc32c_update(0, after - size, size);
    crc = (crc >> 15 | crc << 17) + 0xa282ead8;
    memcpy(after, &crc, sizeof crc);
}

static int shards_write(void **state)
{
    static uint8_t file[RECORDS * (PAYLOAD_BYTES_MOST + FRAMING_BYTES)];
    Random random = {1};
    for (size_t shard = 0; shard < SHARDS; shard++) {
        for (size_t record = 0; record < RECORDS; record++) {
            uint8_t *start = file + offsets[shard][record];
            uint64_t size = 1 + random_below(&random, record % 5 ? 900 : PAYLOAD_BYTES_MOST);
            memcpy(start, &size, sizeof size);
            checksum_put(start + 8, 8);
            for (size_t i = 0; i < size; i++)
                start[12 + i] = byte_of(shard, record, i);
            checksum_put(start + 12 + size, size);
            offsets[shard][record + 1] = offsets[shard][record] + size + FRAMING_BYTES;
        }
        char name[32];
        snprintf(name, sizeof name, "data/%zu.tfrecord", shard);
        scratch_write(name, file, offsets[shard][RECORDS]);
    }
    *state = NULL;
    return 0;
}

typedef struct {
    uint64_t seed;
    int failure;     /* of every open of shard 2 or, with an offset, of the reads that reach it */
    uint64_t offset; /* with no failure, the file ends there */
    unsigned open_files_most; /* 0: plenty */
} Script;

/* The engine runs on the reader's thread, where cmocka cannot assert. */
static struct {
    Script script;
    Random random;
    unsigned capacity;
    IoRequest *held[HELD_MOST];
    unsigned held_count;
    bool direct;
    unsigned opens, open_files, most_open_files, breaches;
} engine;

static void *script_create(const IoSettings *settings, Error *error)
{
    (void)error;
    engine.capacity = settings->capacity;
    return &engine;
}

static void script_submit(void *state, IoRequest *request)
{
    (void)state;
    engine.breaches += engine.held_count >= engine.capacity;
    engine.held[engine.held_count++] = request;
}

static int64_t script_read(const IoRequest *request, bool struck)
{
    const Script *script = &engine.script;
    size_t unit = engine.direct ? STORE_ALIGNMENT : 1;
    engine.breaches += (request->offset | request->size | (uintptr_t)request->buffer) % unit != 0;
    if (random_below(&engine.random, 10) == 0)
        return -EINTR;
    size_t size = request->size;
    if (random_below(&engine.random, 3) == 0)
        size = unit * (1 + random_below(&engine.random, size / unit));
    if (struck && request->offset >= script->offset)
        return -script->failure;
    if (struck)
        size = MIN(size, script->offset - request->offset);
    return store_read(request->file, request->buffer, size, request->offset);
}

static int64_t script_answer(const IoRequest *request)
{
    bool struck = strstr(request->file->path, "/2.tfrecord") != NULL;
    if (request->kind == IO_READ)
        return script_read(request, struck && engine.script.offset > 0);
    if (request->kind == IO_CLOSE) {
        engine.open_files--;
        return -store_close(request->file);
    }
    engine.direct = (request->open_flags & O_DIRECT) != 0;
    if (struck && engine.script.failure && engine.script.offset == 0)
        return -engine.script.failure;
    engine.opens++;
    engine.open_files++;
    engine.most_open_files = MAX(engine.most_open_files, engine.open_files);
    int failure = store_open(request->file, O_RDONLY);
    return failure ? -failure : request->file->descriptor;
}

static IoRequest *script_reap(void *state)
{
    (void)state;
    IoRequest *done = NULL;
    while (engine.held_count > 0 && random_below(&engine.random, 2)) {
        IoRequest **pick = &engine.held[random_below(&engine.random, engine.held_count)];
        IoRequest *request = *pick;
        *pick = engine.held[--engine.held_count];
        request->result = script_answer(request);
        request->completed_ns = clock_now_ns();
        request->next = done;
        done = request;
    }
    return done;
}

static void script_wait(void *state)
{
    (void)state;
    if (engine.held_count == 0)
        sched_yield();
}

static void script_ignore(void *state)
{
    (void)state;
}

static const IoEngine scripted = {"scripted",  script_create, script_ignore, script_submit,
                                  script_reap, script_wait,   script_ignore};

typedef struct {
    int deliveries[SHARDS][RECORDS];
    uint64_t order_hash;
    Tally tally;
    double bytes;
    char cause[400]; /* of the first damage */
} Outcome;

static void parcel_check(Parcel *parcel, Outcome *outcome)
{
    for (const Record *record = parcel->records; record < parcel->records + parcel->count;
         record++) {
        const uint64_t *offset = &offsets[record->shard][record->index];
        assert_int_equal(record->offset, offset[0]);
        size_t size = offset[1] - offset[0] - FRAMING_BYTES;
        assert_true(
            format_get(record->format)->check(record->payload, record->payload_bytes, &(Error){0}));
        assert_int_equal(record->payload[size - 1],
                         byte_of(record->shard, record->index, size - 1));
        outcome->deliveries[record->shard][record->index]++;
        outcome->order_hash = random_derive(outcome->order_hash + record->shard, record->index);
    }
    parcel_return(parcel);
}

static void parcels_take(Loader *loader, Reader *reader, Outcome *outcome)
{
    Control *control = &loader->run->control;
    control_init(control);
    for (Pending pending = 0; pending < PENDING_COUNT; pending++)
        control_expect(control, pending);
    control_start(control, clock_now_ns());
    Parcel *parcel;
    if (loader->plan->blocking) {
        assert_true(reader_prepare(reader, &(Error){0}));
        while (reader_pull(reader, &parcel) == PULL_PARCEL) {
            assert_int_equal(engine.held_count, 0);
            parcel_check(parcel, outcome);
        }
        control_dismiss(control);
        reader_finish(reader);
        return;
    }
    pthread_t thread;
    assert_int_equal(thread_start(&thread, "reader", reader_main, reader), 0);
    while ((parcel = parcel_queue_pop(&loader->queue, true)))
        parcel_check(parcel, outcome);
    control_dismiss(control);
    pthread_join(thread, NULL);
}

static Snapshot no_snapshot(void *context)
{
    (void)context;
    return (Snapshot){0};
}

/* SETTINGS are pairs of a flag and its value. */
static Outcome read_with(const char *const *settings, Script script)
{
    static Topology *topology;
    static Measurement measurement;
    static Gauges gauges;
    memset(&measurement, 0, sizeof measurement);
    memset(&gauges, 0, sizeof gauges);
    memset(&engine, 0, sizeof engine);
    engine.script = script;
    engine.random = (Random){script.seed};

    Error error = {0};
    RunContext run = {.end_epoch = EPOCHS, .cache_method = CACHE_METHOD_DIRECT};
    Workload *workload = &run.workload;
    workload_reset(workload);
    static const char *const usual[] = {
        "until",      "parse", "workers",        "1", "read-size", "4KiB", "on-error", "skip",
        "interleave", "2",     "shuffle-buffer", "0", "pinning",   "none", "epochs",   "2",
        NULL};
    for (const char *const *flag = usual; *flag; flag += 2)
        assert_true(workload_set(workload, flag[0], flag[1], &error));
    for (const char *const *flag = settings; *flag; flag += 2)
        assert_true(workload_set(workload, flag[0], flag[1], &error));
    DatasetQuery query = {
        .split = "", .format = &workload->input.format, .access = workload->input.access};
    Dataset *dataset = dataset_find(&(const char *){scratch_path("data")}, 1, &query, &error);
    assert_non_null(dataset);
    topology = topology ? topology : topology_load(&error);
    run.request = (RunRequest){.workload = workload, .dataset = dataset, .topology = topology};

    Plan plan;
    Allowance allowance = {1, 1e9,   script.open_files_most ? script.open_files_most + 18 : 1000,
                           0, false, .remote = true};
    assert_true(plan_run(&run.request, &allowance, &plan, &measurement, &error));
    plan.engine = &scripted;
    run.recorder = recorder_create(&measurement, dataset, 1, &error);
    recorder_open(run.recorder, no_snapshot, NULL);
    Loader loader;
    assert_true(loader_init(&loader, &run, &plan, 0));
    loader.reader_gauges = &gauges;
    Reader *reader = reader_create(&loader, 0);

    Outcome outcome = {0};
    parcels_take(&loader, reader, &outcome);
    assert_int_equal(engine.breaches, 0);
    assert_in_range(reader_most_reads_in_flight(reader), 1, plan.interleave * plan.queue_depth);
    outcome.tally = measurement.tally;
    outcome.bytes = (double)gauge_sum(&gauges, 1, COUNTER_BYTES, 0);
    memcpy(outcome.cause, measurement.damage[0].cause, sizeof outcome.cause);
    reader_destroy(reader);
    loader_free(&loader);
    recorder_destroy(run.recorder);
    dataset_free(dataset);
    return outcome;
}

static const char *const ways[][7] = {
    {NULL},
    {"shuffle-buffer", "17", NULL},
    {"cache", "direct", "queue-depth", "9", NULL},
    {"reading", "blocking", NULL},
    {"reading", "blocking", "shuffle-buffer", "17", NULL},
    {"access", "random", NULL},
    {"access", "random", "cache", "direct", NULL},
    {"access", "random", "reading", "blocking", NULL},
};
enum { FIRST_RANDOM_WAY = 5 };

/* Shard 2 delivers only its first SOUND records. */
static void deliveries_check(const Outcome *outcome, size_t sound)
{
    for (size_t shard = 0; shard < SHARDS; shard++) {
        for (size_t record = 0; record < RECORDS; record++)
            assert_int_equal(outcome->deliveries[shard][record],
                             shard == 2 && record >= sound ? 0 : EPOCHS);
    }
}

TEST(each_record_comes_once_an_epoch_in_an_order_that_storage_cannot_change)
{
    double bytes = 0;
    for (size_t shard = 0; shard < SHARDS; shard++)
        bytes += EPOCHS * (double)offsets[shard][RECORDS];
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        uint64_t order_hash = read_with(ways[way], (Script){0}).order_hash;
        for (uint64_t seed = 1; seed < SEEDS; seed++) {
            Outcome outcome = read_with(ways[way], (Script){.seed = seed});
            deliveries_check(&outcome, RECORDS);
            assert_int_equal(outcome.order_hash, order_hash);
            assert_near(outcome.bytes, bytes, 0);
            assert_int_equal(engine.opens, way < FIRST_RANDOM_WAY ? SHARDS * EPOCHS : SHARDS);
        }
    }
}

TEST(a_failed_read_or_an_early_end_loses_only_what_lies_behind_it)
{
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        for (uint64_t seed = 0; seed < SEEDS; seed++) {
            Script script = {seed, seed % 2 ? EIO : 0, (1 + seed) * STORE_ALIGNMENT, 0};
            size_t sound = 0;
            while (offsets[2][sound + 1] <= script.offset)
                sound++;
            Outcome outcome = read_with(ways[way], script);
            deliveries_check(&outcome, sound);
            assert_contains(outcome.cause, script.failure ? "EIO" : "shrank");
            bool random = way >= FIRST_RANDOM_WAY;
            assert_int_equal(outcome.tally.skipped, EPOCHS * (random ? RECORDS - sound : 1));
            assert_int_equal(outcome.tally.lost_bytes,
                             random ? 0 : EPOCHS * (offsets[2][RECORDS] - offsets[2][sound]));
        }
    }
}

TEST(a_file_that_cannot_be_opened_loses_only_itself)
{
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        Outcome outcome = read_with(ways[way], (Script){.seed = way, .failure = ENOENT});
        deliveries_check(&outcome, 0);
        assert_contains(outcome.cause, "vanished");
    }
}

TEST(files_beyond_the_limit_on_descriptors_are_opened_for_each_sample)
{
    for (size_t way = FIRST_RANDOM_WAY; way < COUNT_OF(ways); way++) {
        Outcome outcome = read_with(ways[way], (Script){.seed = way, .open_files_most = 4});
        deliveries_check(&outcome, RECORDS);
        assert_in_range(engine.most_open_files, 1, 4);
        assert_true(engine.opens > RECORDS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_record_comes_once_an_epoch_in_an_order_that_storage_cannot_change),
        cmocka_unit_test(a_failed_read_or_an_early_end_loses_only_what_lies_behind_it),
        cmocka_unit_test(a_file_that_cannot_be_opened_loses_only_itself),
        cmocka_unit_test(files_beyond_the_limit_on_descriptors_are_opened_for_each_sample),
    };
    return cmocka_run_group_tests(tests, shards_write, NULL);
}
