/* Failures travel up to main in an Error. The first one set wins. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_at, arguments_at)                                                       \
    __attribute__((format(printf, format_at, arguments_at)))

/* The values are the program's exit statuses. */
typedef enum {
    ERROR_NONE = 0,
    ERROR_DATA = 1,
    ERROR_USAGE = 2,
    ERROR_THRESHOLD = 3,
    ERROR_INTERRUPTED = 128, /* main adds the signal's number */
} ErrorKind;

/* These begin the cause of a record that may well be sound: it is feedbench that cannot take it. */
#define CAUSE_UNSUPPORTED "unsupported: "
#define CAUSE_OVER_LIMIT "over a limit: "

/* Start from {0}. A message names the file, the place and the cause, then what to try. */
typedef struct {
    ErrorKind kind;
    char message[1536];
} Error;

/* Beside the errno values: a call that the watchdog gave up on. Its message is the stall's. */
enum { ERROR_NUMBER_ABANDONED = 4096 };

void error_record(Error *error, ErrorKind kind, int error_number, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* Puts "CONTEXT: " before the message of an error that is set. */
void error_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds to the end of the message of an error that is set. */
void error_append(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

static inline bool error_failed(void)
{
    return false;
}

/* These are false, so that a function can `return error_set(...)`, and macros, so that a static
 * analyser knows it. error_system ends the message with the text and name of an errno value. */
#define error_set(error, kind, ...) (error_record(error, kind, 0, __VA_ARGS__), error_failed())
#define error_system(error, number, ...)                                                           \
    (error_record(error, ERROR_DATA, number, __VA_ARGS__), error_failed())
#define error_no_memory(error) error_set(error, ERROR_DATA, "out of memory")
#define error_wrap(error, ...) (error_prefix(error, __VA_ARGS__), error_failed())
