/* This machine, as far as it bears on a dataset. */
#pragma once

#include "dataset/dataset.h"
#include "host/host.h"

/* Of the devices and mounts that hold the dataset. */
HostSampler *machine_sampler(const Dataset *dataset, Error *error);

/* An entry of hosts[], without its summary. The caller frees it. */
Json *machine_describe(const Topology *topology, const Dataset *dataset);

/* Each library's name and version. The caller frees it. */
Json *machine_describe_libraries(void);
