#include "synth/recipe.h"

#include <inttypes.h>
#include <string.h>

Json *recipe_from_plan(const Plan *plan)
{
    Json *recipe = json_new_object();
    json_put_count(recipe, "generator", RECIPE_GENERATOR);
    json_put_format(recipe, "seed", "%" PRIu64, plan->seed); /* a JSON number has too few bits */
    for (size_t i = 0; i < shape_options.count; i++)
        option_to_json(&shape_options.options[i], &plan->shape, recipe);
    json_free(json_take(recipe, "size"));
    return recipe;
}

static void value_print(const Json *value, Text *text)
{
    if (json_type(value) == JSON_STRING)
        text_append(text, json_string(value, "", ""));
    else if (value)
        json_print(value, false, text);
    else
        text_append(text, "none");
}

bool recipe_match(const Json *wanted, const Json *found, Error *error)
{
    bool same = true;
    JSON_FOR_EACH (member, wanted) {
        Text here = {0};
        Text there = {0};
        value_print(member, &here);
        value_print(json_get(found, json_key(member)), &there);
        if (same && strcmp(text_string(&here), text_string(&there)) != 0)
            same = error_set(error, ERROR_DATA,
                             "holds another generated dataset, with %s %.200s where this one has "
                             "%.200s. Repeat the flags that made it, name another folder, or "
                             "remove that dataset first",
                             json_key(member), text_string(&there), text_string(&here));
        text_free(&here);
        text_free(&there);
    }
    return same;
}
