#include "cli/arguments.h"

#include "cli/manual.h"
#include "cli/typed.h"
#include "model/list.h"
#include "model/suggest.h"
#include "model/training.h"
#include "store/store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Arguments *arguments;
    FlagList flags;
    const char *const *next;
} Parser;

static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1];
}

static bool command_find(const char *name, const Command **found, Error *error)
{
    Suggestion near = {.typed = name};
    suggestion_offer(&near, "help");
    for (const Command *const *command = commands; *command; command++) {
        suggestion_offer(&near, (*command)->name);
        if (strcmp((*command)->name, name) == 0)
            *found = *command;
    }
    if (strcmp(manual_command.name, name) == 0)
        *found = &manual_command;
    if (*found)
        return true;
    if (near.best)
        return error_set(error, ERROR_USAGE, "unknown command '%.80s'; did you mean %s?", name,
                         near.best);
    return error_set(error, ERROR_USAGE, "unknown command '%.80s'; `feedbench --help` lists them",
                     name);
}

/* Finds NAME, or the switch that it turns off. */
static const Flag *flag_lookup(const FlagList *flags, const char *name, bool *negated)
{
    const Flag *flag = flags_find(flags, name);
    *negated = !flag && (strncmp(name, "no-", 3) == 0 || strncmp(name, "no_", 3) == 0);
    if (*negated)
        flag = flags_find(flags, name + 3);
    return flag && (!*negated || flag->option->type == OPTION_SWITCH) ? flag : NULL;
}

static void owners_list(const char *name, Text *owners)
{
    for (const Command *const *command = commands; *command; command++) {
        FlagList flags;
        flags_gather(*command, &flags);
        if (flag_lookup(&flags, name, &(bool){false}))
            text_format(owners, "%s%s", owners->length ? ", " : "", (*command)->name);
    }
}

static bool flag_refuse(const Parser *parser, const char *dashes, const char *name, Error *error)
{
    const Command *command = parser->arguments->command;
    Suggestion near = {.typed = name};
    for (size_t i = 0; i < parser->flags.count; i++)
        suggestion_offer(&near, parser->flags.items[i].option->name);
    Text owners = {0};
    if (dashes[1])
        owners_list(name, &owners);
    if (!command)
        error_record(error, ERROR_USAGE, 0,
                     "%s%s is no flag of feedbench itself; name the command first, as in "
                     "`feedbench run PATH --epochs 2`",
                     dashes, name);
    else if (owners.length)
        error_record(error, ERROR_USAGE, 0, "%s does not take --%s; that flag belongs to: %s",
                     command->name, name, text_string(&owners));
    else if (near.best)
        error_record(error, ERROR_USAGE, 0, "unknown flag %s%s; did you mean --%s?", dashes, name,
                     near.best);
    else
        error_record(error, ERROR_USAGE, 0, "unknown flag %s%s; `feedbench %s --help` lists them",
                     dashes, name, command->name);
    text_free(&owners);
    return false;
}

/* Workload flags wait until the workload is loaded. The last of a name wins. */
static void flag_keep(Arguments *arguments, const Option *option, const char *text)
{
    size_t at = 0;
    while (at < arguments->invocation.flag_count && arguments->flags[at].option != option)
        at++;
    arguments->flags[at] = (TypedFlag){option, text};
    arguments->invocation.flag_count += at == arguments->invocation.flag_count;
}

static bool value_refuse(const Flag *flag, Error *error)
{
    Text use = {0};
    flag_describe_use(flag, &use);
    error_record(error, ERROR_USAGE, 0, "--%s needs a value: %s", flag->option->name,
                 text_string(&use));
    text_free(&use);
    return false;
}

/* TEXT is the value that was joined to the flag, or NULL. */
static bool flag_take(Parser *parser, const Flag *flag, const char *text, Error *error)
{
    Arguments *arguments = parser->arguments;
    const Option *option = flag->option;
    const char *following = *parser->next;
    if (!text && option->type == OPTION_SWITCH) {
        if (following &&
            (strcasecmp(following, "true") == 0 || strcasecmp(following, "false") == 0))
            return error_set(error, ERROR_USAGE, "--%s is a switch; write --%s=%s", option->name,
                             option->name, following);
        text = "true";
    } else if (!text) {
        if (!following || strncmp(following, "--", 2) == 0)
            return value_refuse(flag, error);
        text = *parser->next++;
    }
    if (flag->owner == FLAG_WORKLOAD) {
        flag_keep(arguments, option, text);
        return true;
    }
    if (!*text) /* most often a shell variable that was not set */
        return value_refuse(flag, error);
    char *values = flag->owner == FLAG_COMMON ? (void *)&arguments->common : arguments->options;
    return option_parse(option, text, values + flag->offset, error) ||
           error_wrap(error, "--%s", option->name);
}

static bool long_flag_parse(Parser *parser, const char *word, Error *error)
{
    char name[OPTION_KEY_BYTES];
    const char *equals = strchrnul(word, '=');
    snprintf(name, sizeof name, "%.*s", (int)(equals - word), word);
    bool negated;
    const Flag *flag = flag_lookup(&parser->flags, name, &negated);
    if (!flag)
        return flag_refuse(parser, "--", name, error);
    if (negated && *equals)
        return error_set(error, ERROR_USAGE, "--%s takes no value", name);
    if (negated)
        return flag_take(parser, flag, "false", error);
    return flag_take(parser, flag, *equals ? equals + 1 : NULL, error);
}

static const Flag *letter_find(const FlagList *flags, char letter)
{
    for (size_t i = 0; i < flags->count; i++) {
        if (flags->items[i].option->letter == letter)
            return &flags->items[i];
    }
    return NULL;
}

static bool short_flags_parse(Parser *parser, const char *letters, Error *error)
{
    char name[OPTION_KEY_BYTES];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(letters, "="), letters);
    if (flags_find(&parser->flags, name)) /* -workers is not -w orkers */
        return flag_refuse(parser, "-", name, error);
    for (const char *at = letters; *at; at++) {
        const Flag *flag = letter_find(&parser->flags, *at);
        if (!flag)
            return flag_refuse(parser, "-", name, error);
        if (flag->option->type != OPTION_SWITCH)
            return flag_take(parser, flag, at[1] ? at + 1 + (at[1] == '=') : NULL, error);
        if (!flag_take(parser, flag, "true", error))
            return false;
    }
    return true;
}

static bool command_begin(Parser *parser, const char *name, Error *error)
{
    Arguments *arguments = parser->arguments;
    arguments->common.help |= strcmp(name, "help") == 0;
    arguments->common.version |= strcmp(name, "version") == 0;
    if (strcmp(name, "help") == 0 || strcmp(name, "version") == 0)
        return true;
    if (!command_find(name, &arguments->command, error))
        return false;
    const Command *command = arguments->command;
    flags_gather(command, &parser->flags);
    arguments->invocation.options = arguments->options = calloc(1, command->options_bytes + 1);
    if (!arguments->options)
        return error_no_memory(error);
    for (const OptionSection *section = command->sections; section && section->group; section++)
        option_group_reset(section->group, (char *)arguments->options + section->offset);
    return true;
}

static bool words_parse(Parser *parser, Error *error)
{
    Arguments *arguments = parser->arguments;
    bool flags_ended = false;
    bool parsed = true;
    while (parsed && *parser->next) {
        const char *word = *parser->next++;
        if (!flags_ended && strcmp(word, "--") == 0)
            flags_ended = true;
        else if (!flags_ended && is_flag(word))
            parsed = word[1] == '-' ? long_flag_parse(parser, word + 2, error)
                                    : short_flags_parse(parser, word + 1, error);
        else if (!arguments->command)
            parsed = command_begin(parser, word, error);
        else
            arguments->operands[arguments->invocation.operand_count++] = word;
    }
    return parsed;
}

static bool operands_check(const Command *command, const Invocation *invocation, Error *error)
{
    if (invocation->operand_count < command->least_operands)
        return error_set(error, ERROR_USAGE, "%s needs %s; see `feedbench %s --help`",
                         command->name, command->operands, command->name);
    if (invocation->operand_count > command->most_operands)
        return error_set(
            error, ERROR_USAGE, "'%s' is one argument too many: it is `feedbench %s %s`",
            invocation->operands[command->most_operands], command->name, command->operands);
    for (size_t i = 0; i < invocation->operand_count; i++) {
        if (!*invocation->operands[i]) /* most often a shell variable that was not set */
            return error_set(error, ERROR_USAGE, "a path is empty: it is `feedbench %s %s`",
                             command->name, command->operands);
    }
    return true;
}

static bool flag_apply(const TypedFlag *flag, Workload *workload, Error *error)
{
    const Option *option = flag->option;
    ValueList list;
    if (list_expand(option, flag->text, &list, &(Error){0}) && list.count > 1)
        return error_set(error, ERROR_USAGE,
                         "--%s takes one value, and '%.80s' reads as %zu; lists and ranges are for "
                         "`feedbench sweep`",
                         option->name, flag->text, list.count);
    size_t offset = 0;
    workload_option(option->name, &offset);
    return option_parse(option, flag->text, (char *)workload + offset, error) ||
           error_wrap(error, "--%s", option->name);
}

static bool gpu_apply(Invocation *invocation, Error *error)
{
    const char *batch = invocation_flag(invocation, "batch-size");
    if (invocation_flag(invocation, "step-time"))
        return error_set(error, ERROR_USAGE, "--gpu sets the step time; give one of the two");
    if (batch && list_recognize(workload_option("batch-size", &(size_t){0}), batch))
        return error_set(error, ERROR_USAGE,
                         "--gpu sets the step time of one --batch-size, not of a list");
    Workload *workload = &invocation->workload;
    return training_set_pace(workload, NULL, invocation->gpu,
                             batch ? workload->batch.batch_size : 0, error);
}

static bool flags_apply(Invocation *invocation, WorkloadUse use, Error *error)
{
    Workload *workload = &invocation->workload;
    Workload base = *workload;
    bool list_left = false;
    for (size_t i = 0; i < invocation->flag_count; i++) {
        const TypedFlag *flag = &invocation->flags[i];
        if (use == WORKLOAD_TO_SWEEP && list_recognize(flag->option, flag->text))
            list_left = true;
        else if (!flag_apply(flag, workload, error))
            return false;
    }
    workload_drop_replaced(workload, &base);
    if (invocation_flag(invocation, "shards") && invocation_flag(invocation, "shard-records"))
        return error_set(error, ERROR_USAGE, "give --shards or --shard-records, not both");
    if (invocation_flag(invocation, "shards"))
        workload->shape.shard_records = 0;
    if (invocation_flag(invocation, "read-size") && workload->read.read_bytes == READ_BYTES_DEFAULT)
        workload->read.loader_reads = false;
    if (use == WORKLOAD_TO_QUALIFY) /* its own flags complete the workload */
        return true;
    if (*invocation->gpu && !gpu_apply(invocation, error))
        return false;
    if (list_left)
        return true;
    if (invocation_flag(invocation, "epochs") && !workload->run.epochs &&
        !workload->run.duration_ns)
        return error_set(error, ERROR_USAGE,
                         "--epochs 0 means as many as fit, so it needs --duration");
    if (workload_validate(workload, error))
        return true;
    if (*invocation->workload_name)
        error_append(error, " (with the workload %s)", invocation->workload_name);
    return false;
}

/* A request for an object costs as much as megabytes of it, so clients ask for large ranges. */
static bool read_size_suit(Invocation *invocation, Error *error)
{
    ReadSettings *read = &invocation->workload.read;
    if (invocation->operand_count > 0 && !store_abilities(invocation->operands[0])->page_cache &&
        read->loader_reads && read->read_bytes == READ_BYTES_DEFAULT)
        return workload_set(&invocation->workload, "read-size", "8MiB", error);
    return true;
}

static bool workload_resolve(Arguments *arguments, Error *error)
{
    WorkloadUse use = arguments->command->workload_use;
    Workload *workload = &arguments->invocation.workload;
    const char *name = arguments->common.workload;
    if (!workload_load(*name ? name : WORKLOAD_DEFAULT, workload, error))
        return false;
    if (use == WORKLOAD_TO_SWEEP && workload->run.repeat == 1 &&
        !workload_set(workload, "repeat", SWEEP_REPEAT, error))
        return false;
    return flags_apply(&arguments->invocation, use, error) &&
           read_size_suit(&arguments->invocation, error);
}

static bool arguments_read(const char *const *words, Arguments *arguments, Error *error)
{
    size_t count = 0;
    text_append(&arguments->command_line, "feedbench");
    for (; words[count]; count++) {
        text_append(&arguments->command_line, " ");
        text_append_shell_word(&arguments->command_line, words[count]);
    }
    arguments->operands = (const char **)calloc(count + 1, sizeof *arguments->operands);
    if (!arguments->operands || arguments->command_line.failed)
        return error_no_memory(error);
    arguments->invocation.operands = arguments->operands;
    arguments->invocation.workload_name = arguments->common.workload;
    arguments->invocation.gpu = arguments->common.gpu;
    arguments->invocation.flags = arguments->flags;
    arguments->invocation.command_line = text_string(&arguments->command_line);

    Parser parser = {.arguments = arguments, .next = words};
    flags_gather(NULL, &parser.flags);
    return words_parse(&parser, error);
}

static bool asks_for_work(const Arguments *arguments)
{
    return arguments->command && !arguments->common.help && !arguments->common.help_all &&
           !arguments->common.version;
}

bool arguments_need_ranks(const char *const *words, bool any)
{
    Arguments arguments = {0};
    arguments_read(words, &arguments, &(Error){0}); /* a rank with bad flags must tell the others */
    bool need = asks_for_work(&arguments) && (any || command_runs_on_ranks(arguments.command));
    arguments_free(&arguments);
    return need;
}

bool arguments_parse(const char *const *words, Arguments *arguments, Error *error)
{
    if (!arguments_read(words, arguments, error))
        return false;
    if (!asks_for_work(arguments))
        return true;
    return workload_resolve(arguments, error) &&
           operands_check(arguments->command, &arguments->invocation, error);
}

void arguments_free(Arguments *arguments)
{
    free((void *)arguments->operands);
    free(arguments->options);
    text_free(&arguments->command_line);
}
