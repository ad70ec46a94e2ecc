#include "cli/command.h"

const Command *const commands[] = {
    &workloads_command,
    NULL,
};
