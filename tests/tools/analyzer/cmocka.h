/* Stands before <cmocka.h> for clang-tidy alone. It says that a failed assertion ends the test, so
 * that the analyser does not follow paths that cannot run. */
#pragma once
#pragma GCC system_header

#include_next <cmocka.h>

#undef assert_true
#undef assert_false
#undef assert_non_null
#undef assert_null
#undef assert_int_equal
#undef fail
#undef skip

#define assert_true(value) ((value) ? (void)0 : __builtin_abort())
#define assert_false(value) assert_true(!(value))
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define assert_null(pointer) assert_true((pointer) == NULL)
#define assert_int_equal(left, right) assert_true((uintmax_t)(left) == (uintmax_t)(right))
#define fail() __builtin_abort()
#define skip() __builtin_abort()
