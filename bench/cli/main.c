#include "base/interrupt.h"
#include "cli/arguments.h"
#include "cli/help.h"
#include "console/console.h"

#include <errno.h>

static bool arguments_execute(const Arguments *arguments, Error *error)
{
    console_set_quiet(arguments->common.quiet);
    if (arguments->common.help) {
        help_print(stdout, arguments->command);
    } else if (arguments->common.version) {
        help_print_version();
    } else if (!arguments->command) {
        help_print(stderr, NULL);
        return error_set(error, ERROR_USAGE, "name a command");
    } else {
        return arguments->command->execute(&arguments->invocation, error);
    }
    return true;
}

static bool stdout_finish(Error *error)
{
    int cause = fflush(stdout) == 0 ? 0 : errno;
    return !ferror(stdout) || error_system(error, cause, "cannot write to standard output");
}

int main(int count, char **words)
{
    interrupt_install();
    Error error = {0};
    Arguments arguments = {0};
    bool done = arguments_parse((const char *const *)words + (count > 0), &arguments, &error) &&
                arguments_execute(&arguments, &error);
    arguments_free(&arguments);
    console_progress_clear();
    if (stdout_finish(&error) && done)
        return 0;
    console_error(&error);
    if (error.kind == ERROR_INTERRUPTED)
        return ERROR_INTERRUPTED + interrupt_signal();
    return (int)(error.kind == ERROR_NONE ? ERROR_DATA : error.kind);
}
