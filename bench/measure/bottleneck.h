/* What limited a run, from the time that its threads spent in each state. */
#pragma once

#include "measure/snapshot.h"

typedef enum {
    BOTTLENECK_STORAGE,
    BOTTLENECK_CPU,
    BOTTLENECK_ACCELERATOR,
    BOTTLENECK_HARNESS,
    BOTTLENECK_LOADER_MAIN,
    BOTTLENECK_INCONCLUSIVE,
} Bottleneck;

typedef struct {
    Bottleneck bottleneck;
    /* Of the accelerators' stalls or, without any, of the workers' time. They add up to 1. */
    double cpu_share;
    double storage_share;
    double reader_share;
    double cpu_load; /* the cores used over those allowed */
    char evidence[256];
} BottleneckVerdict;

/* CPUS is the cores allowed. OVERLAPPED says that reading and working went on together all through
 * SPAN; where they took turns, as while a shuffle buffer fills and drains, the larger part wins. */
BottleneckVerdict bottleneck_judge(const Snapshot *span, double cpus, bool overlapped);

/* As a result has it. */
const char *bottleneck_name(Bottleneck bottleneck);

/* Whether NAME is the CPUs or feedbench's readers, so that the storage may have more to give. */
bool bottleneck_is_of_client(const char *name);

/* What people are shown for such a NAME; or NAME, if it is none. */
const char *bottleneck_title(const char *name);
