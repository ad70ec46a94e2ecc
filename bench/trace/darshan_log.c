/* Darshan's binary log, formats 3.00 to 3.41, in either byte order: a header, then regions that are
 * each a run of zlib streams. */
#include "trace/darshan.h"

#include "base/units.h"
#include "format/inflate.h"

#include <stdio.h>
#include <string.h>

#define USE_TEXT "; pass the text of `darshan-parser --show-incomplete` and darshan-dxt-parser"

enum { MAGIC = 6567223, MODULES_MOST = 64, MODULE_POSIX = 1, METADATA_BYTES = 1024 };
enum { POSIX_VERSION = 4, DXT_VERSION = 1, STORED_ZLIB = 0, STORED_PLAIN = 2 };

typedef struct {
    const char *name;
    size_t modules;
    size_t dxt_module; /* it moved up as modules were put before it */
    bool nanoseconds;  /* in the job's times; the header's flags then have 64 bits */
    bool counted_names;
} LogVersion;

static const LogVersion log_versions[] = {
    {"3.41", 64, 10, true, false}, {"3.21", 16, 9, false, false}, {"3.20", 16, 9, false, false},
    {"3.10", 16, 8, false, false}, {"3.00", 16, 8, false, true},
};

typedef struct {
    uint64_t offset, size;
} LogRegion;

typedef struct {
    const LogVersion *version;
    bool swapped;
    uint8_t compression;
    uint64_t partial;
    LogRegion job, names, modules[MODULES_MOST];
    uint32_t versions[MODULES_MOST];
} FileHeader;

_Static_assert(sizeof(PosixRecord) == 704, "Darshan's layout");

typedef struct {
    TracedJob *job;
    Error *error;
    const uint8_t *data;
    FileHeader file;
    DarshanHeader header;
    HashTable names;
    Inflater *inflater;
    LogRegion left; /* of the region being read */
    size_t start, end;
    uint8_t plain[16 << 10];
} Log;

/* Turns SIZE bytes of numbers, each of WIDTH bytes, to this machine's byte order. */
static void numbers_order(const FileHeader *file, void *numbers, size_t size, size_t width)
{
    for (uint8_t *at = numbers; file->swapped && at < (uint8_t *)numbers + size; at += width) {
        for (size_t i = 0; i < width / 2; i++) {
            uint8_t kept = at[i];
            at[i] = at[width - 1 - i];
            at[width - 1 - i] = kept;
        }
    }
}

bool darshan_log_detect(const char *head, size_t size)
{
    uint64_t magic = 0;
    if (size >= 2 * sizeof magic)
        memcpy(&magic, head + sizeof magic, sizeof magic);
    return magic == MAGIC || __builtin_bswap64(magic) == MAGIC;
}

/* False at the region's end, and on failure. */
static bool region_has_more(Log *log)
{
    while (log->start == log->end && !log->error->kind) {
        const uint8_t *in = log->data + log->left.offset;
        size_t consumed = MIN(log->left.size, sizeof log->plain);
        log->start = 0;
        log->end = consumed;
        if (log->file.compression == STORED_PLAIN)
            memcpy(log->plain, in, consumed);
        else if (!inflater_run(log->inflater, in, log->left.size, &consumed, log->plain,
                               sizeof log->plain, &log->end, log->error))
            return false;
        log->left.offset += consumed;
        log->left.size -= consumed;
        if (!consumed && !log->end) {
            if (log->file.compression == STORED_ZLIB)
                inflater_finish(log->inflater, log->error);
            return false;
        }
    }
    return !log->error->kind;
}

static bool region_take(Log *log, void *into, size_t size)
{
    for (uint8_t *out = into; size;) {
        if (!region_has_more(log))
            return error_set(log->error, ERROR_DATA, "it ends inside a record");
        size_t part = MIN(size, log->end - log->start);
        memcpy(out, log->plain + log->start, part);
        log->start += part;
        out += part;
        size -= part;
    }
    return true;
}

/* Integers and doubles of 64 bits. */
static bool words_take(Log *log, void *into, size_t size)
{
    if (!region_take(log, into, size))
        return false;
    numbers_order(&log->file, into, size, sizeof(uint64_t));
    return true;
}

static bool region_read(Log *log, const char *title, LogRegion region, bool (*take_record)(Log *))
{
    if (!region.size)
        return true;
    log->left = region;
    log->start = log->end = 0;
    inflater_begin(log->inflater, COMPRESSION_ZLIB);
    while (region_has_more(log) && !log->job->failure) {
        if (!take_record(log))
            (void)error_set(log->error, ERROR_DATA, "a record holds impossible values");
    }
    return !log->error->kind || error_wrap(log->error, "the %s region is damaged", title);
}

static bool job_record_take(Log *log)
{
    DarshanHeader *header = &log->header;
    int64_t user;
    int64_t start_ns = 0;
    int64_t end_ns = 1000000000; /* as darshan-parser rounds a run of whole seconds */
    int64_t *fields[] = {&user,   &header->start_second, &start_ns,      &header->end_second,
                         &end_ns, &header->ranks,        &header->job_id};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        bool absent =
            !log->file.version->nanoseconds && (fields[i] == &start_ns || fields[i] == &end_ns);
        if (!absent && !words_take(log, fields[i], sizeof *fields[i]))
            return false;
    }
    if (!region_take(log, (char[METADATA_BYTES]){0}, METADATA_BYTES))
        return false;
    header->start = (double)header->start_second + (double)start_ns / 1e9;
    header->seconds = (double)header->end_second + (double)end_ns / 1e9 - header->start;

    /* The command follows, and then the mounts, a line each. */
    Source *source = job_source(log->job);
    for (size_t length = 0; region_has_more(log); log->start++) {
        if (length < sizeof source->command - 1)
            source->command[length++] = (char)log->plain[log->start];
    }
    source->command[strcspn(source->command, "\n")] = '\0';
    return darshan_begin(log->job, header);
}

static bool name_take(Log *log)
{
    uint64_t id;
    char name[JOB_NAME_LIMIT];
    size_t length = 0;
    uint32_t left = UINT32_MAX;
    if (!words_take(log, &id, sizeof id) ||
        (log->file.version->counted_names && !region_take(log, &left, sizeof left)))
        return false;
    numbers_order(&log->file, &left, sizeof left, sizeof left);
    for (char letter = 1; letter && left; left--) {
        if (!region_take(log, &letter, 1))
            return false;
        if (length < sizeof name)
            name[length++] = letter;
    }
    uint32_t file = job_name(log->job, name, length);
    return file != NO_INDEX && job_allocated(log->job, table_put(&log->names, id, file));
}

/* A log that ran out of room for names keeps records without one. */
static uint32_t file_find(Log *log, uint64_t id)
{
    uint32_t file = table_get(&log->names, id);
    if (file != NO_INDEX)
        return file;
    char name[48];
    snprintf(name, sizeof name, "unnamed record %llu", (unsigned long long)id);
    job_source(log->job)->gaps |= 1U << GAP_RECORDS;
    return job_name(log->job, name, sizeof name);
}

/* Each version of the record lacks some of today's counters and times. */
static bool posix_record_take(Log *log)
{
    uint32_t version = log->file.versions[MODULE_POSIX];
    PosixRecord record = {0};
    int64_t stdio[4] = {0};
    const struct {
        void *into;
        size_t words;
    } parts[] = {
        {&record, 3},
        {record.counters + 1, version >= 4 ? 2 : 0}, /* fileno and dup */
        {record.counters + 3, 5},
        {stdio, version == 1 ? COUNT_OF(stdio) : 0},
        {record.counters + 8, 2},
        {record.counters + 10, version >= 4 ? 3 : 0}, /* renames */
        {record.counters + 13, POSIX_COUNTERS - 13},
        {record.times, 3},
        {record.times + 3, version >= 3 ? 2 : 0}, /* a close's start and an open's end */
        {record.times + 5, POSIX_TIMES - 5},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!words_take(log, parts[i].into, parts[i].words * sizeof(uint64_t)))
            return false;
    }
    /* darshan-parser too leaves out a record that mixes fread's bytes with read's. */
    return stdio[0] > 0 ||
           darshan_add_record(log->job, &log->header, &record, file_find(log, record.id));
}

static bool segments_take(Log *log, Use *use, bool write, uint64_t count)
{
    for (DxtSegment segment; count; count--) {
        if (!words_take(log, &segment, sizeof segment) ||
            !darshan_add_segment(log->job, &log->header, use, write, &segment, -1))
            return false;
    }
    return true;
}

static bool dxt_record_take(Log *log)
{
    struct {
        uint64_t id;
        int64_t rank, shared;
    } record;
    char host[64];
    uint64_t counts[2]; /* of writes and of reads */
    if (!words_take(log, &record, sizeof record) || !region_take(log, host, sizeof host) ||
        !words_take(log, counts, sizeof counts))
        return false;
    TracedJob *job = log->job;
    Use *use =
        job_use(job, darshan_process(job, &log->header, record.rank), file_find(log, record.id));
    if (!use)
        return false;
    job->processes[use->process].host = job_name(job, host, sizeof host);
    return segments_take(log, use, true, counts[0]) && segments_take(log, use, false, counts[1]);
}

static const uint8_t *field_take(const FileHeader *file, const uint8_t *at, void *into, size_t size,
                                 size_t width)
{
    numbers_order(file, memcpy(into, at, size), size, width);
    return at + size;
}

/* DATA begins with the version's text and the magic number, as darshan_log_detect saw. */
static bool header_parse(FileHeader *file, const uint8_t *data, size_t size, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(log_versions); i++) {
        if (strncmp((const char *)data, log_versions[i].name, 8) == 0)
            file->version = &log_versions[i];
    }
    if (!file->version)
        return error_set(error, ERROR_DATA,
                         "a Darshan log of format %.8s, not one of 3.00 to 3.41" USE_TEXT, data);
    size_t modules = file->version->modules;
    size_t names_at = file->version->nanoseconds ? 32 : 24;
    file->job.offset = names_at + (modules + 1) * sizeof(LogRegion) + modules * sizeof(uint32_t);
    if (size < file->job.offset)
        return error_set(error, ERROR_DATA, "cut short inside Darshan's header; copy it again");
    file->swapped = memcmp(data + 8, &(uint64_t){MAGIC}, 8) != 0;
    file->compression = data[16];
    uint32_t partial;
    field_take(file, data + 20, &partial, 4, 4);
    file->partial = partial;
    if (file->version->nanoseconds)
        field_take(file, data + 24, &file->partial, 8, 8);
    const uint8_t *at = field_take(file, data + names_at, &file->names, sizeof(LogRegion), 8);
    at = field_take(file, at, file->modules, modules * sizeof(LogRegion), 8);
    field_take(file, at, file->versions, modules * sizeof(uint32_t), 4);
    file->job.size = file->names.offset - file->job.offset;
    return true;
}

static bool header_check(const FileHeader *file, size_t size, Error *error)
{
    if (file->compression != STORED_ZLIB && file->compression != STORED_PLAIN)
        return error_set(error, ERROR_DATA, "a Darshan log not compressed with zlib" USE_TEXT);
    uint32_t version = file->versions[MODULE_POSIX];
    if (file->modules[MODULE_POSIX].size && (version < 1 || version > POSIX_VERSION))
        return error_set(error, ERROR_DATA, "Darshan's POSIX records are of version %u" USE_TEXT,
                         version);
    for (size_t i = 0; i <= MODULES_MOST; i++) {
        LogRegion region = i < MODULES_MOST ? file->modules[i] : file->names;
        if ((region.size || i == MODULES_MOST) &&
            (region.offset > size || region.size > size - region.offset))
            return error_set(error, ERROR_DATA,
                             "cut short: a region lies past its end at byte %zu; copy it again",
                             size);
    }
    return file->names.offset > file->job.offset ||
           error_set(error, ERROR_DATA, "Darshan did not finish writing it");
}

static bool regions_read(Log *log)
{
    const FileHeader *file = &log->file;
    size_t dxt_module = file->version->dxt_module;
    LogRegion dxt = file->modules[dxt_module];
    log->header.job_bytes = (int64_t)file->job.size;
    log->header.name_bytes = (int64_t)file->names.size;
    log->header.posix_bytes = (int64_t)file->modules[MODULE_POSIX].size;
    Source *source = job_source(log->job);
    source->clock = file->version->nanoseconds ? CLOCK_EXACT : CLOCK_SECONDS;
    if (file->partial >> MODULE_POSIX & 1)
        source->gaps |= 1U << GAP_RECORDS;
    if (file->partial >> dxt_module & 1)
        source->gaps |= 1U << GAP_SEGMENTS;
    if (dxt.size && file->versions[dxt_module] != DXT_VERSION) {
        source->gaps |= 1U << GAP_DXT_VERSION;
        dxt.size = 0;
    }
    return region_read(log, "job", file->job, job_record_take) &&
           region_read(log, "name", file->names, name_take) &&
           region_read(log, "POSIX", file->modules[MODULE_POSIX], posix_record_take) &&
           region_read(log, "DXT", dxt, dxt_record_take);
}

bool darshan_log_read(TracedJob *job, Input *input, Error *error)
{
    size_t size;
    Log log = {.job = job, .error = error, .data = input_rest(input, 2 * GIB, &size, error)};
    job_source(job)->format = SOURCE_DARSHAN;
    if (!log.data || !header_parse(&log.file, log.data, size, error) ||
        !header_check(&log.file, size, error))
        return false;
    log.inflater = inflater_create(error);
    if (!log.inflater)
        return false;
    bool done = regions_read(&log);
    inflater_destroy(log.inflater);
    table_free(&log.names);
    return done;
}
