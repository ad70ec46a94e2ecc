/* Flags of the commands that run the pipeline, which no workload file may set. */
#pragma once

#include "meter/request.h"
#include "model/option.h"

/* For a SiteSettings. */
extern const OptionGroup site_options;

/* Only those of them that concern ranks, for a command that takes no others. */
extern const OptionGroup rank_options;
extern const OptionGroup rank_timeout_options; /* for one without a dataset */
