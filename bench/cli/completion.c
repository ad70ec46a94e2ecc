#include "cli/manual.h"

#include "cli/flags.h"

#include <string.h>

static bool takes_workload(const Option *option)
{
    return option_is_named(option, "workload");
}

static bool takes_path(const Option *option)
{
    const char *name = option->value_name;
    return name && (strstr(name, "FILE") || strstr(name, "DIR") || strstr(name, "PATH") ||
                    strstr(name, "OUT"));
}

static void builtins_append(Text *text)
{
    for (size_t i = 0; workload_builtin_name(i); i++)
        text_format(text, "%s%s", i ? " " : "", workload_builtin_name(i));
}

static void commands_append(Text *text)
{
    for (const Command *const *command = commands; *command; command++)
        text_format(text, "%s%s", command == commands ? "" : " ", (*command)->name);
}

static void values_append(Text *text, const Option *option)
{
    if (takes_workload(option))
        builtins_append(text);
    option_words_join(option, " ", text);
}

/* STRING within single quotes, with a backslash before each of SPECIALS. zsh and fish both read
 * '\'' as a quote. */
static void quoted_append(Text *text, const char *string, const char *specials)
{
    for (; *string; string++) {
        if (*string == '\'')
            text_append(text, "'\\''");
        else
            text_format(text, "%s%c", strchr(specials, *string) ? "\\" : "", *string);
    }
}

typedef void FlagWriter(Text *text, const Option *option, bool negated);

/* A switch that is on comes twice, the second time as --no-NAME. */
static void flags_write(Text *text, const Command *command, FlagWriter *writer)
{
    FlagList flags;
    flags_gather(command, &flags);
    for (const Flag *flag = flags.items; flag < flags.items + flags.count; flag++) {
        writer(text, flag->option, false);
        if (flag_is_on(flag))
            writer(text, flag->option, true);
    }
}

static void bash_name_write(Text *text, const Option *option, bool negated)
{
    text_format(text, " --%s%s", negated ? "no-" : "", option->name);
}

static void bash_values_write(Text *text, const Option *option, bool negated)
{
    if (negated || option->type == OPTION_SWITCH)
        return;
    text_format(text, "        --%s", option->name);
    if (option->letter)
        text_format(text, " | -%c", option->letter);
    text_append(text, ") words='");
    values_append(text, option);
    text_format(text, "'%s ;;\n", takes_path(option) ? "" : " paths=");
}

static void bash_command_write(Text *text, const Command *command)
{
    text_format(text, "    %s)\n        flags='", command->name);
    flags_write(text, command, bash_name_write);
    text_append(text, "'\n");
    if (command == &workloads_command) {
        text_append(text, "        words='");
        builtins_append(text);
        text_append(text, "'\n");
    }
    text_append(text, "        case $previous in\n");
    flags_write(text, command, bash_values_write);
    text_append(text, "        esac\n        ;;\n");
}

void completion_write_bash(Text *text)
{
    text_append(text,
                "# shellcheck shell=bash\n"
                "_feedbench() {\n"
                "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}\n"
                "    local command='' flags='--help --quiet --version' words='' paths=yes word\n"
                "    # bash makes three words of --flag=value.\n"
                "    [[ $current == = ]] && current=\n"
                "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}\n"
                "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
                "        [[ -z $command && $word != -* ]] && command=$word\n"
                "    done\n"
                "    case $command in\n"
                "    '' | help) paths='' words='");
    commands_append(text);
    text_append(text, " help' ;;\n");
    for (const Command *const *command = commands; *command; command++)
        bash_command_write(text, *command);
    text_append(text, "    esac\n"
                      "    [[ $current == -* ]] && words=$flags\n"
                      "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
                      "    [[ $paths ]] || compopt +o default 2>/dev/null\n"
                      "    return 0\n"
                      "}\n"
                      "complete -o default -F _feedbench feedbench\n");
}

/* JOINT is zsh's mark for how a value joins the flag. */
static void zsh_spelling_write(Text *text, const Option *option, const char *dashes,
                               const char *name, const char *joint)
{
    bool is_switch = option->type == OPTION_SWITCH;
    text_format(text, " \\\n        '%s%s%s[", dashes, name, is_switch ? "" : joint);
    text_append(text, strcmp(dashes, "--no-") == 0 ? "Turn off: " : "");
    quoted_append(text, option->help, "[]\\");
    text_append(text, "]");
    if (takes_workload(option)) {
        text_append(text, ":workload:_feedbench_workloads");
    } else if (takes_path(option)) {
        text_append(text, ":path:_files");
    } else if (option->words) {
        text_format(text, ":%s:(", option->name);
        values_append(text, option);
        text_append(text, ")");
    } else if (!is_switch) {
        text_format(text, ":%s: ", option->name);
    }
    text_append(text, "'");
}

static void zsh_flag_write(Text *text, const Option *option, bool negated)
{
    zsh_spelling_write(text, option, negated ? "--no-" : "--", option->name, "=");
    if (option->letter && !negated)
        zsh_spelling_write(text, option, "-", (char[]){option->letter, '\0'}, "+");
}

void completion_write_zsh(Text *text)
{
    text_append(text, "#compdef feedbench\n\n_feedbench_workloads() {\n"
                      "    _alternative 'files:file:_files' 'workloads:built-in workload:(");
    builtins_append(text);
    text_append(text, ")'\n}\n\nlocal context state state_descr line\ntypeset -A opt_args\n"
                      "local -a subcommands=(\n    'help:Print the help of a command'\n");
    for (const Command *const *command = commands; *command; command++) {
        text_format(text, "    '%s:", (*command)->name);
        quoted_append(text, (*command)->summary, "");
        text_append(text, "'\n");
    }
    text_append(text, ")\n_arguments '1: :->command' '*:: :->rest'");
    flags_write(text, NULL, zsh_flag_write);
    text_append(text, " && return\ncase $state:$words[1] in\n"
                      "command:* | rest:help) _describe command subcommands ;;\n");
    for (const Command *const *command = commands; *command; command++) {
        text_format(text, "rest:%s)\n    _arguments -S '*:argument:%s'", (*command)->name,
                    *command == &workloads_command ? "_feedbench_workloads" : "_files");
        flags_write(text, *command, zsh_flag_write);
        text_append(text, "\n    ;;\n");
    }
    text_append(text, "esac\n");
}

static void fish_line_end(Text *text, const char *lead, const char *description)
{
    text_format(text, " -d '%s", lead);
    quoted_append(text, description, "\\");
    text_append(text, "'\n");
}

static void fish_flag_write(Text *text, const Option *option, bool negated)
{
    text_format(text, "complete -c feedbench -n $when -l %s%s", negated ? "no-" : "", option->name);
    if (option->letter && !negated)
        text_format(text, " -s %c", option->letter);
    if (option->type != OPTION_SWITCH) {
        text_append(text, takes_path(option) ? " -r -a '" : " -x -a '");
        values_append(text, option);
        text_append(text, "'");
    }
    fish_line_end(text, negated ? "Turn off: " : "", option->help);
}

void completion_write_fish(Text *text)
{
    text_append(text, "set -l when __fish_use_subcommand\n");
    flags_write(text, NULL, fish_flag_write);
    for (const Command *const *command = commands; *command; command++) {
        text_format(text, "complete -c feedbench -n __fish_use_subcommand -f -a %s",
                    (*command)->name);
        fish_line_end(text, "", (*command)->summary);
        text_format(text, "set when '__fish_seen_subcommand_from %s'\n", (*command)->name);
        flags_write(text, *command, fish_flag_write);
    }
    text_append(text, "complete -c feedbench -n '__fish_seen_subcommand_from workloads' -a '");
    builtins_append(text);
    text_append(text, "'\ncomplete -c feedbench -n '__fish_seen_subcommand_from help' -f -a '");
    commands_append(text);
    text_append(text, "'\n");
}
