#include "model/loader.h"

#include "base/array.h"

#include <stdio.h>
#include <string.h>

#define FIELD(field) OPTION_FIELD(LoaderSettings, field)
#define DEFAULT_PYTHON "python3"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"

enum { NAME_BYTES = OPTION_KEY_BYTES - sizeof "set" };

static const Option options[] = {
    {"using", .type = OPTION_TEXT, FIELD(using),
     .value_name = "pytorch|tensorflow|FILE.py:FUNCTION",
     .help = "Measure a real loader in place of feedbench's own"},
    {"python", .type = OPTION_TEXT, FIELD(python), .initial = DEFAULT_PYTHON, .value_name = "PATH",
     .help = "The interpreter for --using"},
    {"set", .type = OPTION_TEXT, FIELD(set), .repeats = true, .value_name = "NAME=VALUE",
     .help = "A further keyword argument of the --using function; may be repeated, and in a sweep "
             "be a list"},
};

const OptionGroup loader_options = {"A real loader", options, COUNT_OF(options)};

bool loader_settings_settle(LoaderSettings *settings, Error *error)
{
    if (strcmp(settings->using, "feedbench") == 0)
        settings->using[0] = '\0';
    if (!settings->using[0] &&
        (settings->set[0] ||
         (settings->python[0] && strcmp(settings->python, DEFAULT_PYTHON) != 0)))
        return error_set(error, ERROR_USAGE, "--%s needs --using, as in --using train.py:loader",
                         settings->set[0] ? "set" : "python");
    return true;
}

static bool line_put(Json *values, const char *line, int length, Error *error)
{
    static const char *const flags[][2] = {{"workers", "workers"},
                                           {"batch_size", "batch-size"},
                                           {"prefetch", "prefetch-batches"},
                                           {"seed", "seed"}};
    int name_length = (int)strspn(line, LETTERS "0123456789");
    if (strspn(line, LETTERS) == 0 || line[name_length] != '=' || name_length >= NAME_BYTES)
        return error_set(
            error, ERROR_USAGE,
            "--set %.*s: give NAME=VALUE, with a parameter's name of at most %d letters",
            MIN(length, 80), line, NAME_BYTES - 1);
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%.*s", name_length, line);
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (strcmp(name, flags[i][0]) == 0)
            return error_set(error, ERROR_USAGE, "--set %s: use --%s for that", name, flags[i][1]);
    }
    json_put_format(values, name, "%.*s", length - name_length - 1, line + name_length + 1);
    return true;
}

Json *loader_settings_values(const char *set, Error *error)
{
    Json *values = json_new_object();
    if (!values)
        error_no_memory(error);
    for (const char *line = set; *line;) {
        size_t length = strcspn(line, "\n");
        if (!line_put(values, line, (int)length, error)) {
            json_free(values);
            return NULL;
        }
        line += length + (line[length] == '\n');
    }
    return values;
}
