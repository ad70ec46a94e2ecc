#include "unit.h"

#include "base/file.h"
#include "base/text.h"
#include "model/members.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct ScratchPath {
    struct ScratchPath *next;
    char *path;
} ScratchPath;

static char *scratch_folder;
static ScratchPath *scratch_paths;

__attribute__((constructor)) static void lookups_check(void)
{
    setenv("FEEDBENCH_CHECK_MEMBERS", "1", 1);
    members_check_lookups();
}

void unit_assert_near(double actual, double expected, double tolerance, const char *file, int line)
{
    if (fabs(actual - expected) <= tolerance)
        return;
    print_error("%.9g is not within %g of %.9g\n", actual, tolerance, expected);
    _fail(file, line);
}

void unit_assert_contains(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("\"%s\" does not contain \"%s\"\n", text ? text : "(null)", part);
    _fail(file, line);
}

static int entry_remove(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void scratch_remove(void)
{
    nftw(scratch_folder, entry_remove, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
    if (!scratch_folder) {
        /* /tmp is often tmpfs, which has neither eviction nor a device. */
        const char *parent = getenv("TMPDIR");
        scratch_folder = string_format("%s/feedbench-unit-XXXXXX", parent ? parent : "/var/tmp");
        if (!scratch_folder || !mkdtemp(scratch_folder) || atexit(scratch_remove) != 0)
            abort();
    }
    ScratchPath *entry = malloc(sizeof *entry);
    if (!entry)
        abort();
    *entry = (ScratchPath){scratch_paths, string_format("%s/%s", scratch_folder, name)};
    scratch_paths = entry;
    return entry->path;
}

const char *scratch_write(const char *name, const void *data, size_t size)
{
    const char *path = scratch_path(name);
    char *folder = path_folder(path);
    Error error = {0};
    assert_true(folder_create(folder, &error));
    free(folder);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return path;
}
