/* When a row or a patch is too flat to be normalised. Every device goes by these two numbers. */
#ifndef PLX_MATH_NORMALISE_H
#define PLX_MATH_NORMALISE_H

#include <math.h>
#include <stdbool.h>

/* Below the first, the differences are a float's rounding; one step of a 16-bit pixel is above. */
#define PLX_FLAT_SHARE 0x1p-36f
#define PLX_FLAT_FLOOR 1e-30f

/* `squares` is the sum of (x - mean)^2. */
static inline bool plx_is_flat(double squares, double mean) {
    return squares <= fmax(PLX_FLAT_SHARE * mean * mean, PLX_FLAT_FLOOR);
}

#endif
