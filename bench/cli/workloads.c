#include "cli/command.h"

#include "cli/help.h"
#include "cli/output.h"
#include "console/console.h"

enum { DESCRIPTION_COLUMN = 26 };

static bool builtins_list(Error *error)
{
    size_t count = 0;
    while (workload_builtin_name(count))
        count++;
    console_wrap(stdout, STYLE_BOLD, 0, "%zu workloads are built in, and the default is %s.", count,
                 WORKLOAD_DEFAULT);
    console_blank(stdout);
    const char *name;
    for (size_t i = 0; (name = workload_builtin_name(i)); i++) {
        Workload workload;
        if (!workload_load(name, &workload, error))
            return false;
        help_print_entry(stdout, name, DESCRIPTION_COLUMN, workload.label.description);
    }
    console_blank(stdout);
    console_line(stdout, STYLE_PLAIN,
                 "Choose one with -w NAME. `feedbench workloads NAME` prints its settings and "
                 "their source.");
    return true;
}

static bool workloads_execute(const Invocation *invocation, Error *error)
{
    if (invocation->operand_count == 0)
        return builtins_list(error);
    Workload workload;
    if (!workload_load(invocation->operands[0], &workload, error))
        return false;
    if (!workload_validate(&workload, error))
        return error_wrap(error, "%s", invocation->operands[0]);
    Json *json = workload_to_json(&workload);
    bool printed = output_print_json(json, error);
    json_free(json);
    return printed;
}

const Command workloads_command = {
    .name = "workloads",
    .operands = "[NAME|FILE]",
    .most_operands = 1,
    .summary = "List the built-in workloads, or print one as JSON",
    .description = "Lists the built-in workloads. Given a name, a workload file or a result, "
                   "checks that workload and prints all of its settings as JSON that -w accepts.",
    .examples =
        (const char *const[]){
            "feedbench workloads",
            "feedbench workloads isilon-c4140-resnet50 > mine.json",
            NULL,
        },
    .execute = workloads_execute,
};
