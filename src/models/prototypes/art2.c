/* ART2: the settled state of its feature layer, and its layout as a net. */
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "models/prototypes/art.h"
#include "models/prototypes/layers.h"
#include "models/prototypes/wiring.h"

/* The groups of the net. `room` has a vector for each up to R, and INP's holds the first u. */
enum { INP, W, X, U, V, P, Q, R, REC, RST };
enum { MAX_SETTLING_STEPS = 200 };
#define EPSILON 1e-5f
#define SETTLED 1e-6f

static float *layer(const plx_art2 *art, int which) {
    return art->room.at + (size_t)which * plx_padded(art->up.width);
}

static plx_status fit(plx_art2 *art, plx_error *err) {
    size_t n = art->up.width, m = art->up.count;
    if (plx_floats_resize(&art->down, m * n) &&
        plx_floats_resize(&art->room, REC * plx_padded(n) + plx_padded(m)))
        return PLX_OK;
    return plx_fail_memory(err);
}

plx_status plx_art2_start(plx_art2 *art, size_t width, size_t count, float d, plx_error *err) {
    art->d = d, art->is_smooth = true, art->down.count = 0;
    PLX_TRY(plx_codebook_start(&art->up, count, width, err));
    return fit(art, err);
}

void plx_art2_free(plx_art2 *art) {
    plx_codebook_free(&art->up);
    plx_floats_free(&art->down);
    plx_floats_free(&art->room);
}

void plx_art2_initialise(plx_art2 *art, float d, float gamma) {
    art->d = d;
    memset(art->down.at, 0, art->down.count * sizeof(float));
    for (size_t j = 0; j < art->up.count; j++)
        for (size_t i = 0; i < art->up.width; i++)
            *plx_codebook_cell(&art->up, j, i) =
                1 / (gamma * (1 - d) * sqrtf((float)art->up.width));
}

plx_status plx_art2_check(const plx_art2 *art, plx_error *err) {
    plx_art2_parameters p = art->with;
    if (!(art->d > 0 && art->d < 1))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "ART2's d is %g, but must lie between 0 and 1; ART2_Weights sets it",
                        art->d);
    if (!(p.a > 0 && p.b > 0 && p.theta >= 0 && p.theta <= 1))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "ART2 needs a and b above 0 and theta from 0 to 1, not %g, %g and %g", p.a,
                        p.b, p.theta);
    if (p.c * art->d / (1 - art->d) <= 1.000001f) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT, "ART2 needs c d / (1 - d) <= 1, but c is %g and d is %g",
                    p.c, art->d);
}

static float filter(const plx_art2 *art, float z) {
    float theta = art->with.theta;
    if (z >= theta) return z;
    return art->is_smooth && z > 0 ? 2 * theta * z * z / (z * z + theta * theta) : 0;
}

static float length(const plx_art2 *art, const float *v) {
    return sqrtf(art->up.kernels->pair[PLX_PRODUCT](v, v, art->up.width));
}

/* Repeats u = N(f(N(I + a u)) + b f(N(u + d z))), and leaves p = u + d z. NULL is a z of 0. */
static void settle(const plx_art2 *art, const float *input, const float *z) {
    size_t n = art->up.width;
    float *w = layer(art, W), *x = layer(art, X), *u = layer(art, U), *v = layer(art, V);
    float *p = layer(art, P), *q = layer(art, Q), change = 1;
    for (int step = 0;; step++) {
        for (size_t i = 0; i < n; i++)
            w[i] = input[i] + art->with.a * u[i], p[i] = u[i] + (z ? art->d * z[i] : 0);
        if (change <= SETTLED || step == MAX_SETTLING_STEPS) return;
        float of_w = 1 / (EPSILON + length(art, w)), of_p = 1 / (EPSILON + length(art, p));
        for (size_t i = 0; i < n; i++) {
            x[i] = w[i] * of_w, q[i] = p[i] * of_p;
            v[i] = filter(art, x[i]) + art->with.b * filter(art, q[i]);
        }
        float of_v = 1 / (EPSILON + length(art, v));
        change = 0;
        for (size_t i = 0; i < n; i++) {
            float step_size = fabsf(v[i] * of_v - u[i]);
            if (step_size > change) change = step_size;
            u[i] = v[i] * of_v;
        }
    }
}

static bool resonates(plx_art2 *art, const float *input, const float *z) {
    size_t n = art->up.width;
    float *p = layer(art, P), *r = layer(art, R);
    memcpy(layer(art, U), layer(art, INP), n * sizeof(float));
    settle(art, input, z);
    float factor = 1 / (EPSILON + art->with.c * length(art, p) + length(art, input));
    for (size_t i = 0; i < n; i++) r[i] = (input[i] + art->with.c * p[i]) * factor;
    art->match = EPSILON + length(art, r);
    return art->match >= art->with.rho;
}

size_t plx_art2_search(plx_art2 *art, const float *input) {
    size_t n = art->up.width;
    float *ranks = layer(art, REC);
    memset(layer(art, U), 0, n * sizeof(float));
    settle(art, input, NULL);
    memcpy(layer(art, INP), layer(art, U), n * sizeof(float));
    size_t j = plx_codebook_rank(&art->up, PLX_PRODUCT, layer(art, INP), ranks);
    for (; ranks[j] <= 0; j = art->up.kernels->least(ranks, plx_padded(art->up.count))) {
        if (resonates(art, input, art->down.at + j * n)) return j;
        ranks[j] = NAN;
    }
    return PLX_NO_CATEGORY;
}

plx_status plx_art2_learn(plx_art2 *art, const float *input, size_t *category, plx_error *err) {
    size_t n = art->up.width, j = *category = plx_art2_search(art, input);
    if (j == PLX_NO_CATEGORY) {
        if (!art->grows || !resonates(art, input, NULL)) return PLX_OK;
        j = *category = art->up.count;
        PLX_TRY(plx_codebook_append(&art->up, layer(art, U), err));
        PLX_TRY(fit(art, err));
    }
    for (size_t i = 0; i < n; i++) art->down.at[j * n + i] = layer(art, U)[i] / (1 - art->d);
    plx_codebook_set(&art->up, j, art->down.at + j * n);
    return PLX_OK;
}

bool plx_art2_is_used(const plx_art2 *art, size_t j) {
    return length(art, art->down.at + j * art->up.width) > 0;
}

void plx_art2_show(const plx_art2 *art, const float *input, size_t j, float *activations,
                   float *outputs) {
    size_t n = art->up.width, n_units = REC * n + 2 * art->up.count;
    memset(activations, 0, n_units * sizeof(float));
    for (int g = INP; g < (j == PLX_NO_CATEGORY ? W : REC); g++)
        memcpy(activations + (size_t)g * n, g == INP ? input : layer(art, g), n * sizeof(float));
    if (j != PLX_NO_CATEGORY) activations[REC * n + j] = art->d;
    for (size_t u = 0; u < n_units; u++)
        outputs[u] = u / n == X || u / n == Q ? filter(art, activations[u]) : activations[u];
}

/* `up` has the bottom-up weights, category by category. */
static void describe(plx_wiring *w, const plx_art2 *art, float *up) {
    static const plx_group groups[] = {{"inp", "sum", .role = PLX_INPUT},
                                       {"w", .activation = "Act_ART2_Identity"},
                                       {"x", "Act_ART2_NormW", .output = "Out_ART2_Noise_ContDiff"},
                                       {"u", .activation = "Act_ART2_NormV"},
                                       {"v", .activation = "Act_ART2_Identity"},
                                       {"p", .activation = "Act_ART2_Identity"},
                                       {"q", "Act_ART2_NormP", .output = "Out_ART2_Noise_ContDiff"},
                                       {"r", .activation = "Act_ART2_NormIP"},
                                       {"rec", "Act_ART2_Rec", .role = PLX_CONSTANT},
                                       {"rst", .activation = "Act_ART2_Rst"}};
    size_t n = art->up.width;
    const plx_wire wires[] = {
        {W, INP, .weight = 1},
        {W, U, .weight = art->with.a},
        {X, W, .weight = 1},
        {U, V, .weight = 1},
        {V, X, .weight = 1},
        {V, Q, .weight = art->with.b},
        {P, U, .weight = 1},
        {Q, P, .weight = 1},
        {R, INP, .weight = 1},
        {R, P, .weight = art->with.c},
        {RST, REC, .weight = 1},
        {REC, RST, .weight = -10 - 1 / (1 - art->d)},
        {P, REC, true, .trained = art->down.at, .by_source = n, .by_target = 1},
        {REC, P, true, .trained = up, .by_source = 1, .by_target = n}};
    *w = (plx_wiring){.title = "ART2", .update = "ART2_Stable", .n_wires = PLX_COUNT_OF(wires)};
    memcpy(w->wires, wires, sizeof wires);
    for (int g = INP; g <= RST; g++) {
        plx_group group = groups[g];
        group.is_layer = true, group.count = g < REC ? n : art->up.count;
        if (group.output && !art->is_smooth) group.output = "Out_ART2_Noise_PLin";
        plx_wiring_add(w, group);
    }
}

plx_status plx_art2_read(plx_art2 *art, const plx_net *net, plx_error *err) {
    size_t next = 0, n = plx_next_run(net, PLX_INPUT, &next),
           m = plx_next_run(net, PLX_CONSTANT, &next);
    if (!n || !m || n * m > net->n_links)
        return plx_fail(
            err, PLX_ERR_GRAPH,
            "the net is not laid out for ART2: it lacks inputs, special units or links");
    PLX_TRY(plx_art2_start(art, n, m, *plx_param(&net->weights, net->units[0].bias), err));
    float *up = plx_calloc(n * m, sizeof *up);
    if (!up) return plx_fail_memory(err);
    plx_wiring wiring;
    describe(&wiring, art, up);
    plx_status status = plx_wiring_activation(&wiring, (plx_net *)net, PLX_READ_TRAINED, err);
    for (size_t j = 0; j < m; j++) plx_codebook_set(&art->up, j, up + j * n);
    free(up);
    PLX_TRY(status);
    const char *name = plx_net_function_name(net, plx_output_entry, net->units[X * n].output);
    art->is_smooth = strcmp(name, "Out_ART2_Noise_PLin") != 0;
    return PLX_OK;
}

plx_status plx_art2_write(const plx_art2 *art, plx_net *net, bool has_parameters, plx_error *err) {
    float *up = plx_calloc(art->down.count, sizeof *up);
    if (!up) return plx_fail_memory(err);
    plx_wiring wiring;
    for (size_t j = 0; j < art->up.count; j++)
        plx_codebook_get(&art->up, j, up + j * art->up.width);
    describe(&wiring, art, up);
    plx_status status =
        plx_wiring_write(&wiring, net, has_parameters ? PLX_WRITE_ALL : PLX_WRITE_TRAINED, err);
    free(up);
    if (status == PLX_OK) plx_set_biases(net, 0, net->n_units, art->d);
    return status;
}
