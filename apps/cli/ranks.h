/* The command under mpirun. Only rank 0 speaks, since all ranks have the same to say. */
#ifndef CLI_RANKS_H
#define CLI_RANKS_H

#include "cli/report.h"

/* Silences the other ranks. It needs no MPI, so it can come before the options are read. */
void hush_other_ranks(void);

/* The cluster is NULL for a process on its own. `grid` is copies, rows and columns, or zeros. */
plx_status join_ranks(plx_cluster **cluster, const size_t grid[3], plx_error *err);

/* For a failure that the other ranks may not share, and would wait for ever to hear of. It ends the
 * process without MPI's farewell, at which the launcher ends the others. */
_Noreturn void fail_alone(const plx_cluster *cluster, const plx_error *err);

#endif
