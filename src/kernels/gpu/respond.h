/* The responses of CELLS neighbouring patches in a line. Their sums stay in registers, and they
 * share each weight and pixel that is read. scan.cl includes this once for each kernel, with:
 *
 *   SPACE        where the expert lies
 *   NAMED(name)  a function's name for that kernel
 *   PIXELS       the type of `image`, of which PIXEL(at) gives one pixel
 *   LOAD_VEC4    four weights */

PLX_INLINE void NAMED(add)(panel *sums, const SPACE float *weights, const float *x) {
    vec4 low = LOAD_VEC4(weights), high = LOAD_VEC4(weights + 4);
    EACH_CELL UNROLL for (int u = 0; u < 4; u++) {
        sums[c].at[u] = fmaf(low.at[u], x[c], sums[c].at[u]);
        sums[c].at[u + 4] = fmaf(high.at[u], x[c], sums[c].at[u + 4]);
    }
}

PLX_INLINE void NAMED(slide)(float *window, float next) {
    EACH_CELL window[c] = c + 1 < CELLS ? window[c + 1] : next;
}

/* Pixels count from the centre one, so that a bright and nearly flat patch loses no digits. */
PLX_INLINE void NAMED(factors)(const SPACE plx_folded *e, PIXELS image, uint32_t pitch,
                               plx_scan_job job, float *factors) {
    uint32_t width = e->width, height = e->height;
    float centres[CELLS], means[CELLS] = {0}, squares[CELLS] = {0}, window[CELLS] = {0};
    EACH_CELL centres[c] = PIXEL(height / 2 * pitch + width / 2 + c);
    for (uint32_t y = 0; y < height; y++) {
        EACH_CELL if (c) window[c] = PIXEL(y * pitch + c - 1);
        for (uint32_t x = 0; x < width; x++) {
            NAMED(slide)(window, PIXEL(y * pitch + x + CELLS - 1));
            EACH_CELL means[c] += window[c] - centres[c];
        }
    }
    EACH_CELL means[c] /= (float)(width * height);
    for (uint32_t y = 0; y < height; y++) {
        float lines[CELLS] = {0};
        EACH_CELL if (c) window[c] = PIXEL(y * pitch + c - 1);
        for (uint32_t x = 0; x < width; x++) {
            NAMED(slide)(window, PIXEL(y * pitch + x + CELLS - 1));
            EACH_CELL {
                float step = (window[c] - centres[c]) - means[c];
                lines[c] = fmaf(step, step, lines[c]);
            }
        }
        EACH_CELL squares[c] += lines[c];
    }
    EACH_CELL {
        float mean = means[c] + centres[c];
        factors[c] = squares[c] <= fmaxf(job.flat_share * mean * mean, job.flat_floor)
                         ? 0.0f
                         : e->spread / sqrtf(squares[c]);
    }
}

PLX_INLINE void NAMED(convolve)(panel *sums, const SPACE float *weights, uint32_t width,
                                uint32_t height, PIXELS image, uint32_t pitch) {
    float steps[CELLS] = {0};
    for (uint32_t y = 0; y < height; y++) {
        float last = PIXEL(y * pitch + CELLS - 1);
        EACH_CELL if (c) steps[c] = PIXEL(y * pitch + c) - PIXEL(y * pitch + c - 1);
        for (uint32_t x = 1; x < width; x++, weights += PLX_SCAN_PANEL) {
            float next = PIXEL(y * pitch + x + CELLS - 1);
            NAMED(slide)(steps, next - last);
            NAMED(add)(sums, weights, steps);
            last = next;
        }
    }
    for (uint32_t y = 1; y < height; y++, weights += PLX_SCAN_PANEL) {
        uint32_t at = y * pitch + width / 2;
        EACH_CELL steps[c] = PIXEL(at + c) - PIXEL(at + c - pitch);
        NAMED(add)(sums, weights, steps);
    }
    EACH_CELL steps[c] = PIXEL(height / 2 * pitch + width / 2 + c);
    NAMED(add)(sums, weights, steps);
}

/* x = act(x, bias). The commonest function skips the switch. */
PLX_INLINE void NAMED(activate)(plx_act act, float *x, float bias) {
    float derivative;
    if (act == PLX_ACT_logistic) {
        EACH_CELL x[c] = plx_act_logistic(x[c], bias, &derivative);
        return;
    }
    ROLLED for (int c = 0; c < CELLS; c++)
        NAMED(slide)(x, plx_act_apply(act, x[0], bias, &derivative));
}

/* The last hidden layer goes straight into the output's sum. Earlier ones take turns in the two
 * halves of `kept`, where an item's values lie a group apart. It writes the first `count`. */
PLX_INLINE void NAMED(respond)(const SPACE float *words, PIXELS image, uint32_t pitch,
                               GLOBAL float *kept, plx_scan_job job, GLOBAL float *map,
                               uint32_t count) {
    const SPACE plx_folded *e = (const SPACE plx_folded *)words;
    uint32_t n_hidden = e->n_layers - 1, turn = e->widest * CELLS * PLX_GROUP;
    plx_folded_layer last = e->layers[n_hidden];
    float factors[CELLS], totals[CELLS] = {0}, x[CELLS];
    EACH_CELL factors[c] = job.pixel_unit;
    if (e->spread != 0.0f) NAMED(factors)(e, image, pitch, job, factors);
    for (uint32_t l = 0; l < n_hidden; l++) {
        plx_folded_layer layer = e->layers[l];
        GLOBAL float *to = kept + l % 2 * turn, *from = kept + (l + 1) % 2 * turn;
        for (uint32_t first = 0; first < layer.n_units; first += PLX_SCAN_PANEL) {
            const SPACE float *weights = words + layer.weights + first * layer.n_sources;
            panel sums[CELLS] = {{{0}}};
            if (l == 0) NAMED(convolve)(sums, weights, e->width, e->height, image, pitch);
            for (uint32_t s = 0; l && s < layer.n_sources; s++) {
                EACH_CELL x[c] = from[(s * CELLS + c) * PLX_GROUP];
                NAMED(add)(sums, weights + s * PLX_SCAN_PANEL, x);
            }
            /* The sums move down a place each time, so that they stay in registers. */
            ROLLED for (uint32_t u = first; u < min(first + PLX_SCAN_PANEL, layer.n_units); u++) {
                EACH_CELL x[c] = fmaf(sums[c].at[0], factors[c], words[layer.shifts + u]);
                NAMED(activate)((plx_act)layer.act, x, words[layer.biases + u]);
                EACH_CELL {
                    if (l + 1 == n_hidden)
                        totals[c] = fmaf(words[last.weights + u * PLX_SCAN_PANEL], x[c], totals[c]);
                    else
                        to[(u * CELLS + c) * PLX_GROUP] = x[c];
                    UNROLL for (int i = 1; i < PLX_SCAN_PANEL; i++) sums[c].at[i - 1] =
                        sums[c].at[i];
                }
            }
        }
        EACH_CELL factors[c] = 1.0f;
    }
    NAMED(activate)((plx_act)last.act, totals, words[last.biases]);
    EACH_CELL if (c < count) map[c] = fmaf(totals[c], e->scale, e->offset);
}

#undef CELLS
#undef NAMED
