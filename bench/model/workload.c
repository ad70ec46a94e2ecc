#include "model/workload.h"

#include <inttypes.h>
#include <string.h>

enum { DIRECT_ALIGNMENT = 4096 };

void workload_reset(Workload *workload)
{
    memset(workload, 0, sizeof *workload);
    for (const WorkloadPart *part = workload_parts; part->group; part++)
        option_group_reset(part->group, (char *)workload + part->offset);
}

DatasetShape workload_shape(const Workload *workload)
{
    DatasetShape shape = workload->shape;
    shape.sequence_length = workload->input.format.sequence_length;
    shape.token_type = workload->input.format.token_type;
    return shape;
}

const Option *workload_option(const char *name, size_t *offset)
{
    for (const WorkloadPart *part = workload_parts; part->group; part++) {
        for (size_t i = 0; i < part->group->count; i++) {
            if (option_is_named(&part->group->options[i], name)) {
                *offset = part->offset;
                return &part->group->options[i];
            }
        }
    }
    return NULL;
}

Json *workload_to_json(const Workload *workload)
{
    Json *json = json_new_object();
    for (const WorkloadPart *part = workload_parts; part->group; part++) {
        for (size_t i = 0; i < part->group->count; i++)
            option_to_json(&part->group->options[i], (const char *)workload + part->offset, json);
    }
    return json;
}

void workload_drop_replaced(Workload *workload, const Workload *base)
{
    DatasetShape *shape = &workload->shape;
    bool new_size = shape->size_bytes && shape->size_bytes != base->shape.size_bytes;
    bool new_records = shape->records && shape->records != base->shape.records;
    if (new_size && !new_records)
        shape->records = 0;
    if (new_records && !new_size)
        shape->size_bytes = 0;
    if (base->accelerators.count && !workload->accelerators.count) {
        workload->accelerators.step_ns = 0;
        workload->label.least_utilization = 0;
        workload->label.mlperf_rules = false;
    }
    if (base->checkpoint.bytes && !workload->checkpoint.bytes)
        workload->checkpoint.interval_ns = 0;
}

bool workload_set(Workload *workload, const char *name, const char *text, Error *error)
{
    size_t offset;
    const Option *option = workload_option(name, &offset);
    if (!option)
        return error_set(error, ERROR_USAGE, "a workload has no setting '%.80s'", name);
    Workload base = *workload;
    if (!option_parse(option, text, (char *)workload + offset, error))
        return error_wrap(error, "--%s", option->name);
    workload_drop_replaced(workload, &base);
    return true;
}

static bool require(bool holds, const char *message, Error *error)
{
    return holds || error_set(error, ERROR_USAGE, "%s", message);
}

static bool read_validate(const ReadSettings *read, Error *error)
{
    if (read->cache != CACHE_DIRECT)
        return require(read->cache != CACHE_WARM || !read->evict_each_epoch,
                       "--evict-each-epoch would undo --cache warm; leave one out", error);
    if (read->read_bytes % DIRECT_ALIGNMENT != 0)
        return error_set(error, ERROR_USAGE,
                         "--cache direct needs a --read-size that is a multiple of 4096 bytes, "
                         "such as 256KiB or 1MiB; it is %" PRIu64,
                         read->read_bytes);
    return require(!read->cache_limit_bytes,
                   "--cache direct bypasses the page cache, so leave out --cache-limit", error) &&
           require(!read->evict_each_epoch,
                   "--cache direct bypasses the page cache, so leave out --evict-each-epoch",
                   error);
}

static bool mapping_validate(const ReadSettings *read, Error *error)
{
    return read->engine != ENGINE_MMAP ||
           (require(read->reading != READING_AHEAD,
                    "--engine mmap waits for each page fault, so leave out --reading ahead",
                    error) &&
            require(read->cache != CACHE_DIRECT,
                    "--engine mmap reads through the page cache, so leave out --cache direct",
                    error));
}

static bool transform_validate(const Workload *workload, Error *error)
{
    const TransformSettings *transform = &workload->transform;
    return require(transform->crop_area[0] <= transform->crop_area[1],
                   "--crop-area takes the least value first, as in 0.05,1", error) &&
           require(transform->crop_aspect[0] <= transform->crop_aspect[1],
                   "--crop-aspect takes the least value first, as in 0.75,1.33", error) &&
           require(transform->resize != RESIZE_NONE || workload->run.until != UNTIL_DECODE ||
                       workload->batch.batch_memory_bytes,
                   "--resize none gives tensors of any size, so it needs --batch-memory, as in "
                   "--batch-memory 256MiB",
                   error);
}

static bool accelerators_validate(const AcceleratorSettings *accelerators, Error *error)
{
    return require(
               !accelerators->count || accelerators->step_ns,
               "--accelerators needs --step-time, the time that one GPU spends on a batch, as in "
               "--step-time 350ms",
               error) &&
           require(accelerators->count || !accelerators->step_ns,
                   "--step-time needs --accelerators, as in --accelerators 4", error);
}

static bool checkpoint_validate(const CheckpointSettings *checkpoint, Error *error)
{
    return require(!checkpoint->bytes || checkpoint->interval_ns,
                   "--checkpoint-size needs --checkpoint-interval, as in --checkpoint-interval 10m",
                   error) &&
           require(checkpoint->bytes || !checkpoint->interval_ns,
                   "--checkpoint-interval needs --checkpoint-size, as in --checkpoint-size 1GB",
                   error);
}

bool workload_validate(const Workload *workload, Error *error)
{
    return read_validate(&workload->read, error) && mapping_validate(&workload->read, error) &&
           require(workload->run.until != UNTIL_FETCH || !workload->run.checksum,
                   "--until fetch touches no byte, so leave out --checksum", error) &&
           transform_validate(workload, error) &&
           accelerators_validate(&workload->accelerators, error) &&
           checkpoint_validate(&workload->checkpoint, error);
}
