/* The text files of /proc and /sys. A file that is missing reads as empty, and a figure as NAN.
 * In this folder, ROOT is what stands before "/proc" and "/sys": "" but for made-up machines. */
#pragma once

#include "base/text.h"

/* Replaces TEXT with the file FOLDER/NAME, without white space at its end, and returns it. */
const char *kernel_read(const char *folder, const char *name, Text *text);

/* The number that a file starts with. */
double kernel_number(const char *folder, const char *name);

/* What follows KEY and a colon or blanks on the first line that starts with it, or NULL. */
const char *kernel_value(const char *text, const char *key);
double kernel_field(const char *text, const char *key);

/* Reads COUNT numbers from the line at LINE, which may be NULL. Those that it lacks are NAN. */
void kernel_numbers(const char *line, double *numbers, size_t count);

/* The line after LINE, or NULL. */
const char *kernel_next_line(const char *line);

/* Undoes the \ooo escapes of a path, in place. */
void kernel_unescape(char *path);

/* In a list such as "rw,vers=4.1": the value of NAME, up to the next comma, or NULL. */
const char *kernel_option(const char *options, const char *name);
