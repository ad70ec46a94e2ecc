/* One configuration, run as often as its workload says. */
#pragma once

#include "job/job.h"

/* As job_run. Of several runs it gives the one with the median rate, whose `repeats` member holds
 * every run's summary and the interval of their mean rate. */
Json *repeat_run(Job *job, const JobRun *run, Error *error);

/* The index of the median; of an even count, the lower one. */
size_t repeat_find_median(const double *rates, size_t count);
