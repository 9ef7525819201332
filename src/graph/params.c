#include "graph/params.h"

#include <string.h>

bool plx_params_fit(plx_params *params, const plx_params *model) {
    for (int p = 0; p < PLX_N_PARTS; p++)
        if (!plx_floats_resize(&params->part[p], model->part[p].count)) return false;
    return true;
}

void plx_params_copy(plx_params *to, const plx_params *from) {
    for (int p = 0; p < PLX_N_PARTS; p++)
        if (from->part[p].count)
            memcpy(to->part[p].at, from->part[p].at, from->part[p].count * sizeof(float));
}

/* By value: back ends hold pointers into both. */
void plx_params_swap(plx_params *a, plx_params *b) {
    for (int p = 0; p < PLX_N_PARTS; p++)
        for (size_t i = 0; i < a->part[p].count; i++) {
            float held = a->part[p].at[i];
            a->part[p].at[i] = b->part[p].at[i];
            b->part[p].at[i] = held;
        }
}

void plx_params_clear(plx_params *params) {
    for (int p = 0; p < PLX_N_PARTS; p++)
        if (params->part[p].count)
            memset(params->part[p].at, 0, params->part[p].count * sizeof(float));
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
