/* What the calling thread does while the clock runs: it samples the timeline, shows progress, keeps
 * the time limit, and watches for signals. */
#pragma once

#include "host/host.h"
#include "meter/load.h"

/* Starts the clock, or resumes it, and returns when the loads have finished or were stopped. False
 * when a thread or a request is hung, so that neither the loads nor the run may be freed.
 * GAUGES are the calling thread's. */
bool watch_run(RunContext *run, const Loads *loads, HostSampler *sampler, Gauges *gauges,
               Measurement *measurement);
