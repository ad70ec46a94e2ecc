/* Made-up machines: folders with a /proc and a /sys. */
#pragma once

#include "unit.h"

#include "base/file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static inline void machine_write(const char *machine, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", machine, name);
    scratch_write(path, text, strlen(text));
}

/* A real, empty folder for a made-up mount to lie on, by the name that the kernel would give. */
static inline void mount_point_make(const char *name, char path[PATH_MAX])
{
    Error error = {0};
    assert_true(folder_create(scratch_path(name), &error));
    assert_non_null(realpath(scratch_path(name), path));
}
