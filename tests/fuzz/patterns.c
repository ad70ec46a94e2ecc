/* Brace expansion, and what is read from a file's name. Nothing here touches a disk. */
#include "dataset/braces.h"
#include "dataset/names.h"
#include "fuzz.h"

static bool path_visit(void *context, const char *path, Error *error)
{
    size_t length = strlen(path);
    require(length < PATH_MAX);
    SeriesPlace place;
    if (name_series(path, &place))
        require(place.start + place.digits < place.end && place.end <= length);
    require(name_suggests(path) < VERDICT_COUNT && name_settles(path) < VERDICT_COUNT);
    size_t *count = context;
    return ++*count < 100 || error_set(error, ERROR_DATA, "enough");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *pattern = fuzz_copy(data, size);
    Error error = {0};
    size_t count = 0;
    bool expanded = braces_expand(pattern, 0, path_visit, &count, &error);
    require(expanded ? count > 0 && !error.kind : error.kind != ERROR_NONE);
    free(pattern);
    return 0;
}
