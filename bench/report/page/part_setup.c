#include "report/page/parts.h"

static const Field dataset_fields[] = {
    {"Paths", "paths", AS_TEXT},
    {"Format", "format", AS_TEXT},
    {"Compression", "compression", AS_TEXT},
    {"Files", "shards", AS_COUNT},
    {"Size", "bytes", AS_BYTES},
    {"Records", "records", AS_COUNT},
    {"Mean record", "mean_record_bytes", AS_BYTES},
    {"Access", "access", AS_TEXT},
    {"Split", "split", AS_TEXT},
    {"Synthetic", "generated", AS_TEXT},
    {0},
};

static const Field host_fields[] = {
    {"Name", "name", AS_TEXT},
    {"CPU", "cpu.model", AS_TEXT},
    {"Cores", "cpu.cores", AS_COUNT},
    {"CPUs usable", "cpu.usable", AS_COUNT},
    {"CPU quota", "cgroup.cpu_quota", AS_NUMBER},
    {"NUMA nodes", "cpu.numa_nodes", AS_COUNT},
    {"Memory", "memory_bytes", AS_BYTES_BINARY},
    {"Memory limit", "cgroup.memory_limit_bytes", AS_BYTES_BINARY},
    {"Kernel", "kernel", AS_TEXT},
    {"Architecture", "architecture", AS_TEXT},
    {0},
};

static const Field mount_fields[] = {
    {"Mounted at", "path", AS_TEXT},
    {"Filesystem", "filesystem", AS_TEXT},
    {"Source", "source", AS_TEXT},
    {"Options", "options", AS_TEXT},
    {"Read-ahead", "read_ahead_bytes", AS_BYTES_BINARY},
    {"Device", "device.model", AS_TEXT},
    {"Scheduler", "device.scheduler", AS_TEXT},
    {"NFS read size", "nfs.rsize", AS_BYTES_BINARY},
    {"NFS connections", "nfs.nconnect", AS_COUNT},
    {0},
};

static const Field pipeline_fields[] = {
    {"Last stage", "workload.until", AS_TEXT},
    {"Page cache", "workload.cache", AS_TEXT},
    {"Reading", "pipeline.reading", AS_TEXT},
    {"Engine", "pipeline.engine", AS_TEXT},
    {"Why", "pipeline.engine_reason", AS_TEXT},
    {"Readers", "pipeline.readers", AS_COUNT},
    {"Workers", "pipeline.workers", AS_COUNT},
    {"Workers in the end", "pipeline.workers_settled", AS_COUNT},
    {"Read size", "workload.read_size", AS_BYTES_BINARY},
    {"Queue depth", "workload.queue_depth", AS_COUNT},
    {"Files at once", "workload.interleave", AS_COUNT},
    {"Batch size", "workload.batch_size", AS_COUNT},
    {0},
};

static const Field software_fields[] = {
    {"feedbench", "feedbench_version", AS_TEXT}, {"Commit", "feedbench_commit", AS_TEXT},
    {"SIMD", "pipeline.simd", AS_TEXT},          {"Libraries", "hosts.0.libraries", AS_TEXT},
    {"Checksum", "summary.checksum", AS_TEXT},   {0},
};

void part_add_setup(Json *outline, const Json *document)
{
    outline_text(outline, BLOCK_HEADING, "Setup");
    if (!json_equals(document, "kind", "run"))
        outline_sentences(outline, BLOCK_PARAGRAPH, json_get(document, "notes"), "");
    const char *command = json_string(document, "command_line", NULL);
    if (command)
        json_put_string(outline_commands(outline, "To repeat this:"), NULL, command);
    outline_facts(outline, "Dataset", dataset_fields, json_get(document, "dataset"));
    outline_facts(outline, json_get(document, "hosts.1") ? "First host" : "Host", host_fields,
                  json_get(document, "hosts.0"));
    /* A sweep's workload holds only one of the values that it tried. */
    if (json_get(document, "pipeline"))
        outline_facts(outline, "Pipeline", pipeline_fields, document);
    JSON_FOR_EACH (mount, json_get(document, "hosts.0.mounts"))
        outline_facts(outline, "Storage", mount_fields, mount);
    outline_facts(outline, "Software", software_fields, document);
    outline_members(outline, "Every setting of the workload", json_get(document, "workload"), true);
}
