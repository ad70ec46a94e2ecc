#include "model/members/rows.h"

static const Member transfer_rows[] = {
    SECONDS("seconds", "From the barrier until the slowest writer was through, with the commit"),
    SIZE("bytes", "Of all writers"),
    BANDWIDTH("bytes_per_second", "Over that time"),
    SECONDS("commit_seconds", "Writing or reading `.metadata`"),
    SECONDS("median_writer_seconds", "The time of the median writer"),
    COUNT("slowest.writer", "Its number, from 0"),
    TEXT("slowest.host", "That wrote or read its file"),
    SECONDS("slowest.seconds", "Its time"),
    SECONDS("returned_seconds", "Of a save: until the framework's call would have returned"),
    SHARE("making_share", "Of a save: the most of its time that a writer spent making bytes"),
    FLAG("flattered", "Of a save: a write cache took it, so the summary leaves it out"),
    SHARE("cache_hit_ratio", "Of a restore: what the page cache held as it began"),
};
static MEMBERS(transfer, "One save or restore", NULL);

static const Member transfers_rows[] = {
    SECONDS("seconds", "The mean", REQUIRED),
    BANDWIDTH("bytes_per_second", "`bytes` over that time", REQUIRED),
    SECONDS("least_seconds", "The quickest"),
    SECONDS("greatest_seconds", "The slowest"),
    SECONDS("returned_seconds", "Of saves: the mean"),
    SHARE("cache_hit_ratio", "Of restores: the mean"),
};
MEMBERS(transfers, "All saves or restores", NULL);

static const Member checkpoint_rows[] = {
    ALL_OF(frame),
    CHOICE("status", "How it ended", WORDS("complete", "interrupted", "failed"), NEVER_NULL),
    FLAG("partial", "Whether it ended early", NEVER_NULL),
    TEXT("error", "Why it did", REQUIRED),
    TEXT("folder", "As given", NEVER_NULL),
    SHAPE("hosts[]", host, "One for each host name"),
    OBJECT("summary", "The figures to quote", NEVER_NULL),
    SIZE("summary.bytes", "Written in one save", REQUIRED),
    COUNT("summary.writers", "On all hosts", REQUIRED),
    SHAPE("summary.save", transfers, "Those that no write cache flattered", REQUIRED),
    SHAPE("summary.restore", transfers, "One of each save, from cold", REQUIRED),
    SECONDS("summary.paused_seconds", "For which a process was stopped"),
    TEXT("checkpoint.model", "In words; `null` without `--model`"),
    COUNT("checkpoint.model_ranks", "That train it, where that is known"),
    SIZE("checkpoint.whole_bytes", "More than `summary.bytes` where only some ranks wrote"),
    FLAG("checkpoint.size_chosen", "True without `--model` or `--size`"),
    CHOICE("checkpoint.pattern", "`--pattern`", WORDS("distributed", "torch-save", "direct")),
    SIZE("checkpoint.write_bytes", "Of one write; a read is half of it"),
    SECONDS("cost.interval_seconds", "`--checkpoint-interval`"),
    SHARE("cost.pause_share", "A save's time over that interval"),
    SECONDS("cost.failure_interval_seconds", "`--failure-interval`"),
    SECONDS("cost.best_interval_seconds", "By Young's rule; `null` where that does not hold"),
    SHARE("cost.least_lost_share", "Lost at that interval to saves, restores and repeated work"),
    SHAPE("saves[]", transfer, "In order"),
    SHAPE("restores[]", transfer, "In order"),
    SHAPE("measurements.save", test, "What `compare` judges by"),
    SHAPE("measurements.restore", test, "The same"),
    TEXT("blind_spots[]", "What the test could not see"),
};
MEMBERS(checkpoint, "A test of checkpoints", NULL);
