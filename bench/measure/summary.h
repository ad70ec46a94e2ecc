/* The headline fields of a result, for a whole run or for one epoch. */
#pragma once

#include "measure/bottleneck.h"
#include "measure/measurement.h"
#include "measure/steady.h"
#include "model/workload.h"

/* The caller frees them. */
Json *summary_of_run(const Measurement *measurement, const Workload *workload);
Json *summary_of_epoch(const Measurement *measurement, const Workload *workload, size_t epoch);

/* Of the whole run. */
BottleneckVerdict summary_verdict(const Measurement *measurement);
Json *summary_of_loader(const Measurement *measurement); /* NULL unless it is a real one */
