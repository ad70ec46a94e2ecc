/* From one PATH, as typed, to the names that it stands for. */
#include "base/interrupt.h"
#include "dataset/braces.h"
#include "dataset/listing.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#define WILDCARDS "*?["

typedef struct {
    DatasetListing *listing;
    size_t argument;
} Argument;

static bool path_exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

/* The length of the leading folders that exist as spelt, whatever characters they hold. */
static size_t literal_length(const char *pattern)
{
    char folder[PATH_MAX];
    size_t length = 0;
    for (size_t at = 0; pattern[at] && at < sizeof folder - 1; at++) {
        folder[at] = pattern[at];
        folder[at + 1] = '\0';
        if (pattern[at] != '/')
            continue;
        if (!path_exists(folder))
            break;
        length = at + 1;
    }
    return length;
}

static bool name_add(const Argument *argument, const char *path, Origin origin, size_t typed_length,
                     Error *error)
{
    size_t end = strlen(path);
    while (end > 1 && path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start > 0 && path[start - 1] != '/')
        start--;
    DatasetListing *listing = argument->listing;
    Folder model = {.origin = origin,
                    .argument = argument->argument,
                    .typed_length = origin == ORIGIN_NAMED ? start : typed_length,
                    .label = -1};
    Folder *folder = listing->folder_count ? &listing->folders[listing->folder_count - 1] : NULL;
    if (!folder || folder->argument != model.argument || folder->origin != origin ||
        folder->typed_length != model.typed_length || strlen(folder->path) != start ||
        memcmp(folder->path, path, start) != 0)
        folder = listing_add_folder(listing, path, start, &model, error);
    if (!folder)
        return false;
    if (start == end) /* the root */
        text_append(&folder->names, ".");
    text_append_bytes(&folder->names, path + start, end - start);
    text_append_bytes(&folder->names, "", 1);
    return true;
}

static int glob_failure_matters(const char *path, int number)
{
    (void)path;
    return number != ENOENT && number != ENOTDIR;
}

static bool matches_add(const Argument *argument, const char *pattern, Error *error)
{
    size_t typed_length = literal_length(pattern);
    char escaped[2 * PATH_MAX];
    size_t length = 0;
    for (size_t at = 0; pattern[at]; at++) {
        if (at < typed_length && strchr(WILDCARDS "\\", pattern[at]))
            escaped[length++] = '\\';
        escaped[length++] = pattern[at];
    }
    escaped[length] = '\0';
    glob_t matches = {0};
    int status = glob(escaped, 0, glob_failure_matters, &matches);
    bool done = status == 0 ||
                error_set(error, ERROR_DATA, "%s: %s", pattern,
                          status == GLOB_NOMATCH ? "no file or folder matches this pattern"
                                                 : "cannot list a folder that this pattern covers");
    for (size_t i = 0; done && i < matches.gl_pathc; i++)
        done = name_add(argument, matches.gl_pathv[i], ORIGIN_MATCHED, typed_length, error);
    globfree(&matches);
    return done;
}

static bool expansion_add(void *context, const char *path, Error *error)
{
    const Argument *argument = context;
    if (!*path)
        return error_set(error, ERROR_USAGE, "a dataset's path is empty");
    bool literal = !strpbrk(path, WILDCARDS) || path_exists(path) ||
                   !strpbrk(path + literal_length(path), WILDCARDS);
    return interrupt_check(error) && (literal ? name_add(argument, path, ORIGIN_NAMED, 0, error)
                                              : matches_add(argument, path, error));
}

bool listing_add_argument(DatasetListing *listing, const char *path, size_t argument, Error *error)
{
    Argument context = {.listing = listing, .argument = argument};
    size_t literal = strchr(path, '{') && !path_exists(path) ? literal_length(path) : strlen(path);
    return braces_expand(path, literal, expansion_add, &context, error);
}
