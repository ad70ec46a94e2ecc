/* The reference pages of flags and of workload keys, from the tables of options. */
#include "cli/flags.h"
#include "cli/help.h"
#include "cli/manual.h"

static void cell_append(Text *page, const char *quote, const char *text)
{
    text_format(page, " %s", quote);
    for (; *text; text++) {
        text_append(page, *text == '|' ? "\\" : "");
        text_append_bytes(page, text, 1);
    }
    text_format(page, "%s |", quote);
}

static void flag_row_write(Text *page, const Flag *flag, const char *key)
{
    Text use = {0};
    Text meaning = {0};
    flag_describe_use(flag, &use);
    flag_describe_meaning(flag, &meaning);
    text_append(page, "|");
    if (key)
        cell_append(page, "`", key);
    cell_append(page, "`", text_string(&use));
    cell_append(page, "", text_string(&meaning));
    text_append(page, "\n");
    text_free(&use);
    text_free(&meaning);
}

static void command_write(Text *page, const Command *command)
{
    text_format(page, "\n## %s\n\n`feedbench %s [FLAGS] %s`\n\n%s\n\n```bash\n", command->name,
                command->name, command->operands, command->description);
    for (const char *const *example = command->examples; *example; example++)
        text_format(page, "%s\n", *example);
    text_append(page, "```\n\n| Flag | Meaning |\n|---|---|\n");
    FlagList flags;
    flags_gather(command, &flags);
    Text shared = {0};
    for (const Flag *flag = flags.items; flag < flags.items + flags.count; flag++) {
        if (flag->owner == FLAG_WORKLOAD)
            text_format(&shared, " `--%s`", flag->option->name);
        else
            flag_row_write(page, flag, NULL);
    }
    if (shared.length)
        text_format(page, "\nIt also takes these [flags of a workload](workload-keys.md):%s\n",
                    text_string(&shared));
    text_free(&shared);
}

void reference_write_flags(Text *page)
{
    text_append(page, "<!-- Written by `feedbench manual flags`; do not edit -->\n# Commands and "
                      "flags\n\n" HELP_VALUES "\n\nExit status: " HELP_EXIT_STATUS "\n");
    for (const Command *const *command = commands; *command; command++)
        command_write(page, *command);
}

void reference_write_keys(Text *page)
{
    text_append(
        page, "<!-- Written by `feedbench manual workload-keys`; do not edit -->\n# Workload "
              "keys\n\nEach is a key of a workload file, and a flag that overrides it. " HELP_VALUES
              "\n");
    FlagList flags;
    flags_gather(&(Command){.workload_use = WORKLOAD_TO_QUALIFY}, &flags);
    for (const Flag *flag = flags.items; flag < flags.items + flags.count; flag++) {
        if (flag->owner != FLAG_WORKLOAD)
            continue;
        if (flag_starts_group(&flags, flag))
            text_format(page, "\n## %s\n\n| Key | Flag | Meaning |\n|---|---|---|\n", flag->title);
        char key[OPTION_KEY_BYTES];
        option_key(flag->option, key);
        flag_row_write(page, flag, key);
    }
}
