#include "base/error.h"

#include "base/cause.h"
#include "base/interrupt.h"
#include "base/watchdog.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The names that storage administrators search for. glibc has them all only from 2.32. */
static const char *errno_name(int number)
{
    static const char *const names[] = {
        [EIO] = "EIO",       [ESTALE] = "ESTALE",     [ENOENT] = "ENOENT",
        [ENOSPC] = "ENOSPC", [EDQUOT] = "EDQUOT",     [EPERM] = "EPERM",
        [EACCES] = "EACCES", [EROFS] = "EROFS",       [EMFILE] = "EMFILE",
        [ENOSYS] = "ENOSYS", [ENOTCONN] = "ENOTCONN", [ETIMEDOUT] = "ETIMEDOUT",
    };
    return number > 0 && (size_t)number < sizeof names / sizeof *names ? names[number] : NULL;
}

void error_record(Error *error, ErrorKind kind, int error_number, const char *format, ...)
{
    if (error->kind != ERROR_NONE)
        return;
    if (error_number == ERROR_NUMBER_ABANDONED &&
        !(watchdog_check(error) && interrupt_check(error)))
        return;
    error->kind = kind;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    if (error_number == 0)
        return;
    char buffer[128];
    const char *cause = cause_text(error_number);
    error_append(error, ": %s", cause ? cause : strerror_r(error_number, buffer, sizeof buffer));
    if (errno_name(error_number))
        error_append(error, " (%s)", errno_name(error_number));
}

void error_prefix(Error *error, const char *format, ...)
{
    if (error->kind == ERROR_NONE)
        return;
    Error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error_append(error, ": %s", cause.message);
}

void error_append(Error *error, const char *format, ...)
{
    if (error->kind == ERROR_NONE)
        return;
    size_t length = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + length, sizeof error->message - length, format, arguments);
    va_end(arguments);
}
