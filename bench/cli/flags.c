#include "cli/flags.h"

#include "base/array.h"

#include <assert.h>
#include <string.h>

#define FIELD(field) OPTION_FIELD(CommonOptions, field)

static const Option workload_options[] = {
    {"workload", 'w', OPTION_TEXT, FIELD(workload), .initial = WORKLOAD_DEFAULT,
     .value_name = "NAME|FILE",
     .help = "The job to imitate: one of `feedbench workloads`, a workload file or a result. Other "
             "flags override it"},
};

static const Option gpu_options[] = {
    {"gpu", 0, OPTION_TEXT, FIELD(gpu), .value_name = "MODEL",
     .help = "Take the batch and the step time that are published for v100, a100, h100, b200 or "
             "mi355 on this job"},
};

static const Option host_options[] = {
    {"hosts", 0, OPTION_TEXT, FIELD(hosts), .value_name = "A,B,...",
     .help = "Run on these hosts together, through the installed MPI launcher and so over ssh"},
};

static const Option mount_options[] = {
    {"expect-fs", 0, OPTION_TEXT, FIELD(filesystem), .value_name = "TYPE",
     .help = "Refuse a path that is not on such a filesystem, as in nfs, lustre or fuse"},
};

static const Option general_options[] = {
    {"quiet", 'q', OPTION_SWITCH, FIELD(quiet), .help = "Print no progress or notes"},
    {"help", 'h', OPTION_SWITCH, FIELD(help), .help = "Print examples and the main flags"},
    {"help-all", 0, OPTION_SWITCH, FIELD(help_all), .help = "Print every flag"},
    {"version", 0, OPTION_SWITCH, FIELD(version), .help = "Print the version and the libraries"},
};

static const OptionGroup workload_group = {"Workload", workload_options,
                                           COUNT_OF(workload_options)};
static const OptionGroup gpu_group = {"Workload", gpu_options, COUNT_OF(gpu_options)};
static const OptionGroup host_group = {"Hosts", host_options, COUNT_OF(host_options)};
static const OptionGroup mount_group = {"Mounts", mount_options, COUNT_OF(mount_options)};
static const OptionGroup general_group = {"General", general_options, COUNT_OF(general_options)};

/* Beside those for finding the data. */
static const char *const reading_flags[] = {
    "until",      "stall-timeout", "cache",   "engine",  "readers",    "read-size", "queue-depth",
    "interleave", "open-ahead",    "workers", "pinning", "max-pixels", "crop",
};

static bool is_for_reading(const Option *option)
{
    for (size_t i = 0; i < COUNT_OF(reading_flags); i++) {
        if (option_is_named(option, reading_flags[i]))
            return true;
    }
    return false;
}

static bool use_takes(WorkloadUse use, const WorkloadPart *part, const Option *option)
{
    bool is_shape = part->group == &shape_options;
    if (use == WORKLOAD_TO_GENERATE)
        return is_shape || option_is_named(option, "seed") ||
               option_is_named(option, "stall-timeout") || option_is_named(option, "split") ||
               option_is_named(option, "loose-files") ||
               option_is_named(option, "sequence-length") || option_is_named(option, "token-type");
    if (use == WORKLOAD_TO_READ)
        return part->offset == offsetof(Workload, input) || is_for_reading(option);
    return use == WORKLOAD_TO_QUALIFY || !is_shape;
}

static Flag *flag_add(FlagList *flags, const OptionGroup *group, size_t index, FlagOwner owner,
                      size_t offset)
{
    assert(flags->count < FLAG_LIMIT);
    const Option *option = &group->options[index];
    flags->items[flags->count] = (Flag){option, group->title, owner, offset, option->initial};
    return &flags->items[flags->count++];
}

static void group_add(FlagList *flags, const OptionGroup *group, FlagOwner owner, size_t offset)
{
    for (size_t i = 0; i < group->count; i++)
        flag_add(flags, group, i, owner, offset);
}

static void part_add(FlagList *flags, const WorkloadPart *part, WorkloadUse use)
{
    for (size_t i = 0; i < part->group->count; i++) {
        const Option *option = &part->group->options[i];
        /* A command's own flag hides a workload's of the same name. */
        if (!use_takes(use, part, option) || flags_find(flags, option->name))
            continue;
        Flag *flag = flag_add(flags, part->group, i, FLAG_WORKLOAD, part->offset);
        if (use == WORKLOAD_TO_SWEEP && option_is_named(option, "repeat"))
            flag->initial = SWEEP_REPEAT;
    }
}

bool command_runs_on_ranks(const Command *command)
{
    return command->on_ranks || command->workload_use != WORKLOAD_UNUSED;
}

void flags_gather(const Command *command, FlagList *flags)
{
    flags->count = 0;
    for (const OptionSection *own = command ? command->sections : NULL; own && own->group; own++)
        group_add(flags, own->group, FLAG_COMMAND, own->offset);
    if (command && command->least_operands > 0)
        group_add(flags, &mount_group, FLAG_COMMON, 0);
    if (command && command_runs_on_ranks(command))
        group_add(flags, &host_group, FLAG_COMMON, 0);
    if (command && command->workload_use != WORKLOAD_UNUSED) {
        group_add(flags, &workload_group, FLAG_COMMON, 0);
        WorkloadUse use = command->workload_use;
        if (use == WORKLOAD_TO_RUN || use == WORKLOAD_TO_SWEEP || use == WORKLOAD_TO_QUALIFY)
            group_add(flags, &gpu_group, FLAG_COMMON, 0);
        /* The labels lead a workload file, but matter least on a command line. */
        for (const WorkloadPart *part = workload_parts + 1; part->group; part++)
            part_add(flags, part, command->workload_use);
        part_add(flags, &workload_parts[0], command->workload_use);
    }
    group_add(flags, &general_group, FLAG_COMMON, 0);
}

const Flag *flags_find(const FlagList *flags, const char *name)
{
    for (size_t i = 0; i < flags->count; i++) {
        if (option_is_named(flags->items[i].option, name))
            return &flags->items[i];
    }
    return NULL;
}

bool flag_starts_group(const FlagList *flags, const Flag *flag)
{
    return flag == flags->items || strcmp(flag[-1].title, flag->title) != 0;
}

bool flag_is_on(const Flag *flag)
{
    bool on = false;
    if (flag->option->type == OPTION_SWITCH && flag->initial)
        option_parse(&(Option){.type = OPTION_SWITCH, .size = sizeof on}, flag->initial, &on,
                     &(Error){0});
    return on;
}

void flag_describe_use(const Flag *flag, Text *text)
{
    static const char *const value_names[] = {
        [OPTION_COUNT] = "N",  [OPTION_SIZE] = "SIZE",   [OPTION_TIME] = "TIME",
        [OPTION_NUMBER] = "X", [OPTION_SHARE] = "SHARE", [OPTION_NUMBERS] = "X,...",
        [OPTION_CHOICE] = "",  [OPTION_TEXT] = "TEXT",
    };
    const Option *option = flag->option;
    if (option->letter)
        text_format(text, "-%c, ", option->letter);
    text_format(text, "--%s%s", flag_is_on(flag) ? "[no-]" : "", option->name);
    if (option->type == OPTION_SWITCH)
        return;
    text_format(text, " %s", option->value_name ? option->value_name : value_names[option->type]);
    if (option->words && !option->value_name) {
        text_append(text, option->type == OPTION_CHOICE ? "" : "|");
        option_words_join(option, "|", text);
    }
}

void flag_describe_meaning(const Flag *flag, Text *text)
{
    text_append(text, flag->option->help);
    if (flag_is_on(flag))
        text_append(text, " [on]");
    else if (flag->initial && flag->option->type != OPTION_SWITCH)
        text_format(text, " [%s]", flag->initial);
}
