#include "report/page/parts.h"

#include "base/array.h"
#include "base/units.h"
#include "report/terminal/run.h"

#include <time.h>

/* More would make the page too large to mail. */
enum { DETAILED_DOCUMENTS_MOST = 6 };

typedef struct {
    const char *kind;
    const char *title;
    void (*add)(Json *outline, const Json *document);
} Part;

static void part_add_other(Json *outline, const Json *document)
{
    part_add_status(outline, document);
    outline_members(outline, "Summary", json_get(document, "summary"), false);
    part_add_findings(outline, document);
    part_add_setup(outline, document);
}

static Part part_find(const Json *document)
{
    static const Part parts[] = {
        {"run", "Run", part_add_run},
        {"sweep", "Sweep", part_add_sweep},
        {"qualify", "Qualification", part_add_qualification},
        {"compare", "Comparison", part_add_comparison},
        {"verify", "Verification", part_add_verification},
        {"advice", "Advice", part_add_other},
    };
    if (json_type(json_get(document, "job")) == JSON_OBJECT)
        return (Part){.title = "Trace", .add = part_add_trace};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (json_equals(document, "kind", parts[i].kind))
            return parts[i];
    }
    return (Part){.title = json_string(document, "kind", "Result"), .add = part_add_other};
}

static void detail_append(Text *text, const char *detail)
{
    if (detail && *detail)
        text_format(text, "%s%s", text->length ? " · " : "", detail);
}

static void start_append(Text *text, const char *started)
{
    struct tm time = {0};
    char words[32];
    bool understood = strptime(started, "%Y-%m-%dT%H:%M:%SZ", &time) &&
                      strftime(words, sizeof words, "%Y-%m-%d %H:%M UTC", &time) > 0;
    detail_append(text, understood ? words : started);
}

static void title_add(Json *outline, const char *kind, const ReportDocument *document)
{
    const Json *json = document->json;
    const char *subject = json_string(json, "job.dataset.folder", kind);
    subject = json_string(json, "folder", json_string(json, "dataset.paths.0", subject));
    Text detail = {0};
    if (json_string(json, "dataset.format", NULL))
        terminal_describe_dataset(json, &detail);
    detail_append(&detail, json_string(json, "workload.name", NULL));
    detail_append(&detail, json_string(json, "hosts.0.name", NULL));
    if (json_length(json_get(json, "hosts")) > 1)
        text_format(&detail, " and %zu more", json_length(json_get(json, "hosts")) - 1);
    size_t traces = json_length(json_get(json, "job.sources"));
    if (traces > 0)
        text_format(&detail, "%zu trace file%s", traces, units_plural((double)traces));
    else
        start_append(&detail, json_string(json, "started", ""));
    detail_append(&detail, json_string(json, "job.framework", NULL));
    detail_append(&detail, document->name);
    outline_title(outline, kind, subject, text_string(&detail));
    text_free(&detail);
}

void part_add_status(Json *outline, const Json *document)
{
    const char *cause = json_string(document, "error", "");
    if (json_is_true(document, "partial"))
        outline_text(
            outline, BLOCK_CAUTION, "Partial result (%s): the figures cover only what ran.%s%s",
            json_string(document, "status", "ended early"), *cause ? " Cause: " : "", cause);
    JSON_FOR_EACH (threshold, json_get(document, "thresholds")) {
        if (!json_is_true(threshold, "met"))
            outline_text(outline, BLOCK_CAUTION, "Threshold missed: %s asks for %s, and it was %s.",
                         json_string(threshold, "flag", "a flag"),
                         units_number(json_number(threshold, "limit")).text,
                         units_number(json_number(threshold, "value")).text);
    }
}

void part_add_answer(Json *outline, const Json *study, Tone tone, const char *otherwise)
{
    Json *lines = outline_verdict(outline, tone, json_string(study, "answer.0", otherwise));
    for (const Json *line = json_get(study, "answer.1"); line; line = json_next(line))
        json_put_string(lines, NULL, json_string(line, "", NULL));
}

Json *report_outline(const ReportDocument *documents, size_t count)
{
    Json *outline = json_new_array();
    part_add_overlay(outline, documents, count);
    for (size_t i = 0; i < MIN(count, DETAILED_DOCUMENTS_MOST); i++) {
        Part part = part_find(documents[i].json);
        title_add(outline, part.title, &documents[i]);
        part.add(outline, documents[i].json);
    }
    if (count > DETAILED_DOCUMENTS_MOST)
        outline_text(outline, BLOCK_CAUTION,
                     "Only the first %d of %zu results are shown in detail; report the others "
                     "separately.",
                     DETAILED_DOCUMENTS_MOST, count);
    return outline;
}
