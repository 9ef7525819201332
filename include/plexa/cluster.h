/* Processes that work together through MPI. Every rank makes the same calls in the same order, with
 * the same data and options, and from the thread that may call MPI. MPI is loaded when the first
 * cluster is made, so nothing else needs it.
 *
 * Give the cluster in the options of a model, a trainer, a Hopfield net or a dataflow machine; it
 * must outlive them. Fitting and saving such a model take all ranks, and rank 0 writes the file. */
#ifndef PLEXA_CLUSTER_H
#define PLEXA_CLUSTER_H

#include "plexa/model.h"

typedef struct plx_cluster_options {
    size_t struct_size;
    /* The address of an MPI_Comm, which is duplicated. The default is all processes; MPI is then
     * started if need be, and ended with the last cluster. */
    const void *communicator;
    /* This many copies of the net share each batch, and each lies over rows x columns ranks. The
     * product is the number of ranks. The default is picked from the net's size. */
    size_t copies, rows, columns;
} plx_cluster_options;

/* Whether a launcher such as mpirun has started this process as one of several. It loads no MPI. */
PLX_API bool plx_cluster_is_launched(void);

PLX_API plx_status plx_cluster_create(plx_cluster **out, const plx_cluster_options *options,
                                      plx_error *err);
PLX_API void plx_cluster_destroy(plx_cluster *cluster);

/* These four take NULL for a process on its own. */
PLX_API size_t plx_cluster_rank(const plx_cluster *cluster);
PLX_API size_t plx_cluster_size(const plx_cluster *cluster);
/* Whether it is so on any rank. */
PLX_API bool plx_cluster_any(const plx_cluster *cluster, bool is_so);
/* Gives every rank the status and the message of the lowest rank that has failed. */
PLX_API plx_status plx_cluster_agree(const plx_cluster *cluster, plx_status status, plx_error *err);

/* As plx_model_load, for a model that the cluster is to fit. */
PLX_API plx_status plx_cluster_load_model(plx_model **out, const plx_cluster *cluster,
                                          const char *path, plx_error *err);

#endif
