/* What the kinds of result share. */
#include "model/members/rows.h"

static const Member doubt_rows[] = {
    TEXT("id", "`paused`, `too-short`, `no-checkpoint` or `cached`"),
    TEXT("reason", "Whole sentences"),
    SECONDS("seconds_needed", "How long a run would remove the doubt"),
    FLAG("starved", "Whether the steps were few for want of input, rather than of time"),
};
MEMBERS(doubt, "A doubt", NULL);

static const Member frame_rows[] = {
    COUNT("schema", "The version of this format", NEVER_NULL),
    TEXT("kind", "Which of the kinds below it is", NEVER_NULL),
    TEXT("feedbench_version", "The release that wrote it", NEVER_NULL),
    TEXT("feedbench_commit", "Its commit", NEVER_NULL),
    TEXT("started", "When the command began, in UTC: `2026-01-31T12:00:00Z`", NEVER_NULL),
    TEXT("command_line", "The command, quoted for a shell", NEVER_NULL),
    TEXT("answer[]", "The plain sentences that answer the command's question"),
    TEXT("notes[]", "Sentences on the method, and on where it departed from what was asked"),
    SHAPE("findings[]", finding, "By level, then by importance"),
    SHAPE("doubts[]", doubt, "Why the figures are not sound enough to judge by"),
    OBJECT("thresholds[]", "One for each threshold on the command line"),
    TEXT("thresholds[].flag", "Its flag", NEVER_NULL),
    NUMBER("thresholds[].limit", "What was asked for, in the flag's unit", REQUIRED),
    NUMBER("thresholds[].value", "What was measured", REQUIRED),
    FLAG("thresholds[].met", "False too where it was not proven", REQUIRED),
};
MEMBERS(frame, "Every result",
        "A result is one JSON document. `--json FILE` names its file, and `--json -` prints it; "
        "otherwise it goes under `results/` in the current folder. It is written atomically. A "
        "figure that could not be measured is `null`. Later versions may add members, and keep "
        "those listed here. [Metrics](../internals/metrics.md) defines the figures.");

static const Member measured_rows[] = {
    CHOICE("status", "How it ended", WORDS("complete", "interrupted", "stalled", "failed"),
           NEVER_NULL),
    FLAG("partial", "Whether it ended early", NEVER_NULL),
    TEXT("error", "Why it did", REQUIRED),
    SETTINGS("workload", "Every setting. `-w RESULT.json` repeats it", REQUIRED),
    SHAPE("dataset", dataset, "What was read"),
    SHAPE("hosts[]", host, "One for each host name"),
    SHAPE("cluster", cluster, "The ranks and hosts that took part, one of each without MPI"),
};
MEMBERS(measured, "Every measurement", NULL);

static const Member finding_rows[] = {
    TEXT("id", "The [rule](findings.md)", NEVER_NULL),
    CHOICE("level",
           "`high`: accelerators starve, the figures mislead, or much is wasted. `warn`: it costs "
           "speed or trust. `info`: true, but no reason to act. `ok`: done well",
           WORDS("high", "warn", "info", "ok"), NEVER_NULL),
    TEXT("title", "A few words"),
    TEXT("message", "What was seen", NEVER_NULL),
    FREE("evidence", "The same as numbers", NEVER_NULL),
    TEXT("cause", "For `storage-bound`, `bandwidth` or `latency`; for `cpu-bound`, the stage"),
    TEXT("advice", "What to change", REQUIRED),
    TEXT("try",
         "Flags that test it when added to `feedbench run`. For a trace, run the derived workload"),
    TEXT("tensorflow", "The tf.data option for a real job"),
    TEXT("pytorch", "The DataLoader argument"),
    TEXT("system", "The mount or host setting"),
    NUMBER("gain.ratio", "An estimate of the most that the rate could grow by"),
    TEXT("gain.basis", "What that assumes"),
    COUNT("host", "Where one host is meant, its index in `hosts[]`"),
    TEXT("source", "From `advise`: the result's path, or `null` for traces"),
};
MEMBERS(finding, "A finding", NULL);

static const Member estimate_rows[] = {
    RATE("mean", "The rate", REQUIRED),
    RATE("low", "The lower end of its 95% interval", REQUIRED),
    RATE("high", "The upper end", REQUIRED),
    RATE("standard_error", "Of the mean"),
    COUNT("count", "The values behind it"),
    TEXT("basis", "What the noise was taken from: `repeats`, `epochs`, `timeline` or `floor`"),
};
MEMBERS(estimate, "An estimate", NULL);

static const Member framework_rows[] = {
    NUMBER("tensorflow", "With tf.data"),
    NUMBER("pytorch", "With PyTorch's DataLoader"),
};
MEMBERS(framework, "A figure for each framework", NULL);
