/* Response maps. The job's sizes are a patch's pixels, the hidden units and the map's side, 0 for
 * the whole frame. Its count is that of the experts. */
#ifndef BENCH_SCAN_H
#define BENCH_SCAN_H

#include "bench/workload.h"

bool bench_scan(bench_run *run);

#endif
