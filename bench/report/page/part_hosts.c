#include "report/page/parts.h"

static const Field host_fields[] = {
    {"Host", "name", AS_TEXT},
    {"Duration", "summary.seconds", AS_SECONDS},
    {"Cached at the start", "cache.resident_share_at_start", AS_PERCENT},
    SUMMARY_FIELDS("summary."),
    {0},
};

static const Field rank_fields[] = {
    {"Rank", "rank", AS_COUNT},
    {"Host", "host", AS_TEXT},
    {"Duration", "seconds", AS_SECONDS},
    {"p99 read", "p99_read_seconds", AS_SECONDS},
    {"GPUs waiting", "stall_share", AS_PERCENT},
    {"Images/s", "images_per_second", AS_NUMBER},
    {"Read", "bytes_per_second", AS_BYTE_RATE},
    {"From cache", "cache_hit_ratio", AS_PERCENT},
    {"Bottleneck", "bottleneck", AS_BOTTLENECK},
    {"Status", "status", AS_TEXT},
    {0},
};

/* Marks ROW with the ids of the findings whose PATH holds NUMBER. */
static void row_mark(Json *row, const Json *run, const char *path, double number)
{
    Text mark = {0};
    JSON_FOR_EACH (finding, json_get(run, "findings")) {
        bool named = json_number(finding, path) == number;
        JSON_FOR_EACH (each, json_get(finding, path))
            named = named || json_number(each, "") == number;
        if (named)
            text_format(&mark, "%s%s", mark.length ? ", " : "", json_string(finding, "id", ""));
    }
    json_put_string(row, "mark", mark.data);
    text_free(&mark);
}

void part_add_hosts(Json *outline, const Json *run)
{
    Json *hosts = json_copy(json_get(run, "hosts"));
    Json *ranks = json_new_array();
    double index = 0;
    JSON_FOR_EACH (host, hosts) {
        row_mark(host, run, "host", index++);
        JSON_FOR_EACH (rank, json_get(host, "ranks")) {
            Json *row = json_put(ranks, NULL, json_copy(rank));
            json_put_string(row, "host", json_string(host, "name", NULL));
            json_put_number(row, "stall_share",
                            json_number(rank, "stall_seconds") / json_number(rank, "seconds"));
            row_mark(row, run, "evidence.rank", json_number(rank, "rank"));
        }
    }
    outline_text(outline, BLOCK_HEADING, "Hosts");
    if (json_length(hosts) > 1)
        outline_table(outline, "Each host", host_fields, hosts);
    if (json_length(ranks) > 1)
        outline_table(outline, "Each rank", rank_fields, ranks);
    json_free(ranks);
    json_free(hosts);
}
