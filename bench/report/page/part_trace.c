#include "report/page/parts.h"

static const Headline figures[] = {
    {{"Data read", "summary.bytes", AS_BYTES}, {"epochs", "job.epochs", AS_NUMBER}},
    {{"Read rate", "job.time.bytes_per_second", AS_BYTE_RATE},
     {"of reading", "job.time.reading_seconds", AS_SECONDS}},
    {{"Reading processes", "summary.processes", AS_COUNT},
     {"at once", "job.evidence.readers.concurrent_processes", AS_COUNT}},
    {{"Files", "summary.files", AS_COUNT}, {"opens", "summary.opens", AS_COUNT}},
    {{"Reads", "summary.reads", AS_COUNT},
     {"is the usual size", "job.requests.usual_bytes", AS_BYTES_BINARY}},
    {{0}, {0}},
};

static const Field process_fields[] = {
    {"Process", "name", AS_TEXT},
    {"Host", "host", AS_TEXT},
    {"Threads", "threads", AS_COUNT},
    {"Files", "files", AS_COUNT},
    {"Opens", "opens", AS_COUNT},
    {"Reads", "reads", AS_COUNT},
    {"Read", "bytes", AS_BYTES},
    {"Share of read time", "read_share", AS_PERCENT},
    {"Share of metadata time", "metadata_share", AS_PERCENT},
    {0},
};

static const Field class_fields[] = {
    {"Class", "name", AS_TEXT},      {"Files", "files", AS_COUNT},
    {"Opens", "opens", AS_COUNT},    {"Reads", "reads", AS_COUNT},
    {"Read", "bytes", AS_BYTES},     {"Written", "written_bytes", AS_BYTES},
    {"Example", "example", AS_TEXT}, {0},
};

static const Field dataset_fields[] = {
    {"Folder", "dataset.folder", AS_TEXT},
    {"Container", "dataset.container", AS_TEXT},
    {"Size", "dataset.bytes", AS_BYTES},
    {"Median file", "dataset.file_bytes.median", AS_BYTES},
    {"Order within files", "order.within_files", AS_TEXT},
    {"Order across files", "order.across_files", AS_TEXT},
    {0},
};

static const Field job_fields[] = {
    {"Framework", "framework", AS_TEXT},
    {"Length of the trace", "seconds", AS_SECONDS},
    {"First read after", "time.first_read", AS_SECONDS},
    {"Clock", "clock", AS_TEXT},
    {0},
};

static const Field source_fields[] = {
    {"File", "path", AS_TEXT},
    {"Format", "format", AS_TEXT},
    {"Command", "command", AS_TEXT},
    {"Repeats", "repeats", AS_TEXT},
    {0},
};

static void processes_add(Json *outline, const Json *job)
{
    Json *rows = json_copy(json_get(job, "processes"));
    JSON_FOR_EACH (row, rows) {
        json_put_number(row, "read_share", wording_process_share(job, row, "read_seconds"));
        json_put_number(row, "metadata_share", wording_process_share(job, row, "metadata_seconds"));
    }
    outline_table(outline, "Each process's use of the dataset", process_fields, rows);
    json_free(rows);
}

static void classes_add(Json *outline, const Json *classes)
{
    Json *rows = json_new_array();
    JSON_FOR_EACH (class, classes) {
        if (json_number(class, "files") > 0)
            json_put_string(json_put(rows, NULL, json_copy(class)), "name", json_key(class));
    }
    outline_table(outline, "Everything that the job touched", class_fields, rows);
    json_free(rows);
}

void part_add_trace(Json *outline, const Json *trace)
{
    const Json *job = json_get(trace, "job");
    part_add_opening(outline, trace);
    outline_figures(outline, figures, trace);
    outline_sentences(outline, BLOCK_CAUTION, json_get(job, "warnings"), "message");
    part_add_findings(outline, trace);

    outline_text(outline, BLOCK_HEADING, "Processes and files");
    outline_chart(outline, "trace", job,
                  CHART_PATHS("processes", "files", "timeline", "access_map", "requests"));
    processes_add(outline, job);
    classes_add(outline, json_get(job, "classes"));

    outline_text(outline, BLOCK_HEADING, "The job");
    if (json_string(job, "dataset.how", NULL))
        outline_text(outline, BLOCK_PARAGRAPH, "How the dataset was told from other files: %s",
                     json_string(job, "dataset.how", ""));
    Text calls = {0};
    wording_calls(job, &calls);
    if (calls.length > 0)
        outline_text(outline, BLOCK_PARAGRAPH, "Time in calls: %s.", text_string(&calls));
    text_free(&calls);
    outline_facts(outline, "Dataset", dataset_fields, job);
    outline_facts(outline, "Time", job_fields, job);
    outline_table(outline, "Traces", source_fields, json_get(job, "sources"));
}
