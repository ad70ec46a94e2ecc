/* `feedbench` links no MPI library, so that it runs where there is none. */
#include "cluster/launcher.h"
#include "cluster/transport.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

const char *transport_describe(void)
{
    char *program = launcher_program();
    bool present = program && access(program, X_OK) == 0;
    free(program);
    return present ? "through feedbench-mpi" : "not built";
}

const Transport *transport_open(char **words, Error *error)
{
    char *program = launcher_program();
    if (program)
        execv(program, words);
    if (program && errno == ENOENT)
        error_record(error, ERROR_USAGE, 0,
                     "a launcher started %u ranks, but this feedbench has no MPI support: %s is "
                     "missing. Install MPI's development package and build with -Dmpi=enabled, or "
                     "set FEEDBENCH_ALONE=1 for %u separate benchmarks",
                     launcher_ranks(), program, launcher_ranks());
    else
        error_record(error, ERROR_DATA, errno, "cannot start %s",
                     program ? program : "feedbench-mpi");
    free(program);
    return NULL;
}
