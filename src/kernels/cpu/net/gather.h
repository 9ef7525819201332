/* Products with rows that come as CSR. A strip of a row's sums or deltas stays in registers while
 * its few inputs go by. */

enum { GATHERED_VECTORS = 8 };

PLX_INLINE void gather_strip(const int width, const plx_gather_job *job, const float *weights,
                             float *sums, bool adds) {
    const plx_rows rows = *job->rows;
    const plx_sparse_rows sparse = *rows.sparse;
    const size_t pitch = job->pitch, stride = job->stride;
    for (size_t i = 0; i < rows.count; i++, sums += stride) {
        size_t row = plx_row_at(&rows, i);
        vf sum[GATHERED_VECTORS];
        PLX_UNROLL for (int j = 0; j < width; j++) {
            sum[j] = adds ? vf_load(sums + j * VF_LANES) : vf_set(0.0f);
        }
        for (size_t n = sparse.starts[row], end = sparse.starts[row + 1]; n < end; n++) {
            const float *from = weights + (size_t)sparse.columns[n] * PLX_PANEL;
            vf x = vf_set(plx_sparse_value(&sparse, n));
            PLX_UNROLL for (int j = 0; j < width; j++) {
                vf w = vf_load(from + j / VECTORS * pitch + j % VECTORS * VF_LANES);
                sum[j] = vf_fma(x, w, sum[j]);
            }
        }
        PLX_UNROLL for (int j = 0; j < width; j++) vf_store(sums + j * VF_LANES, sum[j]);
    }
}

PLX_INLINE void scatter_strip(const int width, const plx_gather_job *job, const float *deltas,
                              float scale, float *weights) {
    const plx_rows rows = *job->rows;
    const plx_sparse_rows sparse = *rows.sparse;
    const size_t pitch = job->pitch, stride = job->stride;
    for (size_t i = 0; i < rows.count; i++, deltas += stride) {
        size_t row = plx_row_at(&rows, i);
        vf delta[GATHERED_VECTORS];
        PLX_UNROLL for (int j = 0; j < width; j++) delta[j] = vf_load(deltas + j * VF_LANES);
        for (size_t n = sparse.starts[row], end = sparse.starts[row + 1]; n < end; n++) {
            float *first = weights + (size_t)sparse.columns[n] * PLX_PANEL;
            vf x = vf_set(scale * plx_sparse_value(&sparse, n));
            PLX_UNROLL for (int j = 0; j < width; j++) {
                float *to = first + j / VECTORS * pitch + j % VECTORS * VF_LANES;
                vf_store(to, vf_fma(x, delta[j], vf_load(to)));
            }
        }
    }
}

/* Both take whole strips, and then their halves, quarters and so on. */
static void gather(const plx_gather_job *job, const float *weights, float *sums, bool adds) {
    size_t p = 0;
    PLX_UNROLL for (int halved = 0; halved < 4; halved++) {
        const int width = GATHERED_VECTORS >> halved, panels = width / VECTORS;
        for (; panels && p + panels <= job->n_panels; p += panels)
            gather_strip(width, job, weights + p * job->pitch, sums + p * PLX_PANEL, adds);
    }
}

static void scatter(const plx_gather_job *job, const float *deltas, float scale, float *weights) {
    size_t p = 0;
    PLX_UNROLL for (int halved = 0; halved < 4; halved++) {
        const int width = GATHERED_VECTORS >> halved, panels = width / VECTORS;
        for (; panels && p + panels <= job->n_panels; p += panels)
            scatter_strip(width, job, deltas + p * PLX_PANEL, scale, weights + p * job->pitch);
    }
}
