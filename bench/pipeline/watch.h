/* What the calling thread does while the clock runs: it samples the timeline, shows progress, keeps
 * the time limit, and watches for signals and for storage that does not answer. */
#pragma once

#include "host/host.h"
#include "pipeline/crew.h"

/* Starts the clock, or resumes it, and returns when the crew has finished or was stopped. False
 * when a thread or a request is hung, so that neither the crew nor the stage may be freed. */
bool watch_run(Stage *stage, Crew *crew, HostSampler *sampler, Measurement *measurement);
