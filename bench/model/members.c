#include "model/members.h"

#include "model/members/rows.h"
#include "model/workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const MemberShape *const result_kinds[] = {
    &run_members,        &verify_members,  &sweep_members,  &qualify_members,
    &checkpoint_members, &compare_members, &advice_members, NULL,
};

/* Passes over as much of PATH and NAME as is the same, where an index matches []. False if they
 * part before either ends. */
static bool steps_match(const char **path, const char **name)
{
    while (**path && **name) {
        size_t length = strcspn(*path, ".");
        bool is_array = **name == '[';
        size_t own = is_array ? 2 : strcspn(*name, ".[");
        if (is_array ? strspn(*path, "0123456789") != length
                     : own != length || strncmp(*path, *name, length) != 0)
            return false;
        *path += length + ((*path)[length] == '.');
        *name += own + ((*name)[own] == '.');
    }
    return true;
}

static bool workload_includes(const char *path)
{
    char key[OPTION_KEY_BYTES];
    snprintf(key, sizeof key, "%.*s", (int)strcspn(path, "."), path);
    /* A flag's name is no key, and a sweep varies `ranks` beside the workload's settings. */
    return (workload_option(key, &(size_t){0}) && !strchr(key, '-')) ||
           strcmp(key, "extends") == 0 || strcmp(key, "ranks") == 0;
}

static bool shape_includes(const MemberShape *shape, const char *path)
{
    for (const Member *row = shape->rows; row < shape->rows + shape->count; row++) {
        const char *rest = path;
        const char *name = row->name;
        if (!steps_match(&rest, &name))
            continue;
        if (!*rest || row->type == MEMBER_FREE || row->type == MEMBER_ANY ||
            (row->type == MEMBER_SETTINGS && workload_includes(rest)) ||
            (row->shape && shape_includes(row->shape, rest)))
            return true;
    }
    return false;
}

bool members_include(const char *path)
{
    for (const MemberShape *const *kind = result_kinds; *kind; kind++) {
        if (shape_includes(*kind, path))
            return true;
    }
    return false;
}

static void miss_check(const char *path)
{
    if (members_include(path))
        return;
    fprintf(
        stderr,
        "a result has no member \"%s\": mend the path, or add its row to bench/model/members/\n",
        path);
    abort();
}

void members_check_lookups(void)
{
    if (getenv("FEEDBENCH_CHECK_MEMBERS"))
        json_watch_misses("feedbench_version", miss_check);
}
