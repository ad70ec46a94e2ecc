#include "model/members/rows.h"

static const Member point_rows[] = {
    SETTINGS("settings", "Those that varied, as in `workload`; `ranks` is a number", NEVER_NULL),
    FREE("typed", "The same as text, under the flags' names"),
    TEXT("label", "The same in words: `workers 2, read-size 1MiB`"),
    SETTINGS("overrides",
             "Every key that had another value than in `workload`, apart from a varied seed"),
    SHAPE("summary", summary, "Of the repeat with the median rate", REQUIRED),
    SHAPE("rate", estimate, "Over all repeats. The recommendation rests on it"),
    BANDWIDTH("bytes_per_second",
              "Of the median repeat. It goes with `rate`, and so leaves out prefetch"),
    SECONDS("batch_wait_p95_seconds", "Of the median repeat"),
    NUMBER("speed_up", "Against the first point"),
    NUMBER("efficiency", "Against the point with the fewest workers and ranks that is otherwise "
                         "the same, divided by the growth in their number"),
    SHAPE("doubts[]", doubt, "Of its runs"),
    OBJECT("samples[]", "Each repeat"),
    SHAPE("samples[].doubts[]", doubt, "Of that run"),
    SHAPE("samples[].summary", summary, "Of that run"),
    SHAPE("samples[].rate", estimate, "From that run alone"),
    BANDWIDTH("samples[].bytes_per_second", "At that rate"),
    SECONDS("samples[].batch_wait_p95_seconds", "Of that run"),
};
MEMBERS(point, "A point", "One combination of settings, and what was measured with it.");

static const Member need_rows[] = {
    MILLISECONDS("cpu_ms_per_image", "For one sample"),
    NUMBER("cores", "For the rate to be fed"),
    MILLISECONDS("wait_ms_per_image",
                 "PyTorch's wait for storage; `null` unless the sweep had `--reading blocking`"),
    NUMBER("workers", "To set, for the CPU time and that wait"),
};
static MEMBERS(need, "What a framework's loader needs", NULL);

static const Member sweep_rows[] = {
    ALL_OF(frame),
    ALL_OF(measured),
    SECONDS("seconds", "The time that it took"),
    OBJECT("axes[]", "The settings that varied. The last varies fastest", NEVER_NULL),
    TEXT("axes[].key", "Its workload key", NEVER_NULL),
    TEXT("axes[].flag", "Its flag"),
    ANY("axes[].values[]", "Its values", NEVER_NULL),
    SHAPE("points[]", point, "Those that have run, in the grid's order", NEVER_NULL),
    COUNT("planned_points", "The points of a complete sweep"),
    COUNT("planned_repeats", "The runs of each"),
    SETTINGS("recommended", "The `settings` of the recommended point", REQUIRED),
    COUNT("recommendation.point", "Its index in `points`"),
    COUNT("recommendation.best_point", "That of the fastest"),
    TEXT("recommendation.rule", "`within-noise`, `target-rate` or `target-utilization`"),
    NUMBER("recommendation.target", "The rate or utilization asked for"),
    FLAG("recommendation.met", "Whether a point reached it"),
    CHOICE("recommendation.bottleneck", "Of the fastest point", BOTTLENECKS),
    SHAPE("summary", summary, "The recommended point's"),
    SHAPE("run", run, "Its run with the median rate; `null` if the command ended before it"),
    OBJECT("extrapolation[]",
           "Estimates for more cores than were measured. Empty unless workers varied, the CPU was "
           "the limit and the rates were known to within 50%"),
    NUMBER("extrapolation[].workers", "Each with a core"),
    RATE("extrapolation[].images_per_second", "The estimate"),
    RATE("extrapolation[].low", "The lower end of its interval"),
    RATE("extrapolation[].high", "The upper end"),
    FLAG("extrapolation[].capped_by_storage", "Whether `storage_ceiling` limits it"),
    RATE("storage_ceiling.images_per_second", "Without decoding"),
    BANDWIDTH("storage_ceiling.bytes_per_second", "Without decoding"),
    RATE("stock_loaders.images_per_second", "The rate to be fed"),
    SHAPE("stock_loaders.tensorflow", need, "Predicted for tf.data"),
    SHAPE("stock_loaders.pytorch", need, "Predicted for PyTorch's DataLoader"),
    OBJECT("saturation", "With `--ranks`: the fewest ranks within noise of the best"),
    FLAG("saturation.saturated", "Whether more ranks gave no more"),
    COUNT("saturation.ranks", "Their number"),
    RATE("saturation.images_per_second", "Their rate"),
    BANDWIDTH("saturation.bytes_per_second", "Their rate"),
    OBJECT("conditions", "What `--resume` holds fixed besides the workload"),
    COUNT("conditions.ranks", "`null` with `--ranks`"),
    FLAG("conditions.spread_paths", "`--spread-paths`"),
    FLAG("conditions.flushed", "Whether there was a `--flush-command`"),
    TEXT("conditions.checkpoint_dir", "`--checkpoint-dir`"),
    FLAG("conditions.varied_seed", "True when each run had a seed of its own"),
};
MEMBERS(sweep, "A sweep",
        "`workload` is that of the first point, as asked for: before its duration and shuffle "
        "buffer were chosen.");
