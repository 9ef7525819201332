/* Weight decay: w += rate g - decay w (Werbos, 1988). */
enum { DECAY_RATE, DECAY_SHARE, DECAY_LEAST };

PLX_STEP_FUNCTION(decay) { return w + vf_fma(g, vf_set(k[DECAY_RATE]), -k[DECAY_SHARE] * w); }

/* The same, but a weight that falls below the least size is 0 from then on. State: 1 once it has.
 */
PLX_STEP_FUNCTION(cutting_decay) {
    w = plx_step_decay(w, g, state, k);
    vmask cut = (vf_abs(w) < k[DECAY_LEAST]) | (state[0] > 0.0f);
    state[0] = vf_choose(cut, 1.0f, 0.0f);
    return vf_select(cut, vf_set(0.0f), w);
}
