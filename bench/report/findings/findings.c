#include "report/findings/findings.h"

#include "advice/advice.h"
#include "console/console.h"

enum { TOP_COUNT = 3, TEXT_COLUMN = 8, DETAIL_COLUMN = 20 };

static Style level_style(const Json *finding)
{
    if (json_equals(finding, "level", "high"))
        return STYLE_BAD;
    if (json_equals(finding, "level", "warn"))
        return STYLE_WARN;
    return json_equals(finding, "level", "ok") ? STYLE_GOOD : STYLE_DIM;
}

static void paragraph_print(FILE *stream, const char *text)
{
    console_print(stream, STYLE_PLAIN, "%*s", TEXT_COLUMN, "");
    console_wrap(stream, STYLE_PLAIN, TEXT_COLUMN, "%s", text);
}

/* Prints nothing where TEXT is NULL. */
static void detail_print(FILE *stream, const char *label, const char *text)
{
    if (!text)
        return;
    console_print(stream, STYLE_DIM, "%*s%-*s", TEXT_COLUMN, "", DETAIL_COLUMN - TEXT_COLUMN,
                  label);
    console_wrap(stream, STYLE_PLAIN, DETAIL_COLUMN, "%s", text);
}

static void gain_print(FILE *stream, const Json *finding)
{
    Text text = {0};
    finding_describe_gain(finding, &text);
    detail_print(stream, "Gain", text.length ? text_string(&text) : NULL);
    text_free(&text);
}

static void heading_print(FILE *stream, const Json *finding)
{
    console_print(stream, level_style(finding), "  %-*s", TEXT_COLUMN - 2,
                  json_string(finding, "level", ""));
    console_print(stream, STYLE_BOLD, "%s", json_string(finding, "title", ""));
    console_line(stream, STYLE_DIM, " (%s)", json_string(finding, "id", ""));
    paragraph_print(stream, json_string(finding, "message", ""));
}

static void summary_print(FILE *stream, const Json *findings)
{
    size_t alarms = 0;
    JSON_FOR_EACH (finding, findings)
        alarms += finding_is_alarm(finding);
    if (alarms)
        console_line(stream, STYLE_BOLD, "Findings: %zu to act on", alarms);
    else
        console_line(stream, STYLE_BOLD, "Findings: nothing alarming");
}

void findings_print_top(FILE *stream, const Json *document, bool saved)
{
    const Json *findings = json_get(document, "findings");
    if (!json_first(findings))
        return;
    console_blank(stream);
    summary_print(stream, findings);
    size_t shown = 0;
    for (const Json *finding = json_first(findings); finding && shown < TOP_COUNT;
         finding = json_next(finding), shown++) {
        heading_print(stream, finding);
        if (finding_is_alarm(finding)) {
            paragraph_print(stream, json_string(finding, "advice", ""));
            detail_print(stream, "Try", json_string(finding, "try", NULL));
            gain_print(stream, finding);
        }
    }
    size_t left = json_length(findings) - shown;
    const char *command =
        saved ? "`feedbench advise RESULT`" : "With --json FILE, `feedbench advise FILE`";
    if (left)
        console_wrap(stream, STYLE_DIM, 0, "%s shows %zu more, and what to change in a real job.",
                     command, left);
    else
        console_wrap(stream, STYLE_DIM, 0, "%s shows what to change in a real job.", command);
}

void findings_print_all(FILE *stream, const Json *document)
{
    const Json *findings = json_get(document, "findings");
    summary_print(stream, findings);
    bool any_flags = false;
    JSON_FOR_EACH (finding, findings) {
        any_flags |= json_string(finding, "try", NULL) != NULL;
        console_blank(stream);
        heading_print(stream, finding);
        detail_print(stream, "Advice", json_string(finding, "advice", NULL));
        detail_print(stream, "Try", json_string(finding, "try", NULL));
        if (!json_equals(document, "job.framework", "pytorch"))
            detail_print(stream, "tf.data", json_string(finding, "tensorflow", NULL));
        if (!json_equals(document, "job.framework", "tensorflow"))
            detail_print(stream, "PyTorch", json_string(finding, "pytorch", NULL));
        detail_print(stream, "System", json_string(finding, "system", NULL));
        gain_print(stream, finding);
    }
    if (!any_flags)
        return;
    console_blank(stream);
    console_wrap(stream, STYLE_DIM, 0, "To try a change, add its flags to `feedbench run`%s.",
                 json_get(document, "job") ? " on the workload that --write-workload derives" : "");
}
