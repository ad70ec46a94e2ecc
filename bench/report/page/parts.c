#include "report/page/parts.h"

#include "base/array.h"
#include "base/units.h"
#include "report/terminal/run.h"

typedef struct {
    const char *kind;
    const char *title;
    void (*add)(Json *outline, const Json *document);
} Part;

static void part_add_other(Json *outline, const Json *document)
{
    part_add_opening(outline, document);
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
        {"checkpoint", "Checkpoints", part_add_checkpoint},
        {"compare", "Comparison", part_add_comparison},
        {"verify", "Verification", part_add_verification},
        {"advice", "Advice", part_add_other},
    };
    if (json_type(json_get(document, "job")) == JSON_OBJECT)
        return (Part){.title = "Trace", .add = part_add_trace};
    if (json_get(document, "checks.0"))
        return (Part){.title = "Sign-off", .add = part_add_signoff};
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

static void start_append(Text *text, const Json *document)
{
    const Field started = {.path = "started", .unit = AS_DATE};
    if (!field_is_known(&started, document))
        return;
    text_append(text, text->length ? " · " : "");
    field_format(&started, document, text);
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
        start_append(&detail, json);
    detail_append(&detail, json_string(json, "job.framework", NULL));
    detail_append(&detail, document->name);
    json_put_string(outline_title(outline, kind, subject, text_string(&detail)), "name",
                    document->name);
    text_free(&detail);
}

/* The parts' tables of fields speak of images. Rewords the blocks from FIRST on, and tells their
 * charts what is counted. */
static void blocks_word(Json *outline, size_t first, bool of_images)
{
    size_t place = 0;
    JSON_FOR_EACH (block, outline) {
        if (place++ < first)
            continue;
        if (block_type(block) == BLOCK_CHART)
            json_put_string(json_get(block, "data"), "noun", of_images ? "image" : "sample");
        JSON_FOR_EACH (item,
                       json_get(block, block_type(block) == BLOCK_TABLE ? "columns" : "items")) {
            const char *title = json_string(item, "title", "");
            if (wording_title(title, of_images) != title)
                json_put_string(item, "title", wording_title(title, of_images));
        }
    }
}

static bool report_is_of_images(const Report *report)
{
    for (size_t i = 0; i < report->count; i++) {
        const Json *json = report->documents[i].json;
        if (json_string(json, "dataset.format", NULL) && !wording_is_of_images(json))
            return false;
    }
    return true;
}

Json *report_outline(const Report *report)
{
    Json *outline = json_new_array();
    part_add_overlay(outline, report);
    blocks_word(outline, 0, report_is_of_images(report));
    for (size_t i = 0; i < MIN(report->count, DETAILED_DOCUMENTS_MOST); i++) {
        const ReportDocument *document =
            &report->documents[report->history ? report->count - 1 - i : i];
        Part part = part_find(document->json);
        size_t first = json_length(outline);
        title_add(outline, part.title, document);
        part.add(outline, document->json);
        blocks_word(outline, first, wording_is_of_images(document->json));
    }
    if (report->count > DETAILED_DOCUMENTS_MOST)
        outline_text(outline, BLOCK_CAUTION,
                     "The other %zu results are not shown in detail; report them separately.",
                     report->count - DETAILED_DOCUMENTS_MOST);
    return outline;
}

void page_describe_answer(const Report *report, Text *text)
{
    Json *outline = report_outline(report);
    const Json *block = json_first(outline);
    while (block && block_type(block) != BLOCK_VERDICT)
        block = json_next(block);
    text_append(text, json_string(block, "text", ""));
    json_free(outline);
}
