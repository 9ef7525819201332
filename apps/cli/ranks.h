/* The command under mpirun. Only rank 0 speaks, since all ranks have the same to say. */
#ifndef CLI_RANKS_H
#define CLI_RANKS_H

#include "cli/report.h"

/* Under a launcher and without --no-mpi, starts MPI and silences the other ranks. A rank that
 * cannot stays audible. Call it before the arguments are parsed. */
plx_status join_ranks(int argc, char **argv, plx_error *err);

/* Each rank may have its own path to the data, --device and --threads. */
bool ranks_have_same_options(const char *data);

bool on_any_rank(bool is_so);

/* After the last output. The launcher ends all ranks as soon as one exits with a failure, so none
 * may leave before rank 0 has said why. */
void leave_ranks(void);

/* The cluster is NULL for a process on its own. `grid` is copies, rows and columns, or zeros. */
plx_status form_grid(plx_cluster **cluster, const size_t grid[3], plx_error *err);

/* For a failure that the other ranks may not share, and would wait for ever to hear of. It ends the
 * process without MPI's farewell, at which the launcher ends the others. */
_Noreturn void fail_alone(const plx_cluster *cluster, const plx_error *err);

#endif
