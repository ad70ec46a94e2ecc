#include "advice/thresholds.h"

#include "advice/advice.h"
#include "base/array.h"
#include "measure/soundness.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LIMIT(field) OPTION_FIELD(AdviceSettings, field)

static const Option options[] = {
    {"advise-cached", .type = OPTION_SHARE, LIMIT(cached_share), .initial = "20%",
     .help = "The share of bytes from the page cache that distorts a result"},
    {"advise-memory-times", .type = OPTION_NUMBER, LIMIT(memory_times), .initial = "2",
     .greatest = 1000, .help = "A dataset under this many times the memory is small"},
    {"advise-utilization", .type = OPTION_SHARE, LIMIT(utilization), .initial = "90%",
     .help = "GPUs below this are starved, unless the workload sets a goal"},
    {"advise-queue-depth", .type = OPTION_COUNT, LIMIT(queue_depth), .initial = "16", .least = 1,
     .greatest = 512, .help = "Fewer reads in flight are a shallow queue"},
    {"advise-small-read", .type = OPTION_SIZE, LIMIT(small_read_bytes), .initial = "64KiB",
     .greatest = 0x1p28, .help = "A read under this size is small"},
    {"advise-small-file", .type = OPTION_SIZE, LIMIT(small_file_bytes), .initial = "1MiB",
     .help = "A file under this size is small"},
    {"advise-slow-open", .type = OPTION_TIME, LIMIT(slow_open_ns), .initial = "2ms",
     .help = "Opens that take this long on average are slow"},
    {"advise-slow-read", .type = OPTION_TIME, LIMIT(slow_read_ns), .initial = "20ms",
     .help = "A quicker read is never an outlier"},
    {"advise-tail", .type = OPTION_NUMBER, LIMIT(tail_ratio), .initial = "10", .least = 1,
     .greatest = 1e6, .help = "Reads this many times slower than the others are outliers"},
    {"advise-imbalance", .type = OPTION_SHARE, LIMIT(imbalance_share), .initial = "30%",
     .help = "How far a reader may fall short of the others"},
    {"advise-copies", .type = OPTION_NUMBER, LIMIT(copies), .initial = "2", .least = 2,
     .greatest = 1e9, .help = "This many readers of the whole dataset are duplicates"},
    {"advise-random", .type = OPTION_SHARE, LIMIT(random_share), .initial = "50%",
     .help = "The share of bytes read out of order that counts as random"},
    {"advise-lost-time", .type = OPTION_SHARE, LIMIT(lost_share), .initial = "10%",
     .help = "The share of time lost to one cause that is worth an alarm"},
    {"advise-free-memory", .type = OPTION_SHARE, LIMIT(memory_share), .initial = "5%",
     .help = "Less memory available than this is pressure"},
    {"advise-nfs-read", .type = OPTION_SIZE, LIMIT(nfs_read_bytes), .initial = "256KiB",
     .help = "An NFS rsize under this, or read-ahead under four times it, is small"},
    {"advise-retransmissions", .type = OPTION_SHARE, LIMIT(retransmit_share), .initial = "0.1%",
     .help = "The share of NFS reads or object requests sent again that is worth an alarm"},
    {"advise-short-run", .type = OPTION_TIME, LIMIT(short_run_ns), .initial = "10s",
     .help = "A shorter run is too short to trust"},
};

const OptionGroup advice_options = {"Thresholds of findings", options, COUNT_OF(options)};

#define QUOTED(constant, format)                                                                   \
    {                                                                                              \
#constant, constant, format                                                                \
    }

static const struct {
    const char *name;
    double value;
    Quantity (*format)(double);
} constants[] = {
    QUOTED(BATCH_MEMORY_SHARE, units_percent),
    QUOTED(BUSY_READER_SHARE, units_percent),
    QUOTED(CONNECTION_BYTES_PER_SECOND, units_byte_rate),
    QUOTED(CROWDED_LOAD, units_percent),
    QUOTED(DEEP_QUEUE_BYTES, units_bytes_binary),
    QUOTED(GRAVE_DAMAGE_SHARE, units_percent),
    QUOTED(IDLE_WORKERS_LEAST, units_count),
    QUOTED(IO_MINOR_SHARE, units_percent),
    QUOTED(LARGE_READ_BYTES, units_bytes_binary),
    QUOTED(MANY, units_count),
    QUOTED(MOSTLY_CACHED, units_percent),
    QUOTED(OVERFETCH_TIMES_LEAST, units_count),
    QUOTED(SERIAL_FAULTS_LEAST, units_count),
    QUOTED(SHARED_MEMORY_FULL_SHARE, units_percent),
    QUOTED(SLOW_WRITER_TIMES, units_number),
    QUOTED(SMALL_BATCH, units_count),
    QUOTED(SMALL_BATCHES_PER_SECOND, units_count),
    QUOTED(SMALL_RANGE_BYTES, units_bytes_binary),
    QUOTED(SOUND_STEPS_LEAST, units_count),
    QUOTED(SWAPPED_BYTES_LEAST, units_bytes_binary),
    QUOTED(TINY_READ_BYTES, units_bytes_binary),
    QUOTED(WORKERS_GAIN_SHARE, units_percent),
    QUOTED(WORKERS_STEP_SHARE, units_percent),
};

static void placeholder_fill(const char *name, Text *text)
{
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        if (strcmp(name, constants[i].name) == 0) {
            text_append(text, constants[i].format(constants[i].value).text);
            return;
        }
    }
    const char *space = strchr(name, ' ');
    double times = space ? strtod(name, NULL) : 1;
    name = space ? space + 1 : name;
    const Option *option = options;
    while (strcmp(option->name + strlen("advise-"), name) != 0) {
        option++;
        assert(option < options + COUNT_OF(options));
    }
    double value = 0;
    option_quantity_parse(option, option->initial, &value, &(Error){0});
    if (option->type == OPTION_SHARE)
        text_format(text, "%g%%", 100 * times * value);
    else
        option_quantity_format(option, times * value, text);
    if (space)
        text_format(text, " (%g × *%s*)", times, name);
    else
        text_format(text, " (*%s*)", name);
}

void thresholds_fill(const char *pattern, Text *text)
{
    for (const char *open; (open = strchr(pattern, '{'));) {
        const char *close = strchr(open, '}');
        assert(close);
        char name[OPTION_KEY_BYTES];
        snprintf(name, sizeof name, "%.*s", (int)(close - open - 1), open + 1);
        text_append_bytes(text, pattern, (size_t)(open - pattern));
        placeholder_fill(name, text);
        pattern = close + 1;
    }
    text_append(text, pattern);
}
