#include "advice/finding.h"

#include <assert.h>

static const char *const levels[GRADE_SILENT] = {"high", "warn", "info", "ok"};

static Grade finding_grade(const Json *finding)
{
    for (Grade grade = GRADE_HIGH; grade < GRADE_SILENT; grade++) {
        if (json_equals(finding, "level", levels[grade]))
            return grade;
    }
    return GRADE_INFO;
}

void finding_set_grade(Json *finding, Grade grade)
{
    assert(grade < GRADE_SILENT);
    json_put_string(finding, "level", levels[grade]);
}

const char *finding_level(const Json *finding)
{
    return levels[finding_grade(finding)];
}

size_t finding_rank(const Json *finding)
{
    return json_equals(finding, "id", "io-not-the-limit") ? 0 : 1 + finding_grade(finding);
}

void finding_describe_gain(const Json *finding, Text *text)
{
    double ratio = json_number(finding, "gain.ratio");
    const char *basis = json_string(finding, "gain.basis", "");
    if (ratio >= 2)
        text_format(text, "at most %.*f times as fast, %s", ratio < 10, ratio, basis);
    else if (ratio > 0)
        text_format(text, "at most %.0f%% faster, %s", fmax(1, 100 * (ratio - 1)), basis);
}

bool finding_is_alarm(const Json *finding)
{
    return finding_grade(finding) <= GRADE_WARN;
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
    if (!isfinite(ratio))
        return;
    Json *gain = json_put_object(finding, "gain");
    json_put_rounded(gain, "ratio", fmax(ratio, 1));
    json_put_string(gain, "basis", basis);
}
