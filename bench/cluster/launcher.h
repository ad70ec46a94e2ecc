/* Whether mpirun, mpiexec or srun started this process. */
#pragma once

/* How many ranks the launcher started; 0 without one, or with FEEDBENCH_ALONE set. */
unsigned launcher_ranks(void);
