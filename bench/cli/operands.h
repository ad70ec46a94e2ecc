/* Operands, and what to say when one belongs to another command. */
#pragma once

#include "cli/command.h"
#include "job/job.h"

/* The dataset that the operands name. The caller frees it. */
Dataset *operands_find_dataset(Job *job, const Invocation *invocation, Error *error);

/* For commands that take results or traces: false if an operand is a generated dataset. */
bool operands_check_no_dataset(const Invocation *invocation, Error *error);

/* Where no workload was named, and data of FORMAT is not what the default
 * workload's framework reads, notes which built-in workload fits. */
void operands_suggest_workload(const Invocation *invocation, const char *format);
