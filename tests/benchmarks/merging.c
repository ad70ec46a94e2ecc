/* Times the leader's work on the reports of 1,024 made-up ranks, each a host of its own, with full
 * timelines and visit logs. Prints the seconds, the peak memory and the size of hosts[]. */
#include "../unit/cluster/made_up.h"
#include "base/clock.h"
#include "host/host.h"

#include <stdlib.h>

enum { RANKS = 1024 };

int main(void)
{
    static Measurement measurement;
    Workload workload;
    workload_reset(&workload);
    Error error = {0};
    Collector *collector = collector_create(&workload, &error);
    uint64_t spent_ns = 0;
    for (unsigned rank = 0; collector && rank < RANKS; rank++) {
        made_up_measure(&(MadeUp){3600 + rank, 3000, 1000000 + rank, 90, 3000}, &measurement);
        RankLocation location = {rank, rank, 0};
        Text packed = made_up_pack(location, &measurement);
        uint64_t start_ns = clock_now_ns();
        collector_add(collector, location, packed.data, packed.length, &error);
        spent_ns += clock_now_ns() - start_ns;
        text_free(&packed);
    }
    uint64_t start_ns = clock_now_ns();
    Json *hosts = NULL;
    const Measurement *whole = collector ? collector_finish(collector, &hosts, &error) : NULL;
    if (!whole || error.kind != ERROR_NONE) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    Text text = {0};
    json_print(hosts, false, &text);
    Json *copy = json_parse(text.data, text.length, ERROR_DATA, &error);
    spent_ns += clock_now_ns() - start_ns;
    printf("%.3f %.0f %zu\n", clock_seconds(spent_ns), host_peak_rss_bytes(), text.length);
    json_free(copy);
    json_free(hosts);
    text_free(&text);
    collector_destroy(collector);
    return EXIT_SUCCESS;
}
