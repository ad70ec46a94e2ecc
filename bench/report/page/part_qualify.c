#include "report/page/parts.h"

static const Headline figures[] = {
    {{"Whole pipeline", "measurements.pipeline.images_per_second", AS_IMAGE_RATE},
     {"delivered", "measurements.pipeline.bytes_per_second", AS_BYTE_RATE}},
    {{"Cold reads", "measurements.read_cold.bytes_per_second", AS_BYTE_RATE},
     {"direct", "measurements.read_direct.bytes_per_second", AS_BYTE_RATE}},
    {.main = {"Writes", "measurements.write.bytes_per_second", AS_BYTE_RATE}},
    {{"CPU per image", "summary.cpu_ms_per_image", AS_MILLISECONDS},
     {"cores used", "summary.cores_used", AS_NUMBER}},
    {{"Second epoch", "second_epoch.gain", AS_TIMES},
     {"from cache", "second_epoch.cache_hit_ratio", AS_PERCENT}},
    {{0}, {0}},
};

static const Field accelerator_fields[] = {
    {"Model", "name", AS_TEXT},
    {"Each wants", "images_per_second", AS_IMAGE_RATE},
    {"Fed by this client", "pipeline_fed", AS_TEXT},
    {"Fed by the storage alone", "storage_fed", AS_TEXT},
    {"Cores for each", "cores_each", AS_NUMBER},
    {"With tf.data (predicted)", "stock_loader_cores_each.tensorflow", AS_NUMBER},
    {"With PyTorch (predicted)", "stock_loader_cores_each.pytorch", AS_NUMBER},
    {0},
};

static const Field measurement_fields[] = {
    {"Measurement", "title", AS_TEXT},
    {"Data", "bytes_per_second", AS_BYTE_RATE},
    {"Images/s", "images_per_second", AS_NUMBER},
    {"95% interval", "rate", AS_INTERVAL},
    {"Bottleneck", "summary.bottleneck", AS_TEXT},
    {"Why not measured", "reason", AS_TEXT},
    {0},
};

static const Field grid_fields[] = {
    {"Setting", "label", AS_TEXT},
    {"Data", "bytes_per_second", AS_BYTE_RATE},
    {"Images/s", "rate.mean", AS_NUMBER},
    {"95% interval", "rate", AS_INTERVAL},
    {0},
};

static const Field reference_fields[] = {
    {"Model", "name", AS_TEXT},
    {"The study's node", "images_per_second", AS_IMAGE_RATE},
    {"Its data", "bytes_per_second", AS_BYTE_RATE},
    {"This pipeline", "pipeline_ratio", AS_TIMES},
    {"This storage", "storage_ratio", AS_TIMES},
    {0},
};

/* A search that ran out of time gives only a lower bound. */
static void fed_put(Json *row, const char *key, const Json *search)
{
    double count = json_number(search, "count");
    if (count >= 0)
        json_put_format(row, key, "%s%g", json_is_true(search, "exact") ? "" : "at least ", count);
    else
        json_put_string(row, key, json_string(search, "reason", NULL));
}

static void accelerators_add(Json *outline, const Json *qualification)
{
    Json *rows = json_copy(json_get(qualification, "accelerators"));
    JSON_FOR_EACH (row, rows) {
        fed_put(row, "pipeline_fed", json_get(row, "pipeline"));
        fed_put(row, "storage_fed", json_get(row, "storage"));
    }
    outline_text(outline, BLOCK_HEADING, "Accelerators");
    outline_table(outline, "How many are kept fed", accelerator_fields, rows);
    outline_chart(outline, "trials", qualification,
                  CHART_PATHS("accelerators", "utilization_goal"));
    json_free(rows);
}

void part_add_qualification(Json *outline, const Json *qualification)
{
    part_add_answer(outline, qualification, TONE_PLAIN, "This qualification has no answer");
    outline_figures(outline, figures, qualification);
    part_add_findings(outline, qualification);
    part_add_blind_spots(outline, qualification);
    accelerators_add(outline, qualification);

    outline_text(outline, BLOCK_HEADING, "Ceilings");
    outline_chart(outline, "ceilings", qualification, CHART_PATHS("measurements"));
    outline_table(outline, "Every measurement", measurement_fields,
                  json_get(qualification, "measurements"));
    outline_table(outline, "Against the Isilon/C4140 study's four-GPU node", reference_fields,
                  json_get(qualification, "reference.models"));

    const Json *grid = json_get(qualification, "read_grid");
    outline_text(outline, BLOCK_HEADING, "Read size and depth");
    Json *data = outline_chart(outline, "readGrid", NULL, CHART_PATHS(NULL));
    curve_add(json_put_array(data, "curves"), grid, json_get(qualification, "best_read"));
    outline_table(outline, "Reading without decoding", grid_fields, grid);
    part_add_run_details(outline, json_get(qualification, "run"), "Timeline of the whole pipeline");
    part_add_setup(outline, qualification);
}
