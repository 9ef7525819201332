/* Operations along a layer: normalising, dropout and one-to-one links. */

static void normalise(plx_area area, plx_layer_operation which, size_t count, float *values,
                      const float *biases, float *factors) {
    const vf none = vf_set(0.0f);
    for (size_t i = 0; i < area.n_rows; i++, values += area.stride) {
        vf sums = none, squares = none;
        for (size_t j = 0; j < count; j += VF_LANES) {
            vf x =
                vf_select(mask_before(count, j), vf_load(values + j) + vf_load(biases + j), none);
            vf_store(values + j, x);
            sums += x;
        }
        float centre = plx_layer_centre(which, vf_sum(sums) / (float)count);
        for (size_t j = 0; j < count; j += VF_LANES) {
            vf x = vf_select(mask_before(count, j), vf_load(values + j) - centre, none);
            vf_store(values + j, x);
            squares = vf_fma(x, x, squares);
        }
        float factor = plx_layer_factor(which, vf_sum(squares) / (float)count);
        for (size_t j = 0; j < count; j += VF_LANES)
            vf_store(values + j, vf_load(values + j) * factor);
        if (factors) factors[i * area.stride] = factor;
    }
}

static void normalise_back(plx_area area, plx_layer_operation which, size_t count,
                           const float *values, const float *factors, float *deltas) {
    const vf none = vf_set(0.0f);
    for (size_t i = 0; i < area.n_rows; i++, values += area.stride, deltas += area.stride) {
        vf sums = none, products = none;
        for (size_t j = 0; j < count; j += VF_LANES) {
            vf d = vf_select(mask_before(count, j), vf_load(deltas + j), none);
            sums += d;
            products = vf_fma(d, vf_load(values + j), products);
        }
        float mean_d = vf_sum(sums) / (float)count, mean_dy = vf_sum(products) / (float)count;
        for (size_t j = 0; j < count; j += VF_LANES) {
            vf delta = plx_layer_delta(which, vf_load(deltas + j), vf_load(values + j),
                                       factors[i * area.stride], mean_d, mean_dy);
            vf_store(deltas + j, vf_select(mask_before(count, j), delta, none));
        }
    }
}

/* As plx_dropout_factor. */
static void drop(const plx_dropout_job *given, plx_area area, float *values, float *derivatives) {
#define LANE(i) (i)
    const plx_dropout_job job = *given;
    const vbits units = ((vbits){VF_EACH(LANE)} + job.first_unit) * PLX_GOLDEN;
#undef LANE
    const int32_t limit = plx_dropout_limit(job.rate);
    const vmask kept = (vmask)vf_set(1 / (1 - job.rate));
    for (size_t i = 0; i < area.n_rows; i++, values += area.stride, derivatives += area.stride) {
        vbits next = units + plx_dropout_row(job.key, (uint32_t)plx_row_at(job.rows, i));
        for (size_t j = 0; j < area.n_panels * PLX_PANEL;
             j += VF_LANES, next += VF_LANES * PLX_GOLDEN) {
            vbits x = next;
            PLX_SCRAMBLE(x);
            vf factors = (vf)(~((vmask)x < limit) & kept);
            vf_store(values + j, vf_load(values + j) * factors);
            vf_store(derivatives + j, vf_load(derivatives + j) * factors);
        }
    }
}

/* It is not fused, so that it rounds as the same links would as CSR. */
static void multiply_each(plx_area area, const float *a, const float *b, size_t b_stride, float *to,
                          size_t to_stride, bool adds) {
    for (size_t i = 0; i < area.n_rows; i++, a += area.stride, b += b_stride, to += to_stride) {
        for (size_t j = 0; j < area.n_panels * PLX_PANEL; j += VF_LANES) {
            vf product = vf_load(a + j) * vf_load(b + j);
            vf_store(to + j, adds ? vf_load(to + j) + product : product);
        }
    }
}

static float sum_squares(size_t n_rows, const float *values, const uint16_t *mask) {
    vf sums = vf_set(0.0f);
    for (size_t j = 0; j < n_rows * PLX_PANEL; j += VF_LANES) {
        vf x = vf_load(values + j);
        if (mask) x = vf_select(vf_mask(mask[j / PLX_PANEL] >> j % PLX_PANEL), x, vf_set(0.0f));
        sums = vf_fma(x, x, sums);
    }
    return vf_sum(sums);
}
