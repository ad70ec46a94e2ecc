/* What a report says about each kind of document. */
#pragma once

#include "advice/advice.h"
#include "report/page/outline.h"
#include "report/page/page.h"

/* More would make the page too large to mail. */
enum { DETAILED_DOCUMENTS_MOST = 6 };

/* The whole report. The caller frees it. */
Json *report_outline(const Report *report);

/* Each adds what follows the part's title. */
void part_add_run(Json *outline, const Json *run);
void part_add_sweep(Json *outline, const Json *sweep);
void part_add_qualification(Json *outline, const Json *qualification);
void part_add_signoff(Json *outline, const Json *qualification);
void part_add_checkpoint(Json *outline, const Json *result);
void part_add_comparison(Json *outline, const Json *comparison);
void part_add_verification(Json *outline, const Json *verification);
void part_add_trace(Json *outline, const Json *trace);

/* A part of its own, which lays results over each other. It is left out for fewer than two. */
void part_add_overlay(Json *outline, const Report *report);

/* Each pair of a comparison. */
void part_add_pairs(Json *outline, const Json *comparison);

/* FIRST names the result that PAIR is held against. */
void part_add_differences(Json *outline, const Json *pair, const char *first);

/* The metric of this NAME, or without one the first. */
const Json *pair_metric(const Json *pair, const char *name);

/* Of a history among RESULT_COUNT results: how it opens, and each of its series. */
void part_add_trend_verdict(Json *outline, const Json *history, size_t result_count);
void part_add_trends(Json *outline, const Json *history);

/* A run's hosts, timeline, stages, latencies and cache. RUN may be null. */
void part_add_run_details(Json *outline, const Json *run, const char *timeline_heading);

/* Appends to the array CURVES what the scaling chart needs of POINTS, and returns that entry. */
Json *curve_add(Json *curves, const Json *points, const Json *recommended);

/* POINTS are the sweep's, or a copy of them. NULL when none is recommended. */
Json *sweep_recommended_point(const Json *sweep, const Json *points);

/* Adds and returns the verdict that DOCUMENT opens with, in the terminal too. */
Json *part_add_opening(Json *outline, const Json *document);

/* Appends the sentence FIRST, and those that follow it in its array, to "warnings" or "lines". */
void verdict_append(Json *verdict, const char *key, const Json *first);

void part_add_findings(Json *outline, const Json *document);
void part_add_blind_spots(Json *outline, const Json *document);
void part_add_damage(Json *outline, const Json *document);

/* Tables of the hosts and the ranks, where there are several, marked as the findings name them. */
void part_add_hosts(Json *outline, const Json *run);

/* The dataset, the hosts, the workload and the command that repeats it all. */
void part_add_setup(Json *outline, const Json *document);

/* The columns that tables of summaries share, as part of a list of fields. PREFIX is a literal. */
#define SUMMARY_FIELDS(prefix)                                                                     \
    {"Images/s", prefix "images_per_second", AS_NUMBER},                                           \
        {"Read", prefix "bytes_per_second", AS_BYTE_RATE},                                         \
        {"From cache", prefix "cache_hit_ratio", AS_PERCENT},                                      \
        {"CPU per image", prefix "cpu_ms_per_image", AS_MILLISECONDS},                             \
        {"GPUs busy", prefix "accelerator_utilization", AS_PERCENT},                               \
    {                                                                                              \
        "Bottleneck", prefix "bottleneck", AS_BOTTLENECK                                           \
    }
