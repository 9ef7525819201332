/* Back-propagation in plain loops and double precision. It shares no code with the library, so the
 * workloads can check their results against it. */
#ifndef BENCH_PLAIN_NET_H
#define BENCH_PLAIN_NET_H

#include "bench/workload.h"

typedef struct plain_net plain_net;

/* `weights` holds the layers in turn, each as plx_net_connect takes it. Biases start at 0. */
plain_net *plain_net_create(const layered_job *job, const float *weights);
void plain_net_destroy(plain_net *net);

/* The outputs last until the next call. */
const double *plain_net_run(plain_net *net, const float *inputs);

/* One epoch over `count` patterns in order, by the job's rule. */
void plain_net_learn(plain_net *net, const float *inputs, const float *targets, size_t count);

#endif
