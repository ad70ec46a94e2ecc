/* The ranks' reports, added up one at a time, so that memory does not grow with their number. */
#pragma once

#include "measure/measurement.h"
#include "model/workload.h"

typedef struct {
    const Measurement *measurement;
    const Json *host;    /* as an entry of hosts[] begins */
    const char *path;    /* the first that the rank was given */
    double idle_seconds; /* on the clock, between epochs, when it waited for other ranks */
} RankReport;

/* Appends the report as it travels: tens of kB for most runs. */
void rank_report_pack(const RankReport *report, Text *packed);

/* Where a rank runs and reads. The numbers are only compared. */
typedef struct {
    unsigned rank;
    unsigned host;
    uint64_t device;
} RankLocation;

typedef struct Collector Collector;

/* WORKLOAD outlives it. */
Collector *collector_create(const Workload *workload, Error *error);
void collector_destroy(Collector *collector);

/* The ranks of one host come together, and among them those of one device. */
bool collector_add(Collector *collector, RankLocation location, const void *packed, size_t size,
                   Error *error);

/* After the last rank. The whole lives as long as the collector, and is NULL when there was no
 * rank. The caller frees *HOSTS, a result's hosts[]. */
Measurement *collector_finish(Collector *collector, Json **hosts, Error *error);
