#include "synth/recipe.h"

#include <inttypes.h>
#include <string.h>

Json *recipe_from_plan(const DatasetPlan *plan)
{
    Json *recipe = json_new_object();
    json_put_count(recipe, "generator", RECIPE_GENERATOR);
    if (plan->packing.source)
        json_put_format(recipe, "from", "%016" PRIx64 "-%" PRIu64,
                        dataset_fingerprint(plan->packing.source), plan->packing.label_sum);
    if (plan->token_bytes > 0)
        json_put_count(recipe, "token_bytes", plan->token_bytes);
    json_put_format(recipe, "seed", "%" PRIu64, plan->seed); /* a JSON number has too few bits */
    for (size_t i = 0; i < shape_options.count; i++)
        option_to_json(&shape_options.options[i], &plan->shape, recipe);
    json_free(json_take(recipe, "size"));
    return recipe;
}

bool recipe_match(const Json *wanted, const Json *found, Error *error)
{
    bool same = json_equals(found, "from", json_string(wanted, "from", "")) ||
                (!json_get(found, "from") && !json_get(wanted, "from")) ||
                error_set(error, ERROR_DATA,
                          "holds another generated dataset, which was not packed from the same "
                          "files. Repeat the flags that made it, name another folder, or remove "
                          "that dataset first");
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
