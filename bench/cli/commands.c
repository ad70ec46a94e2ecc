#include "cli/command.h"

const Command *const commands[] = {
    &generate_command,
    &run_command,
    &verify_command,
    &sweep_command,
    &qualify_command,
    &checkpoint_command,
    &compare_command,
    &report_command,
    &advise_command,
    &workloads_command,
    NULL,
};
