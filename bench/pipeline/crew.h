/* The threads of a run, from one start of the clock to the next pause. */
#pragma once

#include "pipeline/lane.h"

typedef struct Crew Crew;

/* Starts the threads, and returns when all have allocated their memory and wait for the clock. */
Crew *crew_create(Stage *stage, Error *error);

/* Starts the clock, which goes on from SO_FAR, and opens the journal. */
void crew_start(Crew *crew, const Snapshot *so_far);

/* The run's counters now. Those of the host are unknown. Any thread may ask. */
Snapshot crew_snapshot(Crew *crew);

/* For the thread that started the clock: counts its own CPU time so far as the harness's. */
void crew_charge_caller(Crew *crew);

/* Tells readers and workers to stop, and wakes them. */
void crew_stop(Crew *crew);

Flight crew_oldest_request(const Crew *crew);

/* When every loader had completed a batch, or NAN. */
double crew_first_batch_seconds(const Crew *crew);

void crew_set_workers(Crew *crew, unsigned count);

/* Adds what only the whole crew knows. The workers must be done, or hung. */
void crew_report(Crew *crew, Measurement *measurement);

/* No thread may be hung. */
void crew_destroy(Crew *crew);

/* Instead, when one is: leaves the threads, and all that they use, to the end of the process. */
void crew_abandon(Crew *crew);
