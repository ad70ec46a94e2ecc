#include "advice/finding.h"

#define GAIN_LEAST 1.05

const char *const finding_levels[FINDING_LEVEL_COUNT] = {"high", "warn", "info", "ok"};

bool finding_is_alarm(const Json *finding)
{
    return json_equals(finding, "level", "high") || json_equals(finding, "level", "warn");
}

Json *finding_new(const char *id, const char *title)
{
    static const char *const later[] = {"advice", "try", "tensorflow", "pytorch", "system", "gain"};
    Json *finding = json_new_object();
    json_put_string(finding, "id", id);
    json_put(finding, "level", NULL);
    json_put_string(finding, "title", title);
    json_put(finding, "cause", NULL);
    json_put(finding, "message", NULL);
    json_put_object(finding, "evidence");
    for (size_t i = 0; i < COUNT_OF(later); i++)
        json_put(finding, later[i], NULL);
    return finding;
}

void finding_add_figures(Json *finding, const Figure *figures)
{
    Json *evidence = json_get(finding, "evidence");
    for (; figures->name; figures++) {
        if (!isfinite(figures->value))
            continue;
        if (figures->value == floor(figures->value))
            json_put_number(evidence, figures->name, figures->value);
        else
            json_put_rounded(evidence, figures->name, figures->value);
    }
}

void finding_remedy(Json *finding, const Remedy *remedy)
{
    json_put_string(finding, "advice", remedy->advice);
    json_put_string(finding, "tensorflow", remedy->tensorflow);
    json_put_string(finding, "pytorch", remedy->pytorch);
    json_put_string(finding, "system", remedy->system);
}

void finding_name_host(Json *finding, const Json *run, const Json *host)
{
    size_t index = 0;
    JSON_FOR_EACH (other, json_get(run, "hosts")) {
        if (other == host)
            json_put_count(finding, "host", index);
        index++;
    }
}

void finding_gain(Json *finding, double ratio, const char *basis)
{
    if (!isfinite(ratio) || ratio < GAIN_LEAST)
        return;
    Json *gain = json_put_object(finding, "gain");
    json_put_rounded(gain, "ratio", ratio);
    json_put_string(gain, "basis", basis);
}
