/* From the paths that a user named to documents with findings. */
#pragma once

#include "advice/advice.h"
#include "trace/trace.h"

/* PATHS are results, traces and folders of either. Returns an array, which the caller frees: each
 * result in the order given, with fresh findings and its `path`; then, if there were traces, one
 * document of kind "advice" for all of them, with summary, job and findings.
 * A bad file among good traces is listed in job.warnings. Without any, it is an error if it was
 * named, and gets a warning if it only lay in a folder of results. */
Json *advice_load(const char *const *paths, size_t count, const TraceSettings *traces,
                  const AdviceSettings *settings, const char *command_line, Error *error);
