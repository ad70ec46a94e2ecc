#include "report/page/parts.h"

#include "report/terminal/study.h"

static const Field accelerator_fields[] = {
    {"Model", "name", AS_TEXT},
    {"By the storage", "storage_fed", AS_QUANTITY},
    {"With decoding here", "pipeline_fed", AS_QUANTITY},
    {"Each wants", "images_per_second", AS_IMAGE_RATE},
    {"Cores each in feedbench", "cores_each", AS_NUMBER},
    {"In PyTorch (predicted)", "stock_loader_cores_each.pytorch", AS_PREDICTED},
    {"In tf.data (predicted)", "stock_loader_cores_each.tensorflow", AS_PREDICTED},
    {0},
};

static const Field metadata_fields[] = {
    {"Empty files", "title", AS_TEXT},
    {"A second", "operations_per_second", AS_NUMBER},
    {"99% took under", "p99_seconds", AS_SECONDS},
    {0},
};

static const Field epoch_fields[] = {
    {"Against the first", "gain", AS_TIMES},
    {"From cache", "cache_hit_ratio", AS_PERCENT},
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

/* A search that ran out of time gives only a lower bound. */
static void fed_put(Json *row, const char *key, const Json *search)
{
    double count = json_number(search, "count");
    if (count >= 0)
        json_put_format(row, key, "%s%g", json_is_true(search, "exact") ? "" : "at least ", count);
    else
        json_put(row, key, NULL);
}

static void accelerators_add(Json *outline, const Json *qualification)
{
    Json *rows = json_copy(json_get(qualification, "accelerators"));
    JSON_FOR_EACH (row, rows) {
        fed_put(row, "pipeline_fed", json_get(row, "pipeline"));
        fed_put(row, "storage_fed", json_get(row, "storage"));
    }
    outline_table(outline, "GPUs fed, at ResNet-50's pace", accelerator_fields, rows);
    json_free(rows);
}

/* The storage's rows, or those that are as much the CLIENT's. */
static void measurements_add(Json *outline, const Json *qualification, bool client)
{
    const Field fields[] = {
        {"Measurement", "title", AS_TEXT},
        {"Data", "bytes_per_second", AS_BANDWIDTH},
        {client ? "Samples/s" : "Operations/s", "count", AS_NUMBER},
        {"Cores", "cores", AS_NUMBER},
        {"Why not measured", "reason", AS_TEXT},
        {0},
    };
    Json *rows = json_new_array();
    JSON_FOR_EACH (measurement, json_get(qualification, "measurements")) {
        if (measurement_is_of_client(measurement) != client)
            continue;
        Json *row = json_put_object(rows, NULL);
        chart_data_copy(row, measurement, CHART_PATHS("title", "bytes_per_second", "reason"));
        json_put_number(row, "count", measurement_count(measurement));
        json_put_copy(row, "cores", client ? measurement : NULL, "summary.cores_used");
    }
    outline_table(outline, client ? "This client" : "The storage", fields, rows);
    json_free(rows);
}

void part_add_qualification(Json *outline, const Json *qualification)
{
    part_add_opening(outline, qualification);
    measurements_add(outline, qualification, false);
    accelerators_add(outline, qualification);
    part_add_findings(outline, qualification);
    part_add_blind_spots(outline, qualification);

    outline_text(outline, BLOCK_HEADING, "Each part on its own");
    outline_chart(outline, "ceilings", qualification, CHART_PATHS("measurements"));
    measurements_add(outline, qualification, true);
    outline_chart(outline, "trials", qualification,
                  CHART_PATHS("accelerators", "utilization_goal"));
    outline_table(outline, "Metadata", metadata_fields, json_get(qualification, "metadata.tests"));
    outline_facts(outline, "A second epoch", epoch_fields, json_get(qualification, "second_epoch"));

    const Json *grid = json_get(qualification, "read_grid");
    outline_text(outline, BLOCK_HEADING, "Read size and depth");
    Json *data = outline_chart(outline, "readGrid", NULL, CHART_PATHS(NULL));
    curve_add(json_put_array(data, "curves"), grid, json_get(qualification, "best_read"));
    outline_table(outline, "Reading without decoding", grid_fields, grid);
    part_add_run_details(outline, json_get(qualification, "run"), "Timeline of the whole pipeline");
    part_add_setup(outline, qualification);
}
