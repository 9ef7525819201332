/* What happens at the units: activations, output functions, slopes and the squared error. */

#define T(name, activation, derivative)                                                            \
    static void activate_##name(plx_area area, float *values, const float *biases, float *slopes,  \
                                float flat_spot) {                                                 \
        for (size_t i = 0; i < area.n_rows; i++)                                                   \
            for (size_t j = 0, at = i * area.stride; j < area.n_panels * PLX_PANEL;                \
                 j += VF_LANES, at += VF_LANES) {                                                  \
                vf slope, sum = vf_load(values + at);                                              \
                vf_store(values + at, plx_transfer_##name(sum, vf_load(biases + j), &slope));      \
                if (slopes) vf_store(slopes + at, slope + flat_spot);                              \
            }                                                                                      \
    }
PLX_TRANSFERS(T)
#undef T

static void softmax(plx_area area, size_t count, float *values, const float *biases) {
    for (size_t i = 0; i < area.n_rows; i++, values += area.stride) {
        vf highs = vf_set(-INFINITY), totals = vf_set(0.0f);
        for (size_t j = 0; j < count; j += VF_LANES) {
            vf x = vf_load(values + j) + vf_load(biases + j);
            vf_store(values + j, x);
            highs = vf_select(mask_before(count, j) & (x > highs), x, highs);
        }
        float most = vf_greatest(highs);
        for (size_t j = 0; j < count; j += VF_LANES) {
            vf power = vf_exp(vf_load(values + j) - most);
            vf_store(values + j, power);
            totals += vf_select(mask_before(count, j), power, vf_set(0.0f));
        }
        float total = vf_sum(totals);
        for (size_t j = 0; j < count; j += VF_LANES)
            vf_store(values + j, vf_load(values + j) / total);
    }
}

static void emit(plx_area area, plx_output function, const uint16_t *mask, float *values) {
    for (size_t i = 0; i < area.n_rows; i++, values += area.stride)
        for (size_t j = 0; j < area.n_panels * PLX_PANEL; j += VF_LANES) {
            vf a = vf_load(values + j);
            vmask which = vf_mask(mask[j / PLX_PANEL] >> j % PLX_PANEL);
            vf_store(values + j, vf_select(which, plx_output_apply(function, a), a));
        }
}

/* An error of 0 stays 0 even where the slope is infinite, as it is in the padding of some stages.
 */
static void apply_slopes(plx_area area, float *deltas, const float *slopes) {
    for (size_t i = 0; i < area.n_rows; i++, deltas += area.stride, slopes += area.stride)
        for (size_t j = 0; j < area.n_panels * PLX_PANEL; j += VF_LANES) {
            vf error = vf_load(deltas + j);
            vf_store(deltas + j, vf_select(error != 0.0f, error * vf_load(slopes + j), error));
        }
}

static float squared_error(const plx_squared_job *given) {
    const plx_squared_job job = *given;
    vf loss = vf_set(0.0f);
    for (size_t panel = 0; panel * PLX_PANEL < job.count; panel++) {
        unsigned learning = 0;
        PLX_UNROLL for (int lane = 0; lane < PLX_PANEL; lane += VF_LANES) {
            size_t j = panel * PLX_PANEL + lane, count = lanes_before(job.count, j);
            vf error =
                vf_load_part(job.targets + plx_min(j, job.count), count) - vf_load(job.outputs + j);
            vmask counts = mask_before(job.count, j) & ~(vf_abs(error) <= job.tolerance);
            loss += vf_select(counts, error * error, vf_set(0.0f));
            if (!job.deltas) continue;
            vf delta = error * vf_load(job.slopes + j) * job.weight;
            vf_store(job.deltas + j, vf_select(counts, delta, vf_set(0.0f)));
            learning |= vf_bits(counts) << lane;
        }
        if (job.deltas) job.learning[panel] = (uint16_t)learning;
    }
    return vf_sum(loss);
}
