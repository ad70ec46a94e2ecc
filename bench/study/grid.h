/* Every combination of some lists of settings. The last axis varies fastest. */
#pragma once

#include "model/list.h"
#include "model/loader.h"
#include "model/workload.h"

enum { GRID_AXES_MOST = 10, GRID_POINTS_MOST = 1000 };

typedef struct {
    const Option *option; /* a workload's, grid_ranks_option, or `keyword` */
    Option keyword;       /* one of a real loader's function, named set_NAME */
    char keyword_name[OPTION_KEY_BYTES];
    ValueList list;
} GridAxis;

/* Start from {0}. */
typedef struct {
    GridAxis axes[GRID_AXES_MOST];
    size_t axis_count;
} Grid;

typedef struct {
    Workload workload;
    uint64_t ranks; /* 0 for all */
    LoaderSettings loader;
} GridPoint;

extern const Option grid_ranks_option;

/* TEXT is a list or range as typed. Refuses a grid of too many points. */
bool grid_add(Grid *grid, const Option *option, const char *text, Error *error);

/* The same for a keyword of `--set`, whose values are any texts between commas. */
bool grid_add_keyword(Grid *grid, const char *name, const char *text, Error *error);

/* The keyword that an axis of this name varies, or NULL. */
const char *grid_keyword(const char *axis_name);

bool grid_varies(const Grid *grid, const char *name);
size_t grid_size(const Grid *grid);

/* BASE with the settings of one point, validated. Its loader has only the keywords that vary. */
bool grid_point(const Grid *grid, size_t index, const Workload *base, GridPoint *point,
                Error *error);

/* {settings, typed, label} of a point, and axes[], as docs/reference/results.md has them. */
Json *grid_describe_point(const Grid *grid, size_t index);
Json *grid_describe_axes(const Grid *grid);
