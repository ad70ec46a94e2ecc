#include "trace/trace.h"

#include "trace/reader.h"
#include "trace/view.h"

static const Option options[] = {
    {"dataset", .type = OPTION_TEXT, OPTION_FIELD(TraceSettings, dataset), .value_name = "PATTERN",
     .help = "The dataset's files in a trace: folders or globs, joined by commas"},
    {"exclude", .type = OPTION_TEXT, OPTION_FIELD(TraceSettings, exclude), .value_name = "PATTERN",
     .help = "Files in a trace that are not the dataset, given likewise"},
};

const OptionGroup trace_options = {"Traces", options, COUNT_OF(options)};

static Json *job_describe(TracedJob *job, const TraceSettings *settings, Error *error)
{
    Json *document = json_new_object();
    Json *summary = json_put_object(document, "summary");
    Json *details = json_put_object(document, "job");
    job_allocated(job, json_put_object(details, "evidence") != NULL);
    View view;
    if (view_build(&view, job, settings, details, error) && !job->failure) {
        json_put_count(summary, "processes", view.reader_count);
        json_put_count(summary, "files", view.file_count);
        bool opens_known = view.totals.opens || !view.file_count;
        json_put_number(summary, "opens", opens_known ? (double)view.totals.opens : NAN);
        json_put_count(summary, "reads", view.totals.reads);
        json_put_count(summary, "bytes", view.totals.bytes);
        view_describe_sources(&view, details);
        view_describe_dataset(&view, details);
        view_describe_order(&view, details);
        view_describe_workers(&view, details);
        view_describe_checkpoints(&view, details);
        view_describe_picture(&view, details);
    }
    view_free(&view);
    if (!job->failure)
        return document;
    (void)error_set(error, ERROR_DATA, "%s", job->failure);
    json_free(document);
    return NULL;
}

Json *trace_analyze(const char *const *paths, size_t count, const TraceSettings *settings,
                    Error *error)
{
    TracedJob job = {0};
    Json *document =
        job_load(&job, paths, count, error) ? job_describe(&job, settings, error) : NULL;
    job_free(&job);
    return document;
}

Json *trace_analyze_memory(const char *name, const void *data, size_t size,
                           const TraceSettings *settings, Error *error)
{
    TracedJob job = {0};
    bool loaded = job_load_memory(&job, name, data, size, error);
    Json *document = loaded ? job_describe(&job, settings, error) : NULL;
    job_free(&job);
    return document;
}
