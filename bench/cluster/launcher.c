#include "cluster/launcher.h"

#include "base/array.h"
#include "base/file.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *size;
    const char *rank;
} LauncherVariables;

static unsigned variable_count(const char *name)
{
    const char *value = getenv(name);
    long count = value ? strtol(value, NULL, 10) : 0;
    return count > 0 ? (unsigned)MIN(count, INT_MAX) : 0;
}

/* Under `srun --pty bash` only task zero has the terminal, so only it runs what is typed.
 * MPI_LOCALNRANKS shows that it was MPICH's launcher that was typed there. */
static bool is_typed_in_a_slurm_shell(void)
{
    return (getenv("SLURM_PTY_PORT") || isatty(STDIN_FILENO)) && getenv("SLURM_STEP_NUM_TASKS") &&
           variable_count("SLURM_PROCID") == 0 && !getenv("MPI_LOCALNRANKS") &&
           variable_count("SLURM_TASK_PID") != (unsigned)getpid();
}

static const LauncherVariables *launcher_find(void)
{
    /* Slurm's comes last, since mpirun starts its own daemons with srun. Unlike SLURM_NTASKS, it is
     * not set in the script of a batch job. It may set PMI's too. */
    static const LauncherVariables launchers[] = {
        {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
        {"PMI_SIZE", "PMI_RANK"},
        {"MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK"},
        {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"},
    };
    const char *alone = getenv("FEEDBENCH_ALONE");
    for (size_t i = 0; !(alone && *alone) && i < COUNT_OF(launchers); i++) {
        if (variable_count(launchers[i].size) > 0)
            return i > 0 && is_typed_in_a_slurm_shell() ? NULL : &launchers[i];
    }
    return NULL;
}

unsigned launcher_ranks(void)
{
    const LauncherVariables *launcher = launcher_find();
    return launcher ? variable_count(launcher->size) : 0;
}

unsigned launcher_rank(void)
{
    const LauncherVariables *launcher = launcher_find();
    return launcher ? variable_count(launcher->rank) : 0;
}

bool launcher_is_slurm(void)
{
    const LauncherVariables *launcher = launcher_find();
    return launcher && strcmp(launcher->rank, "SLURM_PROCID") == 0;
}

char *launcher_program(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    char *folder = self ? path_folder(self) : NULL;
    char *program = folder ? string_format("%s/feedbench-mpi", folder) : NULL;
    free(folder);
    free(self);
    return program;
}
