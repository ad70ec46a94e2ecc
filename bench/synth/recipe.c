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

bool recipe_match(const Json *wanted, const Json *found, Error *error)
{
    bool same = true;
    JSON_FOR_EACH (member, wanted) {
        Text here = {0};
        Text there = {0};
        json_describe(member, &here);
        json_describe(json_get(found, json_key(member)), &there);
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
