/* Random patterns, short trainings and comparisons, for the tests of the engine. */
#ifndef TESTS_SUPPORT_ENGINE_H
#define TESTS_SUPPORT_ENGINE_H

#include "graph/net.h"
#include "support/check.h"

/* Inputs in -1..1, and targets in 0..1. The spec owns its arrays. */
typedef struct sample {
    plx_patterns_spec spec;
    plx_patterns *patterns;
} sample;

sample sample_for(const plx_net *net, size_t count, uint64_t seed, bool is_weighted);
void sample_free(sample *set);

plx_net *seeded_net(uint64_t seed);
/* Sizes end at a 0. */
plx_net *layered_net(const size_t *sizes, const char *hidden, const char *output);

/* These fill in struct_size. */
plx_trainer *trainer_for(plx_net *net, plx_trainer_options options);
void run_epochs(plx_trainer *trainer, const plx_patterns *patterns, plx_run_options options);
/* A trainer's whole life. It gives the last epoch's loss. */
double train_for(plx_net *net, plx_trainer_options options, const plx_patterns *patterns,
                 uint64_t epochs);
/* The caller frees the answers. */
float *answers_of(const plx_net *net, plx_runner_options options, const float *inputs,
                  size_t count);

void assert_params_near(const plx_params *got, const plx_params *want, double tolerance);

#endif
