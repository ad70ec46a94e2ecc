/* The text of darshan-parser and of darshan-dxt-parser, which share their header. */
#include "trace/darshan.h"

#include "trace/scan.h"

#include <stdio.h>
#include <stdlib.h>

#define FIRST_LINE "# darshan log version:"
#define CUT_SHORT "the text is cut short; run the parser again"

typedef struct {
    TracedJob *job;
    DarshanHeader header;
    bool begun, has_counters, has_dxt, has_banner;
    bool module_due; /* the header lists one that follows POSIX, and its banner has not come */
    PosixRecord record;
    uint32_t file;      /* of the record or the DXT block */
    size_t rows;        /* of the record so far */
    size_t record_rows; /* of the one before */
    bool record_timed;
    uint32_t process;
    int64_t segments_due;
} DarshanParser;

/* Each step returns the cause of its failure, or NULL. */

bool darshan_text_detect(const char *head)
{
    /* The parser may open with warnings. */
    while ((*head == '#' || *head == '\r' || *head == '\n') && !starts_with(head, FIRST_LINE)) {
        head = strchrnul(head, '\n');
        scan_word(&head, "\n");
    }
    return starts_with(head, FIRST_LINE);
}

static const char *header_end(DarshanParser *parser)
{
    if (parser->begun)
        return NULL;
    parser->begun = true;
    parser->header.start = (double)parser->header.start_second;
    return darshan_begin(parser->job, &parser->header) ? NULL : "the header lacks a sound nprocs";
}

static const char *record_end(DarshanParser *parser)
{
    if (!parser->rows)
        return NULL;
    if (!parser->record_timed || (parser->record_rows && parser->rows != parser->record_rows))
        return "a record lacks counters, so " CUT_SHORT;
    bool sound = darshan_add_record(parser->job, &parser->header, &parser->record, parser->file);
    parser->record_rows = parser->rows;
    parser->rows = 0;
    parser->record_timed = false;
    parser->record = (PosixRecord){0};
    return sound ? NULL : "the record before it holds impossible values";
}

typedef struct {
    const char *name;
    size_t length, place;
} DarshanCounter;

#define COUNTER(name, place)                                                                       \
    {                                                                                              \
        name "\t", sizeof(name), place                                                             \
    }

/* By name, since other versions of Darshan print other counters among these. */
static const DarshanCounter counters[] = {
    COUNTER("OPENS", POSIX_OPENS),
    COUNTER("READS", POSIX_READS),
    COUNTER("WRITES", POSIX_WRITES),
    COUNTER("STATS", POSIX_STATS),
    COUNTER("MMAPS", POSIX_MMAPS),
    COUNTER("BYTES_READ", POSIX_BYTES_READ),
    COUNTER("BYTES_WRITTEN", POSIX_BYTES_WRITTEN),
    COUNTER("MAX_BYTE_READ", POSIX_MAX_BYTE_READ),
    COUNTER("CONSEC_READS", POSIX_CONSEC_READS),
    COUNTER("SIZE_READ_0_100", POSIX_SIZE_READ),
    COUNTER("SIZE_READ_100_1K", POSIX_SIZE_READ + 1),
    COUNTER("SIZE_READ_1K_10K", POSIX_SIZE_READ + 2),
    COUNTER("SIZE_READ_10K_100K", POSIX_SIZE_READ + 3),
    COUNTER("SIZE_READ_100K_1M", POSIX_SIZE_READ + 4),
    COUNTER("SIZE_READ_1M_4M", POSIX_SIZE_READ + 5),
    COUNTER("SIZE_READ_4M_10M", POSIX_SIZE_READ + 6),
    COUNTER("SIZE_READ_10M_100M", POSIX_SIZE_READ + 7),
    COUNTER("SIZE_READ_100M_1G", POSIX_SIZE_READ + 8),
    COUNTER("SIZE_READ_1G_PLUS", POSIX_SIZE_READ + 9),
    COUNTER("ACCESS1_ACCESS", POSIX_ACCESS),
    COUNTER("ACCESS2_ACCESS", POSIX_ACCESS + 1),
    COUNTER("ACCESS3_ACCESS", POSIX_ACCESS + 2),
    COUNTER("ACCESS4_ACCESS", POSIX_ACCESS + 3),
    COUNTER("ACCESS1_COUNT", POSIX_ACCESS_COUNT),
    COUNTER("ACCESS2_COUNT", POSIX_ACCESS_COUNT + 1),
    COUNTER("ACCESS3_COUNT", POSIX_ACCESS_COUNT + 2),
    COUNTER("ACCESS4_COUNT", POSIX_ACCESS_COUNT + 3),
    COUNTER("F_READ_START_TIMESTAMP", POSIX_COUNTERS + POSIX_READ_START),
    COUNTER("F_WRITE_START_TIMESTAMP", POSIX_COUNTERS + POSIX_WRITE_START),
    COUNTER("F_READ_END_TIMESTAMP", POSIX_COUNTERS + POSIX_READ_END),
    COUNTER("F_WRITE_END_TIMESTAMP", POSIX_COUNTERS + POSIX_WRITE_END),
    COUNTER("F_READ_TIME", POSIX_COUNTERS + POSIX_READ_TIME),
    COUNTER("F_WRITE_TIME", POSIX_COUNTERS + POSIX_WRITE_TIME),
    COUNTER("F_META_TIME", POSIX_COUNTERS + POSIX_META_TIME),
};

static bool counter_take(DarshanParser *parser, const char *name, const char *value)
{
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        size_t place = counters[i].place;
        if (counters[i].length != (size_t)(value - name) ||
            memcmp(name, counters[i].name, counters[i].length) != 0)
            continue;
        parser->record_timed |= place == POSIX_COUNTERS + POSIX_META_TIME;
        bool taken = place < POSIX_COUNTERS
                         ? scan_integer(&value, &parser->record.counters[place])
                         : scan_decimal(&value, &parser->record.times[place - POSIX_COUNTERS]);
        bool may_be_junk = place >= POSIX_ACCESS && place < POSIX_ACCESS_COUNT + POSIX_ACCESSES;
        return (taken && *value == '\t') || may_be_junk;
    }
    return true;
}

static const char *column_next(const char *at)
{
    at = at ? strchr(at, '\t') : NULL;
    return at ? at + 1 : NULL;
}

/* After the module: rank, record id, counter, value, file, mount point and type. */
static const char *counter_row_take(DarshanParser *parser, const char *at)
{
    const char *name = column_next(column_next(at));
    const char *value = column_next(name);
    const char *path = column_next(value);
    const char *mount = column_next(path);
    int64_t rank;
    if (!mount || !scan_integer(&at, &rank) || !scan_word(&name, "POSIX_"))
        return "not a row of darshan-parser";
    if (starts_with(name, "OPENS\t")) {
        const char *cause = parser->begun ? record_end(parser) : header_end(parser);
        if (cause)
            return cause;
        parser->record.rank = rank;
        parser->file = job_name(parser->job, path, (size_t)(mount - 1 - path));
    } else if (!parser->rows) {
        return "a record does not begin with POSIX_OPENS; pass the parser's text unfiltered";
    }
    parser->rows++;
    parser->has_counters = true;
    return counter_take(parser, name, value) ? NULL : "the counter's value is not a number";
}

/* After the module: rank, direction, number, offset, length, start, end, perhaps OSTs and thread.
 */
static const char *segment_row_take(DarshanParser *parser, const char *at)
{
    int64_t number;
    DxtSegment segment;
    bool ranked = scan_integer(&at, &number);
    scan_blanks(&at);
    bool write = scan_word(&at, "write");
    if (!ranked || !(write || scan_word(&at, "read")) || !scan_integer(&at, &number) ||
        !scan_integer(&at, &segment.offset) || !scan_integer(&at, &segment.length) ||
        !scan_decimal(&at, &segment.start) || !scan_decimal(&at, &segment.end))
        return "not a row of darshan-dxt-parser";
    if (parser->segments_due-- <= 0)
        return "more rows than the block's read_count and write_count";
    const char *targets_end = strrchr(at, ']');
    const char *after_targets = targets_end ? targets_end + 1 : at;
    int64_t thread = -1;
    if (!scan_integer(&at, &thread))
        scan_integer(&after_targets, &thread);
    Use *use = job_use(parser->job, parser->process, parser->file);
    bool sound = darshan_add_segment(parser->job, &parser->header, use, write, &segment, thread);
    return sound ? NULL : "the row holds impossible values";
}

static const char *block_line_take(DarshanParser *parser, const char *at)
{
    TracedJob *job = parser->job;
    int64_t number;
    int64_t reads;
    if (scan_word(&at, "file_id: ") && (at = strstr(at, "file_name: "))) {
        scan_word(&at, "file_name: ");
        parser->file = job_name(job, at, strlen(at));
        return parser->segments_due ? "the block before it lacks rows" : header_end(parser);
    }
    if (at && scan_word(&at, "rank:") && scan_integer(&at, &number)) {
        parser->process = darshan_process(job, &parser->header, number);
        if (parser->process != NO_INDEX && scan_word(&at, ", hostname: "))
            job->processes[parser->process].host = job_name(job, at, strlen(at));
    } else if (at && scan_word(&at, "write_count:") && scan_integer(&at, &number) &&
               scan_word(&at, ", read_count:") && scan_integer(&at, &reads)) {
        parser->segments_due = number + reads;
    }
    return NULL;
}

/* The modules that every darshan-parser can print, and prints after POSIX. */
static bool module_follows_posix(const char *at)
{
    return starts_with(at, "MPI-IO module") || starts_with(at, "LUSTRE module") ||
           starts_with(at, "STDIO module") || starts_with(at, "HEATMAP module");
}

static void header_line_take(DarshanParser *parser, const char *at)
{
    parser->module_due |= module_follows_posix(at);
    DarshanHeader *header = &parser->header;
    const struct {
        const char *label;
        int64_t *value;
    } fields[] = {{"jobid:", &header->job_id},
                  {"nprocs:", &header->ranks},
                  {"start_time:", &header->start_second},
                  {"end_time:", &header->end_second},
                  {"job data:", &header->job_bytes},
                  {"record table:", &header->name_bytes},
                  {"POSIX module:", &header->posix_bytes}};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (scan_word(&at, fields[i].label))
            scan_integer(&at, fields[i].value);
    }
    Source *source = job_source(parser->job);
    if (scan_word(&at, "run time:"))
        scan_decimal(&at, &header->seconds);
    else if (scan_word(&at, "exe: "))
        snprintf(source->command, sizeof source->command, "%s", at);
}

static const char *comment_take(DarshanParser *parser, const char *at)
{
    if (scan_word(&at, "DXT, "))
        return parser->has_dxt ? block_line_take(parser, at) : NULL;
    if (strstr(at, "module contains incomplete data")) {
        if (starts_with(at, "*ERROR*"))
            return "the parser stopped at incomplete data; run it with --show-incomplete";
        if (strstr(at, " POSIX "))
            job_source(parser->job)->gaps |= 1U << GAP_RECORDS;
        if (strstr(at, " DXT_POSIX "))
            job_source(parser->job)->gaps |= 1U << GAP_SEGMENTS;
    } else if (ends_with(at, strlen(at), " module data")) {
        parser->has_dxt = starts_with(at, "DXT_POSIX ");
        parser->has_banner |= parser->has_dxt;
        parser->module_due &= !module_follows_posix(at);
        return parser->segments_due ? "the block before it lacks rows" : NULL;
    } else if (!parser->begun) {
        header_line_take(parser, at);
    } else if (starts_with(at, "darshan log version:")) {
        return "a second log begins; give each log's text a file of its own";
    }
    return NULL;
}

static const char *line_take(DarshanParser *parser, const char *at)
{
    if (scan_word(&at, "POSIX\t"))
        return counter_row_take(parser, at);
    if (scan_word(&at, "# "))
        return comment_take(parser, at);
    if (starts_with(at, "total_POSIX_") && !parser->has_counters)
        return "totals name no files; run darshan-parser without --total";
    scan_blanks(&at);
    return scan_word(&at, "X_POSIX") ? segment_row_take(parser, at) : NULL;
}

static const char *text_end(DarshanParser *parser)
{
    if (parser->segments_due)
        return "the last block lacks rows, so " CUT_SHORT;
    if (!parser->header.job_bytes && !parser->begun)
        return CUT_SHORT;
    if (parser->header.posix_bytes && !parser->has_counters && !parser->begun)
        return "it holds no records: it is cut short, or DXT was off (DXT_ENABLE_IO_TRACE=1)";
    if (parser->has_counters && parser->module_due)
        job_source(parser->job)->gaps |= 1U << GAP_NO_END;
    return parser->begun ? record_end(parser) : header_end(parser);
}

bool darshan_text_read(TracedJob *job, Input *input, Error *error)
{
    DarshanParser parser = {.job = job, .file = NO_INDEX, .process = NO_INDEX};
    const char *cause = NULL;
    size_t length;
    for (const char *line; !cause && !job->failure && (line = input_line(input, &length, error));)
        cause = input_line_ended(input) ? line_take(&parser, line) : CUT_SHORT;
    if (error->kind)
        return false;
    if (!cause)
        cause = text_end(&parser);
    job_source(job)->format = parser.has_banner ? SOURCE_DXT_TEXT : SOURCE_DARSHAN_TEXT;
    job_source(job)->clock = CLOCK_SECONDS;
    return !cause || input_fail(input, cause, error);
}
