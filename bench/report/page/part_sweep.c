#include "report/page/parts.h"

static const Headline figures[] = {
    {{"Speed-up", "speed_up", AS_TIMES}, {"efficiency", "efficiency", AS_PERCENT}},
    {{"Data read", "bytes_per_second", AS_BYTE_RATE},
     {"from cache", "summary.cache_hit_ratio", AS_PERCENT}},
    {{"CPU per image", "summary.cpu_ms_per_image", AS_MILLISECONDS},
     {"cores used", "summary.cores_used", AS_NUMBER}},
    {.main = {"GPUs busy", "summary.accelerator_utilization", AS_PERCENT}},
    {.main = {"Bottleneck", "summary.bottleneck", AS_BOTTLENECK}},
    {{0}, {0}},
};

static const Field point_fields[] = {
    {"Setting", "label", AS_TEXT},
    {"Images/s", "rate.mean", AS_NUMBER},
    {"95% interval", "rate", AS_INTERVAL},
    {"Speed-up", "speed_up", AS_TIMES},
    {"Efficiency", "efficiency", AS_PERCENT},
    {"CPU per image", "summary.cpu_ms_per_image", AS_MILLISECONDS},
    {"p95 batch wait", "batch_wait_p95_seconds", AS_SECONDS},
    {"Memory", "summary.peak_rss_bytes", AS_BYTES},
    {"GPUs busy", "summary.accelerator_utilization", AS_PERCENT},
    {"Cost per 1,000", "summary.cost_per_1k_images", AS_NUMBER},
    {"Bottleneck", "summary.bottleneck", AS_BOTTLENECK},
    {0},
};

static const Field estimate_fields[] = {
    {"Workers", "workers", AS_COUNT},
    {"Images/s", "images_per_second", AS_NUMBER},
    {"Interval", "", AS_INTERVAL},
    {"Capped by storage", "capped_by_storage", AS_TEXT},
    {0},
};

Json *curve_add(Json *curves, const Json *points, const Json *recommended)
{
    Json *curve = json_put_object(curves, NULL);
    json_put(curve, "recommended", json_copy(recommended));
    Json *drawn = json_put_array(curve, "points");
    JSON_FOR_EACH (point, points)
        chart_data_copy(json_put_object(drawn, NULL), point,
                        CHART_PATHS("settings", "label", "rate.mean", "rate.low", "rate.high",
                                    "efficiency", "summary.cpu_ms_per_image", "bytes_per_second",
                                    "summary.accelerator_utilization"));
    return curve;
}

Json *sweep_recommended_point(const Json *sweep, const Json *points)
{
    double index = json_number(sweep, "recommendation.point");
    JSON_FOR_EACH (point, points) {
        if (index-- == 0)
            return point;
    }
    return NULL;
}

void part_add_sweep(Json *outline, const Json *sweep)
{
    Json *points = json_copy(json_get(sweep, "points"));
    Json *recommended = sweep_recommended_point(sweep, points);
    json_put_string(recommended, "mark", "recommended");
    part_add_opening(outline, sweep);
    const Headline rate[] = {
        {{"At the recommended setting", "rate.mean",
          wording_is_of_images(sweep) ? AS_IMAGE_RATE : AS_SAMPLE_RATE},
         {"", "label", AS_TEXT}},
        {{0}, {0}},
    };
    outline_figures(outline, rate, recommended);
    outline_figures(outline, figures, recommended);
    JSON_FOR_EACH (line, json_get(sweep, "paste.lines"))
        json_put_copy(outline_commands(outline, json_string(line, "for", "To paste:")), NULL, line,
                      "text");
    part_add_findings(outline, sweep);

    outline_text(outline, BLOCK_HEADING, "Scaling");
    Json *data = outline_chart(outline, "scaling", sweep, CHART_PATHS("extrapolation"));
    curve_add(json_put_array(data, "curves"), points, json_get(sweep, "recommended"));
    outline_table(outline, "Every setting", point_fields, points);
    outline_table(outline, "Estimates for more cores, not measured", estimate_fields,
                  json_get(sweep, "extrapolation"));
    json_free(points);
    part_add_run_details(outline, json_get(sweep, "run"), "Timeline of the recommended setting");
    part_add_setup(outline, sweep);
}
