#include "cluster/launcher.h"

#include "base/array.h"

#include <limits.h>
#include <stdlib.h>

unsigned launcher_ranks(void)
{
    /* Slurm's comes last, since mpirun starts its own daemons with srun. Unlike SLURM_NTASKS, it is
     * not set in the script of a batch job. */
    static const char *const variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                            "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"};
    const char *alone = getenv("FEEDBENCH_ALONE");
    if (alone && *alone)
        return 0;
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        long ranks = value ? strtol(value, NULL, 10) : 0;
        if (ranks > 0)
            return (unsigned)MIN(ranks, INT_MAX);
    }
    return 0;
}
