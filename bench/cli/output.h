/* Where a command's result and other files go. Nothing of the user's is overwritten. On a rank
 * other than the leader, these check and write nothing, and succeed. */
#pragma once

#include "model/option.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>

typedef struct {
    char json[PATH_MAX]; /* "" for a new file under results/, "-" for standard output */
} OutputOptions;

extern const OptionGroup output_options;

bool output_is_stdout(const char *path);

/* False for a device or a pipe, such as /dev/null, from which no later command can read it. */
bool output_is_kept(const char *path);

/* Whether writing one would replace the other, however they are spelled. Neither need exist. */
bool output_is_same_file(const char *path, const char *other);

/* Says that NOUN was saved as PATH, if it is kept there. */
void output_announce(const char *noun, const char *path);

/* Call before any work starts. The folder must be writable, and a file that exists must be empty
 * or an earlier result. */
bool output_check(const OutputOptions *options, Error *error);

/* The same for a page or a table: a file that exists must be empty or begin with
 * SIGNATURE, which only feedbench writes. With a NULL SIGNATURE it must be empty. */
bool output_check_file(const char *path, const char *signature, Error *error);

/* PATH, from --write-workload, may be "", but not standard output or the result's file. */
bool output_check_workload_name(const OutputOptions *options, const char *path, Error *error);

/* Writes atomically. It repeats output_check_file, since the work may have taken long. */
bool output_write_file(const char *path, const char *signature, const Text *text, Error *error);

/* Workloads get edited, so a file that exists must be empty or hold exactly TEXT. */
bool output_write_workload(const char *path, const Text *text, Error *error);

/* For what people read: standard output, or standard error where the result takes that. */
FILE *output_stream(const OutputOptions *options);

/* Writes RESULT atomically and says where. Failing to write under results/ is only a warning. */
bool output_save(const OutputOptions *options, const Json *result, Error *error);

/* The same, and gives the name of the file that keeps it, or "". */
bool output_save_named(const OutputOptions *options, const Json *result, char saved[PATH_MAX],
                       Error *error);

/* Between these two, a reader that has left, such as `head`, does not end the program: it ends at
 * the release, with its files saved. Pairs nest. */
sigset_t output_hold_sigpipe(void);
void output_release_sigpipe(const sigset_t *before);

/* Prints a document on standard output; main reports a write that failed. */
bool output_print_json(const Json *json, Error *error);
