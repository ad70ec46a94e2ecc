/* What the calling thread does while the clock runs: it samples the timeline, shows progress, keeps
 * the time limit, and watches for signals. */
#pragma once

#include "host/host.h"
#include "meter/accelerator.h"

/* What a segment of a run is measured with. */
typedef struct {
    RunContext *run;
    Loads loads;
    Accelerators *accelerators;
    HostSampler *sampler;
    Gauges *gauges; /* the calling thread's */
    Measurement *measurement;
    bool hung; /* a thread still uses the run and the loads, which are therefore never freed */
} Meter;

/* Starts the clock, or resumes it, and returns when the loads have finished or were stopped. False
 * when a thread or a request is hung. */
bool watch_run(const Meter *meter);
