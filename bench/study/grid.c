#include "study/grid.h"

#include "base/units.h"

#include <stdio.h>
#include <string.h>

const Option grid_ranks_option = {"ranks", .type = OPTION_COUNT, .size = sizeof(uint64_t),
                                  .least = 1, .greatest = 1e6};

#define KEYWORD_PREFIX "set_"

static GridAxis *axis_next(Grid *grid, Error *error)
{
    if (grid->axis_count < GRID_AXES_MOST)
        return &grid->axes[grid->axis_count];
    error_record(error, ERROR_USAGE, 0, "more than %d settings vary; sweep a few at a time",
                 GRID_AXES_MOST);
    return NULL;
}

static bool axis_keep(Grid *grid, const Option *option, Error *error)
{
    grid->axes[grid->axis_count].option = option;
    grid->axis_count++;
    if (grid_size(grid) <= GRID_POINTS_MOST)
        return true;
    return error_set(error, ERROR_USAGE,
                     "with --%s the grid has %s settings, and a sweep takes at most %s; list fewer "
                     "values, as in 1..64x2, or sweep one setting at a time",
                     option->name, units_count((double)grid_size(grid)).text,
                     units_count(GRID_POINTS_MOST).text);
}

bool grid_add(Grid *grid, const Option *option, const char *text, Error *error)
{
    GridAxis *axis = axis_next(grid, error);
    return axis && list_expand(option, text, &axis->list, error) && axis_keep(grid, option, error);
}

bool grid_add_keyword(Grid *grid, const char *name, const char *text, Error *error)
{
    GridAxis *axis = axis_next(grid, error);
    if (!axis)
        return false;
    snprintf(axis->keyword_name, sizeof axis->keyword_name, KEYWORD_PREFIX "%s", name);
    axis->keyword = (Option){axis->keyword_name, .type = OPTION_TEXT, .size = LIST_VALUE_BYTES};
    for (ValueList *list = &axis->list; *text; text += *text == ',') {
        size_t length = strcspn(text, ",");
        if (length == 0 || length >= LIST_VALUE_BYTES || list->count == LIST_LIMIT)
            return error_set(error, ERROR_USAGE,
                             "--set %s: a list has up to %d values of 1 to %d bytes", name,
                             LIST_LIMIT, LIST_VALUE_BYTES - 1);
        snprintf(list->values[list->count++], LIST_VALUE_BYTES, "%.*s", (int)length, text);
        text += length;
    }
    return axis_keep(grid, &axis->keyword, error);
}

const char *grid_keyword(const char *axis_name)
{
    size_t length = strlen(KEYWORD_PREFIX);
    return strncmp(axis_name, KEYWORD_PREFIX, length) == 0 ? axis_name + length : NULL;
}

bool grid_varies(const Grid *grid, const char *name)
{
    for (size_t i = 0; i < grid->axis_count; i++) {
        if (option_is_named(grid->axes[i].option, name))
            return true;
    }
    return false;
}

size_t grid_size(const Grid *grid)
{
    size_t size = 1;
    for (size_t i = 0; i < grid->axis_count; i++)
        size *= grid->axes[i].list.count;
    return size;
}

static const char *value_at(const Grid *grid, size_t index, size_t axis)
{
    for (size_t i = axis + 1; i < grid->axis_count; i++)
        index /= grid->axes[i].list.count;
    const ValueList *list = &grid->axes[axis].list;
    return list->values[index % list->count];
}

bool grid_point(const Grid *grid, size_t index, const Workload *base, GridPoint *point,
                Error *error)
{
    *point = (GridPoint){.workload = *base};
    for (size_t i = 0; i < grid->axis_count; i++) {
        const Option *option = grid->axes[i].option;
        const char *value = value_at(grid, index, i);
        const char *keyword = grid_keyword(option->name);
        char *set = point->loader.set;
        if (keyword)
            snprintf(set + strlen(set), LOADER_SET_BYTES - strlen(set), "%s%s=%s", *set ? "\n" : "",
                     keyword, value);
        else if (option == &grid_ranks_option
                     ? !option_parse(option, value, &point->ranks, error)
                     : !workload_set(&point->workload, option->name, value, error))
            return false;
    }
    /* The times that go with these are meant for the other points. */
    Workload *workload = &point->workload;
    if (grid_varies(grid, "accelerators") && workload->accelerators.count == 0)
        workload->accelerators.step_ns = 0;
    if (grid_varies(grid, "checkpoint-size") && workload->checkpoint.bytes == 0)
        workload->checkpoint.interval_ns = 0;
    return workload_validate(workload, error);
}

/* Sets the option's key in OBJECT, to the type that it has in a workload. */
static void value_put(Json *object, const Option *option, const char *text)
{
    Workload scratch; /* larger than any group's structure */
    if (option_parse(option, text, &scratch, &(Error){0}))
        option_to_json(option, &scratch, object);
}

Json *grid_describe_point(const Grid *grid, size_t index)
{
    Json *point = json_new_object();
    Json *settings = json_put_object(point, "settings");
    Json *typed = json_put_object(point, "typed");
    Text label = {0};
    for (size_t i = 0; i < grid->axis_count; i++) {
        const Option *option = grid->axes[i].option;
        const char *value = value_at(grid, index, i);
        value_put(settings, option, value);
        json_put_string(typed, option->name, value);
        text_format(&label, "%s%s %s", i ? ", " : "",
                    grid_keyword(option->name) ? grid_keyword(option->name) : option->name, value);
    }
    json_put_string(point, "label", text_string(&label));
    text_free(&label);
    return point;
}

Json *grid_describe_axes(const Grid *grid)
{
    Json *axes = json_new_array();
    for (const GridAxis *axis = grid->axes; axis < grid->axes + grid->axis_count; axis++) {
        char key[OPTION_KEY_BYTES];
        option_key(axis->option, key);
        Json *json = json_put_object(axes, NULL);
        json_put_string(json, "key", key);
        json_put_format(json, "flag", "--%s", grid_keyword(key) ? "set" : axis->option->name);
        Json *values = json_put_array(json, "values");
        for (size_t i = 0; i < axis->list.count; i++) {
            Json *holder = json_new_object();
            value_put(holder, axis->option, axis->list.values[i]);
            json_put(values, NULL, json_take(holder, key));
            json_free(holder);
        }
    }
    return axes;
}
