/* The reference page of findings, from the table of rules. */
#include "advice/rules.h"
#include "cli/manual.h"

static const char introduction[] =
    "<!-- Written by `feedbench manual findings`; do not edit -->\n# Findings\n\n"
    "Each table is in order of importance. [Advice](advice.md) says how to get findings and read "
    "them.\n\n"
    "A figure with a name in italics is the default of a [threshold](#thresholds): *cached* stands "
    "for `--advise-cached`. A rule fires from that figure on, unless it says \"under\".\n\n"
    "Most levels are *graded*: `high` when GPUs starve, `warn` when the fault limits a run "
    "without GPUs, and `info` when it limits nothing or the GPUs are fed.\n";

static const struct {
    About first, last;
    const char *heading;
} sections[] = {
    {ABOUT_RESULT, ABOUT_RESULT, "Any measurement"},
    {ABOUT_RUN, ABOUT_LONE_RUN,
     "Runs\n\nThese also judge the `run` inside a sweep or a qualification. In a sweep of "
     "`--workers` they propose no count of workers, since the sweep has measured that."},
    {ABOUT_LOADER, ABOUT_LOADER, "Runs of your own loader\n\nThese are added with `--using`."},
    {ABOUT_STUDY, ABOUT_STUDY, "Sweeps and qualifications"},
    {ABOUT_SAVES, ABOUT_SAVES, "Checkpoints"},
    {ABOUT_JOB, ABOUT_JOB, "Traces"},
};

static void rule_write(Text *page, const Rule *rule)
{
    text_format(page, "| `%s`: %s | ", rule->id, rule->title);
    thresholds_fill(rule->when, page);
    if (rule->traits & RULE_OWN)
        text_append(page, ". Not with `--using`");
    if (rule->about == ABOUT_WORKERS)
        text_append(page, ". Not in a sweep of `--workers`");
    if (rule->about == ABOUT_LONE_RUN)
        text_append(page, ". Not in a sweep or a qualification");
    text_append(page, " | ");
    thresholds_fill(rule->level ? rule->level : "Graded", page);
    text_append(page, " | ");
    thresholds_fill(rule->remedy, page);
    text_append(page, " |\n");
}

void reference_write_findings(Text *page)
{
    text_append(page, introduction);
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        text_format(page,
                    "\n## %s\n\n| Finding | Fires when | Level | What to do |\n|---|---|---|---|\n",
                    sections[i].heading);
        const Rule *rule;
        for (size_t index = 0; (rule = rule_at(index)); index++) {
            if (rule->about >= sections[i].first && rule->about <= sections[i].last)
                rule_write(page, rule);
        }
    }
    text_append(page, "\n## Thresholds\n\nEvery command that gives findings takes these.\n\n"
                      "| Flag | Default | Meaning |\n|---|---|---|\n");
    for (size_t i = 0; i < advice_options.count; i++) {
        const Option *option = &advice_options.options[i];
        text_format(page, "| `--%s` | %s | %s |\n", option->name, option->initial, option->help);
    }
}
