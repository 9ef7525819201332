/* Times FANN on a layered net. The caller is native.py.
 *
 *     fann_peer online|rprop|recall INPUTS HIDDEN... OUTPUTS COUNT RATE <problem >result
 *
 * Both streams are raw float32. The problem is the inputs, the targets, and then each unit's
 * weights with its bias last. The result is the seconds for a pass, and then the final outputs. */
#include <floatfann.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/timing.h"

typedef struct job {
    struct fann *net;
    struct fann_train_data *data;
    float *outputs;
} job;

static bool learn(void *context) {
    job *j = context;
    fann_train_epoch(j->net, j->data);
    return true;
}

static bool recall(void *context) {
    job *j = context;
    size_t width = j->data->num_output;
    for (size_t row = 0; row < j->data->num_data; row++)
        memcpy(j->outputs + row * width, fann_run(j->net, j->data->input[row]),
               width * sizeof(float));
    return true;
}

static bool read_floats(float *values, size_t count) {
    return fread(values, sizeof *values, count, stdin) == count;
}

int main(int argc, char **argv) {
    unsigned sizes[64];
    int n_layers = argc - 4;
    if (n_layers < 2 || n_layers >= 64) return 2;
    for (int i = 0; i <= n_layers; i++) sizes[i] = (unsigned)strtoul(argv[2 + i], NULL, 10);
    size_t count = sizes[n_layers], n_outputs = count * sizes[n_layers - 1];
    float rate = strtof(argv[argc - 1], NULL);

    job j = {fann_create_standard_array(n_layers, sizes),
             fann_create_train(count, sizes[0], sizes[n_layers - 1]),
             calloc(n_outputs, sizeof(float))};
    bool ok = j.net && j.data && j.outputs && read_floats(j.data->input[0], count * sizes[0]) &&
              read_floats(j.data->output[0], n_outputs) &&
              read_floats(j.net->weights, fann_get_total_connections(j.net));
    if (ok) {
        /* FANN's sigmoid is 1 / (1 + exp(-2 s x)), so a steepness of 1/2 is the logistic. */
        fann_set_activation_function_hidden(j.net, FANN_SIGMOID);
        fann_set_activation_function_output(j.net, FANN_SIGMOID);
        fann_set_activation_steepness_hidden(j.net, 0.5f);
        fann_set_activation_steepness_output(j.net, 0.5f);
        fann_set_train_error_function(j.net, FANN_ERRORFUNC_LINEAR);
        fann_set_learning_rate(j.net, rate);
        fann_set_rprop_delta_zero(j.net, rate);
        fann_set_training_algorithm(j.net, strcmp(argv[1], "rprop") == 0 ? FANN_TRAIN_RPROP
                                                                         : FANN_TRAIN_INCREMENTAL);
        float seconds = (float)seconds_per_pass(strcmp(argv[1], "recall") ? learn : recall, &j);
        recall(&j);
        fwrite(&seconds, sizeof seconds, 1, stdout);
        ok = fwrite(j.outputs, sizeof(float), n_outputs, stdout) == n_outputs;
    }
    free(j.outputs);
    fann_destroy_train(j.data);
    fann_destroy(j.net);
    return !ok;
}
