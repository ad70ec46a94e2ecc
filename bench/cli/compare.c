#include "study/compare.h"
#include "cli/command.h"
#include "cli/deliver.h"
#include "model/result.h"
#include "report/terminal/study.h"

#include <stdlib.h>
#include <sys/stat.h>

static bool results_load(const Invocation *invocation, Json **results, Error *error)
{
    const DeliveryOptions *options = invocation->options;
    for (size_t i = 0; i < invocation->operand_count; i++) {
        if (output_is_same_file(invocation->operands[i], options->output.json))
            return error_set(
                error, ERROR_USAGE,
                "--json would overwrite %s, which is being compared; choose another name",
                invocation->operands[i]);
        struct stat status;
        if (stat(invocation->operands[i], &status) == 0 && S_ISDIR(status.st_mode))
            return error_set(
                error, ERROR_DATA,
                "%s is a folder, and compare takes results. To compare filesystems, "
                "run `feedbench qualify DIR --json FILE` on each, and name those files",
                invocation->operands[i]);
        results[i] = result_load(invocation->operands[i], error);
        if (!results[i])
            return false;
        if (!compare_check(results[i], error))
            return error_wrap(error, "%s", invocation->operands[i]);
        if (json_equals(results[i], "kind", "checkpoint") !=
            json_equals(results[0], "kind", "checkpoint"))
            return error_set(error, ERROR_DATA,
                             "only one of %s and %s is a test of checkpoints, so they have no "
                             "figure in common",
                             invocation->operands[0], invocation->operands[i]);
    }
    return true;
}

static bool compare_execute(const Invocation *invocation, Error *error)
{
    const DeliveryOptions *options = invocation->options;
    Json **results = (Json **)calloc(invocation->operand_count, sizeof(Json *));
    if (!results)
        return error_no_memory(error);
    if (delivery_check(options, error) && results_load(invocation, results, error)) {
        Json *comparison = result_start("compare", invocation->command_line);
        compare_fill(comparison, (const Json *const *)results, invocation->operands,
                     invocation->operand_count);
        json_put_array(comparison, "findings");
        Delivery delivery = {.options = options,
                             .stream = output_stream(&options->output),
                             .print = terminal_print_comparison};
        delivery_make(&delivery, comparison, error);
        json_free(comparison);
    }
    for (size_t i = 0; i < invocation->operand_count; i++)
        json_free(results[i]);
    free((void *)results);
    return error->kind == ERROR_NONE;
}

const Command compare_command = {
    .name = "compare",
    .operands = "A.json B.json...",
    .least_operands = 2,
    .most_operands = SIZE_MAX,
    .summary = "Say which result is better, by how much, and what differed",
    .description = "Compares runs, sweeps, qualifications or checkpoint tests, each later file "
                   "against the first. It "
                   "gives ratios with 95% intervals, calls a difference inside the noise \"same\", "
                   "or says that it cannot tell, and lists what differed in workload, host, kernel "
                   "and mount. Qualifications are judged by their storage alone. The verdict and "
                   "the thresholds are about the last file.",
    .examples =
        (const char *const[]){
            "feedbench compare old-nas.json new-nas.json",
            "feedbench compare baseline.json today.json --max-regression 5%",
            NULL,
        },
    .main_flags = MAIN_FLAGS("max-regression", "min-rate", "min-utilization", "json"),
    .sections =
        (const OptionSection[]){
            {&output_options, offsetof(DeliveryOptions, output)},
            {&compare_threshold_options, offsetof(DeliveryOptions, thresholds)},
            {0},
        },
    .options_bytes = sizeof(DeliveryOptions),
    .execute = compare_execute,
};
