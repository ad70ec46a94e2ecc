/* Telling the dataset from everything else that a job touches. */
#include "trace/view.h"

#include "base/file.h"
#include "base/units.h"
#include "trace/scan.h"

#include <fnmatch.h>
#include <stdlib.h>

enum { MANY_FILES = 8, LARGE_WRITE_BYTES = 16 << 20, SMALL_TEXT_BYTES = 1 << 20 };

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

const char *class_name(FileClass class)
{
    static const char *const names[CLASS_COUNT] = {"dataset", "imports",     "libraries", "system",
                                                   "logs",    "checkpoints", "excluded",  "other"};
    return names[class];
}

static bool has_any(const char *text, const char *const *parts)
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts != NULL;
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !starts_with(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

static bool is_any(const char *text, const char *const *words)
{
    while (*words && strcmp(text, *words) != 0)
        words++;
    return *words != NULL;
}

/* Empty for what only looks like one, as in train.tfrecord-00000-of-00016. */
static const char *extension_of(const char *path)
{
    const char *dot = strrchr(path_name(path), '.');
    return dot && strlen(dot) <= 12 && !is_digit(dot[1]) && !strchr(dot, '-') ? dot : "";
}

/* A pattern may match the path, a folder above it, or an end of either that begins at a name. */
static bool patterns_match(const char *patterns, const char *path)
{
    char list[sizeof((TraceSettings){0}).dataset];
    size_t size = strnlen(patterns, sizeof list - 1);
    memcpy(list, patterns, size);
    list[size] = '\0';
    for (char *rest = list, *pattern; (pattern = strsep(&rest, ","));) {
        size_t length = strlen(pattern);
        if (!length)
            continue;
        if (pattern[length - 1] == '/')
            pattern[length - 1] = '\0';
        for (const char *at = path; at; at = (at = strchr(at, '/')) ? at + 1 : NULL) {
            if (fnmatch(pattern, at, FNM_LEADING_DIR) == 0)
                return true;
        }
    }
    return false;
}

static bool is_checkpoint(const char *path, const char *extension, const Totals *totals)
{
    const char *name = path_name(path);
    const char *folder = name > path ? memrchr(path, '/', (size_t)(name - 1 - path)) : NULL;
    if (has_any(folder ? folder : path, WORDS("checkpoint", "ckpt")) ||
        is_any(extension, WORDS(".pth", ".safetensors", ".keras", ".distcp")) ||
        starts_with_any(name, WORDS("pytorch_model", "variables.data-")))
        return true;
    if (totals->written_bytes <= totals->bytes)
        return false;
    return is_any(extension, WORDS(".pt", ".h5")) || totals->written_bytes >= LARGE_WRITE_BYTES;
}

/* CLASS_DATASET here means only that nothing speaks against it. */
static FileClass class_by_name(const char *path, const Totals *totals)
{
    const char *extension = extension_of(path);
    const char *name = path_name(path);
    if (is_any(extension, WORDS(".so")) || strstr(name, ".so."))
        return CLASS_LIBRARIES;
    if (is_any(extension, WORDS(".py", ".pyc", ".pyi", ".egg")) ||
        has_any(path, WORDS("/site-packages", "/dist-packages", "/__pycache__", "/lib/python",
                            "/lib64/python", "/pyvenv.cfg")))
        return CLASS_IMPORTS;
    if (starts_with_any(path, WORDS("/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/",
                                    "/usr/local/lib/", "/usr/local/cuda")))
        return CLASS_LIBRARIES;
    if (starts_with_any(path, WORDS("/proc/", "/sys/", "/etc/", "/bin/", "/usr/bin/", "/usr/share/",
                                    "/usr/local/bin/", "/dev/shm/torch_", "/dev/shm/sem.",
                                    "/dev/shm/nccl", "/dev/shm/__", "/memfd:", "<STD")) ||
        (starts_with(path, "/dev/") && !starts_with(path, "/dev/shm/")))
        return CLASS_SYSTEM;
    if (is_any(extension, WORDS(".log", ".out", ".err", ".pfw", ".darshan")) ||
        strstr(name, "tfevents"))
        return CLASS_LOGS;
    if (is_checkpoint(path, extension, totals))
        return CLASS_CHECKPOINTS;
    if (totals->written_bytes > totals->bytes)
        return CLASS_LOGS;
    return totals->bytes ? CLASS_DATASET : CLASS_OTHER;
}

/* For a file with few of its kind. Much text, as a language model reads, is data. */
static bool is_configuration(const char *path, uint64_t kind_bytes)
{
    const char *extension = extension_of(path);
    return *path_name(path) == '.' || strstr(path, "/.git/") || strstr(path, "/.config/") ||
           is_any(extension, WORDS(".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".gin",
                                   ".env", ".sh", ".md")) ||
           (kind_bytes < SMALL_TEXT_BYTES && is_any(extension, WORDS(".json", ".txt", ".xml")));
}

/* Files are of a kind when they share their top folder and their extension, or lack one alike. */
static uint64_t kind_of(const char *path)
{
    const char *extension = extension_of(path);
    size_t top = *path == '/' ? strcspn(path + 1, "/") : 0;
    bool numbered = !*extension && strpbrk(path_name(path), "0123456789");
    return hash_bytes(hash_bytes(numbered, path, path[top + !!top] ? top + !!top : 0), extension,
                      strlen(extension));
}

typedef struct {
    uint64_t files, bytes;
} Kind;

static void kinds_choose(View *view)
{
    const TracedJob *job = view->job;
    HashTable table = {0};
    Kind *kinds = view_allocate(view, job->name_count, sizeof *kinds);
    Kind most = {0};
    uint64_t most_of_many = 0;
    for (size_t i = 0; kinds && i < job->name_count; i++) {
        if (view->files[i].class != CLASS_DATASET)
            continue;
        uint64_t key = kind_of(job->names[i].text);
        if (table_get(&table, key) == NO_INDEX &&
            !job_allocated(view->job, table_put(&table, key, (uint32_t)table.count)))
            break;
        Kind *kind = &kinds[table_get(&table, key)];
        kind->files++;
        kind->bytes += view->files[i].totals.bytes;
        most = (Kind){MAX(most.files, kind->files), MAX(most.bytes, kind->bytes)};
        most_of_many = MAX(most_of_many, kind->files >= MANY_FILES ? kind->bytes : 0);
    }
    for (size_t i = 0; kinds && !job->failure && i < job->name_count; i++) {
        if (view->files[i].class != CLASS_DATASET)
            continue;
        const Kind *kind = &kinds[table_get(&table, kind_of(job->names[i].text))];
        /* A few large files beside many others are more often weights or an index than data. */
        bool chosen = kind->files >= MANY_FILES
                          ? kind->bytes >= most.bytes / 20 || kind->files >= most.files / 2
                          : kind->bytes >= most.bytes / 2 && kind->bytes / 4 > most_of_many &&
                                !is_configuration(job->names[i].text, kind->bytes);
        if (!chosen)
            view->files[i].class = CLASS_OTHER;
    }
    table_free(&table);
    free(kinds);
}

static const char *framework_find(const View *view)
{
    const TracedJob *job = view->job;
    for (size_t i = 0; i < job->source_count; i++) {
        if (job->sources[i].framework && !job->sources[i].problem)
            return job->sources[i].framework;
    }
    bool torch = false;
    bool tensorflow = false;
    bool tfrecords = false;
    for (size_t i = 0; i < job->name_count; i++) {
        const char *path = job->names[i].text;
        FileClass class = view->files[i].class;
        if (class == CLASS_IMPORTS || class == CLASS_LIBRARIES) {
            torch |= has_any(path, WORDS("-packages/torch/", "/libtorch"));
            tensorflow |= has_any(path, WORDS("-packages/tensorflow/", "/libtensorflow"));
        } else if (class == CLASS_DATASET) {
            tfrecords |= has_any(path_name(path), WORDS(".tfrec", "0-of-0"));
        }
    }
    if (torch != tensorflow)
        return torch ? "pytorch" : "tensorflow";
    /* Anything may read TFRecords, but only tf.data is in the habit of 256 KiB on them. */
    for (size_t i = 0; tfrecords && !torch && i < job->use_count; i++) {
        const Use *use = &job->uses[i];
        if (use->usual_bytes == 256 * KIB &&
            strstr(view_source(view, use->process)->command, "python"))
            return "tensorflow";
    }
    return NULL;
}

void view_classify(View *view, const TraceSettings *settings, Json *document)
{
    bool by_pattern = *settings->dataset;
    for (size_t i = 0; i < view->job->name_count; i++) {
        FileRow *file = &view->files[i];
        const char *path = view->job->names[i].text;
        file->class = file->used ? class_by_name(path, &file->totals) : CLASS_OTHER;
        if (*settings->exclude && patterns_match(settings->exclude, path))
            file->class = CLASS_EXCLUDED;
        else if (by_pattern && file->totals.bytes && patterns_match(settings->dataset, path))
            file->class = CLASS_DATASET;
        else if (by_pattern && file->class == CLASS_DATASET)
            file->class = CLASS_OTHER;
    }
    if (!by_pattern)
        kinds_choose(view);
    json_put_string(document, "framework", framework_find(view));
    Json *dataset = json_put_object(document, "dataset");
    json_put_string(dataset, "chosen_by", by_pattern ? "pattern" : "reads");
    if (by_pattern)
        json_put_format(dataset, "how", "The files that were read and match --dataset %s.",
                        settings->dataset);
    else
        json_put_string(dataset, "how",
                        "The kinds of file that were read most, after imports, libraries, system "
                        "files, logs and checkpoints were set aside by name or as written. "
                        "--dataset and --exclude override this.");
}
