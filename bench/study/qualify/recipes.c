#include "study/qualify/recipes.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { FIO_JOBS_MOST = 256 };

static void flag_append(Text *command, const Option *option, const void *values)
{
    Text value = {0};
    option_format(option, values, &value);
    text_format(command, " --%s%s", option->name, option->type == OPTION_SWITCH ? "=" : " ");
    text_append_shell_word(command, text_string(&value));
    text_free(&value);
}

/* The flags that make WORKLOAD of BASE: those of its dataset's SHAPE, or those of a run. */
static void flags_append(Text *command, const Workload *workload, const Workload *base, bool shape)
{
    for (const WorkloadPart *part = workload_parts; part->group; part++) {
        if (part->offset == offsetof(Workload, label) || (part->group == &shape_options) != shape)
            continue;
        const char *values = (const char *)workload + part->offset;
        const char *usual = (const char *)base + part->offset;
        for (size_t i = 0; i < part->group->count; i++) {
            const Option *option = &part->group->options[i];
            if (memcmp(values + option->offset, usual + option->offset, option->size) != 0)
                flag_append(command, option, values);
        }
    }
}

static void command_begin(Text *command, const char *name, const char *folder)
{
    text_format(command, "feedbench %s ", name);
    text_append_shell_word(command, folder);
}

static void command_finish(Json *commands, Text *command, RecipeSite site)
{
    if (site.hosts) {
        text_append(command, " --hosts ");
        text_append_shell_word(command, site.hosts);
    }
    json_put_string(commands, NULL, text_string(command));
    text_free(command);
}

/* The vendor has no file of the user's, so such a workload is spelt out as flags. */
static const char *base_load(const Workload *workload, Workload *base)
{
    const char *name = WORKLOAD_DEFAULT;
    for (size_t i = 0; workload_builtin_name(i); i++) {
        if (strcmp(workload_builtin_name(i), workload->label.name) == 0)
            name = workload_builtin_name(i);
    }
    workload_load(name, base, &(Error){0});
    return name;
}

static DatasetShape shape_of(const Workload *workload, const Workload *base, const Dataset *dataset)
{
    DatasetShape shape = workload->shape;
    shape.size_bytes = dataset->total_bytes;
    shape.records = base->shape.records;
    shape.shard_records = base->shape.shard_records;
    if (dataset_manifest_count(dataset) == 0) {
        shape.format = dataset->container.kind;
        shape.record_bytes = dataset->mean_record_bytes;
    }
    shape.shards = format_get(shape.format)->single_record || shape.shard_records == 1
                       ? base->shape.shards
                       : dataset->shard_count;
    return shape;
}

/* An object store has no folder to give fio. */
static void fio_put(Json *check, RecipeSite site, const Text *flags)
{
    Text line = {0};
    text_append(&line, "fio --name=feedbench --directory=");
    text_append_shell_word(&line, site.folder);
    if (store_abilities(site.folder)->page_cache)
        json_put_format(check, "fio", "%s %s --group_reporting --unlink=1", text_string(&line),
                        text_string(flags));
    text_free(&line);
}

static void fio_put_reading(Json *check, RecipeSite site, const Workload *workload,
                            const Dataset *dataset)
{
    const ReadSettings *read = &workload->read;
    bool random = dataset->access == ACCESS_RANDOM;
    bool blocking = read->reading == READING_BLOCKING || read->engine == ENGINE_MMAP;
    uint64_t loaders =
        workload->accelerators.loaders == LOADERS_EACH ? MAX(workload->accelerators.count, 1) : 1;
    uint64_t jobs = blocking ? workload->batch.workers : loaders * read->interleave;
    jobs = MIN(MIN(jobs, FIO_JOBS_MOST), random ? jobs : dataset->shard_count);
    uint64_t file_bytes = MAX(dataset->total_bytes / dataset->shard_count, 1);
    uint64_t files = random ? 1 : dataset->shard_count / jobs;
    Text flags = {0};
    text_format(&flags,
                "--rw=%s --bs=%" PRIu64 " --ioengine=%s --iodepth=%" PRIu64 " --numjobs=%" PRIu64
                " --nrfiles=%" PRIu64 " --filesize=%" PRIu64
                " --openfiles=1 --file_service_type=sequential --time_based --runtime=%.0f",
                random ? "randread" : "read",
                random ? dataset->mean_record_bytes : MIN(read->read_bytes, file_bytes),
                blocking ? "psync" : "io_uring", blocking ? 1 : read->queue_depth, jobs, files,
                random ? MAX(dataset->total_bytes / jobs, dataset->mean_record_bytes) : file_bytes,
                ceil(clock_seconds(workload->run.duration_ns)));
    fio_put(check, site, &flags);
    text_free(&flags);
}

void recipe_put_reading(Json *check, RecipeSite site, const Workload *workload,
                        const Dataset *dataset)
{
    Workload base;
    const char *name = base_load(workload, &base);
    Workload whole = *workload;
    whole.shape = shape_of(workload, &base, dataset);
    whole.run.duration_ns = divide_up(whole.run.duration_ns, NS_PER_SECOND) * NS_PER_SECOND;
    whole.run.stall_timeout_ns = base.run.stall_timeout_ns;
    Text folder = {0};
    text_format(&folder, "%s/%s-%s", site.folder, json_string(check, "id", ""), name);
    Json *commands = json_put_array(check, "commands");
    for (int generating = 1; generating >= 0; generating--) {
        Text command = {0};
        command_begin(&command, generating ? "generate" : "run", text_string(&folder));
        text_format(&command, " -w %s", name);
        flags_append(&command, &whole, &base, generating);
        if (!generating && workload->accelerators.count > 0)
            text_format(&command, " --min-utilization %g%%",
                        100 * workload->label.least_utilization);
        command_finish(commands, &command, site);
    }
    text_free(&folder);
    fio_put_reading(check, site, &whole, dataset);
}

void recipe_put_checkpoint(Json *check, RecipeSite site, double bytes, uint64_t writers,
                           unsigned clients, bool restoring)
{
    Text command = {0};
    command_begin(&command, "checkpoint", site.folder);
    text_format(&command, " --size %.0f --writers %" PRIu64, bytes, writers);
    command_finish(json_put_array(check, "commands"), &command, site);
    double each = ceil(bytes / (double)writers / clients);
    text_format(&command, "--rw=%s --bs=%.0f --ioengine=psync --numjobs=%" PRIu64 " --size=%.0f%s",
                restoring ? "read" : "write", fmin(each, 16.0 * MIB), writers, each,
                restoring ? "" : " --fallocate=none --end_fsync=1");
    fio_put(check, site, &command);
    text_free(&command);
}
