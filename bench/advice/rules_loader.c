/* Runs of a real loader, whose workers and main process were watched from outside. */
#include "advice/rules.h"

static double workers_each(const Json *run)
{
    return json_number(run, "pipeline.workers") / fmax(json_number(run, "cluster.ranks"), 1);
}

Grade check_loader_cpu_bound(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double milliseconds = json_number(run, "summary.cpu_ms_per_image");
    double cpus = json_number(run, "pipeline.cpus");
    if (!run_is_held_by(run, "cpu") || !(milliseconds > 0))
        return GRADE_SILENT;
    double cores = json_number(run, "accelerators.demand_images_per_second") * milliseconds / 1e3;
    Text need = {0};
    if (cores > 0)
        text_format(&need, " Feeding the GPUs takes about %s cores, and this run had %g.",
                    units_number(cores).text, cpus);
    finding_message(finding,
                    "A sample costs your loader %s of CPU time, so a core makes %s a second.%s",
                    units_seconds(milliseconds / 1e3).text, units_number(1e3 / milliseconds).text,
                    text_string(&need));
    text_free(&need);
    finding_evidence(finding, {"cpu_ms_per_image", milliseconds}, {"cores_needed", cores},
                     {"cores_used", json_number(run, "summary.cores_used")});
    double workers = json_number(run, "pipeline.workers");
    if (workers < floor(cpus)) {
        finding_remedy(finding, &more_workers_remedy);
        finding_try(finding, "--workers %.0f", floor(workers_each(run) * cpus / workers));
    } else {
        finding_remedy(finding, &(Remedy){.advice = "Add cores, store samples nearer to the form "
                                                    "that training uses, or augment on the GPU."});
    }
    return run_grade(run, limits, run_is_starved(run, limits));
}

Grade check_loader_storage_bound(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double share = json_number(run, "loader.worker_time.storage");
    if (!run_is_held_by(run, "storage") || !(share > 0))
        return GRADE_SILENT;
    finding_message(
        finding, "Your loader waited for storage for %s of its time, and used %s of %g cores.",
        units_percent(share).text, units_number(json_number(run, "summary.cores_used")).text,
        json_number(run, "pipeline.cpus"));
    finding_evidence(finding, {"storage_share", share});
    finding_remedy(finding,
                   &(Remedy){.advice = "Start more of its workers, even past the cores, so that "
                                       "their waits overlap. If the rate then stays, the "
                                       "storage's bandwidth is the limit.",
                             .pytorch = "Raise DataLoader's num_workers"});
    finding_try(finding, "--workers %.0f", fmin(2 * workers_each(run), 4096));
    return run_grade(run, limits, true);
}

Grade check_loader_main(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double share = json_number(run, "loader.main_busy_share");
    if (!run_is_held_by(run, "loader-main") || !(share > 0))
        return GRADE_SILENT;
    bool alone = json_number(run, "loader.processes") == 0;
    finding_message(finding, "Your loader's one main process was busy for %s of the time, %s.",
                    units_percent(share).text,
                    alone ? "and it has no workers" : "so more workers will not help");
    finding_evidence(finding, {"main_busy_share", share});
    finding_remedy(finding,
                   &(Remedy){.advice = "Move the work into its workers, or run a loader for each "
                                       "GPU.",
                             .pytorch = "num_workers above 0; let them collate whole batches, and "
                                        "hand over few large tensors rather than many objects"});
    return run_grade(run, limits, true);
}

Grade check_loader_restarts(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double pause = json_number(run, "loader.epoch_pause_seconds");
    double epochs = json_number(run, "summary.epochs");
    double lost = pause * (epochs - 1) / json_number(run, "summary.seconds");
    double processes = json_number(run, "loader.processes");
    if (!(lost >= limits->lost_share / 2 && processes > 0 &&
          json_number(run, "loader.processes_started") >= 2 * processes))
        return GRADE_SILENT;
    finding_message(finding,
                    "Your loader starts new workers for each epoch, and pauses for %s there: %s of "
                    "this run.",
                    units_seconds(pause).text, units_percent(lost).text);
    finding_evidence(finding, {"epoch_pause_seconds", pause}, {"lost_share", lost});
    finding_remedy(finding, &(Remedy){.advice = "Keep its workers from one epoch to the next.",
                                      .pytorch = "DataLoader(..., persistent_workers=True)"});
    if (json_equals(run, "summary.using", "pytorch"))
        finding_try(finding, "--set persistent_workers=True");
    finding_gain(finding, run_cap_by_demand(run, 1 / (1 - lost)), "if there were no pause");
    return run_grade(run, limits, lost >= limits->lost_share);
}

Grade check_loader_shared_memory(const Json *run, const AdviceSettings *limits, Json *finding)
{
    (void)limits;
    double used = json_number(run, "loader.shared_memory_bytes");
    double size = json_number(run, "loader.shared_memory_size_bytes");
    if (!(size > 0 && used >= SHARED_MEMORY_FULL_SHARE * size))
        return GRADE_SILENT;
    finding_message(
        finding,
        "Your loader's batches took %s of the %s in /dev/shm. Its workers die when it is "
        "full.",
        units_bytes(used).text, units_bytes(size).text);
    finding_evidence(finding, {"shared_memory_bytes", used}, {"shared_memory_size_bytes", size});
    finding_remedy(finding, &(Remedy){.advice = "Allow more shared memory, or prefetch less.",
                                      .system = "docker run --shm-size, or an emptyDir with "
                                                "medium: Memory at /dev/shm"});
    return GRADE_WARN;
}
