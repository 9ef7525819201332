/* Response maps on a GPU. A frame is one packet of regions and pixels, one launch, and the maps. */
#include "backend/gpu/device.h"
#include "backend/scan/scan.h"
#include "core/error.h"
#include "math/normalise.h"

enum { WORD = 4, TILE_WIDTH = 32, GROUPS_A_CORE = 8, MANY_TILES = 128 };
enum { PACKET_BYTES = 1 << 23, BOUNCED_FLOATS = 1 << 18 }; /* each holds a line of any image */

typedef struct block {
    plx_offset at;
    size_t words;
} block;

typedef struct device {
    plx_scanner base;
    plx_gpu *gpu;
    plx_variant variant;
    block packet, maps, scratch;
    float *bounce;
} device;

/* What a frame needs. */
typedef struct layout {
    size_t n_tiles, map_words, pixel_words, scratch_words, local_words;
    size_t cells;    /* of an item */
    bool is_cropped; /* each region's pixels travel, in place of the whole image */
} layout;

static size_t line_words(const plx_image *image, size_t n_pixels) {
    return plx_ceil_div(n_pixels * plx_pixel_size(image->type), WORD);
}

static size_t pixels_across(const plx_window_job *w) {
    return w->width + w->expert->info.patch_width - 1;
}

static size_t pixels_down(const plx_window_job *w) {
    return w->height + w->expert->info.patch_height - 1;
}

static size_t tile_width(const plx_window_job *w) { return plx_min(w->width, TILE_WIDTH); }
static size_t tile_height(const plx_window_job *w, size_t cells) {
    return plx_min(w->height, PLX_GROUP / plx_ceil_div(tile_width(w), cells));
}

static void count_in(layout *sum, const plx_window_job *w, const plx_image *image) {
    const plx_folded *e = w->expert->folded;
    size_t across = tile_width(w), down = tile_height(w, sum->cells),
           pitch = plx_scan_pitch((uint32_t)across, e->width, (uint32_t)sum->cells);
    sum->n_tiles += plx_ceil_div(w->width, across) * plx_ceil_div(w->height, down);
    sum->map_words += w->width * w->height;
    sum->pixel_words += line_words(image, pixels_across(w)) * pixels_down(w);
    sum->local_words = plx_max(sum->local_words, e->words + pitch * (down + e->height - 1));
    if (e->n_layers > 2)
        sum->scratch_words = plx_max(sum->scratch_words, 2 * sum->cells * e->widest * PLX_GROUP);
}

static layout measure(const plx_scan_frame *frame, size_t cells) {
    layout all = {.cells = cells};
    for (size_t r = 0; r < frame->count; r++) {
        plx_window_job w = plx_frame_window(frame, r);
        count_in(&all, &w, &frame->image);
    }
    size_t whole = line_words(&frame->image, frame->image.width) * frame->image.height;
    all.is_cropped = all.pixel_words < whole;
    all.pixel_words = plx_min(all.pixel_words, whole);
    return all;
}

/* A frame that is too large leaves the bank usable. */
static plx_status reserve(device *self, block *b, size_t words, plx_error *err) {
    if (words <= b->words) return PLX_OK;
    plx_gpu_release(self->gpu, b->at);
    b->at = plx_gpu_try_alloc(self->gpu, words);
    b->words = b->at ? words : 0;
    PLX_TRY(plx_gpu_status(self->gpu, err));
    if (b->at) return PLX_OK;
    return plx_fail(err, PLX_ERR_MEMORY,
                    "%s is out of memory: %.4g MB more are needed beside a gross size of %.4g MB",
                    plx_gpu_describe(self->gpu)->name, (double)words * WORD / 1e6,
                    (double)plx_gpu_gross(self->gpu) * WORD / 1e6);
}

/* Gathers small pieces, each padded to whole words, into large writes. */
typedef struct sender {
    plx_gpu *gpu;
    plx_offset to;
    size_t size, used;
    unsigned char *room;
} sender;

static void flush(sender *s) {
    if (s->room) plx_gpu_send(s->gpu, s->to, s->used);
    s->to += s->used / WORD, s->used = 0, s->room = NULL;
}

static void put(sender *s, const void *bytes, size_t count) {
    size_t padded = plx_round_up(count, WORD);
    if (s->used + padded > s->size) flush(s);
    if (!s->room && !(s->room = plx_gpu_stage(s->gpu, s->size))) return;
    memset(s->room + s->used + padded - WORD, 0, WORD);
    memcpy(s->room + s->used, bytes, count);
    s->used += padded;
}

static void put_lines(sender *s, const plx_image *image, const unsigned char *first, size_t width,
                      size_t height) {
    for (size_t y = 0; y < height; y++)
        put(s, first + y * image->stride, width * plx_pixel_size(image->type));
}

static size_t table_words(const plx_scan_frame *frame) {
    return frame->count * sizeof(plx_scan_region) / WORD;
}

static void send_frame(const device *self, const plx_scan_frame *frame, const layout *all) {
    const plx_image *image = &frame->image;
    size_t pixels = self->packet.at + table_words(frame);
    sender s = {.gpu = self->gpu,
                .to = self->packet.at,
                .size = plx_min((table_words(frame) + all->pixel_words) * WORD, PACKET_BYTES)};
    layout before = {.cells = all->cells};
    for (size_t r = 0; r < frame->count; r++) {
        plx_window_job w = plx_frame_window(frame, r);
        size_t line = line_words(image, all->is_cropped ? pixels_across(&w) : image->width);
        size_t skipped = all->is_cropped ? before.pixel_words : (size_t)frame->regions[r].y * line;
        plx_scan_region region = {.expert = w.expert->on_gpu,
                                  .pixels = pixels + skipped,
                                  .map = self->maps.at + before.map_words,
                                  .pitch = (uint32_t)(line * WORD / plx_pixel_size(image->type)),
                                  .left = all->is_cropped ? 0 : (uint32_t)frame->regions[r].x,
                                  .width = (uint32_t)w.width,
                                  .height = (uint32_t)w.height,
                                  .tile_width = (uint32_t)tile_width(&w),
                                  .tile_height = (uint32_t)tile_height(&w, all->cells),
                                  .first_tile = (uint32_t)before.n_tiles};
        put(&s, &region, sizeof region);
        count_in(&before, &w, image);
    }
    for (size_t r = 0; all->is_cropped && r < frame->count; r++) {
        plx_window_job w = plx_frame_window(frame, r);
        put_lines(&s, image, w.pixels, pixels_across(&w), pixels_down(&w));
    }
    if (!all->is_cropped) put_lines(&s, image, image->pixels, image->width, image->height);
    flush(&s);
}

/* Each read waits for the device, so small maps come back together, through `bounce`. */
static plx_status fetch_maps(const device *self, const plx_scan_frame *frame, size_t n_words,
                             plx_error *err) {
    size_t done = 0, first = 0, end = 0;
    for (size_t r = 0; r < frame->count; r++) {
        plx_window_job w = plx_frame_window(frame, r);
        size_t n_runs = w.map_stride == w.width ? 1 : w.height, run = w.width * w.height / n_runs;
        for (size_t i = 0; i < n_runs; i++, done += run) {
            float *to = w.map + i * w.map_stride;
            plx_offset from = self->maps.at + done;
            if (run > BOUNCED_FLOATS / 2) {
                PLX_TRY(plx_gpu_read(self->gpu, from, to, run * WORD, err));
                continue;
            }
            if (done + run > end) {
                first = done, end = plx_min(done + BOUNCED_FLOATS, n_words);
                PLX_TRY(plx_gpu_read(self->gpu, from, self->bounce, (end - first) * WORD, err));
            }
            memcpy(to, self->bounce + (done - first), run * WORD);
        }
    }
    return PLX_OK;
}

/* Four cells an item leave fewer items, which pays only if the frame still fills a card. */
static layout choose_layout(const device *self, const plx_scan_frame *frame) {
    layout fours = measure(frame, PLX_SCAN_CELLS);
    bool is_large = fours.map_words >= (size_t)MANY_TILES * PLX_GROUP * PLX_SCAN_CELLS;
    bool is_wanted = self->variant ? self->variant == PLX_VARIANT_VECTOR : is_large;
    return is_wanted && fours.local_words <= PLX_SCAN_LOCAL_WORDS ? fours : measure(frame, 1);
}

static plx_status scan(plx_scanner *base, const plx_scan_frame *frame, plx_error *err) {
    device *self = (device *)base;
    const plx_gpu_info *info = plx_gpu_describe(self->gpu);
    layout all = choose_layout(self, frame);
    bool fits = all.local_words <= PLX_SCAN_LOCAL_WORDS;
    plx_variant variant = self->variant ? self->variant
                          : fits        ? PLX_VARIANT_VECTOR
                                        : PLX_VARIANT_GLOBAL;
    if (variant != PLX_VARIANT_GLOBAL && !fits)
        return plx_fail(err, PLX_ERR_LIMIT,
                        "an expert and its tile take %zu bytes, which do not fit into local memory",
                        all.local_words * WORD);
    size_t n_groups = plx_min(all.n_tiles, GROUPS_A_CORE * info->n_cores);
    PLX_TRY(reserve(self, &self->packet, table_words(frame) + all.pixel_words, err));
    PLX_TRY(reserve(self, &self->maps, all.map_words, err));
    PLX_TRY(reserve(self, &self->scratch, n_groups * all.scratch_words, err));
    plx_scan_job job = {.regions = self->packet.at,
                        .scratch = self->scratch.at,
                        .n_regions = (uint32_t)frame->count,
                        .n_tiles = (uint32_t)all.n_tiles,
                        .n_groups = (uint32_t)n_groups,
                        .scratch_words = (uint32_t)all.scratch_words,
                        .pixel_bytes = (uint32_t)plx_pixel_size(frame->image.type),
                        .loads_words =
                            variant == PLX_VARIANT_VECTOR && frame->image.type != PLX_PIXEL_F32,
                        .pixel_unit = plx_pixel_unit(frame->image.type),
                        .flat_share = PLX_FLAT_SHARE,
                        .flat_floor = PLX_FLAT_FLOOR};
    const char *name = variant == PLX_VARIANT_GLOBAL ? "scan_in_global"
                       : all.cells > 1               ? "scan_in_fours"
                                                     : "scan_in_local";
    plx_gpu_kernel *kernel = plx_gpu_find(self->gpu, "scan", name);
    send_frame(self, frame, &all);
    plx_gpu_launch(self->gpu, kernel, n_groups, &job, sizeof job);
    return fetch_maps(self, frame, all.map_words, err);
}

static plx_status add(plx_scanner *base, plx_expert *expert, plx_error *err) {
    device *self = (device *)base;
    block place = {0};
    PLX_TRY(reserve(self, &place, expert->folded->words, err));
    plx_gpu_write(self->gpu, expert->on_gpu = place.at, expert->folded, place.words * WORD);
    return plx_gpu_status(self->gpu, err);
}

static void release(plx_scanner *base, plx_expert *expert) {
    plx_gpu_release(((device *)base)->gpu, expert->on_gpu);
}

static void destroy(plx_scanner *base) {
    device *self = (device *)base;
    plx_gpu_close(self->gpu);
    free(self->bounce);
    free(self);
}

plx_status plx_scanner_on_gpu(plx_scanner **out, const char *name, plx_variant variant,
                              plx_error *err) {
    device *self = plx_calloc(1, sizeof *self);
    if (!self) return plx_fail_memory(err);
    *self = (device){.base = {add, release, scan, destroy},
                     .variant = variant,
                     .bounce = plx_calloc(BOUNCED_FLOATS, sizeof(float))};
    *out = &self->base;
    return self->bounce ? plx_gpu_open(&self->gpu, name, PLX_BUDDY, err) : plx_fail_memory(err);
}
