#include "checkpoint/model.h"

#include "model/embedded.h"
#include "json/json.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* 2 of weights in bfloat16, and 12 of Adam's state. */
#define BYTES_PER_PARAMETER 14
#define PARAMETERS_MOST 1e14

extern const EmbeddedFile builtin_models[];

static bool builtin_take(const EmbeddedFile *file, const char *name, CheckpointModel *model)
{
    Json *json = json_parse(file->bytes, file->size, ERROR_DATA, &(Error){0});
    bool named = json && (strcasecmp(name, file->name) == 0 ||
                          strcasecmp(name, json_string(json, "parameters", "")) == 0);
    if (named) {
        snprintf(model->title, sizeof model->title, "%s", json_string(json, "title", ""));
        model->bytes = (uint64_t)json_number(json, "checkpoint_bytes");
        model->ranks = (unsigned)json_number(json, "ranks");
    }
    json_free(json);
    return named;
}

/* As in 350M, 1.5B or 2T; or NAN. */
static double parameters_parse(const char *text)
{
    static const char letters[] = "KMBT";
    size_t digits = strspn(text, "0123456789.");
    char *end;
    double count = strtod(text, &end);
    const char *letter = *end ? strchr(letters, toupper((unsigned char)*end)) : NULL;
    if (digits == 0 || end != text + digits || !letter || end[1])
        return NAN;
    return count * pow(1000, (double)(letter - letters + 1));
}

bool checkpoint_model_find(const char *name, CheckpointModel *model, Error *error)
{
    *model = (CheckpointModel){0};
    for (const EmbeddedFile *file = builtin_models; file->name; file++) {
        if (builtin_take(file, name, model))
            return true;
    }
    double parameters = parameters_parse(name);
    if (parameters >= 1 && parameters <= PARAMETERS_MOST) {
        snprintf(model->title, sizeof model->title, "a model of %.20s parameters", name);
        model->bytes = (uint64_t)round(parameters) * BYTES_PER_PARAMETER;
        return true;
    }
    error_record(error, ERROR_USAGE, 0, "--model: '%.80s' is not one of ", name);
    for (const EmbeddedFile *file = builtin_models; file->name; file++)
        error_append(error, "%s, ", file->name);
    error_append(error, "nor a count of parameters such as 350M or 13B, up to 100T");
    return false;
}

uint64_t checkpoint_model_share(const CheckpointModel *model, unsigned writers)
{
    assert(writers > 0);
    return writers < model->ranks ? model->bytes / model->ranks * writers : model->bytes;
}
