/* The workloads of recurrent, time-delay and growing nets. */
#ifndef CLI_BENCH_SEQUENCES_H
#define CLI_BENCH_SEQUENCES_H

#include "cli/bench/workload.h"

bool bench_elman(bench_run *run);
bool bench_tdnn(bench_run *run);
bool bench_cascade(bench_run *run);

#endif
