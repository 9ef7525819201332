/* Shortcuts for plain descent on one pattern. */

static size_t list_nonzero(size_t n_panels, const float *values, uint32_t *places) {
    size_t count = 0;
    for (size_t j = 0; j < n_panels * PLX_PANEL; j += VF_LANES)
        for (unsigned bits = vf_bits(vf_load(values + j) != 0.0f); bits; bits &= bits - 1)
            places[count++] = (uint32_t)j + (uint32_t)__builtin_ctz(bits);
    return count;
}

static void sum_nonzero(const plx_pattern_job *given, float *sums) {
    const plx_pattern_job job = *given;
    const float *panel = job.weights;
    for (size_t j = 0; j < job.target_panels;
         j++, panel += job.source_panels * PLX_PANEL * PLX_PANEL) {
        vf sum[VECTORS] = {0};
        for (size_t n = 0; n < job.n_nonzero; n++) {
            const float *row = panel + (size_t)job.nonzero[n] * PLX_PANEL;
            vf value = vf_set(job.values[job.nonzero[n]]);
            PLX_UNROLL for (int v = 0; v < VECTORS; v++) {
                sum[v] = vf_fma(value, vf_load(row + v * VF_LANES), sum[v]);
            }
        }
        PLX_UNROLL for (int v = 0; v < VECTORS; v++, sums += VF_LANES) { vf_store(sums, sum[v]); }
    }
}

static void descend_nonzero(const plx_pattern_job *given) {
    const plx_pattern_job job = *given;
    for (size_t n = 0; n < job.n_nonzero; n++) {
        float *row = job.weights + (size_t)job.nonzero[n] * PLX_PANEL;
        vf factor = vf_set(job.rate * job.values[job.nonzero[n]]);
        for (size_t j = 0; j < job.target_panels;
             j++, row += job.source_panels * PLX_PANEL * PLX_PANEL) {
            PLX_UNROLL for (int v = 0; v < PLX_PANEL; v += VF_LANES) {
                vf delta = vf_load(job.deltas + j * PLX_PANEL + v);
                vf_store(row + v, vf_fma(factor, delta, vf_load(row + v)));
            }
        }
    }
}

/* Each weight is loaded once, for both its error and its step. */
static void back_and_descend(const plx_pattern_job *given, size_t n_sources, float *errors,
                             bool adds) {
    const plx_pattern_job job = *given;
    size_t height = job.source_panels * PLX_PANEL;
    for (size_t s = 0; s < height; s += VF_LANES) {
        /* Sources in the padding count as 0, so that their weights stay 0. */
        float values[VF_LANES];
        vf_store(values,
                 vf_select(mask_before(n_sources, s), vf_load(job.values + s), vf_set(0.0f)));
        const float *factors = s + VF_LANES <= n_sources ? job.values + s : values;
        vf sums[VF_LANES];
        PLX_UNROLL for (int i = 0; i < VF_LANES; i++) { sums[i] = vf_set(0.0f); }
        for (size_t panel = 0; panel < job.target_panels; panel++) {
            float *rows = job.weights + (panel * height + s) * PLX_PANEL;
            vf deltas[VECTORS], changes[VECTORS];
            PLX_UNROLL for (int v = 0; v < VECTORS; v++) {
                deltas[v] = vf_load(job.deltas + panel * PLX_PANEL + v * VF_LANES);
                changes[v] = job.rate * deltas[v];
            }
            PLX_UNROLL for (int i = 0; i < VF_LANES; i++) {
                vf factor = vf_set(factors[i]);
                PLX_UNROLL for (int v = 0; v < VECTORS; v++, rows += VF_LANES) {
                    vf w = vf_load(rows);
                    sums[i] = vf_fma(w, deltas[v], sums[i]);
                    vf_store(rows, vf_fma(factor, changes[v], w));
                }
            }
        }
        vf total = vf_sum_each(sums);
        vf_store(errors + s, adds ? vf_load(errors + s) + total : total);
    }
}
