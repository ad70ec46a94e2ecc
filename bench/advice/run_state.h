/* Questions that many rules ask of a run. Where the result cannot tell, the answer is no. */
#pragma once

#include "advice/finding.h"

bool run_is_held_by(const Json *run, const char *bottleneck);

/* Whether reading is the limit, be it the storage's fault or the reader threads'. */
bool run_is_held_by_reading(const Json *run);

/* Whether it measured a real loader, with --using. */
bool run_has_real_loader(const Json *run);

/* Whether it reads a bucket itself. */
bool run_reads_objects(const Json *run);

/* Whether it reads through a FUSE daemon that streams each file from an object store. */
bool run_streams_objects(const Json *run);

/* The accelerators' utilization that counts as fed. */
double run_goal(const Json *run, const AdviceSettings *limits);
bool run_is_starved(const Json *run, const AdviceSettings *limits);

/* The level of a fault. It is only information unless it COSTS throughput that was wanted, and
 * high when accelerators starve. */
Grade run_grade(const Json *run, const AdviceSettings *limits, bool costs);

/* RATIO, or less where the accelerators would not take that much more. */
double run_cap_by_demand(const Json *run, double ratio);

/* How many times faster the run could go if it never waited for storage, or NAN. */
double run_headroom(const Json *run);

/* Whether each worker read for itself and waited. */
bool run_blocks(const Json *run);

/* How many workers keep one core busy: 1, and more if they also wait for storage. */
double run_workers_per_core(const Json *run);

/* Whether it kept several reads in flight in a file, on a mount that needs them in order. */
bool run_is_disordered(const Json *run);
