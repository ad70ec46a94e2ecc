/* Memory, and the size of batches. */
#include "advice/rules.h"

Grade check_memory_pressure(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double swapped = json_number(run, "host_load.swapped_bytes");
    double available = json_number(run, "host_load.least_available_bytes");
    double memory = json_number(run, "hosts.0.usable_memory_bytes");
    bool swapping = swapped >= SWAPPED_BYTES_LEAST;
    if (swapping)
        finding_message(finding, "The host swapped %s during the run.", units_bytes(swapped).text);
    else if (available < limits->memory_share * memory)
        finding_message(finding,
                        "Available memory fell to %s of %s, which leaves the page cache no room "
                        "to read ahead.",
                        units_bytes(available).text, units_bytes(memory).text);
    else
        return GRADE_SILENT;
    finding_evidence(finding, {"swapped_bytes", swapped}, {"least_available_bytes", available},
                     {"memory_bytes", memory},
                     {"peak_rss_bytes", json_number(run, "summary.peak_rss_bytes")},
                     {"major_faults", json_number(run, "host_load.major_faults")});
    finding_remedy(
        finding,
        &(Remedy){.advice = "Hold fewer records and smaller tensors, or free memory on the host.",
                  .tensorflow = "A smaller shuffle(buffer_size), before decoding; "
                                "options.autotune.ram_budget, in tf.data.Options",
                  .pytorch = "Lower DataLoader's prefetch_factor or num_workers"});
    finding_try(finding, "--shuffle-buffer %.0f --dtype uint8",
                fmax(0, floor(json_number(run, "workload.shuffle_buffer") / 4)));
    return swapping ? GRADE_HIGH : GRADE_WARN;
}

static double tensor_bytes(const Json *run)
{
    if (!json_equals(run, "workload.until", "decode") ||
        json_equals(run, "workload.resize", "none"))
        return NAN;
    double value_bytes = json_equals(run, "workload.dtype", "float32") ? 4 : 2;
    if (json_equals(run, "workload.dtype", "uint8"))
        value_bytes = 1;
    return 3 * pow(json_number(run, "workload.image_size"), 2) * value_bytes;
}

Grade check_large_batches(const Json *run, const AdviceSettings *limits, Json *finding)
{
    (void)limits;
    double size = json_number(run, "workload.batch_size");
    double batch_bytes = size * tensor_bytes(run);
    /* For each consumer, one in use and one being filled. */
    double held = (json_number(run, "workload.prefetch_batches") + 2) *
                  fmax(1, json_number(run, "accelerators.count"));
    double memory = json_number(run, "pipeline.memory_bytes");
    if (!(held * batch_bytes >= BATCH_MEMORY_SHARE * memory) ||
        json_number(run, "workload.batch_memory") > 0)
        return GRADE_SILENT;
    finding_message(finding, "A batch of %s takes %s, and the %s in hand take %s of the memory.",
                    units_count(size).text, units_bytes(batch_bytes).text, units_count(held).text,
                    units_percent(held * batch_bytes / memory).text);
    finding_evidence(finding, {"batch_size", size}, {"batch_bytes", batch_bytes},
                     {"batches_held", held}, {"memory_bytes", memory});
    finding_remedy(finding,
                   &(Remedy){.advice = "Use smaller batches or a smaller type, which leaves memory "
                                       "to the page cache.",
                             .tensorflow = "A smaller batch(), or tf.cast to tf.uint8 before it",
                             .pytorch = "Lower DataLoader's batch_size: it holds num_workers times "
                                        "prefetch_factor batches"});
    finding_try(finding, "--batch-size %.0f", ceil(size / 4));
    return held * batch_bytes >= 2 * BATCH_MEMORY_SHARE * memory ? GRADE_WARN : GRADE_INFO;
}

Grade check_small_batches(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double size = json_number(run, "workload.batch_size");
    double rate = json_number(run, "summary.batches") / json_number(run, "summary.seconds");
    if (!(size < SMALL_BATCH && rate >= SMALL_BATCHES_PER_SECOND))
        return GRADE_SILENT;
    finding_message(finding,
                    "With %s %s%s in a batch, %s batches changed hands every second, and each "
                    "wakes a thread.",
                    units_count(size).text, result_noun(run), units_plural(size),
                    units_count(rate).text);
    finding_evidence(finding, {"batch_size", size}, {"batches_per_second", rate});
    finding_remedy(finding, &(Remedy){.advice = "Use larger batches, if the model allows.",
                                      .tensorflow = "A larger batch()",
                                      .pytorch = "Raise DataLoader's batch_size"});
    double step_seconds = json_number(run, "accelerators.step_seconds");
    if (step_seconds > 0)
        finding_try(finding, "--batch-size %.0f --step-time %gms", 16 * size, 16e3 * step_seconds);
    else
        finding_try(finding, "--batch-size %.0f", 16 * size);
    return run_grade(run, limits, run_is_held_by(run, "harness"));
}
