#include "kernels/gpu/prelude.h"

#include "kernels/gpu/scan.h"
#include "math/activations.h"

/* Response maps. A group takes a tile at a time, and an item one or four cells of it. */

typedef struct panel {
    float at[PLX_SCAN_PANEL];
} panel;

typedef struct stored_pixels {
    const GLOBAL float *line;
    uint32_t first, bytes;
} stored_pixels;

PLX_INLINE float stored_pixel(stored_pixels image, uint32_t at) {
    at += image.first;
    if (image.bytes == 1) return ((const GLOBAL uint8_t *)image.line)[at];
    return image.bytes == 2 ? ((const GLOBAL uint16_t *)image.line)[at] : image.line[at];
}

#define EACH_CELL UNROLL for (int c = 0; c < CELLS; c++)

#define CELLS 1
#define SPACE GLOBAL
#define NAMED(name) name##_in_global
#define PIXELS stored_pixels
#define PIXEL(at) stored_pixel(image, at)
#define LOAD_VEC4 load_vec4
#include "kernels/gpu/respond.h"

#undef SPACE
#undef PIXELS
#undef PIXEL
#undef LOAD_VEC4
#define CELLS 1
#define SPACE LOCAL
#define NAMED(name) name##_in_local
#define PIXELS const LOCAL float *
#define PIXEL(at) image[at]
#define LOAD_VEC4 load_local_vec4
#include "kernels/gpu/respond.h"

#define CELLS PLX_SCAN_CELLS
#define NAMED(name) name##_in_fours
#include "kernels/gpu/respond.h"

typedef struct tile {
    plx_offset expert, map;
    stored_pixels image; /* from its top left pixel */
    uint32_t pitch, map_width, width, height;
} tile;

PLX_INLINE tile find_tile(GLOBAL float *arena, plx_scan_job job, uint32_t number) {
    const GLOBAL plx_scan_region *regions = AT(plx_scan_region, job.regions);
    uint32_t low = 0;
    for (uint32_t high = job.n_regions; high - low > 1;) {
        uint32_t middle = (low + high) / 2;
        if (regions[middle].first_tile <= number)
            low = middle;
        else
            high = middle;
    }
    plx_scan_region r = regions[low];
    uint32_t across = (r.width + r.tile_width - 1) / r.tile_width;
    uint32_t x = (number - r.first_tile) % across * r.tile_width;
    uint32_t y = (number - r.first_tile) / across * r.tile_height;
    tile t = {r.expert,
              r.map + y * r.width + x,
              {arena + r.pixels + y * (r.pitch * job.pixel_bytes / 4), r.left + x, job.pixel_bytes},
              r.pitch,
              r.width,
              min(r.tile_width, r.width - x),
              min(r.tile_height, r.height - y)};
    return t;
}

PLX_INLINE GLOBAL float *kept_values(GLOBAL float *arena, plx_scan_job job) {
    return arena + job.scratch + GROUP * job.scratch_words + ITEM;
}

KERNEL(scan_in_global, plx_scan_job) {
    for (uint32_t number = GROUP; number < job.n_tiles; number += job.n_groups) {
        tile t = find_tile(arena, job, number);
        uint32_t x = ITEM % t.width, y = ITEM / t.width;
        if (y >= t.height) continue;
        t.image.first += y * t.pitch + x;
        respond_in_global(arena + t.expert, t.image, t.pitch, kept_values(arena, job), job,
                          arena + t.map + y * t.map_width + x, 1);
    }
}

PLX_INLINE void copy_pixels(tile t, uint32_t width, uint32_t height, LOCAL float *to,
                            uint32_t pitch) {
    for (uint32_t i = ITEM; i < width * height; i += PLX_GROUP)
        to[i / width * pitch + i % width] = stored_pixel(t.image, i / width * t.pitch + i % width);
}

/* Whole words, of which the pixels before and after the tile are dropped. */
PLX_INLINE void copy_words(tile t, uint32_t width, uint32_t height, LOCAL float *to,
                           uint32_t pitch) {
    uint32_t per_word = 4 / t.image.bytes, bits = 8 * t.image.bytes;
    uint32_t skipped = t.image.first % per_word;
    uint32_t across = (skipped + width + per_word - 1) / per_word;
    const GLOBAL uint32_t *from = (const GLOBAL uint32_t *)t.image.line + t.image.first / per_word;
    for (uint32_t i = ITEM; i < across * height; i += PLX_GROUP) {
        uint32_t y = i / across, word = from[y * (t.pitch / per_word) + i % across];
        for (uint32_t k = 0; k < per_word; k++, word >>= bits) {
            uint32_t x = i % across * per_word + k - skipped; /* it wraps before the tile */
            if (x < width) to[y * pitch + x] = (float)(word & ((1u << bits) - 1));
        }
    }
}

PLX_INLINE void scan_tiles(GLOBAL float *arena, plx_scan_job job, uint32_t cells,
                           LOCAL float *words) {
    plx_offset held = 0;
    for (uint32_t number = GROUP; number < job.n_tiles; number += job.n_groups) {
        tile t = find_tile(arena, job, number);
        const GLOBAL plx_folded *e = AT(plx_folded, t.expert);
        uint32_t width = t.width + e->width - 1, height = t.height + e->height - 1;
        uint32_t pitch = plx_scan_pitch(t.width, e->width, cells),
                 across = (t.width + cells - 1) / cells;
        LOCAL float *pixels = words + e->words;
        for (uint32_t i = 4 * ITEM; t.expert != held && i < e->words; i += 4 * PLX_GROUP)
            *(LOCAL uint4 *)(words + i) = *AT(uint4, t.expert + i);
        held = t.expert;
        if (job.loads_words)
            copy_words(t, width, height, pixels, pitch);
        else
            copy_pixels(t, width, height, pixels, pitch);
        BARRIER();
        uint32_t x = ITEM % across * cells, y = ITEM / across;
        GLOBAL float *map = arena + t.map + y * t.map_width + x;
        if (y < t.height && cells == 1)
            respond_in_local(words, pixels + y * pitch + x, pitch, kept_values(arena, job), job,
                             map, 1);
        else if (y < t.height)
            respond_in_fours(words, pixels + y * pitch + x, pitch, kept_values(arena, job), job,
                             map, t.width - x);
        BARRIER();
    }
}

KERNEL(scan_in_local, plx_scan_job) {
    LOCAL_ARRAY float words[PLX_SCAN_LOCAL_WORDS];
    scan_tiles(arena, job, 1, words);
}

KERNEL(scan_in_fours, plx_scan_job) {
    LOCAL_ARRAY float words[PLX_SCAN_LOCAL_WORDS];
    scan_tiles(arena, job, PLX_SCAN_CELLS, words);
}
