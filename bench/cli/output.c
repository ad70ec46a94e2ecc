#include "cli/output.h"

#include "base/array.h"
#include "base/file.h"
#include "base/watchdog.h"
#include "cluster/cluster.h"
#include "console/console.h"
#include "model/result.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define RESULTS_FOLDER "results"

static const Option options_table[] = {
    {"json", .type = OPTION_TEXT, OPTION_FIELD(OutputOptions, json), .value_name = "FILE|-",
     .help = "Where the result goes; without it, a new file in ./" RESULTS_FOLDER},
};

const OptionGroup output_options = {"Output", options_table, COUNT_OF(options_table)};

bool output_is_stdout(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool output_is_kept(const char *path)
{
    struct stat status;
    return stat(path, &status) != 0 || S_ISREG(status.st_mode);
}

static bool is_same_inode(const char *path, const char *other)
{
    struct stat status[2];
    return stat(path, &status[0]) == 0 && stat(other, &status[1]) == 0 &&
           status[0].st_dev == status[1].st_dev && status[0].st_ino == status[1].st_ino;
}

bool output_is_same_file(const char *path, const char *other)
{
    if (!*path || !*other || output_is_stdout(path) || output_is_stdout(other))
        return false;
    if (is_same_inode(path, other))
        return output_is_kept(path);
    char *folders[] = {path_folder(path), path_folder(other)};
    bool same = strcmp(path_name(path), path_name(other)) == 0 && folders[0] && folders[1] &&
                is_same_inode(folders[0], folders[1]);
    free(folders[0]);
    free(folders[1]);
    return same;
}

void output_announce(const char *noun, const char *path)
{
    if (output_is_kept(path))
        console_note("%s saved as %s", noun, path);
}

static bool folder_check(const char *path, Error *error)
{
    char *resolved = realpath(path, NULL);
    char *folder = path_folder(resolved ? resolved : path);
    bool writable =
        folder ? access(folder, W_OK | X_OK) == 0 ||
                     error_system(error, errno, "%s: cannot write in the folder %s", path, folder)
               : error_no_memory(error);
    free(folder);
    free(resolved);
    return writable;
}

/* Sets *OCCUPIED when writing PATH would replace something. */
static bool destination_examine(const char *path, bool *occupied, Error *error)
{
    struct stat status;
    *occupied = false;
    if (stat(path, &status) != 0) {
        if (errno != ENOENT)
            return error_system(error, errno, "%s: cannot write", path);
        if (lstat(path, &status) == 0)
            return error_set(error, ERROR_USAGE,
                             "%s is a link to a file that does not exist; name that file, or "
                             "remove the link",
                             path);
        return folder_check(path, error);
    }
    if (S_ISDIR(status.st_mode) || S_ISBLK(status.st_mode))
        return error_set(error, ERROR_USAGE, "%s is a %s; name a file to write", path,
                         S_ISDIR(status.st_mode) ? "folder" : "disk");
    if (access(path, W_OK) != 0)
        return error_system(error, errno, "%s: cannot write", path);
    *occupied = S_ISREG(status.st_mode) && status.st_size > 0;
    return !S_ISREG(status.st_mode) || folder_check(path, error);
}

static bool destination_check(const char *path, bool *occupied, Error *error)
{
    watchdog_begin("looking it up (stat)", path);
    bool usable = destination_examine(path, occupied, error);
    watchdog_end();
    return usable;
}

static bool overwrite_refuse(const char *path, Error *error)
{
    return error_set(error, ERROR_USAGE,
                     "%s exists and is not an earlier output of this kind, so it will not be "
                     "overwritten; choose another name, or remove it",
                     path);
}

static bool holds_result(const char *path)
{
    Json *json = result_load(path, &(Error){0});
    bool ours = json_string(json, "feedbench_version", NULL) != NULL;
    json_free(json);
    return ours;
}

bool output_check(const OutputOptions *options, Error *error)
{
    if (!cluster_is_leader() || !options->json[0] || output_is_stdout(options->json))
        return true;
    bool occupied;
    return destination_check(options->json, &occupied, error) &&
           (!occupied || holds_result(options->json) || overwrite_refuse(options->json, error));
}

static bool begins_with(const char *path, const char *signature)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    while (*signature && getc(file) == (unsigned char)*signature)
        signature++;
    fclose(file);
    return !*signature;
}

bool output_check_file(const char *path, const char *signature, Error *error)
{
    if (!cluster_is_leader())
        return true;
    bool occupied;
    return destination_check(path, &occupied, error) &&
           (!occupied || (signature && begins_with(path, signature)) ||
            overwrite_refuse(path, error));
}

bool output_check_workload_name(const OutputOptions *options, const char *path, Error *error)
{
    if (output_is_stdout(path))
        return error_set(error, ERROR_USAGE, "--write-workload needs the name of a file");
    return !output_is_same_file(path, options->json) ||
           error_set(error, ERROR_USAGE, "--json and --write-workload both name %s", path);
}

bool output_write_file(const char *path, const char *signature, const Text *text, Error *error)
{
    if (text->failed)
        return error_no_memory(error);
    return !cluster_is_leader() || (output_check_file(path, signature, error) &&
                                    file_replace(path, text_string(text), text->length, error));
}

static bool holds_exactly(const char *path, const Text *text)
{
    Text held = {0};
    bool same = file_read(path, text->length, &held, &(Error){0}) && held.length == text->length &&
                memcmp(text_string(&held), text_string(text), text->length) == 0;
    text_free(&held);
    return same;
}

bool output_write_workload(const char *path, const Text *text, Error *error)
{
    if (text->failed)
        return error_no_memory(error);
    if (!cluster_is_leader())
        return true;
    bool occupied;
    if (!destination_check(path, &occupied, error))
        return false;
    if (!occupied)
        return file_replace(path, text_string(text), text->length, error);
    return holds_exactly(path, text) ||
           error_set(error, ERROR_USAGE,
                     "%s differs from this workload and may have been edited, so it will not be "
                     "overwritten; choose another name, or remove it",
                     path);
}

FILE *output_stream(const OutputOptions *options)
{
    return output_is_stdout(options->json) && cluster_is_leader() ? stderr : stdout;
}

sigset_t output_hold_sigpipe(void)
{
    sigset_t held;
    sigset_t before;
    sigemptyset(&held);
    sigaddset(&held, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    return before;
}

void output_release_sigpipe(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

bool output_print_json(const Json *json, Error *error)
{
    if (!cluster_is_leader())
        return true;
    Text text = {0};
    json_print(json, true, &text);
    bool whole = json && !text.failed;
    if (whole)
        puts(text_string(&text));
    text_free(&text);
    return whole || error_no_memory(error);
}

/* Creating the file claims its name against a run that ends in the same second. */
static bool name_claim(const char *kind, char path[PATH_MAX], Error *error)
{
    char stamp[32];
    time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&now, &(struct tm){0}));
    snprintf(path, PATH_MAX, RESULTS_FOLDER "/%s-%s.json", kind, stamp);
    for (unsigned number = 2;; number++) {
        int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0) {
            close(descriptor);
            return true;
        }
        if (errno != EEXIST)
            return error_system(error, errno, "%s: cannot write", path);
        snprintf(path, PATH_MAX, RESULTS_FOLDER "/%s-%s_%u.json", kind, stamp, number);
    }
}

static void default_save(const Json *result, char path[PATH_MAX])
{
    Error error = {0};
    watchdog_begin("saving the result there", RESULTS_FOLDER);
    bool claimed = folder_create(RESULTS_FOLDER, &error) &&
                   name_claim(json_string(result, "kind", "result"), path, &error);
    watchdog_end();
    if (claimed) {
        if (json_save(result, path, &error)) {
            output_announce("Result", path);
            return;
        }
        unlink(path);
    }
    path[0] = '\0';
    console_warn("the result was not saved: %s; --json FILE chooses another place", error.message);
}

bool output_save_named(const OutputOptions *options, const Json *result, char saved[PATH_MAX],
                       Error *error)
{
    saved[0] = '\0';
    if (!cluster_is_leader())
        return true;
    if (output_is_stdout(options->json))
        return output_print_json(result, error);
    if (!options->json[0]) {
        default_save(result, saved);
        return true;
    }
    /* Checked again, since hours may have passed; and hours of measuring are worth a second try. */
    if (!output_check(options, error) || !json_save(result, options->json, error)) {
        default_save(result, saved);
        return false;
    }
    if (output_is_kept(options->json))
        memcpy(saved, options->json, PATH_MAX);
    output_announce("Result", options->json);
    return true;
}

bool output_save(const OutputOptions *options, const Json *result, Error *error)
{
    char saved[PATH_MAX];
    return output_save_named(options, result, saved, error);
}
