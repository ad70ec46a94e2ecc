/* Our own loader, as a load: storage -> readers -> shuffle buffer -> workers -> batches. */
#pragma once

#include "meter/load.h"

extern const LoadType pipeline_load;
