/* The workloads of recurrent, time-delay and growing nets. */
#ifndef BENCH_SEQUENCES_H
#define BENCH_SEQUENCES_H

#include "bench/workload.h"

bool bench_elman(bench_run *run);
bool bench_tdnn(bench_run *run);
bool bench_cascade(bench_run *run);

#endif
