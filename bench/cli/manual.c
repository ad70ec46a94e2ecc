#include "cli/manual.h"

#include "cli/flags.h"
#include "cli/help.h"
#include "model/version.h"

#include <string.h>

/* One line of roff, whatever STRING begins with. */
static void roff_line(Text *page, const char *string)
{
    static const char specials[] = "\\-'`^~\n";
    static const char *const escapes[] = {"\\e",   "\\-",   "\\(aq",     "\\(ga",
                                          "\\(ha", "\\(ti", "\n.br\n\\&"};
    text_append(page, *string == '.' ? "\\&" : "");
    for (; *string; string++) {
        const char *special = strchr(specials, *string);
        if (special)
            text_append(page, escapes[special - specials]);
        else
            text_append_bytes(page, string, 1);
    }
    text_append(page, "\n");
}

static void flag_write(Text *page, const Flag *flag)
{
    Text use = {0};
    Text meaning = {0};
    flag_describe_use(flag, &use);
    flag_describe_meaning(flag, &meaning);
    text_append(page, ".TP\n.B ");
    roff_line(page, text_string(&use));
    roff_line(page, text_string(&meaning));
    text_free(&use);
    text_free(&meaning);
}

/* Only names: the flags of a workload are described once, in a section of their own. */
static void workload_flags_name(Text *page, const FlagList *flags)
{
    Text names = {0};
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++) {
        if (flag->owner == FLAG_WORKLOAD)
            text_format(&names, " --%s", flag->option->name);
    }
    if (names.length) {
        text_append(page, ".PP\nWorkload flags:\n\\-\\-workload");
        roff_line(page, text_string(&names));
    }
    text_free(&names);
}

static void command_write(Text *page, const Command *command)
{
    text_format(page, ".SS feedbench %s %s\n", command->name, command->operands);
    roff_line(page, command->description);
    FlagList flags;
    flags_gather(command, &flags);
    for (const Flag *flag = flags.items; flag->owner == FLAG_COMMAND; flag++)
        flag_write(page, flag);
    workload_flags_name(page, &flags);
    if (!command->examples)
        return;
    text_append(page, ".PP\nExamples:\n.RS\n.nf\n");
    for (const char *const *example = command->examples; *example; example++)
        roff_line(page, *example);
    text_append(page, ".fi\n.RE\n");
}

static void shared_flags_write(Text *page)
{
    text_append(page, ".SH FLAGS\n");
    roff_line(page, HELP_VALUES);
    FlagList flags;
    flags_gather(&(Command){.least_operands = 1, .workload_use = WORKLOAD_TO_QUALIFY}, &flags);
    for (const Flag *flag = flags.items; flag < flags.items + flags.count; flag++) {
        if (flag_starts_group(&flags, flag))
            text_format(page, ".SS %s\n", flag->title);
        flag_write(page, flag);
    }
}

static void builtins_write(Text *page)
{
    text_append(page, ".SH WORKLOADS\n");
    const char *name;
    Workload workload;
    for (size_t i = 0; (name = workload_builtin_name(i)); i++) {
        text_append(page, ".TP\n.B ");
        roff_line(page, name);
        if (workload_load(name, &workload, &(Error){0}))
            roff_line(page, workload.label.description);
    }
}

static void man_page_write(Text *page)
{
    text_format(page, ".TH FEEDBENCH 1 \"\" \"feedbench %s\" \"User Commands\"\n.nh\n.ad l\n",
                version_number);
    text_append(page, ".SH NAME\nfeedbench \\- " HELP_PURPOSE "\n"
                      ".SH SYNOPSIS\n.B feedbench\n.I COMMAND\n.RI [ FLAGS ]\\ ...\n"
                      ".SH COMMANDS\n");
    for (const Command *const *command = commands; *command; command++)
        command_write(page, *command);
    shared_flags_write(page);
    builtins_write(page);
    text_append(page,
                ".SH EXIT STATUS\n" HELP_EXIT_STATUS "\n"
                ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nWhen set, nothing is printed in color.\n");
}

static bool manual_execute(const Invocation *invocation, Error *error)
{
    static void (*const writers[])(Text *) = {man_page_write,          completion_write_bash,
                                              completion_write_zsh,    completion_write_fish,
                                              schema_write_workload,   schema_write_result,
                                              reference_write_results, reference_write_flags,
                                              reference_write_keys,    reference_write_findings};
    unsigned kind = 0;
    const Option kinds = {.type = OPTION_CHOICE,
                          .size = sizeof kind,
                          OPTION_WORDS("man", "bash", "zsh", "fish", "schema", "result-schema",
                                       "results", "flags", "workload-keys", "findings")};
    if (!option_parse(&kinds, invocation->operands[0], &kind, error))
        return false;
    Text text = {0};
    writers[kind](&text);
    bool whole = !text.failed;
    if (whole)
        fputs(text_string(&text), stdout);
    text_free(&text);
    return whole || error_no_memory(error);
}

const Command manual_command = {
    .name = "manual",
    .operands = "man|bash|zsh|fish|schema|result-schema|results|flags|workload-keys|findings",
    .least_operands = 1,
    .most_operands = 1,
    .description = "Prints the man page, the completions for a shell, the JSON Schema of a "
                   "workload or a result, or a page of the reference.",
    .execute = manual_execute,
};
