/* From paths to a job: finds the files, tells their formats, and keeps bad and repeated ones out.
 */
#include "trace/reader.h"

#include "base/file.h"
#include "trace/scan.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { DEPTH_LIMIT = 16, SOURCE_LIMIT = 1 << 20 };

typedef struct {
    TracedJob *job;
    HashTable visited;      /* files and folders, by device and inode */
    HashTable fingerprints; /* of sources */
    StracePart *parts;      /* which own their paths */
    size_t part_count, part_capacity;
} TraceLoader;

/* A tracer that was killed leaves an empty file, which only its name gives away. */
static bool is_named_like_a_trace(const char *path)
{
    const char *name = path_name(path);
    const char *dot = strrchr(name, '.');
    return strstr(name, ".darshan") || strstr(name, ".pfw") || strstr(name, "strace") ||
           (dot && is_digit(dot[1]));
}

/* FOUND: in a folder, and not named by the user. */
static bool format_read(TracedJob *job, Input *input, bool found, Error *problem)
{
    size_t size;
    const char *head = input_head(input, &size);
    if (darshan_log_detect(head, size))
        return darshan_log_read(job, input, problem);
    if (darshan_text_detect(head))
        return darshan_text_read(job, input, problem);
    if (dftracer_detect(head))
        return dftracer_read(job, input, problem);
    if (strace_detect(head))
        return strace_read(job, input, problem);
    job_source(job)->stray = found && !is_named_like_a_trace(job_source(job)->path);
    if (starts_with(head, "% time"))
        return error_set(problem, ERROR_DATA, "strace's summary names no files; record without -c");
    return error_set(problem, ERROR_DATA, "%s",
                     size ? "not a trace of Darshan, DFTracer or strace" : "it is empty");
}

/* Keeps the last source, unless it had a PROBLEM or came before. Fails on what ends all loading. */
static bool source_end(TraceLoader *loader, const Error *problem, Error *error)
{
    TracedJob *job = loader->job;
    Source *source = job_source(job);
    if (job->failure)
        return error_set(error, ERROR_DATA, "%s: %s", source->path, job->failure);
    if (problem->kind == ERROR_INTERRUPTED)
        return error_set(error, ERROR_INTERRUPTED, "%s", problem->message);
    if (problem->kind) {
        job_discard_source(job);
        source->problem = strdup(problem->message);
        return source->problem || error_no_memory(error);
    }
    source->repeats = table_get(&loader->fingerprints, source->fingerprint);
    if (source->repeats != NO_INDEX)
        job_discard_source(job);
    else if (!table_put(&loader->fingerprints, source->fingerprint, source->log))
        return error_no_memory(error);
    return true;
}

/* Closes INPUT, which is NULL after a PROBLEM. */
static bool source_load(TraceLoader *loader, const char *name, Input *input, bool found,
                        Error *problem, Error *error)
{
    bool begun = job_begin_source(loader->job, name, error);
    if (begun && input && format_read(loader->job, input, found, problem))
        job_source(loader->job)->fingerprint = input_fingerprint(input);
    input_close(input);
    return begun && source_end(loader, problem, error);
}

static bool file_load(TraceLoader *loader, const char *path, bool regular, bool found, Error *error)
{
    Error problem = {0};
    Input *input = input_open(path, &problem);
    size_t size;
    StracePart part;
    if (!input || !regular || !strace_part_detect(input_head(input, &size), path, &part))
        return source_load(loader, path, input, found, &problem, error);
    input_close(input);
    if (!array_reserve(&loader->parts, &loader->part_capacity, loader->part_count + 1,
                       sizeof part) ||
        !(part.path = strdup(path)))
        return error_no_memory(error);
    loader->parts[loader->part_count++] = part;
    return true;
}

static bool path_load(TraceLoader *loader, const char *path, int depth, Error *error);

static int entry_is_shown(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool folder_load(TraceLoader *loader, const char *path, int depth, Error *error)
{
    struct dirent **entries;
    int count = scandir(path, &entries, entry_is_shown, versionsort);
    if (count < 0) {
        Error problem = {0};
        (void)error_system(&problem, errno, "cannot list it");
        return source_load(loader, path, NULL, true, &problem, error);
    }
    bool done = true;
    const char *slash = ends_with(path, strlen(path), "/") ? "" : "/";
    for (int i = 0; i < count; i++) {
        char *child = string_format("%s%s%s", path, slash, entries[i]->d_name);
        done =
            done && (child ? path_load(loader, child, depth + 1, error) : error_no_memory(error));
        free(child);
        free(entries[i]);
    }
    free(entries);
    return done;
}

static bool path_load(TraceLoader *loader, const char *path, int depth, Error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return depth ? file_load(loader, path, false, true, error)
                     : error_system(error, errno, "cannot read %s", path);
    uint64_t identity = hash_bytes(status.st_dev, &status.st_ino, sizeof status.st_ino);
    if (table_get(&loader->visited, identity) != NO_INDEX)
        return true;
    if (depth > DEPTH_LIMIT || loader->visited.count >= SOURCE_LIMIT)
        return error_set(error, ERROR_DATA,
                         "%s: too many files or folders; name the folder of one job's traces",
                         path);
    if (!table_put(&loader->visited, identity, 0))
        return error_no_memory(error);
    if (S_ISDIR(status.st_mode))
        return folder_load(loader, path, depth, error);
    /* A pipe that was only found in a folder might never end. */
    return (depth && !S_ISREG(status.st_mode)) ||
           file_load(loader, path, S_ISREG(status.st_mode), depth > 0, error);
}

/* The length of what a part's name shares with its log's other parts. */
static size_t stem_length(const StracePart *part)
{
    size_t end = strlen(part->path);
    end -= ends_with(part->path, end, ".gz") ? strlen(".gz") : 0;
    while (part->path[end - 1] != '.')
        end--;
    return end;
}

static void parts_swap(StracePart *a, StracePart *b)
{
    StracePart kept = *a;
    *a = *b;
    *b = kept;
}

/* A bad part takes the source's place as a skipped file, and the others are read again. */
static bool parts_load(TraceLoader *loader, StracePart *parts, size_t count, Error *error)
{
    TracedJob *job = loader->job;
    for (; count; count--) {
        Error problem = {0};
        size_t failed;
        if (!job_begin_source(job, "", error))
            return false;
        bool read = strace_parts_read(job, parts, count, &failed, &problem);
        char *name = read && count > 1
                         ? string_format("%.*s*", (int)stem_length(parts), parts->path)
                         : strdup(parts[failed].path);
        if (!name)
            return error_no_memory(error);
        free(job_source(job)->path);
        job_source(job)->path = name;
        if (!source_end(loader, &problem, error))
            return false;
        if (read)
            break;
        parts_swap(&parts[failed], &parts[count - 1]);
    }
    return true;
}

static bool part_groups_load(TraceLoader *loader, Error *error)
{
    StracePart *parts = loader->parts;
    for (size_t first = 0, end; first < loader->part_count; first = end) {
        size_t stem = stem_length(&parts[first]);
        end = first + 1;
        for (size_t i = end; i < loader->part_count; i++) {
            if (stem_length(&parts[i]) == stem && !memcmp(parts[i].path, parts[first].path, stem))
                parts_swap(&parts[i], &parts[end++]);
        }
        if (!parts_load(loader, parts + first, end - first, error))
            return false;
    }
    return true;
}

/* Darshan logs even a process that touches no file. From the others, no file at all means that
 * the calls were not recorded or not understood, and zeros would pass for a measurement. */
static bool calls_check(const TracedJob *job, Error *error)
{
    const Source *first = NULL;
    unsigned gaps = 0;
    for (const Source *source = job->sources; source < job->sources + job->source_count; source++) {
        if (source->problem)
            continue;
        if (job->use_count ||
            (source->format != SOURCE_STRACE && source->format != SOURCE_DFTRACER))
            return true;
        first = first ? first : source;
        gaps |= source->gaps;
    }
    if (!first)
        return true;
    const char *cause = first->format == SOURCE_STRACE
                            ? "record with strace -f -ttt -T -y -e trace=%file,%desc,%process"
                            : "record POSIX calls, with DFTRACER_INC_METADATA=1 and the dataset "
                              "under DFTRACER_DATA_DIR";
    if (gaps >> GAP_AGGREGATED & 1)
        cause = gap_message(GAP_AGGREGATED);
    return error_set(error, ERROR_DATA, "%s: no call on a named file could be read from it: %s",
                     first->path, cause);
}

static bool job_settle(TracedJob *job, const char *first_path, Error *error)
{
    size_t skipped = 0;
    for (size_t i = 0; i < job->source_count; i++)
        skipped += job->sources[i].problem != NULL;
    if (!job->source_count)
        return error_set(error, ERROR_DATA, "%s holds no files; name the job's traces", first_path);
    if (skipped == job->source_count) {
        (void)error_set(error, ERROR_DATA, "%s: %s", job->sources->path, job->sources->problem);
        if (skipped > 1)
            error_append(error, " (nor could any other of the %zu files be read)", skipped);
        return false;
    }
    if (!calls_check(job, error))
        return false;
    for (size_t i = 0; i < job->use_count; i++) {
        job->uses[i].file = job->names[job->uses[i].file].meaning;
        use_end_visit(&job->uses[i]);
    }
    darshan_reconcile(job);
    return !job->failure || error_set(error, ERROR_DATA, "%s", job->failure);
}

bool job_load(TracedJob *job, const char *const *paths, size_t count, Error *error)
{
    if (!count)
        return error_set(error, ERROR_USAGE, "name a trace, or a folder of traces");
    TraceLoader loader = {.job = job};
    bool done = true;
    for (size_t i = 0; done && i < count; i++)
        done = path_load(&loader, paths[i], 0, error);
    done = done && part_groups_load(&loader, error);
    for (size_t i = 0; i < loader.part_count; i++)
        free((char *)loader.parts[i].path);
    free(loader.parts);
    table_free(&loader.visited);
    table_free(&loader.fingerprints);
    return done && job_settle(job, paths[0], error);
}

bool job_load_memory(TracedJob *job, const char *name, const void *data, size_t size, Error *error)
{
    TraceLoader loader = {.job = job};
    Error problem = {0};
    bool done =
        source_load(&loader, name, input_open_memory(data, size, &problem), false, &problem, error);
    table_free(&loader.fingerprints);
    return done && job_settle(job, name, error);
}
