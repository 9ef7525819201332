/* For kernels.isa.c: a tile's pixels as planes of floats, and each patch's factor from them. */
#ifndef PLX_KERNELS_CPU_PLANES_H
#define PLX_KERNELS_CPU_PLANES_H

#include "kernels/cpu/scan.h"
#include "math/normalise.h"

/* In every plane, cell (x, y) of the tile is at y x pitch + x, and the lines of its patch follow a
 * pitch apart. */
typedef struct planes {
    size_t pitch, size;
    float *steps; /* to the right, from the patch's first column; the next is `column` further on */
    size_t column;
    float *centres, *downs; /* the patch's centre column, and the steps down it */
    float *sums, *spreads;  /* of a line of w pixels less their centre: S, and w Q - S^2 */
    float *responses;
} planes;

PLX_INLINE vf load_pixels(const unsigned char *line, plx_pixel type, size_t x) {
    if (type == PLX_PIXEL_U8) return vf_load_bytes(line + x);
    if (type == PLX_PIXEL_F32) return vf_load((const float *)(const void *)line + x);
    return __builtin_convertvector(
        (vmask)vbits_load_halves((const uint16_t *)(const void *)line + x), vf);
}

/* The last vector overlaps the one before it, so nothing beyond the line is read. */
PLX_INLINE void widen_line(const unsigned char *line, plx_pixel type, size_t count, float *to) {
    if (count < VF_LANES) {
        for (size_t x = 0; x < count; x++) to[x] = plx_pixel_at(line, type, x);
        return;
    }
    for (size_t x = 0; x + VF_LANES < count; x += VF_LANES)
        vf_store(to + x, load_pixels(line, type, x));
    vf_store(to + count - VF_LANES, load_pixels(line, type, count - VF_LANES));
}

PLX_INLINE void subtract(const float *from, size_t distance, size_t count, float *to) {
    for (size_t i = 0; i < count; i += VF_LANES)
        vf_store(to + i, vf_load(from + i + distance) - vf_load(from + i));
}

/* Each line overwrites what the one before it stored too much. */
PLX_INLINE void close_gaps(const float *from, size_t pitch, size_t width, size_t n_lines,
                           float *to) {
    for (size_t y = 0; y < n_lines; y++, from += pitch, to += width) {
        vf_store(to, vf_load(from));
        for (size_t x = VF_LANES; x < width; x += VF_LANES) vf_store(to + x, vf_load(from + x));
    }
}

/* A line of a narrow tile would leave many lanes idle. So each column of the patch gets a plane
 * that is as narrow as the tile, in which a vector runs on from one line into the next. */
static void narrow(planes *p, size_t patch_width, size_t width, size_t n_lines, float *to) {
    size_t column = plx_round_up(width * n_lines + VF_LANES, VF_LANES);
    for (size_t j = 0; j + 1 < patch_width; j++)
        close_gaps(p->steps + j, p->pitch, width, n_lines, to + j * column);
    close_gaps(p->centres, p->pitch, width, n_lines, to + (patch_width - 1) * column);
    p->steps = to, p->centres = to + (patch_width - 1) * column;
    p->column = column, p->pitch = width, p->size = width * n_lines;
}

static planes make_planes(const plx_window_job *tile, const plx_image *image, float *room) {
    const plx_folded *e = tile->expert->folded;
    size_t n_pixels = tile->width + e->width - 1, n_lines = tile->height + e->height - 1;
    size_t pitch = plx_plane_pitch(n_pixels), apart = n_lines * pitch + PLX_SLACK;
    planes p = {.pitch = pitch,
                .size = n_lines * pitch,
                .steps = room + apart,
                .column = 1,
                .centres = room + e->width / 2,
                .downs = room + 2 * apart,
                .sums = room + 3 * apart,
                .spreads = room + 4 * apart,
                .responses = room + 5 * apart};
    for (size_t y = 0; y < n_lines; y++)
        widen_line(tile->pixels + y * image->stride, image->type, n_pixels, room + y * pitch);
    for (size_t y = 0; y < n_lines; y++)
        subtract(room + y * pitch, 1, n_pixels - 1, p.steps + y * pitch);
    if (tile->width < PLX_STRIP) narrow(&p, e->width, tile->width, n_lines, room + 6 * apart);
    subtract(p.centres, p.pitch, p.size - p.pitch, p.downs);
    return p;
}

/* In the order of the first layer's sources. */
static void list_places(const planes *p, const plx_folded *e, const float *room, uint32_t *places) {
    uint32_t pitch = (uint32_t)p->pitch, column = (uint32_t)p->column;
    uint32_t across = e->width - 1, height = e->height;
    for (uint32_t y = 0, first = (uint32_t)(p->steps - room); y < height; y++, first += pitch)
        for (uint32_t x = 0; x < across; x++) *places++ = first + x * column;
    for (uint32_t y = 0; y + 1 < height; y++) *places++ = (uint32_t)(p->downs - room) + y * pitch;
    *places = (uint32_t)(p->centres - room) + height / 2 * pitch;
}

/* Whole pixels give whole numbers here, which are exact wherever the line is nearly flat. */
static void measure_lines(const planes *p, size_t width) {
    for (size_t at = 0; at < p->size; at += VF_LANES) {
        vf left = {0}, right = {0}, sum = {0}, squares = {0}, more = {0};
        const float *steps = p->steps + at;
        for (size_t j = width / 2; j--;) {
            left -= vf_load(steps + j * p->column);
            sum += left, squares = vf_fma(left, left, squares);
        }
        for (size_t j = width / 2; j + 1 < width; j++) {
            right += vf_load(steps + j * p->column);
            sum += right, more = vf_fma(right, right, more);
        }
        vf_store(p->sums + at, sum);
        vf_store(p->spreads + at, vf_fma(-sum, sum, (squares + more) * (float)width));
    }
}

/* n x the squared centred length is h (sum of the lines' spreads) + h sum e^2 - (sum e)^2, where e
 * is a line's sum less that of the centre line. */
PLX_INLINE vf factors_at(const planes *p, const plx_folded *e, size_t at) {
    size_t middle = at + e->height / 2 * p->pitch;
    float w = (float)e->width, h = (float)e->height, n = w * h;
    vf centre = vf_load(p->centres + middle), own = vf_load(p->sums + middle);
    vf within = {0}, sum = {0}, squares = {0};
    for (size_t y = 0; y < e->height; y++, at += p->pitch) {
        vf line = vf_fma(vf_load(p->centres + at) - centre, vf_set(w), vf_load(p->sums + at) - own);
        within += vf_load(p->spreads + at), sum += line, squares = vf_fma(line, line, squares);
    }
    vf spread = vf_fma(within, vf_set(h), vf_fma(-sum, sum, squares * h));
    vf mean = vf_fma(vf_fma(own, vf_set(h), sum), vf_set(1 / n), centre);
    vmask is_flat =
        spread <= vf_at_least(mean * mean * (PLX_FLAT_SHARE * n), vf_set(PLX_FLAT_FLOOR * n));
    return vf_select(is_flat, vf_set(0.0f), vf_inverse(vf_root(spread)) * (e->spread * sqrtf(n)));
}

#endif
