#include "cli/site.h"

#include "base/array.h"

#define FIELD(field) OPTION_FIELD(SiteSettings, field)

enum { RANK_OPTIONS = 2 }; /* the last rows */

static const Option options[] = {
    {"flush-command", .type = OPTION_TEXT, FIELD(flush_command), .value_name = "COMMAND",
     .help = "Run this shell command, off the clock, to flush the server's cache"},
    {"checkpoint-dir", .type = OPTION_TEXT, FIELD(checkpoint_folder), .value_name = "DIR",
     .help = "Write checkpoints in this folder, and remove them"},
    {"allow-partial", .type = OPTION_SWITCH, FIELD(allow_partial),
     .help = "Accept a generated dataset that is unfinished or has changed"},
    {"spread-paths", .type = OPTION_SWITCH, FIELD(spread_paths),
     .help = "The PATHs are mounts of one dataset; deal them among the MPI ranks"},
    {"rank-timeout", .type = OPTION_TIME, FIELD(rank_timeout_ns), .initial = "15s", .least = 2,
     .greatest = 86400, .help = "End the job when an MPI rank has been silent this long"},
};

const OptionGroup site_options = {"This site", options, COUNT_OF(options)};
const OptionGroup rank_options = {"Many clients", options + COUNT_OF(options) - RANK_OPTIONS,
                                  RANK_OPTIONS};
const OptionGroup rank_timeout_options = {"Many clients", options + COUNT_OF(options) - 1, 1};
