#include "graph/params.h"

#include <string.h>

bool plx_params_fit(plx_params *params, const plx_params *model) {
    for (int p = 0; p < PLX_N_PARTS; p++)
        if (!plx_floats_resize(&params->part[p], model->part[p].count)) return false;
    return true;
}

/* These three write only what changes, so the zeros of a net that is spread stay untouched. */
enum { CHUNK = 256 };

static void copy_chunk(float *to, const float *from, size_t left) {
    size_t size = plx_min(left, CHUNK) * sizeof(float);
    if (memcmp((const void *)to, (const void *)from, size) != 0) memcpy(to, from, size);
}

void plx_params_copy(plx_params *to, const plx_params *from) {
    for (int p = 0; p < PLX_N_PARTS; p++)
        for (size_t i = 0; i < from->part[p].count; i += CHUNK)
            copy_chunk(to->part[p].at + i, from->part[p].at + i, from->part[p].count - i);
}

/* By value: back ends hold pointers into both. */
bool plx_params_clone(plx_params *to, const plx_params *from) {
    if (!plx_params_fit(to, from)) return false;
    plx_params_copy(to, from);
    return true;
}

void plx_params_swap(plx_params *a, plx_params *b) {
    float held[CHUNK];
    for (int p = 0; p < PLX_N_PARTS; p++)
        for (size_t i = 0, count = a->part[p].count; i < count; i += CHUNK) {
            memcpy(held, a->part[p].at + i, plx_min(count - i, CHUNK) * sizeof(float));
            copy_chunk(a->part[p].at + i, b->part[p].at + i, count - i);
            copy_chunk(b->part[p].at + i, held, count - i);
        }
}

void plx_params_clear(plx_params *params) {
    static const float zeros[CHUNK];
    for (int p = 0; p < PLX_N_PARTS; p++)
        for (size_t i = 0; i < params->part[p].count; i += CHUNK)
            copy_chunk(params->part[p].at + i, zeros, params->part[p].count - i);
}

bool plx_params_finite(const plx_params *params) {
    unsigned strays = 0;
    for (int p = 0; p < PLX_N_PARTS; p++) {
        const float *at = params->part[p].at;
        for (size_t i = 0; i < params->part[p].count; i++) strays |= at[i] * 0.0f != 0.0f;
    }
    return !strays;
}

void plx_params_free(plx_params *params) {
    for (int p = 0; p < PLX_N_PARTS; p++) plx_floats_free(&params->part[p]);
}

double plx_params_dot(const plx_params *a, const plx_params *b) {
    double sum = 0;
    for (int part = 0; part < PLX_N_PARTS; part++)
        for (size_t i = 0; i < a->part[part].count; i++)
            sum += (double)a->part[part].at[i] * b->part[part].at[i];
    return sum;
}

void plx_params_combine(plx_params *to, const plx_params *x, double factor, const plx_params *y) {
    for (int part = 0; part < PLX_N_PARTS; part++)
        for (size_t i = 0; i < to->part[part].count; i++)
            to->part[part].at[i] = (float)(x->part[part].at[i] + factor * y->part[part].at[i]);
}

void plx_params_scale(plx_params *params, double factor) {
    for (int part = 0; part < PLX_N_PARTS; part++)
        for (size_t i = 0; i < params->part[part].count; i++)
            params->part[part].at[i] = (float)(factor * params->part[part].at[i]);
}
