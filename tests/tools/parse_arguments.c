/* Checks a feedbench command line as the program does, and runs nothing. */
#include "cli/arguments.h"
#include "console/console.h"

int main(int count, char **words)
{
    Error error = {0};
    Arguments arguments = {0};
    bool parsed = arguments_parse((const char *const *)words + (count > 0), &arguments, &error);
    arguments_free(&arguments);
    if (!parsed)
        console_error(&error);
    return parsed ? 0 : ERROR_USAGE;
}
