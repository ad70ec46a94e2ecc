/* The steps of a qualification that has a target. Each adds its checks whatever has happened, and
 * measures them unless ERROR is set. */
#pragma once

#include "study/qualify/checks.h"
#include "study/qualify/recipes.h"
#include "study/qualify/session.h"

/* signoff.c */
void signoff_begin(Session *session);
void signoff_run(Session *session, Error *error);
void signoff_conclude(Session *session);

/* The hosts that take part. */
unsigned signoff_clients(void);
uint64_t signoff_node_gpus(const Session *session);

/* For the checks that ran on ALL hosts, or on the first. */
RecipeSite signoff_site(const Session *session, bool all);

/* Whether SECONDS are left. If not, REASON says so. A budget that was not typed always has them. */
bool signoff_affords(Session *session, double seconds, Error *reason, Error *error);

/* feeding.c */
void signoff_check_job(Session *session, const TargetJob *job, double seconds, Error *error);
void signoff_check_tier_reads(Session *session, Json *node, Json *cluster, double seconds,
                              Error *error);

/* saving.c */
void signoff_check_checkpoints(Session *session, double seconds, Error *error);
void signoff_check_tier_writes(Session *session, Json *node, Json *cluster, double seconds,
                               Error *error);
