/* Rprop (Riedmiller and Braun, 1993), in the form that pauses a weight whose slope changes sign.
 * As in SNNS, a slope of exactly 0 repeats the last step. State: the last step, and the step size,
 * where 0 stands for the first size. */
enum { RPROP_FIRST, RPROP_LARGEST, RPROP_DECAY };

PLX_STEP_FUNCTION(rprop) {
    vf way = vf_sign(g - k[RPROP_DECAY] * w), agreement = way * state[0];
    vf size = vf_select(state[1] == 0.0f, vf_set(k[RPROP_FIRST]), state[1]);
    size = vf_select(agreement > 0.0f, vf_at_most(1.2f * size, vf_set(k[RPROP_LARGEST])), size);
    size = vf_select(agreement < 0.0f, vf_at_least(0.5f * size, vf_set(1e-6f)), size);
    state[1] = vf_select(way == 0.0f, state[1], size);
    state[0] = vf_select(way == 0.0f, state[0], way * size);
    state[0] = vf_select(agreement < 0.0f, vf_set(0.0f), state[0]);
    return w + state[0];
}
