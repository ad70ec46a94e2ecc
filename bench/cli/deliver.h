/* How run, sweep, qualify and compare end: findings, thresholds, the terminal, and their files. */
#pragma once

#include "advice/advice.h"
#include "cli/output.h"
#include "study/threshold.h"

typedef struct {
    OutputOptions output;
    AdviceSettings advice;
    Thresholds thresholds;
} DeliveryOptions;

typedef struct {
    const DeliveryOptions *options;
    FILE *stream;
    void (*print)(FILE *stream, const Json *result); /* NULL prints nothing */
    bool page;                                       /* an HTML page goes beside the result */
} Delivery;

/* Call before any work starts. */
bool delivery_check(const DeliveryOptions *options, Error *error);

/* ERROR may be set already, by what made RESULT partial; then no threshold is judged. */
bool delivery_make(const Delivery *delivery, Json *result, Error *error);
