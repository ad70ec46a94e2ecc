#include "cli/deliver.h"

#include "base/interrupt.h"
#include "measure/soundness.h"
#include "report/findings/findings.h"
#include "report/page/page.h"
#include "report/terminal/prose.h"

#include <stdlib.h>
#include <string.h>

bool delivery_check(const DeliveryOptions *options, Error *error)
{
    return thresholds_check(&options->thresholds, error) && output_check(&options->output, error);
}

/* The result is safe by now and `report` can draw it, so a failure is only a warning. */
static void page_save(const Json *result, const char *result_path)
{
    const char *dot = strrchr(result_path, '.');
    size_t stem =
        dot && strcmp(dot, ".json") == 0 ? (size_t)(dot - result_path) : strlen(result_path);
    Text path = {0};
    text_format(&path, "%.*s.html", (int)stem, result_path);
    Text page = {0};
    Error error = {0};
    if (page_write(&(Report){.documents = &(ReportDocument){.json = result}, .count = 1}, &page,
                   &error) &&
        output_write_file(text_string(&path), PAGE_SIGNATURE, &page, &error))
        output_announce("Page", text_string(&path));
    else
        console_warn("the page was not written: %s", error.message);
    text_free(&page);
    text_free(&path);
}

bool delivery_make(const Delivery *delivery, Json *result, Error *error)
{
    const DeliveryOptions *options = delivery->options;
    interrupt_defer();
    sigset_t signals = output_hold_sigpipe();
    json_put(result, "doubts", soundness_doubts(result));
    if (!json_get(result, "findings"))
        advice_apply(result, &options->advice);
    Error missed = {0};
    if (error->kind == ERROR_NONE)
        thresholds_apply(&options->thresholds, result, &missed);
    if (delivery->print) {
        delivery->print(delivery->stream, result);
        const char *json = options->output.json;
        /* "Nothing alarming" has no place beneath a sign-off's NO. */
        if (!json_probe(result, "checks") || finding_is_alarm(json_get(result, "findings.0")))
            findings_print_top(delivery->stream, result,
                               output_is_stdout(json) || output_is_kept(json));
        terminal_print_list(delivery->stream,
                            "What this test could not see:", json_get(result, "blind_spots"));
        console_blank(delivery->stream);
    }
    char saved[PATH_MAX];
    if (output_save_named(&options->output, result, saved, error) && delivery->page && saved[0])
        page_save(result, saved);
    output_release_sigpipe(&signals);
    interrupt_resume();
    if (error->kind == ERROR_NONE && interrupt_check(error))
        *error = missed;
    return error->kind == ERROR_NONE;
}
