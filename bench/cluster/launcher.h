/* Whether mpirun, mpiexec or srun started this process. */
#pragma once

#include <stdbool.h>

/* How many ranks the launcher started; 0 without one, or with FEEDBENCH_ALONE set. */
unsigned launcher_ranks(void);

/* This process's place among them, for a command that does not join the others. */
unsigned launcher_rank(void);

/* Whether only Slurm's variables tell of them, which every shell inside a step inherits. */
bool launcher_is_slurm(void);

/* The path of feedbench-mpi beside this program, which the caller frees; or NULL. */
char *launcher_program(void);
