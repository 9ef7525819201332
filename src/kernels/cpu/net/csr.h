/* Products with links that are listed by target. A forward sum is dealt out among four chains in
 * the same way for one row as for sixteen, so both give the same bytes. */

enum { WAYS = 4 };

/* Four loads fill a vector sooner than AVX2's gather does. */
PLX_INLINE void sum_row(const plx_csr *listed, const float *weights, const float *values,
                        float *sums, float *kept, const bool keeps) {
    const plx_csr links = *listed;
    for (size_t t = 0; t < links.n_targets; t++) {
        vquad part = {0};
        size_t i = links.starts[t], end = links.starts[t + 1];
        for (; i + WAYS <= end; i += WAYS) {
#define SOURCE(way) values[links.slots[i + (way)] - links.first_slot]
            vquad sources = {VF_FOUR(SOURCE, 0)};
            if (keeps) *(vquad *)(kept + i) = sources;
            part = vquad_fma(*(const vquad *)(weights + i), sources, part);
        }
        float first = part[0];
        for (; i < end; i++) {
            first = vf_fma_one(weights[i], SOURCE(0), first);
            if (keeps) kept[i] = SOURCE(0);
        }
#undef SOURCE
        sums[t] += (first + part[1]) + (part[2] + part[3]);
    }
}

static void row_forward(const plx_csr *links, const float *weights, const float *values,
                        float *sums) {
    sum_row(links, weights, values, sums, NULL, false);
}

static void sum_and_keep(const plx_csr *links, const float *weights, const float *values,
                         float *sums, float *kept) {
    sum_row(links, weights, values, sums, kept, true);
}

/* A target's last vector runs on into the next one's links, which are written afterwards. */
static void kept_gradient(const plx_csr *listed, const float *kept, const float *deltas,
                          float *gradient) {
    const plx_csr links = *listed;
    size_t n_links = links.starts[links.n_targets];
    for (size_t t = 0; t < links.n_targets; t++) {
        float delta = deltas[t];
        size_t i = links.starts[t], end = links.starts[t + 1];
        for (; i < end && i + VF_LANES <= n_links; i += VF_LANES)
            vf_store(gradient + i, vf_load(kept + i) * delta);
        for (; i < end; i++) gradient[i] = kept[i] * delta;
    }
    for (size_t i = n_links; i % PLX_PANEL; i++) gradient[i] = 0;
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
