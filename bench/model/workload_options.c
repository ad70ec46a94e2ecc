/* The rows of a workload. Their defaults are the Isilon/C4140 pipeline. */
#include "model/workload.h"

#include "base/array.h"

#define LABEL(field) OPTION_FIELD(WorkloadLabel, field)
#define INPUT(field) OPTION_FIELD(InputSettings, field)
#define RUN(field) OPTION_FIELD(RunSettings, field)
#define READ(field) OPTION_FIELD(ReadSettings, field)
#define TRANSFORM(field) OPTION_FIELD(TransformSettings, field)
#define BATCH(field) OPTION_FIELD(BatchSettings, field)
#define ACCELERATOR(field) OPTION_FIELD(AcceleratorSettings, field)
#define CHECKPOINT(field) OPTION_FIELD(CheckpointSettings, field)
#define STOCK(field) OPTION_FIELD(StockSettings, field)

static const Option label_options[] = {
    {"name", .type = OPTION_TEXT, LABEL(name), .help = "What results call the workload"},
    {"description", .type = OPTION_TEXT, LABEL(description), .help = "What it models"},
    {"source", .type = OPTION_TEXT, LABEL(source), .help = "Where its figures come from"},
    {"least-utilization", .type = OPTION_SHARE, LABEL(least_utilization),
     .help = "How busy the emulated GPUs must be to count as fed"},
    {"mlperf-rules", .type = OPTION_SWITCH, LABEL(mlperf_rules),
     .help = "Report against MLPerf Storage's rules (unofficial)"},
};

static const Option input_options[] = {
    {"split", .type = OPTION_TEXT, INPUT(split), .value_name = "NAME",
     .help = "The split to take, or all; without it, the training split"},
    {"loose-files", .type = OPTION_SWITCH, INPUT(loose_files),
     .help = "Take each file of no known format as one record"},
    {"access", .type = OPTION_CHOICE, INPUT(access), .initial = "auto",
     OPTION_WORDS("auto", "stream", "random"),
     .help = "Files front to back, or samples in a random order; auto is random for tokens and "
             "LMDB"},
    {"image-key", .type = OPTION_TEXT, INPUT(format.image_key), .value_name = "KEY",
     .help = "The feature, tar extension or column that holds the image"},
    {"label-key", .type = OPTION_TEXT, INPUT(format.label_key), .value_name = "KEY",
     .help = "The feature, tar extension or column that holds the label"},
    {"sequence-length", .type = OPTION_COUNT, INPUT(format.sequence_length), .least = 1,
     .greatest = 0x1p26, .help = "Tokens in a sample of a token file; 2048 without it"},
    {"token-type", .type = OPTION_CHOICE, INPUT(format.token_type), .initial = "auto",
     OPTION_WORDS("auto", "uint16", "int32", "int64"), .help = "What a token file holds"},
    {"max-record-size", .type = OPTION_SIZE, INPUT(format.max_record_bytes), .initial = "2GiB",
     .least = 1, .greatest = 0x1p40, .help = "Refuse a larger record"},
    {"max-expansion", .type = OPTION_COUNT, INPUT(format.max_expansion), .initial = "500",
     .least = 1, .greatest = 1e12,
     .help = "Refuse a compressed file that grows more than this many times, past 64 MiB"},
};

static const Option run_options[] = {
    {"epochs", .type = OPTION_COUNT, RUN(epochs), .greatest = 1e9,
     .help = "Passes over the data; without it one, or as many as fit --duration"},
    {"duration", .type = OPTION_TIME, RUN(duration_ns),
     .help = "Stop after this long, or after --epochs if that comes first"},
    {"until", .type = OPTION_CHOICE, RUN(until), .initial = "decode",
     OPTION_WORDS("fetch", "read", "parse", "decode"),
     .help = "The last stage that samples go through"},
    {"seed", .type = OPTION_COUNT, RUN(seed), .initial = "0", .help = "Decides all that is random"},
    {"repeat", .type = OPTION_COUNT, RUN(repeat), .initial = "1", .least = 1, .greatest = 1000,
     .help = "Measure this many times"},
    {"checksum", .type = OPTION_SWITCH, RUN(checksum),
     .help = "Checksum every output tensor, which costs CPU"},
    {"on-error", .type = OPTION_CHOICE, RUN(on_error), .initial = "fail",
     OPTION_WORDS("fail", "skip"), .help = "At a damaged record or a failed read"},
    {"stall-timeout", .type = OPTION_TIME, RUN(stall_timeout_ns), .initial = "2m",
     .help = "Give up on storage that hangs this long; 0 never does"},
    {"cost-per-hour", .type = OPTION_NUMBER, RUN(cost_per_hour), .greatest = 1e12,
     .help = "The host's price, to give a cost per thousand samples"},
};

static const Option read_options[] = {
    {"cache", .type = OPTION_CHOICE, READ(cache), .initial = "cold",
     OPTION_WORDS("cold", "warm", "direct", "keep"),
     .help = "Evict the data first, load it first, use O_DIRECT, or touch nothing"},
    {"cache-limit", .type = OPTION_SIZE, READ(cache_limit_bytes),
     .help = "Act as if the page cache held only this much"},
    {"evict-each-epoch", .type = OPTION_SWITCH, READ(evict_each_epoch),
     .help = "Evict the data before every epoch"},
    {"reading", .type = OPTION_CHOICE, READ(reading), .initial = "auto",
     OPTION_WORDS("auto", "ahead", "blocking"),
     .help = "feedbench's readers prefetch for its workers, or each worker reads for itself and "
             "waits, as in "
             "PyTorch; auto is blocking only for mmap"},
    {"loader-reads", .type = OPTION_SWITCH, READ(loader_reads), .initial = "true",
     .help = "Blocking reads have the sizes that Pillow and WebDataset use, unless --read-size is "
             "given"},
    {"engine", .type = OPTION_CHOICE, READ(engine), .initial = "auto",
     OPTION_WORDS("auto", "uring", "threads", "mmap"),
     .help = "How to read; auto tries the mount first, and is mmap for LMDB"},
    {"madvise", .type = OPTION_CHOICE, READ(madvise), .initial = "auto",
     OPTION_WORDS("auto", "normal", "random", "sequential", "willneed"),
     .help = "What --engine mmap tells the kernel; auto is random for LMDB, and else normal"},
    {"readers", .type = OPTION_COUNT, READ(readers), .initial = "auto", .least = 1,
     .greatest = 1024, OPTION_WORDS("auto"), .help = "Reader threads for each loader"},
    {"read-size", .type = OPTION_SIZE, READ(read_bytes), .initial = "256KiB", .least = 512,
     .greatest = 0x1p30, .help = "The size of one read"},
    {"queue-depth", .type = OPTION_COUNT, READ(queue_depth), .initial = "4", .least = 1,
     .greatest = 1024, .help = "Reads in flight for each file being read"},
    {"interleave", .type = OPTION_COUNT, READ(interleave), .initial = "10", .least = 1,
     .greatest = 4096, .help = "Files read at once"},
    {"interleave-order", .type = OPTION_CHOICE, READ(interleave_order), .initial = "strict",
     OPTION_WORDS("strict", "ready"), .help = "Take records in turn, or as they come"},
    {"open-ahead", .type = OPTION_COUNT, READ(open_ahead), .initial = "20", .greatest = 16384,
     .help = "Files opened before their turn"},
    {"shuffle-shards", .type = OPTION_SWITCH, READ(shuffle_shards), .initial = "true",
     .help = "Read the files in a new order each epoch"},
    {"shuffle-buffer", .type = OPTION_COUNT, READ(shuffle_buffer), .initial = "10000",
     .greatest = 1e8, .help = "Records held for shuffling; 0 for none"},
};

static const Option transform_options[] = {
    {"image-size", .type = OPTION_COUNT, TRANSFORM(image_size), .initial = "224", .least = 1,
     .greatest = 8192, .help = "The side of the square tensor"},
    {"crop", .type = OPTION_CHOICE, TRANSFORM(crop), .initial = "distorted-box",
     OPTION_WORDS("distorted-box", "random-resized", "center", "none"),
     .help = "TensorFlow's crop, torchvision's, evaluation's, or the whole image"},
    {"crop-area", .type = OPTION_NUMBERS, TRANSFORM(crop_area), .initial = "0.05,1", .least = 1e-4,
     .greatest = 1, .value_name = "MIN,MAX", .help = "A random crop's share of the image"},
    {"crop-aspect", .type = OPTION_NUMBERS, TRANSFORM(crop_aspect), .initial = "0.75,1.33",
     .least = 0.01, .greatest = 100, .value_name = "MIN,MAX",
     .help = "A random crop's width over its height"},
    {"crop-coverage", .type = OPTION_SHARE, TRANSFORM(crop_coverage), .initial = "0.1",
     .help = "The least share of a box that distorted-box keeps"},
    {"center-scale", .type = OPTION_NUMBER, TRANSFORM(center_scale), .initial = "1.15", .least = 1,
     .greatest = 16, .help = "The short side over the center crop's"},
    {"resize", .type = OPTION_CHOICE, TRANSFORM(resize), .initial = "bilinear",
     OPTION_WORDS("bilinear", "antialias", "none"),
     .help = "TensorFlow 1's resize, Pillow's, or none"},
    {"flip", .type = OPTION_SWITCH, TRANSFORM(flip), .initial = "true",
     .help = "Mirror half of the images"},
    {"distort-color", .type = OPTION_SWITCH, TRANSFORM(distort_color),
     .help = "Vary brightness, saturation, hue and contrast"},
    {"normalize", .type = OPTION_CHOICE, TRANSFORM(normalize), .initial = "symmetric",
     OPTION_WORDS("symmetric", "mean-deviation", "none"),
     .help = "To -1..1, by --mean and --deviation, or not"},
    {"mean", .type = OPTION_NUMBERS, TRANSFORM(mean), .initial = "0.485,0.456,0.406", .greatest = 1,
     .value_name = "R,G,B", .help = "On a scale of 0..1"},
    {"deviation", .type = OPTION_NUMBERS, TRANSFORM(deviation), .initial = "0.229,0.224,0.225",
     .least = 1e-3, .greatest = 1, .value_name = "R,G,B", .help = "On a scale of 0..1"},
    {"dct", .type = OPTION_CHOICE, TRANSFORM(dct), .initial = "fast",
     OPTION_WORDS("fast", "accurate"), .help = "libjpeg's inverse DCT"},
    {"dtype", .type = OPTION_CHOICE, TRANSFORM(dtype), .initial = "float16",
     OPTION_WORDS("float16", "float32", "uint8"), .help = "The tensors' type"},
    {"simd", .type = OPTION_CHOICE, TRANSFORM(simd), .initial = "auto",
     OPTION_WORDS("auto", "none"), .help = "Resize with AVX2 or NEON, or in plain C"},
    {"max-pixels", .type = OPTION_COUNT, TRANSFORM(max_pixels), .initial = "178956970", .least = 1,
     .greatest = 0x1p32, .help = "Refuse a larger image"},
};

static const Option batch_options[] = {
    {"workers", .type = OPTION_COUNT, BATCH(workers), .initial = "cpus", .least = 1,
     .greatest = 4096, OPTION_WORDS("auto", "cpus"),
     .help = "feedbench's worker threads, or with --using the loader's workers; auto adjusts them "
             "during the run, and cpus is one for each usable CPU"},
    {"pinning", .type = OPTION_CHOICE, BATCH(pinning), .initial = "core",
     OPTION_WORDS("core", "node", "none"),
     .help = "Bind each of feedbench's workers to a core or a NUMA node"},
    {"batch-size", .type = OPTION_COUNT, BATCH(batch_size), .initial = "256", .least = 1,
     .greatest = 0x1p20, .help = "Samples in a batch"},
    {"batch-memory", .type = OPTION_SIZE, BATCH(batch_memory_bytes), .greatest = 0x1p40,
     .help = "End a batch early when its tensors fill this much"},
    {"prefetch-batches", .type = OPTION_COUNT, BATCH(prefetch_batches), .initial = "1",
     .greatest = 1024, .help = "Finished batches that may wait, for each GPU"},
};

static const Option accelerator_options[] = {
    {"accelerators", .type = OPTION_COUNT, ACCELERATOR(count), .initial = "0", .greatest = 1024,
     .help = "How many GPUs to emulate; with 0 it runs as fast as it goes"},
    {"step-time", .type = OPTION_TIME, ACCELERATOR(step_ns), .greatest = 3600,
     .help = "The time that a GPU spends on a batch"},
    {"synchronize", .type = OPTION_SWITCH, ACCELERATOR(synchronize), .initial = "true",
     .help = "The GPUs meet at every step"},
    {"loaders", .type = OPTION_CHOICE, ACCELERATOR(loaders), .initial = "one",
     OPTION_WORDS("one", "each"), .help = "One loader for all GPUs, or one each"},
    {"sharding", .type = OPTION_CHOICE, ACCELERATOR(sharding), .initial = "split",
     OPTION_WORDS("split", "all"), .help = "Loaders split the files, or each reads all"},
};

static const Option checkpoint_options[] = {
    {"checkpoint-size", .type = OPTION_SIZE, CHECKPOINT(bytes),
     .help = "Write fsynced checkpoints of this size during the run"},
    {"checkpoint-interval", .type = OPTION_TIME, CHECKPOINT(interval_ns),
     .help = "The time between checkpoints"},
    {"checkpoint-mode", .type = OPTION_CHOICE, CHECKPOINT(mode), .initial = "background",
     OPTION_WORDS("background", "blocking"),
     .help = "Whether the GPUs work on during a checkpoint, or stop for it"},
};

static const Option stock_options[] = {
    {"tensorflow-cpu-ms", .type = OPTION_NUMBER, STOCK(tensorflow_cpu_ms), .greatest = 1e6,
     .help = "Your tf.data job's measured CPU per image, in place of the prediction"},
    {"pytorch-cpu-ms", .type = OPTION_NUMBER, STOCK(pytorch_cpu_ms), .greatest = 1e6,
     .help = "Your PyTorch job's measured CPU per image, in place of the prediction"},
};

#define PART(title, options, field)                                                                \
    {                                                                                              \
        &(const OptionGroup){title, options, COUNT_OF(options)}, offsetof(Workload, field)         \
    }

const WorkloadPart workload_parts[] = {
    PART("Labels", label_options, label),
    {&shape_options, offsetof(Workload, shape)},
    PART("The run", run_options, run),
    PART("Finding the data", input_options, input),
    PART("Reading", read_options, read),
    PART("Workers and batches", batch_options, batch),
    PART("Accelerators", accelerator_options, accelerators),
    PART("Preprocessing", transform_options, transform),
    PART("Checkpoints", checkpoint_options, checkpoint),
    PART("Predictions", stock_options, stock),
    {0},
};
