/* The places of a map's units. Unit k lies in column k % width and row k / width. On a hexagonal
 * grid the odd rows lie half a unit to the right, and all neighbours 1 apart. */
#ifndef PLX_MATH_MAP_GRID_H
#define PLX_MATH_MAP_GRID_H

#include "math/vec.h"

typedef struct plx_grid {
    uint32_t width, height, is_hexagonal, wraps;
} plx_grid;

PLX_INLINE float plx_grid_shift(plx_grid g, size_t row) {
    return g.is_hexagonal && row % 2 ? 0.5f : 0;
}
PLX_INLINE float plx_grid_pitch(plx_grid g) { return g.is_hexagonal ? 0.866025404f : 1; }

PLX_INLINE float plx_shortest_way(float offset, uint32_t side, bool wraps) {
    offset = fabsf(offset);
    return wraps && 2 * offset > (float)side ? (float)side - offset : offset;
}

/* The two parts of the distance from a unit to a place. */
PLX_INLINE float plx_grid_across(plx_grid g, uint32_t unit, size_t column, size_t row) {
    float shift = plx_grid_shift(g, row) - plx_grid_shift(g, unit / g.width);
    return plx_shortest_way((float)column - (float)(unit % g.width) + shift, g.width, g.wraps);
}

PLX_INLINE float plx_grid_down(plx_grid g, uint32_t unit, size_t row) {
    uint32_t own = unit / g.width;
    return plx_grid_pitch(g) * plx_shortest_way((float)row - (float)own, g.height, g.wraps);
}

#endif
