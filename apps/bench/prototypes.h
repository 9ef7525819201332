/* The workloads of maps, resonance and radial basis functions. */
#ifndef BENCH_PROTOTYPES_H
#define BENCH_PROTOTYPES_H

#include "bench/workload.h"

/* On Fashion-MNIST's first training images. The job's rule names the kind of model, its count the
 * rows, and its rate any vigilance; a batch of 1 makes a map learn after each row. */
bool bench_images(bench_run *run);
bool bench_rbf(bench_run *run);

#endif
