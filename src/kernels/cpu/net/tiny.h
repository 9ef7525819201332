/* Tiny chains, whose stages each fit one vector. A pattern goes through in one function, since the
 * calls of the usual way would take longer than the arithmetic. */

PLX_INLINE vf tiny_forward(const plx_tiny_layer *layer, const float *sources, vf *derivative) {
    vf sum = vf_set(0.0f), bias = vf_load(layer->biases);
    for (size_t s = 0; s < layer->n_sources; s++)
        sum = vf_fma(vf_set(sources[s]), vf_load(layer->weights + s * PLX_PANEL), sum);
    return layer->act == PLX_ACT_logistic ? plx_act_logistic(sum, bias, derivative)
                                          : plx_act_apply(layer->act, sum, bias, derivative);
}

static void infer_tiny(const plx_tiny_net *net, const float *inputs, float *outputs) {
    float values[VF_LANES];
    vf answer = {0}, derivative;
    for (size_t l = 0; l < net->n_layers; l++) {
        answer = tiny_forward(&net->layers[l], l ? values : inputs, &derivative);
        vf_store(values, answer);
    }
    vf_store_part(outputs, answer, net->n_outputs);
}

/* The sources' errors, which are 0 in the lanes that have no source. */
PLX_INLINE vf tiny_backward(const plx_tiny_layer *layer, vf deltas) {
    vf terms[VF_LANES];
    PLX_UNROLL for (size_t s = 0; s < VF_LANES; s++) {
        terms[s] = vf_load(layer->weights + s * PLX_PANEL) * deltas;
    }
    return vf_sum_each(terms);
}

static float descend_tiny(const plx_tiny_net *net, const plx_tiny_job *job) {
    float values[PLX_MAX_TINY_LAYERS][VF_LANES];
    vf derivatives[PLX_MAX_TINY_LAYERS], answer = {0}, derivative = {0}, none = vf_set(0.0f);
    for (size_t l = 0; l < net->n_layers; l++) {
        answer = tiny_forward(&net->layers[l], l ? values[l - 1] : job->inputs, &derivative);
        vf_store(values[l], answer);
        derivatives[l] = derivative += job->flat_spot;
    }
    vf error = vf_load_part(job->targets, net->n_outputs) - answer;
    vmask counts = ~(vf_abs(error) <= job->tolerance) & mask_before(net->n_outputs, 0);
    vf deltas = vf_select(counts, error * derivative * job->weight, none);
    for (size_t l = net->n_layers; l--;) {
        const plx_tiny_layer *layer = &net->layers[l];
        const float *sources = l ? values[l - 1] : job->inputs;
        vf errors = l ? tiny_backward(layer, deltas) : none, change = job->rate * deltas;
        for (size_t s = 0; s < layer->n_sources; s++) {
            float *row = layer->weights + s * PLX_PANEL;
            vf_store(row, vf_fma(vf_set(sources[s]), change, vf_load(row)));
        }
        vf_store(layer->biases, vf_fma(vf_set(job->bias_rate), deltas, vf_load(layer->biases)));
        if (l) deltas = vf_select(errors != 0.0f, errors * derivatives[l - 1], none);
    }
    return vf_sum(vf_select(counts, error * error, none));
}
