#include "model/members/rows.h"

static const Member epoch_rows[] = {
    ALL_OF(summary),
    COUNT("epoch", "From 1", NEVER_NULL),
    SECONDS("start_seconds", "When it began"),
    FLAG("complete", "Whether it ran to its end"),
};
static MEMBERS(epoch, "An epoch", NULL);

static const Member latency_rows[] = {
    COUNT("count", "How many were timed"),
    SECONDS("mean_seconds", "Their mean"),
    SECONDS("p50_seconds", "The median"),
    SECONDS("p95_seconds", "The 95th percentile"),
    SECONDS("p99_seconds", "The 99th"),
    SECONDS("max_seconds", "The longest"),
    SECONDS("histogram.edges_seconds[]", "The bins' edges, four to a doubling"),
    COUNT("histogram.counts[]", "One fewer than the edges"),
};
static MEMBERS(latency, "A latency", NULL);

static const Member reading_rows[] = {
    RATE("images_per_second", "Delivered"),
    BANDWIDTH("bytes_per_second", "Read"),
    SECONDS("mean_read_seconds", "The latency of a read"),
};
static MEMBERS(reading, "Reading beside checkpoints", NULL);

static const Member run_rows[] = {
    ALL_OF(frame),
    ALL_OF(measured),
    SHAPE("summary", summary, "The whole run", REQUIRED),
    SHAPE("epochs[]", epoch, "The first 500", REQUIRED),
    OBJECT("repeats", "With `--repeat`. The rest of the document is the run with the median rate"),
    COUNT("repeats.count", "Runs that finished"),
    SHAPE("repeats.images_per_second", estimate, "Their mean rate"),
    SHAPE("repeats.summaries[]", summary, "One for each"),

    CHOICE("bottleneck.verdict", "What limited the rate", BOTTLENECKS),
    TEXT("bottleneck.evidence", "Why, in a sentence"),
    NUMBER("bottleneck.cpu_share", "The share of the workers' time that they worked"),
    NUMBER("bottleneck.storage_share", "The share that they waited for storage"),
    NUMBER("bottleneck.reader_share", "The share that they waited for busy readers"),
    NUMBER("bottleneck.cpu_load", "Cores used, over those that could be"),

    OBJECT("pipeline", "What really ran"),
    TEXT("pipeline.engine", "How reads were issued"),
    TEXT("pipeline.engine_reason", "Why not as asked"),
    CHOICE("pipeline.reading", "Whether readers prefetched, or each worker read for itself",
           WORDS("ahead", "blocking")),
    OBJECT("pipeline.mount", "What a brief trial of the mount showed. `null` with blocking reads"),
    FLAG("pipeline.mount.opens_wait", "Every open is a round trip, so kernel threads made them"),
    FLAG("pipeline.mount.reads_wait", "The same for reads, which io_uring would make one by one"),
    FLAG("pipeline.mount.needs_order", "It streams, and a read out of order holds it up"),
    TEXT("pipeline.simd", "The vector instructions"),
    COUNT("pipeline.loaders", "Independent pipelines"),
    COUNT("pipeline.readers", "Threads that only read; 0 with blocking reads"),
    COUNT("pipeline.workers", "Threads that decode"),
    NUMBER("pipeline.workers_settled", "With `--workers auto`, the count that it came to"),
    COUNT("pipeline.interleave", "Shards read at once"),
    COUNT("pipeline.open_ahead", "Files opened before their turn"),
    NUMBER("pipeline.cpus", "The cores that it could use"),
    BYTES("pipeline.memory_bytes", "The memory that it could use"),
    BYTES("pipeline.predicted_memory_bytes", "The memory that it planned for"),

    SHAPE("loader", loader, "With `--using`"),

    OBJECT("thread_seconds", "The time that threads spent in each state, summed"),
    SECONDS("thread_seconds.readers.busy", "Working"),
    SECONDS("thread_seconds.readers.waiting_for_storage", "With a read outstanding"),
    SECONDS("thread_seconds.readers.waiting_for_workers", "With a full queue"),
    SECONDS("thread_seconds.workers.busy", "Working"),
    SECONDS("thread_seconds.workers.waiting_for_storage", "Idle while reads were outstanding"),
    SECONDS("thread_seconds.workers.waiting_for_readers", "Idle while the readers worked"),
    SECONDS("thread_seconds.workers.waiting_for_batches", "With no free batch to fill"),

    OBJECT("host_load", "The whole host, other processes included"),
    NUMBER("host_load.cpu_share", "The share of its CPU time that was used"),
    NUMBER("host_load.cores_busy", "The same in cores"),
    NUMBER("host_load.steal_share", "The share that the hypervisor took"),
    SECONDS("host_load.throttled_seconds", "Time held back by a CPU quota"),
    NUMBER("host_load.throttled_share", "The share of the quota's periods in which it was"),
    NUMBER("host_load.major_faults", "Page faults that read from storage"),
    BYTES("host_load.swapped_bytes", "Moved to or from swap"),
    BYTES("host_load.least_available_bytes", "The least memory that was available"),

    ALL_OF(storage),
    SHAPE("latency.open", latency, "Of opening a file"),
    SHAPE("latency.read", latency, "Of a read"),
    SHAPE("latency.first_byte", latency, "From asking for a range of an object to its first byte"),
    SHAPE("latency.image", latency, "Of a worker's time on one sample"),
    SHAPE("latency.batch_wait", latency, "Of the wait for a batch"),

    OBJECT("accelerators", "`null` without any"),
    COUNT("accelerators.count", "Over all ranks"),
    SECONDS("accelerators.step_seconds", "The time of one step"),
    RATE("accelerators.demand_images_per_second", "What they take when they never wait"),
    NUMBER("accelerators.steps.least", "The fewest steps that one of them finished"),
    NUMBER("accelerators.steps.mean", "The mean"),
    NUMBER("accelerators.steps.most", "The most"),
    SECONDS("accelerators.startup_seconds",
            "The mean wait before the first step, which utilization leaves out"),
    SECONDS("accelerators.compute_seconds", "In steps, summed"),
    SECONDS("accelerators.stall_seconds", "Waiting for a batch"),
    SECONDS("accelerators.meeting_seconds", "Waiting for each other"),
    SECONDS("accelerators.checkpoint_seconds", "Stopped for checkpoints"),
    NUMBER("accelerators.stalls", "The steps that had to wait"),
    SECONDS("accelerators.stall_seconds_by_cause.cpu", "While the workers were busy"),
    SECONDS("accelerators.stall_seconds_by_cause.storage", "While they waited for storage"),
    SECONDS("accelerators.stall_seconds_by_cause.readers", "While they waited for the readers"),

    OBJECT("checkpoints", "With `--checkpoint-size`"),
    COUNT("checkpoints.count", "How many were finished"),
    SIZE("checkpoints.bytes", "Written"),
    SECONDS("checkpoints.seconds", "The time that they took"),
    BANDWIDTH("checkpoints.bytes_per_second", "Their speed"),
    SHAPE("checkpoints.reading_during", reading, "While one was written"),
    SHAPE("checkpoints.reading_otherwise", reading, "The rest of the time"),

    OBJECT("mlperf", "For the workloads shaped after MLPerf Storage"),
    FLAG("mlperf.unofficial", "Always true"),
    SHARE("mlperf.least_utilization", "What its rules ask for"),
    FLAG("mlperf.utilization_met", "Whether the run showed it"),
    BYTES("mlperf.least_dataset_bytes", "The size that its rules ask for"),
    FLAG("mlperf.size_met", "Whether the dataset has it"),

    SHAPE("damage[]", damage, "The first 100"),
    SHAPE("timeline", timeline, "The run over time"),
    OBJECT("access", "At most 3,072 readings of shards, evenly chosen, as columns"),
    COUNT("access.visits", "How many there were in all"),
    COUNT("access.shard[]", "The shard's place in the dataset"),
    TEXT("access.name[]", "Its name"),
    COUNT("access.epoch[]", "From 1"),
    SECONDS("access.progress_seconds[][]",
            "Five columns: when 0, 1/4, 1/2, 3/4 and all of it was read"),
};
MEMBERS(run, "A run",
        "[Clusters](../clusters.md#the-result) says how the figures of several ranks are joined.");
