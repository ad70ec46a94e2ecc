#include "base/array.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/typed.h"
#include "console/console.h"
#include "host/host.h"
#include "job/generation.h"

#include <math.h>

static void progress_show(void *context, uint64_t done_bytes, uint64_t total_bytes, double seconds)
{
    (void)context;
    double done = (double)done_bytes;
    double total = (double)total_bytes;
    if (seconds >= 0.2 && done > 0)
        console_progress("%s  %s of %s  %s  ETA %s", units_percent(done / total).text,
                         units_bytes(done).text, units_bytes(total).text,
                         units_byte_rate(done / seconds).text,
                         units_seconds(ceil(seconds * (total - done) / done)).text);
}

static const char *file_noun(const DatasetShape *shape)
{
    return shape->format == FORMAT_FILES ? "file" : "shard";
}

static const char *record_noun(const DatasetShape *shape)
{
    return shape->content == CONTENT_JPEG ? "image" : "record";
}

static void plan_announce(const Invocation *invocation, const GenerateRequest *request,
                          const GenerateReport *report)
{
    const DatasetShape *shape = &request->shape;
    if (shape->format == FORMAT_FILES && invocation_flag(invocation, "shards"))
        console_note("--shards is not used: with --format files, each record is a file.");
    if (shape->format != FORMAT_FILES && !shape->shard_records && report->files < shape->shards)
        console_note(
            "Writing %s shard%s, not %s, so that each holds one %s. Raise --size for more.",
            units_count((double)report->files).text, units_plural((double)report->files),
            units_count((double)shape->shards).text, record_noun(shape));
    double size_bytes = (double)shape->size_bytes;
    if (size_bytes > 0 && fabs((double)report->planned_bytes / size_bytes - 1) > 0.02)
        console_note("Records are whole, so the nearest size to %s is %s.",
                     units_bytes(size_bytes).text, units_bytes((double)report->planned_bytes).text);
    if (report->found == FOUND_UNFINISHED)
        console_note("Resuming: %s of %s %ss are already in %s.",
                     units_count((double)report->found_files).text,
                     units_count((double)report->files).text, file_noun(shape), request->folder);
    else
        console_note("Generating %s in %s.", units_bytes((double)report->planned_bytes).text,
                     request->folder);
}

static void size_advise(const GenerateReport *report)
{
    double memory_bytes = host_memory_bytes();
    double enough_gigabytes = ceil(2 * memory_bytes / 1e9);
    if (isnan(memory_bytes) || (double)report->bytes >= 2 * memory_bytes)
        return;
    console_blank(stdout);
    console_wrap(stdout, STYLE_PLAIN, 0,
                 "This size is for trying things out. A storage test on this host needs --size "
                 "%.0fGB or more, twice its memory, and more than the storage's own cache. The "
                 "Isilon study's dataset is --size 1.448TB.",
                 enough_gigabytes);
}

static void next_command_show(const Invocation *invocation, const GenerateRequest *request)
{
    const Workload *workload = &invocation->workload;
    Text command = {0};
    text_append(&command, "feedbench run ");
    text_append_shell_word(&command, request->folder);
    if (*invocation->workload_name) {
        text_append(&command, " -w ");
        text_append_shell_word(&command, invocation->workload_name);
    }
    if (request->shape.content == CONTENT_RANDOM && workload->run.until == UNTIL_DECODE)
        text_append(&command, " --until parse");
    if (request->shape.content == CONTENT_RANDOM && request->shape.format == FORMAT_FILES &&
        !workload->input.loose_files)
        text_append(&command, " --loose-files");
    console_field(stdout, "Next", "%s", text_string(&command));
    text_free(&command);
}

static void summary_show(const Invocation *invocation, const GenerateRequest *request,
                         const GenerateReport *report)
{
    const DatasetShape *shape = &request->shape;
    console_line(stdout, STYLE_BOLD,
                 report->found == FOUND_FINISHED ? "%s already holds this dataset" : "Generated %s",
                 request->folder);
    console_field(stdout, "Dataset", "%s in %s %s%s (%s)", units_bytes((double)report->bytes).text,
                  units_count((double)report->files).text, file_noun(shape),
                  units_plural((double)report->files), format_get(shape->format)->name);
    console_field(stdout, "Records", "%s %s%s of %s on average",
                  units_count((double)report->records).text, record_noun(shape),
                  units_plural((double)report->records),
                  units_bytes((double)shape->record_bytes).text);
    if (report->written_files > 0)
        console_field(stdout, "Written", "%s in %s, %s with the sync, after %s of start-up",
                      units_bytes((double)report->written_bytes).text,
                      units_seconds(report->write_seconds).text,
                      units_byte_rate((double)report->written_bytes / report->write_seconds).text,
                      units_seconds(report->startup_seconds).text);
    next_command_show(invocation, request);
    if (shape->size_bytes == 0 && shape->records == 0)
        size_advise(report);
}

static bool dataset_write(JobGeneration *generation, Error *error)
{
    bool done = job_generation_write(generation, error);
    console_progress_clear();
    if (!done && error->kind != ERROR_USAGE)
        error_append(error, ". The finished files are kept, and the same command resumes");
    return done;
}

static bool generate_execute(const Invocation *invocation, Error *error)
{
    GenerateRequest request = {.folder = invocation->operands[0],
                               .shape = invocation->workload.shape,
                               .seed = invocation->workload.run.seed,
                               .progress = progress_show};
    Job job;
    if (!job_open(&job, NULL, invocation->command_line, error))
        return false;
    JobGeneration generation;
    bool done = job_generation_prepare(&job, &request, &generation, error);
    if (done && generation.report.found != FOUND_FINISHED) {
        plan_announce(invocation, &request, &generation.report);
        done = dataset_write(&generation, error);
    }
    if (done)
        summary_show(invocation, &request, &generation.report);
    generation_destroy(generation.generation);
    job_close(&job);
    return done && interrupt_check(error); /* a signal may have come too late to stop it */
}

const Command generate_command = {
    .name = "generate",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Write a synthetic dataset",
    .description =
        "Writes valid JPEGs that cost as much to decode as ImageNet's and that do not compress or "
        "deduplicate, or random records. The same flags and seed give the same bytes. Repeat the "
        "command to resume it. It never replaces or removes a file that it did not make.",
    .examples = (const char *const[]){"feedbench generate /mnt/data/shards",
                                      "feedbench generate /mnt/data/study --size 1.448TB",
                                      "feedbench generate small --format files --records 100000 "
                                      "--record-size 5kB",
                                      NULL},
    .workload_use = WORKLOAD_TO_GENERATE,
    .execute = generate_execute,
};
