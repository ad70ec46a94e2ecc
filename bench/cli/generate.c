#include "base/array.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/typed.h"
#include "console/console.h"
#include "format/write/writer.h"
#include "host/host.h"
#include "job/generation.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char from[PATH_MAX];
} GenerateOptions;

static const Option own_options[] = {
    {"from", .type = OPTION_TEXT, OPTION_FIELD(GenerateOptions, from), .value_name = "PATH",
     .help = "Pack these files, unchanged and shuffled, with their folders' labels; all of them, "
             "or --size or --records"},
};

static const OptionGroup own_group = {"Your own samples", own_options, COUNT_OF(own_options)};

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
    bool shards =
        !format_get(shape->format)->single_record && !format_writer(shape->format)->one_file;
    return shards ? "shard" : "file";
}

static const char *record_noun(const DatasetShape *shape, const GenerateReport *report)
{
    const Format *format = format_get(shape->format);
    return report->images || format->imageless ? format->noun : "record";
}

static void plan_announce(const Invocation *invocation, const GenerateRequest *request,
                          const GenerateReport *report)
{
    const DatasetShape *shape = &request->shape;
    const Format *format = format_get(shape->format);
    bool sharded = !format->single_record && !format_writer(shape->format)->one_file;
    if (!sharded && invocation_flag(invocation, "shards"))
        console_note("--shards is not used: with --format %s, %s.", format->name,
                     format->single_record ? "each record is a file" : "one file holds everything");
    if (format->imageless && invocation_flag(invocation, "record-size"))
        console_note("--record-size is not used: --sequence-length sets the size of a sample.");
    if (sharded && !shape->shard_records && report->files < shape->shards)
        console_note(
            "Writing %s shard%s, not %s, so that each holds one %s. Raise --size for more.",
            units_count((double)report->files).text, units_plural((double)report->files),
            units_count((double)shape->shards).text, record_noun(shape, report));
    double size_bytes = (double)shape->size_bytes;
    if (!request->source && size_bytes > 0 &&
        fabs((double)report->planned_bytes / size_bytes - 1) > 0.02)
        console_note("Records are whole, so the nearest size to %s is %s.",
                     units_bytes(size_bytes).text, units_bytes((double)report->planned_bytes).text);
    if (report->found == FOUND_UNFINISHED)
        console_note("Resuming: %s of %s %ss are already in %s.",
                     units_count((double)report->found_files).text,
                     units_count((double)report->files).text, file_noun(shape), request->folder);
    else if (request->source)
        console_note("Packing %s of the %s files into %s.",
                     units_count((double)report->records).text,
                     units_count(request->source->shard_count).text, request->folder);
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
                 "%.0fGB or more, twice its memory, and more than the storage's own cache.",
                 enough_gigabytes);
}

static void next_command_show(const Invocation *invocation, const GenerateRequest *request,
                              const GenerateReport *report)
{
    const Workload *workload = &invocation->workload;
    Text command = {0};
    text_append(&command, "feedbench run ");
    text_append_shell_word(&command, request->folder);
    if (*invocation->workload_name) {
        text_append(&command, " -w ");
        text_append_shell_word(&command, invocation->workload_name);
    }
    const Format *format = format_get(request->shape.format);
    if (format->imageless && invocation_flag(invocation, "sequence-length"))
        text_format(&command, " --sequence-length %" PRIu64, request->shape.sequence_length);
    if (!report->images && !format->imageless && workload->run.until == UNTIL_DECODE)
        text_append(&command, " --until parse");
    if (!report->images && format->single_record && !workload->input.loose_files)
        text_append(&command, " --loose-files");
    console_field(stdout, "Next", "%s", text_string(&command));
    text_free(&command);
}

static void summary_show(const Invocation *invocation, const GenerateRequest *request,
                         const GenerateReport *report)
{
    const DatasetShape *shape = &request->shape;
    if (report->found == FOUND_FINISHED)
        console_line(stdout, STYLE_BOLD, "%s already holds this dataset.", request->folder);
    else
        console_line(stdout, STYLE_BOLD, "Generated a dataset of %s in %s.",
                     units_bytes((double)report->bytes).text, request->folder);
    console_blank(stdout);
    console_field(stdout, "Dataset", "%s in %s %s%s (%s)", units_bytes((double)report->bytes).text,
                  units_count((double)report->files).text, file_noun(shape),
                  units_plural((double)report->files), format_get(shape->format)->name);
    console_field(stdout, "Records", "%s %s%s of %s on average",
                  units_count((double)report->records).text, record_noun(shape, report),
                  units_plural((double)report->records),
                  units_bytes((double)report->record_bytes).text);
    if (report->written_files > 0)
        console_field(stdout, "Written", "%s in %s, %s with the sync, after %s of start-up",
                      units_bytes((double)report->written_bytes).text,
                      units_seconds(report->write_seconds).text,
                      units_byte_rate((double)report->written_bytes / report->write_seconds).text,
                      units_seconds(report->startup_seconds).text);
    next_command_show(invocation, request, report);
    if (!request->source && shape->size_bytes == 0 && shape->records == 0)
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

/* Whether FOLDER, which need not exist yet, is or lies below SOURCE. */
static bool folder_is_within(const char *folder, const char *source)
{
    char *real_source = realpath(source, NULL);
    char *real = NULL;
    char *path = real_source ? string_format("%s", folder) : NULL;
    for (char *parent; path && !(real = realpath(path, NULL)); path = parent) {
        parent =
            strcmp(path, ".") != 0 && store_abilities(path)->folders ? path_folder(path) : NULL;
        free(path);
    }
    bool within = real && path_below(real, real_source);
    free(path);
    free(real);
    free(real_source);
    return within;
}

static Dataset *source_find(Job *job, const Invocation *invocation, const char *from,
                            GenerateRequest *request, Error *error)
{
    static const char *const taken[] = {"format",      "compression",   "size", "records",
                                        "shards",      "shard-records", "seed", "split",
                                        "loose-files", "stall-timeout"};
    for (size_t i = 0; i < invocation->flag_count; i++) {
        size_t at = 0;
        while (at < COUNT_OF(taken) && !option_is_named(invocation->flags[i].option, taken[at]))
            at++;
        if (at == COUNT_OF(taken))
            error_record(error, ERROR_USAGE, 0,
                         "--from copies the samples as they are, so leave out --%s",
                         invocation->flags[i].option->name);
    }
    if (folder_is_within(request->folder, from))
        error_record(error, ERROR_USAGE, 0,
                     "%s lies within %s, where the shards would mix with your files; name a folder "
                     "beside it",
                     request->folder, from);
    if (!invocation_flag(invocation, "shards"))
        request->shape.shards = 0;
    return cluster_agree(error) ? job_find_dataset(job, &from, 1, &invocation->workload, error)
                                : NULL;
}

static bool generate_execute(const Invocation *invocation, Error *error)
{
    GenerateRequest request = {.folder = invocation->operands[0],
                               .shape = workload_shape(&invocation->workload),
                               .seed = invocation->workload.run.seed,
                               .progress = progress_show};
    const GenerateOptions *options = invocation->options;
    const Format *format = format_get(request.shape.format);
    if (format->mapped && !store_abilities(request.folder)->mapping)
        return error_set(error, ERROR_USAGE,
                         "%s: %s is read through a mapping, so it needs a filesystem",
                         request.folder, format->title);
    Job job;
    if (!job_open(&job, NULL, invocation->command_line, error))
        return false;
    Dataset *source =
        options->from[0] ? source_find(&job, invocation, options->from, &request, error) : NULL;
    request.source = source;
    JobGeneration generation = {0};
    bool done =
        (source || !options->from[0]) && job_generation_prepare(&job, &request, &generation, error);
    if (done && generation.report.found != FOUND_FINISHED) {
        plan_announce(invocation, &request, &generation.report);
        done = dataset_write(&generation, error);
    }
    if (done)
        summary_show(invocation, &request, &generation.report);
    generation_destroy(generation.generation);
    dataset_free(source);
    job_close(&job);
    return done && interrupt_check(error); /* a signal may have come too late to stop it */
}

const Command generate_command = {
    .name = "generate",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Write a synthetic dataset, or pack your own files into shards",
    .description =
        "Writes valid JPEGs that cost as much to decode as ImageNet's and that do not compress or "
        "deduplicate, or random records, or tokens. With --from it packs your own files instead, "
        "to show what shards would gain. The same flags and seed give the same bytes. Repeat the "
        "command to resume it. It never replaces or removes a file that it did not make.",
    .examples =
        (const char *const[]){
            "feedbench generate /mnt/data/shards",
            "feedbench generate /mnt/data/large --size 1.448TB",
            "feedbench generate small --format files --records 100000 --record-size 5kB",
            "feedbench generate /mnt/data/packed --from /mnt/data/photos --format webdataset",
            NULL,
        },
    .main_flags = MAIN_FLAGS("size", "format", "records", "record-size", "shards", "from",
                             "workload", "hosts"),
    .workload_use = WORKLOAD_TO_GENERATE,
    .sections = (const OptionSection[]){{&own_group, 0}, {0}},
    .options_bytes = sizeof(GenerateOptions),
    .execute = generate_execute,
};
