/* Quickprop (Fahlman, 1988): jump to the bottom of the parabola through the last two slopes, but by
 * no more than `growth` times the last step. State: the last step and the last slope. */
enum { QUICKPROP_RATE, QUICKPROP_GROWTH, QUICKPROP_SHRINK, QUICKPROP_DECAY };

PLX_STEP_FUNCTION(quickprop) {
    vf slope = k[QUICKPROP_DECAY] * w - g, last = state[0], way = vf_sign(last);
    vf descent =
        vf_select((way * slope < 0.0f) | (last == 0.0f), -k[QUICKPROP_RATE] * slope, vf_set(0.0f));
    vmask far = way * slope <= way * (k[QUICKPROP_SHRINK] * state[1]);
    vf jump = vf_select(far, k[QUICKPROP_GROWTH] * last, last * slope / (state[1] - slope));
    /* Equal slopes lie on no parabola. */
    state[0] = descent + vf_select((far == 0) & (state[1] == slope), vf_set(0.0f), jump);
    state[1] = slope;
    return w + state[0];
}
