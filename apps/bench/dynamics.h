/* The workloads of nets that run in time. bench/dynamics.py has the peers' side. */
#ifndef BENCH_DYNAMICS_H
#define BENCH_DYNAMICS_H

#include "bench/workload.h"

/* memories.c */
bool bench_hopfield(bench_run *run);
bool bench_memory(bench_run *run);
bool bench_dataflow(bench_run *run);
bool bench_anneal(bench_run *run);

/* graphs.c */
bool bench_graph(bench_run *run);
bool bench_wiring(bench_run *run);
bool bench_steps(bench_run *run);

#endif
