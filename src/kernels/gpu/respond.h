/* One patch's response. scan.cl includes this once for each address space, with:
 *
 *   SPACE        where the expert lies
 *   NAMED(name)  a function's name for that space
 *   PIXELS       the type of `image`, of which PIXEL(at) gives one pixel
 *   LOAD_VEC4    four weights */

PLX_INLINE panel NAMED(add)(panel sums, const SPACE float *weights, float x) {
    vec4 low = LOAD_VEC4(weights), high = LOAD_VEC4(weights + 4);
    UNROLL for (int u = 0; u < 4; u++) {
        sums.at[u] = fmaf(low.at[u], x, sums.at[u]);
        sums.at[u + 4] = fmaf(high.at[u], x, sums.at[u + 4]);
    }
    return sums;
}

/* Pixels count from the centre one, so that a bright and nearly flat patch loses no digits. */
PLX_INLINE float NAMED(factor)(const SPACE plx_folded *e, PIXELS image, uint32_t pitch,
                               plx_scan_job job) {
    uint32_t width = e->width, height = e->height;
    float centre = PIXEL(height / 2 * pitch + width / 2), mean = 0.0f, squares = 0.0f;
    for (uint32_t y = 0; y < height; y++)
        for (uint32_t x = 0; x < width; x++) mean += PIXEL(y * pitch + x) - centre;
    mean /= (float)(width * height);
    for (uint32_t y = 0; y < height; y++) {
        float line = 0.0f;
        for (uint32_t x = 0; x < width; x++) {
            float step = (PIXEL(y * pitch + x) - centre) - mean;
            line = fmaf(step, step, line);
        }
        squares += line;
    }
    mean += centre;
    return squares <= fmaxf(job.flat_share * mean * mean, job.flat_floor)
               ? 0.0f
               : e->spread / sqrtf(squares);
}

PLX_INLINE panel NAMED(convolve)(const SPACE float *weights, uint32_t width, uint32_t height,
                                 PIXELS image, uint32_t pitch) {
    panel sums = {{0}};
    for (uint32_t y = 0; y < height; y++) {
        float last = PIXEL(y * pitch);
        for (uint32_t x = 1; x < width; x++, weights += PLX_SCAN_PANEL) {
            float next = PIXEL(y * pitch + x);
            sums = NAMED(add)(sums, weights, next - last), last = next;
        }
    }
    float last = PIXEL(width / 2);
    for (uint32_t y = 1; y < height; y++, weights += PLX_SCAN_PANEL) {
        float next = PIXEL(y * pitch + width / 2);
        sums = NAMED(add)(sums, weights, next - last), last = next;
    }
    return NAMED(add)(sums, weights, PIXEL(height / 2 * pitch + width / 2));
}

/* The last hidden layer goes straight into the output's sum. Earlier ones take turns in the two
 * halves of `kept`, where an item's values lie a group apart. */
PLX_INLINE float NAMED(respond)(const SPACE float *words, PIXELS image, uint32_t pitch,
                                GLOBAL float *kept, plx_scan_job job) {
    const SPACE plx_folded *e = (const SPACE plx_folded *)words;
    uint32_t n_hidden = e->n_layers - 1, turn = e->widest * PLX_GROUP;
    plx_folded_layer last = e->layers[n_hidden];
    float factor = e->spread == 0.0f ? job.pixel_unit : NAMED(factor)(e, image, pitch, job);
    float total = 0.0f, derivative;
    for (uint32_t l = 0; l < n_hidden; l++, factor = 1.0f) {
        plx_folded_layer layer = e->layers[l];
        GLOBAL float *to = kept + l % 2 * turn, *from = kept + (l + 1) % 2 * turn;
        for (uint32_t first = 0; first < layer.n_units; first += PLX_SCAN_PANEL) {
            const SPACE float *weights = words + layer.weights + first * layer.n_sources;
            panel sums = {{0}};
            if (l == 0) sums = NAMED(convolve)(weights, e->width, e->height, image, pitch);
            for (uint32_t s = 0; l && s < layer.n_sources; s++)
                sums = NAMED(add)(sums, weights + s * PLX_SCAN_PANEL, from[s * PLX_GROUP]);
            /* The sums move down a place each time, so that they stay in registers. */
            ROLLED for (uint32_t u = first; u < min(first + PLX_SCAN_PANEL, layer.n_units); u++) {
                float a = plx_act_apply((plx_act)layer.act,
                                        fmaf(sums.at[0], factor, words[layer.shifts + u]),
                                        words[layer.biases + u], &derivative);
                if (l + 1 == n_hidden)
                    total = fmaf(words[last.weights + u * PLX_SCAN_PANEL], a, total);
                else
                    to[u * PLX_GROUP] = a;
                UNROLL for (int i = 1; i < PLX_SCAN_PANEL; i++) sums.at[i - 1] = sums.at[i];
            }
        }
    }
    float output = plx_act_apply((plx_act)last.act, total, words[last.biases], &derivative);
    return fmaf(output, e->scale, e->offset);
}

#undef SPACE
#undef NAMED
#undef PIXELS
#undef PIXEL
#undef LOAD_VEC4
