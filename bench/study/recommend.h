/* A sweep's answer, from its points. All are pure. */
#pragma once

#include "study/points.h"

/* Whether the workers varied and the CPU limited them, so that more cores would help, and the
 * rates are steady enough to say how much. */
bool sweep_can_extrapolate(const Json *sweep, Choice choice);

/* From points[] that are summed up, `workload`, `hosts` and `storage_ceiling`, sets `recommended`,
 * `recommendation`, `summary`, `extrapolation`, `stock_loaders`, `saturation` and `answer`. */
void sweep_recommend(Json *sweep, Target target);

/* For `tensorflow` and `pytorch`: {cpu_ms_per_image, cores, workers} to deliver a rate. */
Json *stock_loaders_predict(const Json *summary, double images_per_second);
