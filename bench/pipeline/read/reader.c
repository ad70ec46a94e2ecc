#include "pipeline/read/reader.h"

#include "base/array.h"
#include "base/clock.h"
#include "pipeline/queue/shuffle.h"
#include "pipeline/read/stream.h"

#include <assert.h>
#include <stdlib.h>

typedef struct {
    Lane *lane;
    Stream *stream;
} ReadSlot;

typedef enum {
    READING,
    EPOCH_READ, /* waiting for the epoch before to leave the shuffle buffer */
    BETWEEN_EPOCHS,
    ALL_READ,
} ReaderPhase;

struct Reader {
    Loader *loader;
    Inbox *inbox;
    unsigned index;
    Fetcher fetcher;
    Arena *arena;
    Shuffle shuffle;
    ReadSlot *places;
    unsigned place_count;
    unsigned turn;

    ReaderPhase phase;
    uint64_t epoch;     /* being read, or next to be */
    uint64_t next_turn; /* in the loader's sequence; readers take turns */
    uint64_t epoch_records;

    Parcel *parcels;
    Record *parcel_records;
    Parcel *idle_parcels;
    Parcel *filling;
    Parcel *filled; /* for the worker that drives it */
};

Reader *reader_create(Loader *loader, unsigned index)
{
    Reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return NULL;
    reader->loader = loader;
    reader->inbox = &loader->inboxes[index];
    reader->index = index;
    reader->fetcher.run = loader->run;
    reader->fetcher.plan = loader->plan;
    reader->fetcher.gauges = &loader->reader_gauges[index];
    reader->phase = BETWEEN_EPOCHS;
    reader->epoch = loader->epoch;
    return reader;
}

void reader_destroy(Reader *reader)
{
    if (!reader)
        return;
    for (unsigned i = 0; i < reader->place_count; i++) {
        stream_destroy(reader->places[i].stream);
        lane_destroy(reader->places[i].lane);
    }
    fetcher_free(&reader->fetcher);
    shuffle_free(&reader->shuffle);
    arena_destroy(reader->arena);
    free(reader->places);
    free(reader->parcels);
    free(reader->parcel_records);
    free(reader);
}

static bool places_create(Reader *reader, Error *error)
{
    RunContext *run = reader->loader->run;
    const Plan *plan = reader->loader->plan;
    unsigned count = (unsigned)plan_share(plan->interleave, plan->readers, reader->index);
    unsigned ahead = (unsigned)plan_share(plan->open_ahead, plan->readers, reader->index);
    reader->places = calloc(count, sizeof(ReadSlot));
    if (!reader->places)
        return error_no_memory(error);
    while (reader->place_count < count) {
        unsigned number = reader->place_count++;
        ReadSlot *place = &reader->places[number];
        place->lane =
            lane_create(&reader->fetcher, 1 + (unsigned)plan_share(ahead, count, number), number);
        place->stream = place->lane ? stream_create(run, place->lane, reader->arena, error) : NULL;
        if (!place->stream)
            return error_no_memory(error);
    }
    if (!fetcher_prepare(&reader->fetcher, error))
        return false;
    reader->inbox->queue = reader->fetcher.queue;
    return true;
}

bool reader_prepare(Reader *reader, Error *error)
{
    const Plan *plan = reader->loader->plan;
    size_t capacity =
        MAX(plan_share(plan->shuffle_records, reader->loader->reader_count, reader->index), 1);
    reader->arena = arena_create(plan->arena_bytes, plan->arena_limit_bytes);
    reader->parcels = calloc(plan->parcels, sizeof(Parcel));
    reader->parcel_records = calloc(plan->parcels, plan->parcel_records * sizeof(Record));
    if (!reader->arena || !reader->parcels || !reader->parcel_records ||
        !shuffle_init(&reader->shuffle, capacity, plan->expected_records))
        return error_no_memory(error);
    for (unsigned i = 0; i < plan->parcels; i++) {
        reader->parcels[i] = (Parcel){.next = reader->idle_parcels,
                                      .home = reader->inbox,
                                      .records = reader->parcel_records + i * plan->parcel_records};
        reader->idle_parcels = &reader->parcels[i];
    }
    gauge_set(reader->fetcher.gauges, LEVEL_PARCELS, plan->parcels);
    gauge_set(reader->fetcher.gauges, LEVEL_SHUFFLE_CAPACITY, plan->shuffle_records ? capacity : 0);
    return places_create(reader, error);
}

static bool extent_deal(Reader *reader, Lane *lane)
{
    const Loader *loader = reader->loader;
    if (reader->next_turn >= loader->sequence.count || !lane_has_room(lane))
        return false;
    lane_assign(lane, sequence_extent(&loader->sequence, reader->next_turn), reader->epoch);
    reader->next_turn += loader->reader_count;
    return true;
}

static void epoch_begin(Reader *reader)
{
    const Loader *loader = reader->loader;
    const RunContext *run = loader->run;
    uint64_t seed = order_seed(run->workload.run.seed, STREAM_OF_SHUFFLES, reader->epoch);
    shuffle_begin_epoch(&reader->shuffle, reader->epoch,
                        random_derive(random_derive(seed, loader->number), reader->index));
    recorder_epoch_begun(run->recorder, reader->epoch);
    reader->phase = READING;
    reader->next_turn = reader->index;
    reader->epoch_records = 0;
    reader->turn = 0;
    for (bool dealt = true; dealt;) {
        dealt = false;
        for (unsigned i = 0; i < reader->place_count; i++)
            dealt |= extent_deal(reader, reader->places[i].lane);
    }
}

/* True when it moved on. */
static bool phase_advance(Reader *reader)
{
    Loader *loader = reader->loader;
    if (reader->phase == EPOCH_READ && shuffle_end_epoch(&reader->shuffle)) {
        read_log_send(&reader->fetcher.log);
        recorder_epoch_read(loader->run->recorder, reader->epoch++, reader->epoch_records);
        reader->phase = BETWEEN_EPOCHS;
        loader_reader_arrive(loader);
        return true;
    }
    if (reader->phase != BETWEEN_EPOCHS)
        return false;
    if (reader->epoch == loader->run->end_epoch)
        reader->phase = ALL_READ;
    else if (reader->epoch == loader->epoch)
        epoch_begin(reader);
    return reader->phase != BETWEEN_EPOCHS;
}

/* The next record in round-robin order. A strict order waits for the lane whose turn it is, as
 * tf.data does by default; otherwise a lane that is not ready is passed over. */
static bool record_next(Reader *reader, Record *record)
{
    bool strict = reader->loader->run->workload.read.interleave_order == INTERLEAVE_STRICT;
    unsigned empty = 0;
    for (unsigned passed = 0; passed < reader->place_count;) {
        ReadSlot *place = &reader->places[reader->turn];
        StreamState state = stream_advance(place->stream);
        if (state == STREAM_WAITING && strict)
            return false;
        if (state == STREAM_RECORD || state == STREAM_EXTENT_END)
            stream_take(place->stream, record);
        if (state == STREAM_EXTENT_END) {
            extent_deal(reader, place->lane);
            continue;
        }
        reader->turn = reader->turn + 1 < reader->place_count ? reader->turn + 1 : 0;
        if (state == STREAM_RECORD)
            return true;
        empty += state == STREAM_EMPTY;
        passed++;
    }
    if (empty == reader->place_count)
        reader->phase = EPOCH_READ;
    return false;
}

static void parcel_send(Reader *reader)
{
    if (reader->filling && reader->loader->plan->workers_read)
        reader->filled = reader->filling;
    else if (reader->filling)
        parcel_queue_push(&reader->loader->queue, reader->filling);
    reader->filling = NULL;
}

/* False when all parcels are away. */
static bool parcel_provide(Reader *reader, uint64_t epoch)
{
    if (reader->filling && reader->filling->epoch != epoch)
        parcel_send(reader);
    if (!reader->filling && reader->idle_parcels) {
        reader->filling = reader->idle_parcels;
        reader->idle_parcels = reader->filling->next;
        reader->filling->epoch = epoch;
        reader->filling->bytes = 0;
        reader->filling->count = 0;
    }
    return reader->filling != NULL;
}

static void parcels_collect(Reader *reader)
{
    if (!reader->inbox->returned)
        return;
    for (Parcel *parcel = atomic_exchange(&reader->inbox->returned, NULL), *next; parcel;
         parcel = next) {
        for (size_t i = 0; i < parcel->count; i++)
            record_release(&parcel->records[i], reader->arena);
        next = parcel->next;
        parcel->next = reader->idle_parcels;
        reader->idle_parcels = parcel;
    }
}

typedef enum { MOVED, LACKS_RECORDS, LACKS_PARCELS } ReaderProgress;

/* Moves about a parcel's worth of records, then lets the lanes be tended. */
static ReaderProgress records_move(Reader *reader)
{
    const Plan *plan = reader->loader->plan;
    Shuffle *shuffle = &reader->shuffle;
    uint64_t pushed_bytes = 0;
    for (size_t pushed = 0;
         pushed < 4 * (size_t)PARCEL_RECORDS_MOST && pushed_bytes < 2 * (uint64_t)PARCEL_BYTES;) {
        ShufflePile *due = shuffle_due(shuffle);
        Record record;
        if (due && parcel_provide(reader, due->epoch)) {
            Parcel *parcel = reader->filling;
            parcel->records[parcel->count] = shuffle_draw(due);
            parcel->bytes += parcel->records[parcel->count++].payload_bytes;
            if (parcel->count < plan->parcel_records && parcel->bytes < PARCEL_BYTES)
                continue;
            parcel_send(reader);
            break;
        }
        if (reader->phase == READING && shuffle_count(shuffle) < shuffle->capacity &&
            record_next(reader, &record)) {
            shuffle_push(shuffle, &record);
            reader->epoch_records++;
            gauge_add(reader->fetcher.gauges, COUNTER_RECORDS, 1);
            pushed++;
            pushed_bytes += record.payload_bytes;
        } else if (phase_advance(reader)) {
            break;
        } else {
            return due ? LACKS_PARCELS : LACKS_RECORDS;
        }
    }
    return MOVED;
}

/* True when buffers that workers hold keep a lane from reading. */
static bool lanes_pump(Reader *reader)
{
    bool held = false;
    for (unsigned i = 0; i < reader->place_count; i++)
        held |= lane_pump(reader->places[i].lane);
    return held;
}

static bool completions_take(Reader *reader)
{
    const RunContext *run = reader->loader->run;
    IoRequest *done = store_queue_reap(reader->fetcher.queue);
    for (IoRequest *request = done, *next; request; request = next) {
        next = request->next;
        if (control_stopping(&run->control))
            lane_discard(request);
        else /* a large record is put together as it arrives, not when its turn comes */
            stream_advance(reader->places[lane_complete(request)].stream);
    }
    return done != NULL;
}

static unsigned wait_state(const Reader *reader, ReaderProgress lack)
{
    if (lack == LACKS_PARCELS)
        return COUNTER_READER_BLOCKED;
    if (reader->phase != READING)
        return GAUGE_NO_STATE;
    bool strict = reader->loader->run->workload.read.interleave_order == INTERLEAVE_STRICT;
    bool on_storage = strict ? lane_awaits_storage(reader->places[reader->turn].lane)
                             : reader->fetcher.in_flight > 0;
    return on_storage ? COUNTER_READER_STORAGE : COUNTER_READER_BLOCKED;
}

static void reader_sleep(Reader *reader, ReaderProgress lack, bool held)
{
    parcel_send(reader);
    bool awaited = held || lack == LACKS_PARCELS;
    reader->inbox->awaited = awaited;
    if (!(awaited && reader->inbox->returned)) {
        gauge_enter(reader->fetcher.gauges, wait_state(reader, lack), clock_now_ns());
        store_queue_wait(reader->fetcher.queue);
        gauge_enter(reader->fetcher.gauges, COUNTER_READER_BUSY, clock_now_ns());
    }
    reader->inbox->awaited = false;
}

static bool reader_goes_on(const Reader *reader)
{
    return !control_stopping(&reader->loader->run->control) &&
           (reader->phase != ALL_READ || shuffle_count(&reader->shuffle) > 0);
}

static ReaderProgress reader_step(Reader *reader)
{
    parcels_collect(reader);
    ReaderProgress progress = records_move(reader);
    gauge_set(reader->fetcher.gauges, LEVEL_SHUFFLED_RECORDS,
              reader->loader->plan->shuffle_records ? shuffle_count(&reader->shuffle) : 0);
    return progress;
}

static void reader_loop(Reader *reader)
{
    Gauges *gauges = reader->fetcher.gauges;
    gauge_enter(gauges, COUNTER_READER_BUSY, clock_now_ns());
    while (reader_goes_on(reader)) {
        ReaderProgress progress = reader_step(reader);
        bool held = lanes_pump(reader);
        bool finished = reader->phase == ALL_READ && progress == LACKS_RECORDS;
        if (!completions_take(reader) && progress != MOVED && !finished)
            reader_sleep(reader, progress, held);
    }
    parcel_send(reader);
    gauge_enter(gauges, GAUGE_NO_STATE, clock_now_ns());
}

/* These two give PULL_PARCEL for as long as they get nearer to one. */
static Pull pull_blocking(Reader *reader)
{
    ReaderProgress progress = reader_step(reader);
    assert(progress != LACKS_PARCELS);
    if (progress == LACKS_RECORDS && reader->phase == BETWEEN_EPOCHS)
        return PULL_LATER;
    if (progress == LACKS_RECORDS)
        lanes_pump(reader);
    while (reader->fetcher.in_flight > 0) {
        if (!completions_take(reader))
            store_queue_wait(reader->fetcher.queue);
    }
    return PULL_PARCEL;
}

static bool lanes_tend(Reader *reader)
{
    lanes_pump(reader);
    return completions_take(reader);
}

/* Storage gets its next requests before the worker gets its records. */
static Pull pull_ahead(Reader *reader)
{
    parcels_collect(reader);
    for (unsigned i = 0; i < reader->place_count; i++)
        stream_rewind(reader->places[i].stream);
    bool completed = lanes_tend(reader);
    if (completed)
        lanes_tend(reader);
    if (!reader_goes_on(reader)) /* a read that was discarded would look like damage */
        return PULL_PARCEL;
    if (reader_step(reader) == MOVED)
        return PULL_PARCEL;
    /* Records are due while the core's cache has their bytes, but fetched ones have none. */
    if (!completed || reader->loader->run->workload.run.until != UNTIL_FETCH)
        parcel_send(reader);
    if (reader->filled || completed || !reader_goes_on(reader) || lanes_tend(reader))
        return PULL_PARCEL;
    return reader->phase == BETWEEN_EPOCHS ? PULL_LATER : PULL_WAIT;
}

Pull reader_pull(Reader *reader, Parcel **parcel)
{
    const Plan *plan = reader->loader->plan;
    assert(plan->workers_read && plan->parcels == 1);
    while (!reader->filled && reader_goes_on(reader)) {
        Pull pull = plan->blocking ? pull_blocking(reader) : pull_ahead(reader);
        if (pull != PULL_PARCEL)
            return pull;
    }
    parcel_send(reader); /* the last, which is not full */
    *parcel = reader->filled;
    reader->filled = NULL;
    return *parcel ? PULL_PARCEL : PULL_END;
}

void reader_await(Reader *reader)
{
    store_queue_wait(reader->fetcher.queue);
}

void reader_report(Reader *reader)
{
    Recorder *recorder = reader->loader->run->recorder;
    for (unsigned i = 0; i < reader->place_count; i++)
        lane_report(reader->places[i].lane);
    read_log_send(&reader->fetcher.log);
    recorder_latency(recorder, LATENCY_OPEN, &reader->fetcher.open_ns);
    recorder_latency(recorder, LATENCY_READ, &reader->fetcher.read_ns);
}

void reader_finish(Reader *reader)
{
    Control *control = &reader->loader->run->control;
    while (reader->fetcher.in_flight > 0) {
        IoRequest *done = store_queue_reap(reader->fetcher.queue);
        if (!done)
            store_queue_wait(reader->fetcher.queue);
        for (; done; done = done->next)
            lane_discard(done);
    }
    for (unsigned i = 0; i < reader->place_count; i++)
        lane_close_files(reader->places[i].lane);
    fetcher_close_files(&reader->fetcher);
    control_done(control, PENDING_IO);
    control_await_dismissal(control);
    store_queue_destroy(reader->fetcher.queue);
}

void *reader_main(void *argument)
{
    Reader *reader = argument;
    Loader *loader = reader->loader;
    RunContext *run = loader->run;
    topology_bind_near(run->request.topology, run->workload.batch.pinning,
                       loader->first_worker +
                           reader->index * loader->worker_count / loader->reader_count,
                       loader->plan->workers);
    Error error = {0};
    if (!reader_prepare(reader, &error))
        run_fail(run, &error);
    if (control_await_start(&run->control)) {
        reader_loop(reader);
        reader_report(reader);
    }
    loader_reader_leave(loader);
    control_done(&run->control, PENDING_REPORT);
    reader_finish(reader);
    return NULL;
}

unsigned reader_most_reads_in_flight(const Reader *reader)
{
    return reader->fetcher.most_reads_in_flight;
}
