#include "advice/advice.h"

#include "base/array.h"

#define LIMIT(field) OPTION_FIELD(AdviceSettings, field)

static const Option options[] = {
    {"advise-cached", .type = OPTION_SHARE, LIMIT(cached_share), .initial = "20%",
     .help = "The share of bytes from the page cache that distorts a result"},
    {"advise-memory-times", .type = OPTION_NUMBER, LIMIT(memory_times), .initial = "2",
     .greatest = 1000, .help = "A dataset under this many times the memory is small"},
    {"advise-utilization", .type = OPTION_SHARE, LIMIT(utilization), .initial = "90%",
     .help = "Accelerators below this are starved, unless the workload sets a goal"},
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
     .help = "The share of NFS reads sent again that is worth an alarm"},
    {"advise-short-run", .type = OPTION_TIME, LIMIT(short_run_ns), .initial = "10s",
     .help = "A shorter run is too short to trust"},
};

const OptionGroup advice_options = {"Thresholds of findings", options, COUNT_OF(options)};
