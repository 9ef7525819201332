/* Adam (Kingma and Ba, 2015), with an L2 penalty and with decoupled decay (Loshchilov and Hutter,
 * 2019). The rate and epsilon arrive corrected for the start from 0. State: the running means of
 * the gradient and of its square. */
enum { ADAM_MEAN, ADAM_L2, ADAM_BETA1, ADAM_BETA2, ADAM_RATE, ADAM_EPSILON, ADAM_KEPT };

PLX_STEP_FUNCTION(adam) {
    g = vf_fma(g, vf_set(k[ADAM_MEAN]), -k[ADAM_L2] * w);
    state[0] = vf_fma(state[0] - g, vf_set(k[ADAM_BETA1]), g);
    state[1] = vf_fma(state[1], vf_set(k[ADAM_BETA2]), (1.0f - k[ADAM_BETA2]) * g * g);
    vf scale = vf_inverse(vf_root(state[1]) + k[ADAM_EPSILON]);
    return vf_fma(k[ADAM_RATE] * state[0], scale, k[ADAM_KEPT] * w);
}
