#include "bench/plain_net.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct plain_weight {
    double value;
    double downhill;        /* -dE/dw, summed over the batch */
    double step, last_move; /* Rprop's state */
} plain_weight;

struct plain_net {
    const layered_job *job;
    size_t last;
    plain_weight
        *layers[MAX_BENCH_LAYERS];     /* [source][target], with the biases as one more source */
    double *outputs[MAX_BENCH_LAYERS]; /* each followed by a 1, the biases' source */
    double *deltas[MAX_BENCH_LAYERS];
};

plain_net *plain_net_create(const layered_job *job, const float *weights) {
    plain_net *net = calloc(1, sizeof *net);
    if (!net) return NULL;
    net->job = job, net->last = last_layer(job);
    for (size_t l = 0; l <= net->last; l++) {
        if (!(net->outputs[l] = calloc(job->sizes[l] + 1, sizeof(double))) ||
            !(net->deltas[l] = calloc(job->sizes[l] + 1, sizeof(double))))
            goto fail;
        net->outputs[l][job->sizes[l]] = 1;
    }
    for (size_t l = 0; l < net->last; l++) {
        size_t n_links = job->sizes[l] * job->sizes[l + 1], n_all = n_links + job->sizes[l + 1];
        if (!(net->layers[l] = calloc(n_all, sizeof(plain_weight)))) goto fail;
        for (size_t i = 0; i < n_all; i++)
            net->layers[l][i] =
                (plain_weight){.value = i < n_links ? *weights++ : 0, .step = job->rate};
    }
    return net;
fail:
    plain_net_destroy(net);
    return NULL;
}

void plain_net_destroy(plain_net *net) {
    if (!net) return;
    for (size_t l = 0; l < net->last; l++) free(net->layers[l]);
    for (size_t l = 0; l <= net->last; l++) {
        free(net->outputs[l]);
        free(net->deltas[l]);
    }
    free(net);
}

const double *plain_net_run(plain_net *net, const float *inputs) {
    const size_t *sizes = net->job->sizes;
    for (size_t i = 0; i < sizes[0]; i++) net->outputs[0][i] = inputs[i];
    for (size_t l = 0; l < net->last; l++) {
        size_t width = sizes[l + 1];
        double *y = net->outputs[l + 1];
        memset(y, 0, width * sizeof *y);
        for (size_t s = 0; s <= sizes[l]; s++)
            for (size_t t = 0; t < width; t++)
                y[t] += net->outputs[l][s] * net->layers[l][s * width + t].value;
        for (size_t t = 0; t < width; t++) y[t] = 1 / (1 + exp(-y[t]));
    }
    return net->outputs[net->last];
}

/* E = 1/2 sum (target - y)^2, and the logistic's slope is y (1 - y). */
static void add_gradient(plain_net *net, const float *targets) {
    const size_t *sizes = net->job->sizes;
    for (size_t t = 0; t < sizes[net->last]; t++) {
        double y = net->outputs[net->last][t];
        net->deltas[net->last][t] = (targets[t] - y) * y * (1 - y);
    }
    for (size_t l = net->last; l-- > 0;)
        for (size_t s = 0; s <= sizes[l]; s++) {
            plain_weight *row = net->layers[l] + s * sizes[l + 1];
            double y = net->outputs[l][s], error = 0;
            for (size_t t = 0; t < sizes[l + 1]; t++) {
                error += row[t].value * net->deltas[l + 1][t];
                row[t].downhill += y * net->deltas[l + 1][t];
            }
            net->deltas[l][s] = error * y * (1 - y);
        }
}

/* iRprop- (Igel and Huesken, 2000): after a change of sign the step halves, and the weight rests.
 */
static double rprop_move(plain_weight *w) {
    double agreement = w->downhill * w->last_move;
    if (agreement != 0) w->step *= agreement > 0 ? 1.2 : 0.5;
    return w->last_move = agreement < 0 ? 0 : copysign(w->step, w->downhill);
}

static void step(plain_net *net, size_t n_patterns) {
    const layered_job *job = net->job;
    bool rprop = strcmp(job->rule, "rprop") == 0;
    double rate = job->rate / (double)n_patterns;
    for (size_t l = 0; l < net->last; l++)
        for (size_t i = 0; i < (job->sizes[l] + 1) * job->sizes[l + 1]; i++) {
            plain_weight *w = &net->layers[l][i];
            w->value += rprop ? rprop_move(w) : rate * w->downhill;
            w->downhill = 0;
        }
}

void plain_net_learn(plain_net *net, const float *inputs, const float *targets, size_t count) {
    const layered_job *job = net->job;
    size_t gathered = 0;
    for (size_t row = 0; row < count; row++) {
        plain_net_run(net, inputs + row * job->sizes[0]);
        add_gradient(net, targets + row * job->sizes[net->last]);
        if (++gathered == job->batch || row + 1 == count) {
            step(net, gathered);
            gathered = 0;
        }
    }
}
