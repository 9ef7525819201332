/* Tiny chains, whose stages each fit a few vectors. A row goes through in one function, since the
 * calls of the usual way would take longer than the arithmetic. Learning is also built for nets of
 * one vector a stage, which then stays in a register. */

enum { TINY_VECTORS = PLX_MAX_TINY_UNITS / VF_LANES };

/* The first source's weights to the targets of vector j. */
PLX_INLINE float *tiny_weights(const plx_tiny_layer *layer, size_t j) {
    return layer->weights + j / VECTORS * layer->pitch + j % VECTORS * VF_LANES;
}

PLX_INLINE size_t tiny_vectors(const bool is_narrow, size_t count) {
    return is_narrow ? 1 : plx_ceil_div(count, VF_LANES);
}

/* Learning has two sums, which halve the chain that all else waits for. Inference has one, so that
 * a row gets the bits that it gets in a batch. */
PLX_INLINE vf tiny_forward(const bool learns, const plx_tiny_layer *layer, size_t j,
                           const float *sources, vf *derivative) {
    const float *weights = tiny_weights(layer, j);
    vf sum = vf_set(0.0f), other = sum, bias = vf_load(layer->biases + j * VF_LANES);
    size_t s = 0;
    for (; learns && s + 2 <= layer->n_sources; s += 2) {
        other = vf_fma(vf_set(sources[s]), vf_load(weights + s * PLX_PANEL), other);
        sum = vf_fma(vf_set(sources[s + 1]), vf_load(weights + (s + 1) * PLX_PANEL), sum);
    }
    for (; s < layer->n_sources; s++)
        sum = vf_fma(vf_set(sources[s]), vf_load(weights + s * PLX_PANEL), sum);
    if (learns) sum += other;
    return layer->act == PLX_ACT_logistic ? plx_act_logistic(sum, bias, derivative)
                                          : plx_act_apply(layer->act, sum, bias, derivative);
}

static void infer_tiny(const plx_tiny_net *net, const float *inputs, float *outputs) {
    float values[2][PLX_MAX_TINY_UNITS];
    for (size_t l = 0; l < net->n_layers; inputs = values[l++ % 2]) {
        const plx_tiny_layer *layer = &net->layers[l];
        for (size_t j = 0, at = 0; at < layer->n_targets; j++, at += VF_LANES) {
            vf derivative, value = tiny_forward(false, layer, j, inputs, &derivative);
            if (l + 1 < net->n_layers)
                vf_store(values[l % 2] + at, value);
            else
                vf_store_part(outputs + at, value, lanes_before(layer->n_targets, at));
        }
    }
}

/* The errors of the sources from `first` on, which are 0 in the lanes that have no source. */
PLX_INLINE vf tiny_backward(const plx_tiny_layer *layer, size_t first, const vf *deltas,
                            size_t n_vectors) {
    vf terms[VF_LANES];
    PLX_UNROLL for (size_t s = 0; s < VF_LANES; s++) {
        terms[s] = vf_load(layer->weights + (first + s) * PLX_PANEL) * deltas[0];
    }
    for (size_t j = 1; j < n_vectors; j++) {
        const float *weights = tiny_weights(layer, j) + first * PLX_PANEL;
        PLX_UNROLL for (size_t s = 0; s < VF_LANES; s++) {
            terms[s] = vf_fma(vf_load(weights + s * PLX_PANEL), deltas[j], terms[s]);
        }
    }
    return vf_sum_each(terms);
}

PLX_INLINE void tiny_step(const plx_tiny_layer *layer, size_t j, const float *sources, vf deltas,
                          const plx_tiny_job *job) {
    float *row = tiny_weights(layer, j), *biases = layer->biases + j * VF_LANES;
    vf change = job->rate * deltas;
    for (const float *end = sources + layer->n_sources; sources < end; row += PLX_PANEL)
        vf_store(row, vf_fma(vf_set(*sources++), change, vf_load(row)));
    vf_store(biases, vf_fma(vf_set(job->bias_rate), deltas, vf_load(biases)));
}

PLX_INLINE float tiny_descend(const bool is_narrow, const plx_tiny_net *net,
                              const plx_tiny_job *job) {
    float values[PLX_MAX_TINY_LAYERS][PLX_MAX_TINY_UNITS];
    vf derivatives[PLX_MAX_TINY_LAYERS][TINY_VECTORS], deltas[TINY_VECTORS], errors[TINY_VECTORS];
    vf none = vf_set(0.0f), squares = none;
    for (size_t l = 0; l < net->n_layers; l++) {
        const plx_tiny_layer *layer = &net->layers[l];
        for (size_t j = 0, at = 0; j < tiny_vectors(is_narrow, layer->n_targets);
             j++, at += VF_LANES) {
            vf derivative,
                value = tiny_forward(true, layer, j, l ? values[l - 1] : job->inputs, &derivative);
            derivative += job->flat_spot;
            if (l + 1 < net->n_layers) {
                vf_store(values[l] + at, value);
                derivatives[l][j] = derivative;
                continue;
            }
            vf targets = vf_load_part(job->targets + at, lanes_before(layer->n_targets, at));
            vf error = targets - value;
            vmask counts = ~(vf_abs(error) <= job->tolerance) & mask_before(layer->n_targets, at) &
                           (vf_abs(targets) >= 0.0f); /* a NaN masks its output */
            deltas[j] = vf_select(counts, error * job->weight * derivative, none);
            squares += vf_select(counts, error * error, none);
        }
    }
    for (size_t l = net->n_layers; l--;) {
        const plx_tiny_layer layer = net->layers[l];
        size_t n_vectors = tiny_vectors(is_narrow, layer.n_targets);
        size_t n_below = l ? tiny_vectors(is_narrow, layer.n_sources) : 0;
        for (size_t i = 0; i < n_below; i++)
            errors[i] = tiny_backward(&layer, i * VF_LANES, deltas, n_vectors);
        for (size_t j = 0; j < n_vectors; j++)
            tiny_step(&layer, j, l ? values[l - 1] : job->inputs, deltas[j], job);
        for (size_t i = 0; i < n_below; i++)
            deltas[i] = vf_select(errors[i] != 0.0f, errors[i] * derivatives[l - 1][i], none);
    }
    return vf_sum(squares);
}

static float descend_tiny(const plx_tiny_net *net, const plx_tiny_job *job) {
    return net->width <= VF_LANES ? tiny_descend(true, net, job) : tiny_descend(false, net, job);
}
