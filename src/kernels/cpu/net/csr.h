/* Products with links that are listed by target. A forward sum is dealt out among four chains in
 * the same way for one row as for sixteen, so both give the same bytes. */

enum { WAYS = 4 };

static void row_forward(const plx_csr *links, const float *weights, const float *values,
                        float *sums) {
    const uint32_t *slots = links->slots;
    for (size_t t = 0; t < links->n_targets; t++) {
        float part[WAYS] = {0};
        size_t i = links->starts[t], end = links->starts[t + 1];
        for (; i + WAYS <= end; i += WAYS) {
            PLX_UNROLL for (int way = 0; way < WAYS; way++) {
                float value = values[slots[i + way] - links->first_slot];
                part[way] = vf_fma_one(weights[i + way], value, part[way]);
            }
        }
        for (; i < end; i++)
            part[0] = vf_fma_one(weights[i], values[slots[i] - links->first_slot], part[0]);
        sums[t] += (part[0] + part[1]) + (part[2] + part[3]);
    }
}

static void row_backward(const plx_csr *links, const float *weights, const float *deltas,
                         float *errors) {
    for (size_t t = 0; t < links->n_targets; t++) {
        float delta = deltas[t];
        for (size_t i = links->starts[t], end = links->starts[t + 1]; i < end; i++)
            errors[links->slots[i] - links->first_slot] += weights[i] * delta;
    }
}

static void row_gradient(const plx_csr *links, const float *values, const float *deltas,
                         float *gradient) {
    for (size_t t = 0; t < links->n_targets; t++) {
        float delta = deltas[t];
        for (size_t i = links->starts[t], end = links->starts[t + 1]; i < end; i++)
            gradient[i] += values[links->slots[i] - links->first_slot] * delta;
    }
}

PLX_INLINE size_t column_of(const plx_csr *links, size_t link) {
    return (links->slots[link] - links->first_slot) * PLX_PANEL;
}

static void columns_forward(const plx_csr *listed, const float *weights, const float *values,
                            float *sums) {
    const plx_csr links = *listed;
    for (size_t t = 0; t < links.n_targets; t++) {
        for (int j = 0; j < PLX_PANEL; j += VF_LANES, sums += VF_LANES) {
            vf part[WAYS] = {0};
            size_t i = links.starts[t], end = links.starts[t + 1];
            for (; i + WAYS <= end; i += WAYS) {
                PLX_UNROLL for (int way = 0; way < WAYS; way++) {
                    vf column = vf_load(values + column_of(&links, i + way) + j);
                    part[way] = vf_fma(vf_set(weights[i + way]), column, part[way]);
                }
            }
            for (; i < end; i++) {
                vf column = vf_load(values + column_of(&links, i) + j);
                part[0] = vf_fma(vf_set(weights[i]), column, part[0]);
            }
            vf_store(sums, vf_load(sums) + ((part[0] + part[1]) + (part[2] + part[3])));
        }
    }
}

static void columns_backward(const plx_csr *listed, const float *weights, const float *deltas,
                             float *errors) {
    const plx_csr links = *listed;
    for (size_t t = 0; t < links.n_targets; t++, deltas += PLX_PANEL) {
        vf delta[VECTORS];
        PLX_UNROLL for (int j = 0; j < VECTORS; j++) delta[j] = vf_load(deltas + j * VF_LANES);
        for (size_t i = links.starts[t], end = links.starts[t + 1]; i < end; i++) {
            float *column = errors + column_of(&links, i);
            vf weight = vf_set(weights[i]);
            PLX_UNROLL for (int j = 0; j < VECTORS; j++, column += VF_LANES) {
                vf_store(column, vf_fma(weight, delta[j], vf_load(column)));
            }
        }
    }
}

/* A vector's worth of links at a time, whatever their targets, so that one sum across serves all.
 */
static void columns_gradient(const plx_csr *listed, const float *values, const float *deltas,
                             float *gradient) {
    const plx_csr links = *listed;
    size_t n_links = links.starts[links.n_targets], t = 0;
    for (size_t first = 0; first < n_links; first += VF_LANES) {
        vf products[VF_LANES];
        PLX_UNROLL for (int i = 0; i < VF_LANES; i++) {
            products[i] = vf_set(0.0f);
            if (first + i >= n_links) continue;
            while (first + i >= links.starts[t + 1]) t++;
            const float *column = values + column_of(&links, first + i);
            PLX_UNROLL for (int j = 0; j < PLX_PANEL; j += VF_LANES) {
                vf delta = vf_load(deltas + t * PLX_PANEL + j);
                products[i] = vf_fma(vf_load(column + j), delta, products[i]);
            }
        }
        vf_store(gradient + first, vf_load(gradient + first) + vf_sum_each(products));
    }
}
