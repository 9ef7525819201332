/* The inner loop of a covariance, for each instruction set. All give the same bits. */
#ifndef PLX_KERNELS_CPU_SCATTER_H
#define PLX_KERNELS_CPU_SCATTER_H

#include <stddef.h>

#include "kernels/cpu/isa.h"

enum { PLX_SCATTER_ROWS = 64, PLX_SCATTER_PANEL = 16 };

typedef struct plx_scatter_kernel {
    /* Adds X^T X to the upper triangle of an n x n matrix, and to a few cells below it. n is whole
     * panels, and X lies as [panel][PLX_SCATTER_ROWS][PLX_SCATTER_PANEL]. */
    void (*add)(size_t n, const double *rows, double *matrix);
} plx_scatter_kernel;

PLX_ISA_DECLARE(plx_scatter_kernel);

#endif
