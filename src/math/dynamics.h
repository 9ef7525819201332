/* Link functions, and activations with a memory, for the CPU and the GPU alike. */
#ifndef PLX_MATH_DYNAMICS_H
#define PLX_MATH_DYNAMICS_H

#include "math/vec.h"

/* What an activation needs besides s and the bias. */
typedef enum plx_memory {
    PLX_NO_MEMORY,
    PLX_HYSTERESIS,
    PLX_HOLDS_AT_0,
    PLX_INTERACTIVE
} plx_memory;

PLX_INLINE float plx_remember(plx_memory memory, float s, float b, float old, float old_output) {
    if (memory == PLX_HYSTERESIS) return s - b > 0.1f ? 1 : s - b < -0.1f ? 0 : old;
    if (memory == PLX_HOLDS_AT_0) return s > 0 ? 1 : s < 0 ? -1 : old_output;
    return 0.85f * old + 0.15f * s * (s > 0 ? 1 - old : 1 + old);
}

typedef enum plx_link_function {
    PLX_LINK_IDENTITY,
    PLX_LINK_RECTIFY,
    PLX_LINK_ABOVE,
    PLX_LINK_RECORD, /* from here on they write the link's data */
    PLX_LINK_DELAY,
    PLX_LINK_CHANGE,
    PLX_LINK_TRACE,
    PLX_N_LINK_FUNCTIONS
} plx_link_function;

PLX_INLINE float plx_link_data(plx_link_function function, float output, float data) {
    return function == PLX_LINK_TRACE    ? 0.5f * (data + output)
           : function >= PLX_LINK_RECORD ? output
                                         : data;
}

/* `data` is the link's from before the update. */
PLX_INLINE float plx_link_signal(plx_link_function function, float output, float data) {
    switch (function) {
    case PLX_LINK_RECTIFY: return output < 0 ? 0 : output;
    case PLX_LINK_ABOVE: return output > data ? 1.0f : 0.0f;
    case PLX_LINK_DELAY: return data;
    case PLX_LINK_CHANGE: return output - data;
    case PLX_LINK_TRACE: return plx_link_data(function, output, data);
    default: return output;
    }
}

#endif
