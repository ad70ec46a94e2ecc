/* A real loader, as a load: Python processes that the request's LoaderSettings name. */
#pragma once

#include "meter/load.h"

extern const LoadType python_load;
