/* Teaches a 2-8-1 net the exclusive or, and prints its answers.
 *
 *     cc xor.c $(pkg-config --cflags --libs plexa) -o xor */
#include <plexa/plexa.h>
#include <stdio.h>

int main(void) {
    const size_t sizes[] = {2, 8, 1};
    const float inputs[] = {0, 0, 0, 1, 1, 0, 1, 1}, targets[] = {0, 1, 1, 0};
    float outputs[4];

    plx_patterns_spec spec = {.struct_size = sizeof spec,
                              .count = 4,
                              .n_inputs = 2,
                              .n_outputs = 1,
                              .inputs = inputs,
                              .targets = targets};
    plx_trainer_options learning = {.struct_size = sizeof learning, .rule = "rprop"};
    plx_run_options run = {.struct_size = sizeof run, .epochs = 1000, .goal = 1e-4};

    plx_net *net = NULL;
    plx_patterns *patterns = NULL;
    plx_trainer *trainer = NULL;
    plx_runner *runner = NULL;
    plx_error err;
    /* PLX_OK is 0, so the chain stops at the first call that fails. */
    bool failed = plx_net_create_layered(&net, sizes, 3, "tanh", "logistic", &err) ||
                  plx_net_randomize(net, 1, 1.0f, &err) ||
                  plx_patterns_create(&patterns, &spec, &err) ||
                  plx_trainer_create(&trainer, net, &learning, &err) ||
                  plx_trainer_run(trainer, patterns, &run, &err) ||
                  plx_runner_create(&runner, net, NULL, &err) ||
                  plx_runner_run(runner, inputs, 4, outputs, &err);
    if (failed)
        fprintf(stderr, "xor: %s\n", err.message);
    else
        for (size_t i = 0; i < 4; i++)
            printf("%g xor %g = %.1f\n", inputs[2 * i], inputs[2 * i + 1], outputs[i]);

    plx_runner_destroy(runner);
    plx_trainer_destroy(trainer);
    plx_patterns_destroy(patterns);
    plx_net_destroy(net);
    return failed;
}
