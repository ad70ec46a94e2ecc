#include "python/process.h"

#include "base/array.h"
#include "base/child.h"
#include "base/file.h"
#include "model/embedded.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The descriptors that the driver is given, from 3 on. */
enum { GIVEN_JOB, GIVEN_CHANNEL, GIVEN_LIFELINE, GIVEN_FILES, GIVEN_COUNT };

enum { MOMENT_MS = 20 };

/* The working folder leaves the path first, lest a json.py in it be run. */
static const char bootstrap[] =
    "import sys; sys.path[:] = filter(None, sys.path); import json; job = json.load(open(3, "
    "'rb')); "
    "exec(compile(job['driver'], 'driver.py', 'exec'), scope := {'__name__': 'driver'}); "
    "scope['keep'](job)";

extern const EmbeddedFile python_sources[];

/* Of a loader of ours, by its name in --using; or NULL. */
static const EmbeddedFile *source_find(const char *using)
{
    for (const EmbeddedFile *file = python_sources; file->name; file++) {
        size_t length = strlen(using);
        if (strncmp(file->name, using, length) == 0 && strcmp(file->name + length, "_loader") == 0)
            return file;
    }
    return NULL;
}

static bool using_put(Json *job, const char *using, Error *error)
{
    const EmbeddedFile *source = source_find(using);
    json_put_string(job, "source", source ? source->bytes : NULL);
    if (source) {
        json_put_string(job, "file", source->name);
        json_put_string(job, "function", "loader");
        return true;
    }
    const char *colon = strrchr(using, ':');
    if (!colon || colon == using || !colon[1])
        return error_set(error, ERROR_USAGE,
                         "--using %.200s: give pytorch, tensorflow or FILE.py:FUNCTION, as in "
                         "train.py:loader",
                         using);
    json_put_format(job, "file", "%.*s", (int)(colon - using), using);
    json_put_string(job, "function", colon + 1);
    const char *file = json_string(job, "file", "");
    if (access(file, R_OK) == 0)
        return true;
    error_record(error, ERROR_USAGE, errno, "--using: cannot read %s", file);
    return false;
}

bool python_settings_check(const LoaderSettings *settings, Error *error)
{
    Json *job = json_new_object();
    Json *values = loader_settings_values(settings->set, error);
    bool sound = values && using_put(job, settings->using, error);
    json_free(values);
    json_free(job);
    return sound;
}

static bool job_write(Text *text, const RunRequest *request, const LoaderPlace *place, Error *error)
{
    const Workload *workload = request->workload;
    const Dataset *dataset = request->dataset;
    Json *job = json_new_object();
    bool sound = using_put(job, request->loader->using, error);
    json_put_string(job, "driver", python_sources[0].bytes);
    json_put(job, "set", loader_settings_values(request->loader->set, error));
    json_put_count(job, "credits", place->credits);
    Json *keywords = json_put_object(job, "keywords");
    json_put_count(keywords, "workers", place->workers);
    json_put_count(keywords, "batch_size", workload->batch.batch_size);
    json_put_count(keywords, "prefetch", workload->batch.prefetch_batches);
    json_put_count(keywords, "seed", place->seed & UINT32_MAX); /* NumPy takes no more */
    json_put_count(keywords, "rank", place->rank);
    json_put_count(keywords, "world_size", place->world_size);
    Json *settings = json_put(job, "workload", workload_to_json(workload));
    json_put_string(settings, "format", format_get(dataset->container.kind)->name);
    json_put_string(settings, "compression", compression_name(dataset->container.compression));
    json_put_count(settings, "sequence_length", dataset->format.sequence_length);
    json_put_count(settings, "token_bytes", dataset->format.token_bytes);
    json_print(job, false, text);
    json_free(job);
    return sound;
}

/* The paths as typed, an empty string, and "LABEL PATH" for each file; each ends with a NUL. */
static void files_write(Text *text, const RunRequest *request)
{
    for (size_t i = 0; i < request->path_count; i++)
        text_append_bytes(text, request->paths[i], strlen(request->paths[i]) + 1);
    text_append_bytes(text, "", 1);
    for (uint32_t shard = 0; shard < request->dataset->shard_count; shard++) {
        char path[PATH_MAX];
        dataset_shard_path(request->dataset, shard, path);
        text_format(text, "%" PRId64 " ", dataset_shard_label(request->dataset, shard));
        text_append_bytes(text, path, strlen(path) + 1);
    }
}

/* Returns 0 or an errno value. It empties TEXT. */
static int text_hand_over(Text *text, int *descriptor)
{
    *descriptor = memfd_create("feedbench", MFD_CLOEXEC);
    int failure = *descriptor < 0 ? errno : text->failed ? ENOMEM : 0;
    if (!failure)
        failure = file_write_all(*descriptor, text->data, text->length);
    if (!failure && lseek(*descriptor, 0, SEEK_SET) != 0)
        failure = errno;
    text_free(text);
    return failure;
}

static int pair_make(int *ours, int *theirs)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
        return errno;
    *ours = pair[0];
    *theirs = pair[1];
    return 0;
}

bool python_process_start(PythonProcess *process, const RunRequest *request,
                          const LoaderPlace *place, Error *error)
{
    *process = (PythonProcess){.channel = -1, .lifeline = -1};
    Text text = {0};
    if (!job_write(&text, request, place, error)) {
        text_free(&text);
        return false;
    }
    int given[GIVEN_COUNT] = {-1, -1, -1, -1};
    int failure = text_hand_over(&text, &given[GIVEN_JOB]);
    if (!failure) {
        files_write(&text, request);
        failure = text_hand_over(&text, &given[GIVEN_FILES]);
    }
    failure = failure ? failure : pair_make(&process->channel, &given[GIVEN_CHANNEL]);
    failure = failure ? failure : pair_make(&process->lifeline, &given[GIVEN_LIFELINE]);
    const char *python = request->loader->python;
    /* In a session of its own, the keeper outlives a signal to our group. */
    Child child = {(const char *const[]){python, "-u", "-c", bootstrap, NULL}, CHILD_OWN_SESSION,
                   given, GIVEN_COUNT};
    failure = failure ? failure : child_spawn(&child, &process->keeper);
    for (size_t i = 0; i < GIVEN_COUNT; i++) {
        if (given[i] >= 0)
            close(given[i]);
    }
    if (!failure)
        return true;
    close(process->channel);
    close(process->lifeline);
    process->keeper = 0;
    error_record(error, failure == ENOENT || failure == EACCES ? ERROR_USAGE : ERROR_DATA, failure,
                 "cannot run %s", python);
    error_append(error, "; name the Python of your training job with --python");
    return false;
}

void python_process_end(PythonProcess *process)
{
    if (process->keeper == 0)
        return;
    close(process->lifeline);
    /* The keeper has a last line to write, which must find room. */
    while (waitpid(process->keeper, NULL, WNOHANG) == 0) {
        if (recv(process->channel, process->buffer, sizeof process->buffer, MSG_DONTWAIT) <= 0)
            poll(NULL, 0, 2);
    }
    close(process->channel);
    process->keeper = 0;
}

void python_process_allow(const PythonProcess *process, Permit permit)
{
    send(process->channel, &(char){(char)permit}, 1, MSG_NOSIGNAL);
}

static void death_describe(int status, Error *error)
{
    if (!WIFSIGNALED(status))
        error_record(error, ERROR_DATA, 0, "the loader exited with status %d", WEXITSTATUS(status));
    else if (WTERMSIG(status) == SIGKILL)
        error_record(error, ERROR_DATA, 0,
                     "the loader was killed (SIGKILL), most likely for lack of memory; lower "
                     "--workers, --prefetch-batches or --batch-size, or allow it more");
    else
        error_record(error, ERROR_DATA, 0, "the loader was ended by signal %d (%s)",
                     WTERMSIG(status), strsignal(WTERMSIG(status)));
}

static Heard line_read(char *line, PythonMessage *message, Error *error)
{
    const char *kind = strsep(&line, " ");
    if (strcmp(kind, "end") == 0)
        return HEARD_END;
    if (line && strcmp(kind, "batch") == 0) {
        message->samples = strtoull(line, &line, 10);
        message->ready_ns = strtoull(line, &line, 10);
        message->bytes = strtoull(line, NULL, 10);
        return HEARD_BATCH;
    }
    if (line && strcmp(kind, "ready") == 0) {
        message->import_seconds = strtod(line, &line);
        message->setup_seconds = strtod(line, &line);
        if (sscanf(line, "%31s %15s %1023s", message->version, message->framework,
                   message->keywords) == 3)
            return HEARD_READY;
    } else if (line && strcmp(kind, "error") == 0) {
        ErrorKind status = strtol(line, &line, 10) == ERROR_USAGE ? ERROR_USAGE : ERROR_DATA;
        error_record(error, status, 0, "%s", line + (*line == ' '));
    } else if (line && strcmp(kind, "exit") == 0) {
        death_describe((int)strtol(line, NULL, 10), error);
    }
    error_record(error, ERROR_DATA, 0, "the loader wrote to feedbench's own descriptor");
    return HEARD_FAILURE;
}

Heard python_process_hear(PythonProcess *process, PythonMessage *message, Error *error)
{
    char *end;
    while (!(end = memchr(process->buffer, '\n', process->buffered))) {
        if (poll(&(struct pollfd){.fd = process->channel, .events = POLLIN}, 1, MOMENT_MS) <= 0)
            return HEARD_NOTHING;
        ssize_t size = read(process->channel, process->buffer + process->buffered,
                            sizeof process->buffer - process->buffered);
        if (size <= 0) {
            error_record(error, ERROR_DATA, 0,
                         "Python ended without a word; --python must name Python 3.8 or later");
            return HEARD_FAILURE;
        }
        process->buffered += (size_t)size;
    }
    *end = '\0';
    Heard heard = line_read(process->buffer, message, error);
    process->buffered -= (size_t)(end + 1 - process->buffer);
    memmove(process->buffer, end + 1, process->buffered);
    return heard;
}
