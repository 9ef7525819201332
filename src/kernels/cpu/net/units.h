/* What happens at the units: activations, output functions, derivatives and the squared error. */

typedef vf (*activation_kernel)(vf s, vf b, vf *slope);

/* An activation is a long chain of dependent operations, so several vectors go side by side. */
enum { ABREAST = REGISTERS / 8 };

PLX_INLINE void activate_some(activation_kernel act, const int count, float *values,
                              const float *biases, float *derivatives, float flat_spot) {
    vf activation[ABREAST], slope[ABREAST];
    PLX_UNROLL for (int n = 0; n < count; n++) {
        activation[n] =
            act(vf_load(values + n * VF_LANES), vf_load(biases + n * VF_LANES), &slope[n]);
    }
    PLX_UNROLL for (int n = 0; n < count; n++) {
        vf_store(values + n * VF_LANES, activation[n]);
        if (derivatives) vf_store(derivatives + n * VF_LANES, slope[n] + flat_spot);
    }
}

PLX_INLINE void activate(activation_kernel act, const int abreast, plx_area area, float *values,
                         const float *biases, float *derivatives, float flat_spot) {
    size_t width = area.n_panels * PLX_PANEL, group = (size_t)abreast * VF_LANES;
    for (size_t i = 0, row = 0; i < area.n_rows; i++, row += area.stride) {
        size_t j = 0;
        for (; abreast > 1 && j + group <= width; j += group)
            activate_some(act, abreast, values + row + j, biases + j,
                          derivatives ? derivatives + row + j : NULL, flat_spot);
        for (; j < width; j += VF_LANES)
            activate_some(act, 1, values + row + j, biases + j,
                          derivatives ? derivatives + row + j : NULL, flat_spot);
    }
}

/* Only the three common costly ones are worth the larger code. */
#define T(name, activation, derivative)                                                            \
    static void activate_##name(plx_area area, float *values, const float *biases,                 \
                                float *derivatives, float flat_spot) {                             \
        const int abreast = PLX_ACT_##name <= PLX_ACT_silu ? ABREAST : 1;                          \
        if (derivatives)                                                                           \
            activate(plx_act_##name, abreast, area, values, biases, derivatives, flat_spot);       \
        else                                                                                       \
            activate(plx_act_##name, abreast, area, values, biases, NULL, 0);                      \
    }
PLX_ACT_TABLE(T)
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
static void apply_derivatives(plx_area area, float *deltas, const float *derivatives) {
    for (size_t i = 0; i < area.n_rows; i++, deltas += area.stride, derivatives += area.stride)
        for (size_t j = 0; j < area.n_panels * PLX_PANEL; j += VF_LANES) {
            vf error = vf_load(deltas + j);
            vf_store(deltas + j, vf_select(error != 0.0f, error * vf_load(derivatives + j), error));
        }
}

/* One vector of a row, of which `count` lanes are outputs. It gives those that are not skipped. */
PLX_INLINE vmask add_squares(const plx_squared_job *job, size_t j, size_t count, vf *loss) {
    vf targets = count == VF_LANES ? vf_load(job->targets + j)
                                   : vf_load_part(job->targets + plx_min(j, job->count), count);
    vf error = targets - vf_load(job->outputs + j);
    vmask counts = ~(vf_abs(error) <= job->tolerance) & (vf_abs(targets) >= 0.0f); /* no NaN */
    if (count < VF_LANES) counts &= mask_before(count, 0);
    *loss += vf_select(counts, error * error, vf_set(0.0f));
    if (job->deltas)
        vf_store(
            job->deltas + j,
            vf_select(counts, error * vf_load(job->derivatives + j) * job->weight, vf_set(0.0f)));
    return counts;
}

static float squared_error(const plx_squared_job *given) {
    const plx_squared_job job = *given;
    vf loss = vf_set(0.0f);
    size_t panel = 0;
    for (; !job.learning && panel < job.count / PLX_PANEL; panel++) {
        PLX_UNROLL for (int lane = 0; lane < PLX_PANEL; lane += VF_LANES) {
            add_squares(&job, panel * PLX_PANEL + lane, VF_LANES, &loss);
        }
    }
    for (; panel * PLX_PANEL < job.count; panel++) {
        unsigned learning = 0;
        PLX_UNROLL for (int lane = 0; lane < PLX_PANEL; lane += VF_LANES) {
            size_t j = panel * PLX_PANEL + lane;
            learning |= vf_bits(add_squares(&job, j, lanes_before(job.count, j), &loss)) << lane;
        }
        if (job.deltas && job.learning) job.learning[panel] = (uint16_t)learning;
    }
    return vf_sum(loss);
}
