/* The rule behind --workers auto. */
#pragma once

#include "measure/snapshot.h"

/* How many of MOST workers should run, after a SPAN in which ACTIVE did and, on average, QUEUED
 * parcels waited for them. */
unsigned scaler_decide(const Snapshot *span, double queued, unsigned active, unsigned most);
