/* Asks this machine what a run needs to know before it starts. */
#pragma once

#include "host/host.h"
#include "pipeline/plan.h"

/* Makes the plan, engine included, and records it in the measurement's setup and notes. */
bool setup_make(const RunRequest *request, Plan *plan, Measurement *measurement, Error *error);

/* For a caller that has no dataset yet: fails as setup_make would, where CHOICE cannot be had. */
bool setup_check_engine(EngineChoice choice, Error *error);

HostSampler *setup_sampler(const Dataset *dataset, Error *error);

/* This machine as an entry of hosts[], without its summary. The caller frees it. */
Json *setup_describe_host(const Topology *topology, const Dataset *dataset);

/* Each library's name and version. The caller frees it. */
Json *setup_describe_libraries(void);
