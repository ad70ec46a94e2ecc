/* What every unit test includes. Tests run in the project's root, so data is at "tests/data/". */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>
#include <string.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_near(actual, expected, tolerance)                                                   \
    unit_assert_near(actual, expected, tolerance, __FILE__, __LINE__)
#define assert_contains(text, part) unit_assert_contains(text, part, __FILE__, __LINE__)

void unit_assert_near(double actual, double expected, double tolerance, const char *file, int line);
void unit_assert_contains(const char *text, const char *part, const char *file, int line);

/* The path of NAME in a folder that is removed at exit. The string lives until then too. */
const char *scratch_path(const char *name);

/* Writes scratch_path(name), with the folders that lead to it, and returns that path. */
const char *scratch_write(const char *name, const void *data, size_t size);
