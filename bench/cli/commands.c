#include "cli/command.h"

const Command *const commands[] = {
    &generate_command,
    &workloads_command,
    NULL,
};
