/* Whole files and paths. Every error names the path. */
#pragma once

#include "base/text.h"

/* Appends a file of at most LIMIT_BYTES to TEXT. It may be a pipe, or under /proc. */
bool file_read(const char *path, size_t limit_bytes, Text *text, Error *error);

/* Writes all SIZE bytes. Returns 0 or an errno value. */
int file_write_all(int descriptor, const void *data, size_t size);

/* Writes PATH so that a reader, or a crash, sees the old content or all of the new. The caller has
 * decided that PATH may be replaced. A device, a pipe or a file on a mount without rename is
 * written to, not replaced. */
bool file_replace(const char *path, const void *data, size_t size, Error *error);

/* Creates a folder and those that lead to it; it may exist. Unlike store_make_folders it still
 * works after a stall, when the store refuses every call and the result has yet to be saved. */
bool folder_create(const char *path, Error *error);

/* The last component, as a pointer into PATH. */
const char *path_name(const char *path);

/* All but the last component, or ".". The caller frees it. */
char *path_folder(const char *path);

/* A new hidden name beside PATH, for what is to take its place. The caller frees it. */
char *path_temporary(const char *path);

/* The part of PATH below FOLDER, which is "" or starts with a slash; NULL when it lies outside. */
const char *path_below(const char *path, const char *folder);
