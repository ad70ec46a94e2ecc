/* Findings: pure rules over a result, or over the view of a traced job. The table in advice.c
 * describes them. */
#pragma once

#include "model/option.h"

/* The thresholds. The rows of advice_options say what each one means. */
typedef struct {
    double cached_share;
    double memory_times;
    double utilization;
    uint64_t queue_depth;
    uint64_t small_read_bytes;
    uint64_t small_file_bytes;
    uint64_t slow_open_ns;
    uint64_t slow_read_ns;
    double tail_ratio;
    double imbalance_share;
    double copies;
    double random_share;
    double lost_share;
    double memory_share;
    uint64_t nfs_read_bytes;
    double retransmit_share;
    uint64_t short_run_ns;
} AdviceSettings;

extern const OptionGroup advice_options;

/* Findings are listed by rank: one that says whether the others matter, then the gravest first. */
enum { FINDING_RANK_COUNT = 5 };
size_t finding_rank(const Json *finding);

/* "high", "warn", "info" or "ok". A level that this version does not know is information. */
const char *finding_level(const Json *finding);

/* Appends "at most 18% faster, if ...", or nothing where it has no gain. */
void finding_describe_gain(const Json *finding, Text *text);

/* Whether it is one to act on. */
bool finding_is_alarm(const Json *finding);

/* Sets findings[] of a document of any kind, by rank. A sweep or a qualification is
 * judged by its own members and by its `run`. A document that no rule is about keeps the findings
 * that it has. With NULL for SETTINGS, the defaults apply. */
void advice_apply(Json *document, const AdviceSettings *settings);

/* Whether a sweep showed that more workers gain next to nothing, among the points that differ from
 * LIKE in workers alone. Its answer and its findings both ask here, so that they agree. */
bool study_workers_level_off(const Json *sweep, const Json *like);
