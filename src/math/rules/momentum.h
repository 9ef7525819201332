/* v = rate g + momentum v; w += v (Rumelhart, Hinton and Williams, 1986). State: v. */
enum { MOMENTUM_RATE, MOMENTUM_KEPT };

PLX_STEP_FUNCTION(momentum) {
    state[0] = vf_fma(g, vf_set(k[MOMENTUM_RATE]), k[MOMENTUM_KEPT] * state[0]);
    return w + state[0];
}
