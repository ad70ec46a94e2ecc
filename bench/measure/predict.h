/* What the stock loaders of TensorFlow and PyTorch would spend on the data and host of a run.
 * docs/peers.md describes the model and its errors. */
#pragma once

#include "measure/snapshot.h"
#include "model/workload.h"

typedef enum { STOCK_TENSORFLOW, STOCK_PYTORCH, STOCK_LOADER_COUNT } StockLoader;
typedef enum { PREDICTION_NONE, PREDICTION_MODEL, PREDICTION_USER } PredictionSource;

typedef struct {
    double cpu_ms_per_image; /* NAN with PREDICTION_NONE */
    PredictionSource source;
    const char *detail; /* static: why there is none, the versions fitted, or the user's flag */
} Prediction;

/* SPAN is a stretch of a run of WORKLOAD. A figure in the workload wins, whatever the run did. */
Prediction predict_stock_loader(StockLoader loader, const Snapshot *span, const Workload *workload);
