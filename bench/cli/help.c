#include "cli/help.h"

#include "base/array.h"
#include "cli/flags.h"
#include "console/console.h"
#include "meter/machine.h"
#include "model/version.h"

#include <assert.h>
#include <string.h>

enum { WIDTH_MOST = 100, WIDTH_LEAST = 60, FLAG_COLUMN = 30, COMMAND_COLUMN = 16 };

/* Unlike console_wrap this folds in a pipe too, since help is read through pagers. */
static void folded_print(FILE *stream, unsigned indent, const char *text)
{
    size_t room = MAX(MIN(console_width(stream), WIDTH_MOST), WIDTH_LEAST) - indent;
    while (*text) {
        size_t length = strcspn(text, "\n");
        if (length > room) {
            const char *space = memrchr(text, ' ', room + 1);
            length = space ? (size_t)(space - text) : strcspn(text, " \n");
        }
        console_line(stream, STYLE_PLAIN, "%.*s", (int)length, text);
        text += length + (text[length] != '\0');
        if (*text)
            console_print(stream, STYLE_PLAIN, "%*s", (int)indent, "");
    }
}

void help_print_entry(FILE *stream, const char *term, unsigned column, const char *meaning)
{
    if (strlen(term) + 4 > column) {
        console_line(stream, STYLE_PLAIN, "  %s", term);
        term = "";
    }
    console_print(stream, STYLE_PLAIN, "  %-*s", (int)column - 2, term);
    folded_print(stream, column, meaning);
}

static void heading_print(FILE *stream, const char *title)
{
    console_blank(stream);
    console_line(stream, STYLE_BOLD, "%s:", title);
}

static void paragraph_print(FILE *stream, const char *text)
{
    console_blank(stream);
    folded_print(stream, 0, text);
}

static void flag_print(FILE *stream, const Flag *flag, unsigned column)
{
    Text use = {0};
    Text meaning = {0};
    flag_describe_use(flag, &use);
    flag_describe_meaning(flag, &meaning);
    help_print_entry(stream, text_string(&use), column, text_string(&meaning));
    text_free(&use);
    text_free(&meaning);
}

static void flags_print(FILE *stream, const Command *command)
{
    FlagList flags;
    flags_gather(command, &flags);
    for (const Flag *flag = flags.items; flag < flags.items + flags.count; flag++) {
        if (flag_starts_group(&flags, flag))
            heading_print(stream, flag->title);
        flag_print(stream, flag, command ? FLAG_COLUMN : COMMAND_COLUMN);
    }
}

static void main_flags_print(FILE *stream, const Command *command)
{
    FlagList flags;
    flags_gather(command, &flags);
    heading_print(stream, "Main flags");
    for (const char *const *name = command->main_flags; *name; name++) {
        const Flag *flag = flags_find(&flags, *name);
        assert(flag);
        flag_print(stream, flag, FLAG_COLUMN);
    }
    console_blank(stream);
    console_line(stream, STYLE_PLAIN, "`feedbench %s --help-all` lists every flag.", command->name);
}

static void program_print(FILE *stream)
{
    folded_print(stream, 0, "feedbench: " HELP_PURPOSE);
    paragraph_print(stream, "Usage: feedbench COMMAND [FLAGS] ...");
    heading_print(stream, "Commands");
    for (const Command *const *command = commands; *command; command++)
        help_print_entry(stream, (*command)->name, COMMAND_COLUMN, (*command)->summary);
    flags_print(stream, NULL);
    heading_print(stream, "To begin");
    console_line(stream, STYLE_PLAIN, "  feedbench qualify /mnt/nas/scratch --gpus 8 --gpu h100");
    console_line(stream, STYLE_PLAIN, "  feedbench sweep /mnt/nas/data --using train.py:loader");
    paragraph_print(stream, "`feedbench help COMMAND` gives a command's examples and main flags.");
    folded_print(stream, 0, "Exit status: " HELP_EXIT_STATUS);
}

void help_print(FILE *stream, const Command *command, bool all)
{
    if (!command) {
        program_print(stream);
        return;
    }
    console_line(stream, STYLE_PLAIN, "Usage: feedbench %s [FLAGS] %s", command->name,
                 command->operands);
    paragraph_print(stream, command->description);
    if (command->examples)
        heading_print(stream, "Examples");
    for (const char *const *example = command->examples; example && *example; example++)
        console_line(stream, STYLE_PLAIN, "  %s", *example);
    if (!all && command->main_flags) {
        main_flags_print(stream, command);
        return;
    }
    flags_print(stream, command);
    if (command->workload_use != WORKLOAD_UNUSED)
        paragraph_print(stream, HELP_VALUES);
}

void help_print_version(void)
{
    console_line(stdout, STYLE_PLAIN, "feedbench %s", version_number);
    console_field(stdout, "commit", "%s", version_commit);
    console_field(stdout, "SIMD", "%s", image_simd_name(SIMD_AUTO));
    Json *libraries = machine_describe_libraries();
    JSON_FOR_EACH (library, libraries)
        console_field(stdout, json_key(library), "%s", json_string(library, "", "unknown"));
    json_free(libraries);
}
