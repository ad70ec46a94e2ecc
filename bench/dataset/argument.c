/* From one PATH, as typed, to the names that it stands for. */
#include "base/interrupt.h"
#include "dataset/braces.h"
#include "dataset/listing.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define WILDCARDS "*?["

typedef struct {
    DatasetListing *listing;
    size_t argument;
} ArgumentSearch;

static bool path_exists(const char *path)
{
    StoreStatus status;
    return store_stat_link(path, &status) == 0;
}

/* The length of the leading folders that exist as spelt, whatever characters they hold. */
static size_t literal_length(const char *pattern)
{
    char folder[PATH_MAX];
    const char *scheme_end = store_abilities(pattern)->folders ? NULL : strstr(pattern, "//");
    size_t length = scheme_end ? (size_t)(scheme_end - pattern) + 2 : 0;
    memcpy(folder, pattern, length);
    for (size_t at = length; pattern[at] && at < sizeof folder - 1; at++) {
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

static bool name_add(const ArgumentSearch *argument, const char *path, Origin origin,
                     size_t typed_length, Error *error)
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

typedef struct {
    const ArgumentSearch *argument;
    const char *pattern;
    size_t typed_length;
    size_t matches;
} Glob;

typedef struct {
    const char *component;
    Text names; /* that match it, each with its terminator */
} Matching;

static bool name_match(void *context, const char *name, const StoreStatus *status)
{
    (void)status;
    Matching *matching = context;
    if (fnmatch(matching->component, name, FNM_PERIOD) == 0)
        text_append_bytes(&matching->names, name, strlen(name) + 1);
    return true;
}

static bool glob_descend(Glob *glob, const char *folder, const char *rest, Error *error);

/* NAME matched in FOLDER. REST is what follows it in the pattern, from the slash on. */
static bool glob_follow(Glob *glob, const char *folder, const char *name, const char *rest,
                        Error *error)
{
    size_t literal = strpbrk(rest, WILDCARDS) ? strspn(rest, "/") : strlen(rest);
    char *path = string_format("%s%s%.*s", folder, name, (int)literal, rest);
    bool done = path || error_no_memory(error);
    if (done && rest[literal]) {
        done = glob_descend(glob, path, rest + literal, error);
    } else if (done && (!*rest || path_exists(path))) {
        glob->matches++;
        done = name_add(glob->argument, path, ORIGIN_MATCHED, glob->typed_length, error);
    }
    free(path);
    return done;
}

/* FOLDER ends in a slash, or is empty. */
static bool glob_descend(Glob *glob, const char *folder, const char *rest, Error *error)
{
    size_t length = strcspn(rest, "/");
    char *component = strndup(rest, length);
    if (!component)
        return error_no_memory(error);
    Matching matching = {.component = component};
    int failure = 0;
    if (strpbrk(component, WILDCARDS))
        failure = store_list(*folder ? folder : ".", name_match, &matching);
    else
        text_append_bytes(&matching.names, component, length + 1);
    const Text *names = &matching.names;
    bool done = !failure || failure == ENOENT || failure == ENOTDIR ||
                error_system(error, failure, "%s: cannot list a folder that this pattern covers",
                             glob->pattern);
    done = done && (!names->failed || error_no_memory(error));
    for (size_t at = 0; done && at < names->length; at += strlen(names->data + at) + 1)
        done = glob_follow(glob, folder, names->data + at, rest + length, error);
    text_free(&matching.names);
    free(component);
    return done;
}

static bool matches_add(const ArgumentSearch *argument, const char *pattern, Error *error)
{
    Glob glob = {argument, pattern, literal_length(pattern), 0};
    char *folder = strndup(pattern, glob.typed_length);
    bool done = folder ? glob_descend(&glob, folder, pattern + glob.typed_length, error)
                       : error_no_memory(error);
    free(folder);
    return done &&
           (glob.matches > 0 ||
            error_set(error, ERROR_DATA, "%s: no file or folder matches this pattern", pattern));
}

static bool expansion_add(void *context, const char *path, Error *error)
{
    const ArgumentSearch *argument = context;
    if (!*path)
        return error_set(error, ERROR_USAGE, "a dataset's path is empty");
    bool literal = !strpbrk(path, WILDCARDS) || path_exists(path) ||
                   !strpbrk(path + literal_length(path), WILDCARDS);
    return interrupt_check(error) && (literal ? name_add(argument, path, ORIGIN_NAMED, 0, error)
                                              : matches_add(argument, path, error));
}

bool listing_add_argument(DatasetListing *listing, const char *path, size_t argument, Error *error)
{
    ArgumentSearch context = {.listing = listing, .argument = argument};
    size_t literal = strchr(path, '{') && !path_exists(path) ? literal_length(path) : strlen(path);
    return braces_expand(path, literal, expansion_add, &context, error);
}
