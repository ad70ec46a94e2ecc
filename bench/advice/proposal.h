/* What holds for every rule's remedy: it is new to the run, and says what it could gain. */
#pragma once

#include "advice/finding.h"

/* Takes out of `try` the flags that RUN had already, which may leave null. */
void proposal_drop_met(Json *finding, const Json *run);

/* For a remedy that only shortens I/O: states the most that it could gain, unless the rule gave
 * less. Where I/O takes little of a job's time, GRADE is lowered to a warning at most. */
void proposal_bound_run(Json *finding, const Json *run);
Grade proposal_bound_job(Json *finding, const Json *trace, Grade grade);

/* The share of its time that the job's worst-hit process spent in I/O calls, or NAN. The calls of
 * several threads add up, so it is never too low. */
double job_io_share(const Json *trace);
