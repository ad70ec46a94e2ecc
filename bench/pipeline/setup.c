#include "pipeline/setup.h"

#include "base/array.h"
#include "base/units.h"
#include "meter/machine.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static bool mount_is_local(const Json *mount)
{
    static const char *const names[] = {"ext2",  "ext3", "ext4",  "xfs",
                                        "btrfs", "f2fs", "tmpfs", "overlay"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (json_equals(mount, "filesystem", names[i]))
            return true;
    }
    return false;
}

static bool uring_works(IoSettings settings, Error *refusal)
{
    void *trial = io_engine_uring.create(&settings, refusal);
    if (trial)
        io_engine_uring.destroy(trial);
    return trial != NULL;
}

static bool engine_refuse(const Error *refusal, Error *error)
{
    return error_set(error, ERROR_DATA, "%s; use --engine threads", refusal->message);
}

bool setup_check_engine(EngineChoice choice, Error *error)
{
    Error refusal = {0};
    return choice != ENGINE_URING || uring_works((IoSettings){.capacity = 1}, &refusal) ||
           engine_refuse(&refusal, error);
}

static bool engine_choose(EngineChoice choice, Plan *plan, Measurement *measurement, Error *error)
{
    plan->engine = &io_engine_threads;
    if (choice == ENGINE_THREADS)
        return true;
    Error refusal = {0};
    IoSettings settings = {plan->interleave * (plan->queue_depth + 1) + plan->open_ahead,
                           plan->remote};
    if (uring_works(settings, &refusal)) {
        plan->engine = &io_engine_uring;
        return true;
    }
    if (choice == ENGINE_URING)
        return engine_refuse(&refusal, error);
    snprintf(measurement->setup.engine_reason, NOTE_BYTES, "%.*s", NOTE_BYTES - 1, refusal.message);
    measurement_note(measurement, "The threads engine ran, because %s.", refusal.message);
    return true;
}

/* Each process has checked its own need against all that the host has. */
static bool neighbours_fit(unsigned ranks, const Plan *plan, Error *error)
{
    double available_bytes = host_memory_available_bytes();
    /* A cgroup's limit may be this rank's alone, so only the machine's is sure to be shared. */
    double machine_bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (host_memory_bytes() < machine_bytes)
        available_bytes = machine_bytes;
    if (ranks <= 1 || !(ranks * plan->memory_bytes > available_bytes))
        return true;
    return error_set(error, ERROR_USAGE,
                     "the %u ranks on this host need about %s of memory each, and %s is "
                     "available; start fewer on each host, or lower --shuffle-buffer or "
                     "--batch-size",
                     ranks, units_bytes(plan->memory_bytes).text,
                     units_bytes(available_bytes).text);
}

bool setup_make(const RunRequest *request, Plan *plan, Measurement *measurement, Error *error)
{
    const Workload *workload = request->workload;
    Allowance allowance = {topology_usable_cpus(request->topology), host_memory_available_bytes(),
                           host_open_files_available()};
    if (!plan_run(request, &allowance, plan, measurement, error) ||
        !neighbours_fit(request->host_ranks, plan, error))
        return false;
    Json *host = machine_describe(request->topology, request->dataset);
    JSON_FOR_EACH (mount, json_get(host, "mounts"))
        plan->remote = plan->remote || !mount_is_local(mount);
    measurement->setup = (RunSetup){
        .loaders = plan->loaders,
        .readers = plan->loaders * plan->readers,
        .workers = plan->workers,
        .accelerators = (uint32_t)workload->accelerators.count,
        .interleave = plan->loaders * plan->interleave,
        .open_ahead = plan->loaders * plan->open_ahead,
        .queue_depth = (uint64_t)plan->loaders * plan->interleave * plan->queue_depth,
        .cpus = fmin(allowance.usable_cpus, json_number(host, "cpu.quota")),
        .memory_bytes = host_memory_bytes(),
        .predicted_memory_bytes = round(plan->memory_bytes),
        .new_memory = {NAN, NAN, NAN},
    };
    json_free(host);
    if (!engine_choose(workload->read.engine, plan, measurement, error))
        return false;
    snprintf(measurement->setup.engine, sizeof measurement->setup.engine, "%s", plan->engine->name);
    return true;
}
