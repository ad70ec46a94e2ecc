/* What the calling thread does while the clock runs: it samples the timeline, shows progress, keeps
 * the time limit, and watches for signals and for storage that does not answer. */
#pragma once

#include "host/host.h"
#include "pipeline/threads.h"

/* Starts the clock, or resumes it, and returns when the threads has finished or was stopped. False
 * when a thread or a request is hung, so that neither the threads nor the run may be freed. */
bool watch_run(RunContext *run, PipelineThreads *threads, HostSampler *sampler,
               Measurement *measurement);
