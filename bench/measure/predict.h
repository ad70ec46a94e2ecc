/* What the stock loaders of TensorFlow and PyTorch would spend on the data and host of a run.
 * docs/internals/peers.md describes the model and its errors. */
#pragma once

#include "base/units.h"
#include "measure/new_memory.h"
#include "measure/snapshot.h"
#include "model/workload.h"

/* An image above this overflows one of Pillow's blocks of 16 MiB, and then malloc gives its memory
 * back to the kernel every time. */
enum { LARGE_IMAGE_PIXELS = 4 << 20 };

typedef enum { STOCK_TENSORFLOW, STOCK_PYTORCH, STOCK_LOADER_COUNT } StockLoader;
typedef enum { PREDICTION_NONE, PREDICTION_MODEL, PREDICTION_USER } PredictionSource;

typedef struct {
    double cpu_ms_per_image; /* NAN with PREDICTION_NONE */
    PredictionSource source;
    const char *detail; /* static: why there is none, the versions fitted, or the user's flag */
} Prediction;

/* SPAN is a stretch of a run of WORKLOAD. A figure in the workload wins, whatever the run did. */
Prediction predict_stock_loader(StockLoader loader, const Snapshot *span, const Workload *workload,
                                NewMemoryCosts new_memory);

/* A loader's true cost has been between these times the predicted one, over the CPUs tried. */
#define PREDICTION_LOW 0.6
#define PREDICTION_HIGH 1.25

/* That range for a predicted figure, as in "2.40 to 5.00". */
Quantity prediction_range(double figure);
