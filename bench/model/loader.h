/* Which real loader runs in place of feedbench's own. It names code, so it is no part of a
 * workload: only the command line may set it. */
#pragma once

#include "model/option.h"

#include <limits.h>

enum { LOADER_SET_BYTES = 2048 };

typedef struct {
    char using[PATH_MAX]; /* "" for feedbench's own */
    char python[PATH_MAX];
    char set[LOADER_SET_BYTES]; /* lines of NAME=VALUE */
} LoaderSettings;

extern const OptionGroup loader_options;

/* SETTINGS if they name a real loader, and otherwise NULL. */
static inline const LoaderSettings *loader_settings_real(const LoaderSettings *settings)
{
    return settings->using[0] ? settings : NULL;
}

/* Refuses --python and --set without --using. It makes `--using feedbench` the default that it is.
 */
bool loader_settings_settle(LoaderSettings *settings, Error *error);

/* The lines of SET as an object of strings, in which the last of a name wins. The caller frees it.
 * NULL for a line that is malformed. */
Json *loader_settings_values(const char *set, Error *error);
