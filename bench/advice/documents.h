/* From the paths that a user named to documents with findings. */
#pragma once

#include "advice/advice.h"
#include "trace/trace.h"

/* PATHS are results, traces and folders of either. Returns an array, which the caller frees: each
 * result in the order given, with fresh findings and its `path`; then, if there were traces, one
 * document of kind "advice" for all of them, with summary, job and findings.
 * A result that is named and damaged is an error. Bad traces among good ones are listed in
 * job.warnings, and a folder's other files are passed over with a warning. */
Json *advice_load(const char *const *paths, size_t count, const TraceSettings *traces,
                  const AdviceSettings *settings, const char *command_line, Error *error);
