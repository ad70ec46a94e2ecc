/* Ordering doubles, and writing them for a program to read. */
#pragma once

#include "base/text.h"

/* For qsort, on doubles or on structures that begin with one. None may be NAN. */
int number_compare(const void *left, const void *right);
void numbers_sort(double *numbers, size_t count);

/* Appends 15 digits at most, or 17 where it takes them to read back as the same NUMBER. */
void number_append_exact(Text *text, double number);
