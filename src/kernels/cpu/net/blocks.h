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

/* gradient[0..15] += the sum over the rows of factors(row) panel(row, 0..15). */
PLX_INLINE void add_scaled_rows(plx_area area, const float *factors, const float *panel,
                                float *gradient) {
    vf even[VECTORS], odd[VECTORS];
    PLX_UNROLL for (int j = 0; j < VECTORS; j++) {
        even[j] = vf_load(gradient + j * VF_LANES);
        odd[j] = vf_set(0.0f);
    }
    for (size_t i = 0, at = 0; i < area.n_rows; i++, at += area.stride) {
        PLX_UNROLL for (int j = 0; j < VECTORS; j++) {
            vf sum = vf_fma(vf_set(factors[at]), vf_load(panel + at + j * VF_LANES), even[j]);
            even[j] = odd[j]; /* two chains, which hides the latency */
            odd[j] = sum;
        }
    }
    PLX_UNROLL for (int j = 0; j < VECTORS; j++)
        vf_store(gradient + j * VF_LANES, even[j] + odd[j]);
}

static void broadcast_gradient(const plx_blocks_job *job, const float *values, const float *deltas,
                               float *gradient) {
    for (size_t p = 0; p < job->area.n_panels; p++)
        add_scaled_rows(job->area, values + job->slots[p * PLX_PANEL],
                        deltas + job->to + p * PLX_PANEL, gradient + p * PLX_PANEL);
}

static void pool(const plx_blocks_job *given, const float *weights, float *values, bool adds) {
    const plx_blocks_job job = *given;
    size_t count = job.area.n_panels * job.share;
    for (size_t i = 0; i < job.area.n_rows; i++, values += job.area.stride) {
        float *to = values + job.to;
        for (size_t t = 0; t < count; t++) {
            const float *from = values + job.slots[t * PLX_PANEL], *w = weights + t * PLX_PANEL;
            vf sum = vf_load(from) * vf_load(w);
            PLX_UNROLL for (int j = VF_LANES; j < PLX_PANEL; j += VF_LANES) {
                sum = vf_fma(vf_load(from + j), vf_load(w + j), sum);
            }
            to[t] = adds ? to[t] + vf_sum(sum) : vf_sum(sum);
        }
        for (size_t t = count; t % PLX_PANEL; t++) to[t] = 0;
    }
}

static void pool_back(const plx_blocks_job *given, const float *weights, float *deltas, bool adds) {
    const plx_blocks_job job = *given;
    for (size_t i = 0; i < job.area.n_rows; i++, deltas += job.area.stride) {
        float *from = deltas + job.slots[0];
        for (size_t p = 0, t = 0; p < job.area.n_panels; p++, from += PLX_PANEL) {
            vf sum[VECTORS];
            PLX_UNROLL for (int j = 0; j < VECTORS; j++) {
                sum[j] = adds ? vf_load(from + j * VF_LANES) : vf_set(0.0f);
            }
            for (size_t end = t + job.share; t < end; t++) {
                vf delta = vf_set(deltas[job.to + t]);
                PLX_UNROLL for (int j = 0; j < VECTORS; j++) {
                    sum[j] = vf_fma(delta, vf_load(weights + t * PLX_PANEL + j * VF_LANES), sum[j]);
                }
            }
            PLX_UNROLL for (int j = 0; j < VECTORS; j++) vf_store(from + j * VF_LANES, sum[j]);
        }
    }
}

static void pool_gradient(const plx_blocks_job *job, const float *values, const float *deltas,
                          float *gradient) {
    for (size_t t = 0; t < job->area.n_panels * job->share; t++)
        add_scaled_rows(job->area, deltas + job->to + t, values + job->slots[t * PLX_PANEL],
                        gradient + t * PLX_PANEL);
}
