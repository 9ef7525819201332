/* The steps of the learning rules, over runs of weights. */

typedef vf (*step_fn)(vf w, vf g, vf *state, const float *k);

PLX_INLINE void step_rows(const plx_step_job *given, step_fn step, const int n_states,
                          const bool is_outer, const bool is_masked) {
    const plx_step_job job = *given;
    float k[PLX_MAX_COEFFICIENTS];
    memcpy(k, job.coefficients, sizeof k);
    if (step == plx_step_adam) plx_tune_step(PLX_STEP_adam, job.tuning, k);
    vf row[VECTORS];
    PLX_UNROLL for (int j = 0; j < VECTORS; j++) row[j] = vf_load(job.gradient + j * VF_LANES);
    for (size_t i = 0; i < job.n_rows; i++) {
        unsigned trainable =
            is_masked && job.trainable ? job.trainable[i] & job.columns : job.columns;
        PLX_UNROLL for (int j = 0; j < VECTORS; j++) {
            size_t at = i * PLX_PANEL + (size_t)j * VF_LANES;
            vf w = vf_load(job.weights + at), state[PLX_MAX_STATES], old[PLX_MAX_STATES];
            PLX_UNROLL for (int s = 0; s < n_states; s++) {
                state[s] = old[s] = vf_load(job.states[s] + at);
            }
            vf g = is_outer ? job.factors[i] * row[j] : vf_load(job.gradient + at);
            vf next = step(w, g, state, k);
            vmask which = vf_mask(trainable >> j * VF_LANES);
            vf_store(job.weights + at, is_masked ? vf_select(which, next, w) : next);
            PLX_UNROLL for (int s = 0; s < n_states; s++) {
                vf_store(job.states[s] + at,
                         is_masked ? vf_select(which, state[s], old[s]) : state[s]);
            }
        }
    }
}

#define S(name, n_states, linear)                                                                  \
    static void step_##name(const plx_step_job *job) {                                             \
        if (!job->n_rows) return;                                                                  \
        if (job->trainable || job->columns != PLX_ALL_COLUMNS)                                     \
            step_rows(job, plx_step_##name, n_states, job->factors, true);                         \
        else if (job->factors)                                                                     \
            step_rows(job, plx_step_##name, n_states, true, false);                                \
        else                                                                                       \
            step_rows(job, plx_step_##name, n_states, false, false);                               \
    }
PLX_STEPS(S)
#undef S

static void mix(size_t n_panels, const float m[4], float *x, float *y) {
    const float m0 = m[0], m1 = m[1], m2 = m[2], m3 = m[3];
    for (size_t j = 0; j < n_panels * PLX_PANEL; j += VF_LANES) {
        vf first = vf_load(x + j), second = y ? vf_load(y + j) : vf_set(0.0f);
        vf_store(x + j, vf_fma(second, vf_set(m1), m0 * first));
        if (y) vf_store(y + j, vf_fma(second, vf_set(m3), m2 * first));
    }
}

static void add(size_t n_panels, const float *from, float *to) {
    for (size_t j = 0; j < n_panels * PLX_PANEL; j += VF_LANES)
        vf_store(to + j, vf_load(to + j) + vf_load(from + j));
}
