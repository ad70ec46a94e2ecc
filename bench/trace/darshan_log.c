/* Darshan's binary log, format 3.41: a header, then regions that are each a run of zlib streams. */
#include "trace/darshan.h"

#include "base/units.h"
#include "format/inflate.h"

#include <stdio.h>
#include <string.h>

#define USE_TEXT "; pass the text of `darshan-parser --show-incomplete` and darshan-dxt-parser"

enum { MAGIC = 6567223, MODULES = 64, MODULE_POSIX = 1, MODULE_DXT = 10 };
enum { POSIX_VERSION = 4, DXT_VERSION = 1, STORED_ZLIB = 0, STORED_PLAIN = 2 };

typedef struct {
    uint64_t offset, size;
} Extent;

typedef struct {
    char version[8];
    uint64_t magic;
    uint8_t compression, padding[7];
    uint64_t partial;
    Extent names, modules[MODULES];
    uint32_t versions[MODULES];
} FileHeader;

typedef struct {
    int64_t user, start_second, start_ns, end_second, end_ns, ranks, job_id;
    char metadata[1024];
} JobRecord;

typedef struct {
    uint64_t id;
    int64_t rank, shared;
    char host[64];
    uint64_t writes, reads;
} DxtRecord;

_Static_assert(sizeof(FileHeader) == 1328 && sizeof(PosixRecord) == 704, "Darshan's layout");

typedef struct {
    Job *job;
    Error *error;
    const uint8_t *data;
    FileHeader file;
    DarshanHeader header;
    Table names;
    Inflater *inflater;
    Extent left; /* of the region being read */
    size_t start, end;
    uint8_t plain[16 << 10];
} Log;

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

static bool region_read(Log *log, const char *title, Extent extent, bool (*take_record)(Log *))
{
    if (!extent.size)
        return true;
    log->left = extent;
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
    JobRecord record;
    if (!region_take(log, &record, sizeof record))
        return false;
    DarshanHeader *header = &log->header;
    header->job_id = record.job_id;
    header->ranks = record.ranks;
    header->start_second = record.start_second;
    header->end_second = record.end_second;
    header->start = (double)record.start_second + (double)record.start_ns / 1e9;
    header->seconds = (double)record.end_second + (double)record.end_ns / 1e9 - header->start;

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
    if (!region_take(log, &id, sizeof id))
        return false;
    for (char letter = 1; letter;) {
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

static bool posix_record_take(Log *log)
{
    PosixRecord record;
    return region_take(log, &record, sizeof record) &&
           darshan_add_record(log->job, &log->header, &record, file_find(log, record.id));
}

static bool segments_take(Log *log, Use *use, bool write, uint64_t count)
{
    for (DxtSegment segment; count; count--) {
        if (!region_take(log, &segment, sizeof segment) ||
            !darshan_add_segment(log->job, &log->header, use, write, &segment, -1))
            return false;
    }
    return true;
}

static bool dxt_record_take(Log *log)
{
    DxtRecord record;
    if (!region_take(log, &record, sizeof record))
        return false;
    Job *job = log->job;
    Use *use =
        job_use(job, darshan_process(job, &log->header, record.rank), file_find(log, record.id));
    if (!use)
        return false;
    job->processes[use->process].host = job_name(job, record.host, sizeof record.host);
    return segments_take(log, use, true, record.writes) &&
           segments_take(log, use, false, record.reads);
}

static bool header_check(FileHeader *file, const uint8_t *data, size_t size, Error *error)
{
    memcpy(file, data, MIN(size, sizeof *file));
    if (strncmp(file->version, "3.41", sizeof file->version) != 0)
        return error_set(error, ERROR_DATA, "a Darshan log of format %.8s, not 3.41" USE_TEXT,
                         file->version);
    if (size < sizeof *file)
        return error_set(error, ERROR_DATA, "cut short inside Darshan's header; copy it again");
    if (file->magic != MAGIC)
        return error_set(error, ERROR_DATA, "a Darshan log of the other byte order" USE_TEXT);
    if (file->compression != STORED_ZLIB && file->compression != STORED_PLAIN)
        return error_set(error, ERROR_DATA, "a Darshan log not compressed with zlib" USE_TEXT);
    if (file->modules[MODULE_POSIX].size && file->versions[MODULE_POSIX] != POSIX_VERSION)
        return error_set(error, ERROR_DATA, "Darshan's POSIX records are of version %u" USE_TEXT,
                         file->versions[MODULE_POSIX]);
    for (size_t i = 0; i <= MODULES; i++) {
        Extent extent = i < MODULES ? file->modules[i] : file->names;
        if ((extent.size || i == MODULES) &&
            (extent.offset > size || extent.size > size - extent.offset))
            return error_set(error, ERROR_DATA,
                             "cut short: a region lies past its end at byte %zu; copy it again",
                             size);
    }
    return file->names.offset > sizeof *file ||
           error_set(error, ERROR_DATA, "Darshan did not finish writing it");
}

static bool regions_read(Log *log)
{
    const FileHeader *file = &log->file;
    Extent job = {sizeof *file, file->names.offset - sizeof *file};
    Extent dxt = file->modules[MODULE_DXT];
    log->header.job_bytes = (int64_t)job.size;
    log->header.name_bytes = (int64_t)file->names.size;
    log->header.posix_bytes = (int64_t)file->modules[MODULE_POSIX].size;
    Source *source = job_source(log->job);
    if (file->partial >> MODULE_POSIX & 1)
        source->gaps |= 1U << GAP_RECORDS;
    if (file->partial >> MODULE_DXT & 1)
        source->gaps |= 1U << GAP_SEGMENTS;
    if (dxt.size && file->versions[MODULE_DXT] != DXT_VERSION) {
        source->gaps |= 1U << GAP_DXT_VERSION;
        dxt.size = 0;
    }
    return region_read(log, "job", job, job_record_take) &&
           region_read(log, "name", file->names, name_take) &&
           region_read(log, "POSIX", file->modules[MODULE_POSIX], posix_record_take) &&
           region_read(log, "DXT", dxt, dxt_record_take);
}

bool darshan_log_read(Job *job, Input *input, Error *error)
{
    size_t size;
    Log log = {.job = job, .error = error, .data = input_rest(input, 2 * GIB, &size, error)};
    job_source(job)->format = SOURCE_DARSHAN;
    if (!log.data || !header_check(&log.file, log.data, size, error))
        return false;
    log.inflater = inflater_create(error);
    if (!log.inflater)
        return false;
    bool done = regions_read(&log);
    inflater_destroy(log.inflater);
    table_free(&log.names);
    return done;
}
