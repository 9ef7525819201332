/* Products in blocks of one panel, as in an embedding of each of some numbers. */

static void broadcast(const plx_blocks_job *given, const float *weights, float *values, bool adds) {
    const plx_blocks_job job = *given;
    for (size_t i = 0; i < job.area.n_rows; i++, values += job.area.stride)
        for (size_t p = 0; p < job.area.n_panels; p++) {
            vf x = vf_set(values[job.slots[p * PLX_PANEL]]);
            PLX_UNROLL for (int j = 0; j < PLX_PANEL; j += VF_LANES) {
                float *to = values + job.to + p * PLX_PANEL + j;
                vf product = x * vf_load(weights + p * PLX_PANEL + j);
                vf_store(to, adds ? vf_load(to) + product : product);
            }
        }
}

/* For each of a few factors in a row: gradient[0..15] += the sum over the rows of factor times
 * panel[0..15]. Each sum has two chains, which hides the latency. */
enum { MAX_SHARE = 3 };

PLX_INLINE void add_scaled_rows(const int n_factors, plx_area area, const float *factors,
                                const float *panel, float *gradient) {
    const int width = n_factors * VECTORS;
    vf sums[2][MAX_SHARE * VECTORS];
    PLX_UNROLL for (int j = 0; j < width; j++) {
        sums[0][j] = vf_load(gradient + j * VF_LANES);
        sums[1][j] = vf_set(0.0f);
    }
    for (size_t i = 0, at = 0; i < area.n_rows;) {
        PLX_UNROLL for (int chain = 0; chain < 2; chain++, i++, at += area.stride) {
            if (chain && i == area.n_rows) break;
            PLX_UNROLL for (int j = 0; j < width; j++) {
                vf x = vf_load(panel + at + j % VECTORS * VF_LANES);
                sums[chain][j] = vf_fma(vf_set(factors[at + j / VECTORS]), x, sums[chain][j]);
            }
        }
    }
    PLX_UNROLL for (int j = 0; j < width; j++)
        vf_store(gradient + j * VF_LANES, sums[0][j] + sums[1][j]);
}

static void broadcast_gradient(const plx_blocks_job *job, const float *values, const float *deltas,
                               float *gradient) {
    for (size_t p = 0; p < job->area.n_panels; p++)
        add_scaled_rows(1, job->area, values + job->slots[p * PLX_PANEL],
                        deltas + job->to + p * PLX_PANEL, gradient + p * PLX_PANEL);
}

/* A vector of targets at a time, so that one sum across serves all. */
PLX_INLINE void pool_some(const size_t n_targets, plx_area area, const uint32_t *slots,
                          const float *weights, const float *values, float *to, bool adds) {
    for (size_t i = 0; i < area.n_rows; i++, values += area.stride, to += area.stride) {
        vf sums[VF_LANES];
        PLX_UNROLL for (size_t n = 0; n < VF_LANES; n++) {
            sums[n] = vf_set(0.0f);
            PLX_UNROLL for (size_t j = 0; j < PLX_PANEL; j += VF_LANES) {
                if (n >= n_targets) break;
                vf x = vf_load(values + slots[n * PLX_PANEL] + j);
                sums[n] = vf_fma(x, vf_load(weights + n * PLX_PANEL + j), sums[n]);
            }
        }
        vf total = vf_sum_each(sums);
        vf_store(to, adds ? vf_load(to) + total : total);
    }
}

static void pool(const plx_blocks_job *job, const float *weights, float *values, bool adds) {
    size_t count = job->area.n_panels * job->share, t = 0;
    for (; t + VF_LANES <= count; t += VF_LANES)
        pool_some(VF_LANES, job->area, job->slots + t * PLX_PANEL, weights + t * PLX_PANEL, values,
                  values + job->to + t, adds);
    for (; t < plx_padded(count); t += VF_LANES) {
        size_t first = plx_min(t, count) * PLX_PANEL;
        pool_some(lanes_before(count, t), job->area, job->slots + first, weights + first, values,
                  values + job->to + t, adds);
    }
}

PLX_INLINE void pool_back_some(const int n_targets, plx_area area, const float *weights,
                               const float *deltas, float *errors, bool adds) {
    vf w[MAX_SHARE * VECTORS];
    PLX_UNROLL for (int j = 0; j < n_targets * VECTORS; j++) w[j] = vf_load(weights + j * VF_LANES);
    for (size_t i = 0; i < area.n_rows; i++, deltas += area.stride, errors += area.stride) {
        vf sum[VECTORS];
        PLX_UNROLL for (int j = 0; j < VECTORS; j++) {
            sum[j] = adds ? vf_load(errors + j * VF_LANES) : vf_set(0.0f);
        }
        PLX_UNROLL for (int j = 0; j < n_targets * VECTORS; j++) {
            sum[j % VECTORS] = vf_fma(vf_set(deltas[j / VECTORS]), w[j], sum[j % VECTORS]);
        }
        PLX_UNROLL for (int j = 0; j < VECTORS; j++) vf_store(errors + j * VF_LANES, sum[j]);
    }
}

static void pool_back(const plx_blocks_job *job, const float *weights, float *deltas, bool adds) {
    for (size_t t = 0; t < job->area.n_panels * job->share;) {
        const float *from = deltas + job->to + t, *own = weights + t * PLX_PANEL;
        float *to = deltas + job->slots[t * PLX_PANEL];
        size_t done = t % job->share;
        if (done + MAX_SHARE <= job->share) {
            pool_back_some(MAX_SHARE, job->area, own, from, to, adds || done);
            t += MAX_SHARE;
        } else {
            pool_back_some(1, job->area, own, from, to, adds || done);
            t++;
        }
    }
}

static void pool_gradient(const plx_blocks_job *job, const float *values, const float *deltas,
                          float *gradient) {
    for (size_t t = 0; t < job->area.n_panels * job->share;) {
        const float *factors = deltas + job->to + t, *panel = values + job->slots[t * PLX_PANEL];
        if (t % job->share + MAX_SHARE <= job->share) {
            add_scaled_rows(MAX_SHARE, job->area, factors, panel, gradient + t * PLX_PANEL);
            t += MAX_SHARE;
        } else {
            add_scaled_rows(1, job->area, factors, panel, gradient + t * PLX_PANEL);
            t++;
        }
    }
}
