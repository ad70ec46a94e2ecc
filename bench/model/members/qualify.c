#include "model/members/rows.h"

static const Member test_rows[] = {
    TEXT("title", "In words"),
    RATE("images_per_second", "Its rate"),
    BANDWIDTH("bytes_per_second", "Its rate", REQUIRED),
    NUMBER("operations_per_second", "For a test of single operations"),
    SHAPE("doubts[]", doubt, "Of its run"),
    SIZE("bytes", "For `write`, what the rate was taken over"),
    SHAPE("rate", estimate, "With its interval"),
    SHAPE("summary", summary, "Of its run"),
    TEXT("reason", "Why it could not be made"),
};
MEMBERS(test, "A measurement of a qualification", NULL);

static const Member fed_rows[] = {
    COUNT("count", "The most that a run fed at the goal. It may be 0"),
    SHARE("utilization", "In that run"),
    NUMBER("cores_used", "In that run"),
    CHOICE("bottleneck", "Of the smallest count that starved", BOTTLENECKS),
    FLAG("exact", "False if time ran out before one more than `count` was seen to starve"),
    COUNT("trials[].accelerators", "In each run"),
    SHARE("trials[].utilization", "What it reached"),
    TEXT("reason", "Why the search is incomplete"),
};
static MEMBERS(fed, "Accelerators fed", NULL);

static const Member paced_rows[] = {
    COUNT("accelerators", "How many"),
    COUNT("batch_size", "Of each"),
    SECONDS("step_seconds", "The time of a step"),
    SHARE("utilization", "What they reached"),
};
MEMBERS(paced, "The workload's own accelerators", NULL);

static const Member qualify_rows[] = {
    ALL_OF(frame),
    ALL_OF(measured),
    TEXT("folder", "What was assessed", NEVER_NULL),
    SECONDS("budget_seconds", "The time allowed"),
    SECONDS("seconds", "The time taken"),
    FLAG("generated", "Whether the dataset was made for the test"),
    FLAG("kept", "Whether it was left in place"),
    FLAG("flushed", "Whether a `--flush-command` ran before each measurement"),
    TEXT("blind_spots[]", "Sentences on what the test could not see"),
    SHAPE("summary", summary, "Of the whole pipeline, from a cold cache"),
    SHAPE("run", run, "That run; `null` if the command ended before it"),
    SHAPE("rate", estimate, "Its rate"),
    SHAPE("paced", paced, "With accelerators in the workload, or `--min-utilization`"),
    OBJECT("measurements", "The single tests", NEVER_NULL),
    SHAPE("measurements.write", test, "Writing the dataset, synced"),
    SHAPE("measurements.read_cold", test, "Reading from a cold cache, without decoding"),
    SHAPE("measurements.read_direct", test, "Reading with O_DIRECT"),
    SHAPE("measurements.small_files", test, "Reading one sample from each file"),
    SHAPE("measurements.decode_ceiling", test, "Decoding from memory"),
    SHAPE("measurements.harness_ceiling", test, "Reading from memory: feedbench's own limit"),
    SHAPE("measurements.pipeline", test, "Everything, from a cold cache"),
    SHAPE("read_grid[]", point, "Read sizes and queue depths, without decoding"),
    SETTINGS("best_read", "The `settings` of the smallest of those within noise of the best"),
    NUMBER("second_epoch.gain", "Its rate over the first epoch's"),
    RATE("second_epoch.first_images_per_second", "The first epoch's rate"),
    RATE("second_epoch.second_images_per_second", "The second's"),
    SHARE("second_epoch.cache_hit_ratio", "In the second"),
    TEXT("second_epoch.reason", "Why it could not be measured"),
    SHARE("utilization_goal", "At which an accelerator counts as fed"),
    OBJECT("accelerators[]", "One for each model of GPU"),
    TEXT("accelerators[].name", "Such as `H100`", NEVER_NULL),
    COUNT("accelerators[].batch_size", "Of one"),
    SECONDS("accelerators[].step_seconds", "The time of its step"),
    RATE("accelerators[].images_per_second", "Its demand"),
    SHAPE("accelerators[].pipeline", fed, "With everything done on this client"),
    SHAPE("accelerators[].storage", fed, "Without decoding"),
    NUMBER("accelerators[].cores_each", "The cores that feedbench needs for one"),
    SHAPE("accelerators[].stock_loader_cores_each", framework,
          "The cores predicted for their usual loaders"),
    OBJECT("reference", "The Isilon/C4140 study"),
    MILLISECONDS("reference.cpu_ms_per_image", "Its CPU time for an image"),
    TEXT("reference.models[].name", "A model that it trained"),
    RATE("reference.models[].images_per_second", "Its rate there"),
    BANDWIDTH("reference.models[].bytes_per_second", "Its rate there"),
    NUMBER("reference.models[].pipeline_ratio", "The whole pipeline here, over that"),
    NUMBER("reference.models[].storage_ratio", "The storage here, over that"),
};
MEMBERS(qualify, "A qualification", NULL);
