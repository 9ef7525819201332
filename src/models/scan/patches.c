/* Drawing an expert's training patches from images. */
#include <inttypes.h>

#include "core/error.h"
#include "core/options.h"
#include "data/table.h"
#include "math/philox.h"
#include "models/scan/expert.h"

enum { DEFAULT_SIDE = 11, DEFAULT_SAMPLES = 4000, LEAST_MARGIN = 3 };

/* What a patch shows; a later mark overrules an earlier one. Background near the object is the
 * hardest to tell from it, so it gets half of the background's samples. */
typedef enum mark { FAR, NEAR, UNCLEAR, OBJECT, N_MARKS } mark;

struct plx_patches {
    plx_patches_options options;
    float *pixels, *targets;
    size_t count, n_objects, pixel_capacity, target_capacity;
    uint64_t n_images;
    plx_data *data;
};

/* An image, with a mark for each place of a patch in it. */
typedef struct scene {
    plx_image image;
    size_t width, height;
    uint8_t *marks;
} scene;

plx_status plx_patches_create(plx_patches **out, const plx_patches_options *given, plx_error *err) {
    plx_patches_options options;
    *out = NULL;
    PLX_TRY(plx_options_read(&options, given, err));
    if (!options.width) options.width = DEFAULT_SIDE;
    if (!options.height) options.height = options.width;
    if (!options.samples) options.samples = DEFAULT_SAMPLES;
    PLX_TRY(plx_check_patch(options.width, options.height, err));
    if (!(*out = plx_calloc(1, sizeof **out))) return plx_fail_memory(err);
    (*out)->options = options;
    return PLX_OK;
}

void plx_patches_destroy(plx_patches *patches) {
    if (!patches) return;
    plx_data_destroy(patches->data);
    free(patches->pixels);
    free(patches->targets);
    free(patches);
}

static const void *line_of(const plx_image *image, size_t y) {
    return (const unsigned char *)image->pixels + y * image->stride;
}

static plx_status open_scene(scene *s, const plx_patches *patches, const plx_image *image,
                             plx_error *err) {
    PLX_TRY(plx_image_read(&s->image, image, err));
    PLX_TRY(plx_check_patch_fits(&s->image, patches->options.width, patches->options.height, err));
    s->width = s->image.width - patches->options.width + 1;
    s->height = s->image.height - patches->options.height + 1;
    if (s->width * s->height > UINT32_MAX)
        return plx_fail(err, PLX_ERR_LIMIT, "an image to learn from has at most 2^32 pixels");
    for (size_t y = 0; s->image.type == PLX_PIXEL_F32 && y < s->image.height; y++)
        for (size_t x = 0; x < s->image.width; x++)
            if (!isfinite(plx_pixel_at(line_of(&s->image, y), PLX_PIXEL_F32, x)))
                return plx_fail(err, PLX_ERR_DATA, "the pixel (%zu, %zu) is not finite", x, y);
    return (s->marks = plx_calloc(s->width, s->height)) ? PLX_OK : plx_fail_memory(err);
}

static void take(plx_patches *patches, const scene *s, size_t place) {
    const plx_image *image = &s->image;
    size_t width = patches->options.width, height = patches->options.height;
    float *to = patches->pixels + patches->count * width * height;
    float divisor = image->type == PLX_PIXEL_U16 ? 257 : 1;
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++)
            *to++ = plx_pixel_at(line_of(image, place / s->width + y), image->type,
                                 place % s->width + x) /
                    divisor;
    patches->n_objects += s->marks[place] == OBJECT;
    patches->targets[patches->count++] = s->marks[place] == OBJECT;
}

/* Selection sampling: a place is taken with the probability wanted / left of its mark. */
static plx_status draw(plx_patches *patches, const scene *s, plx_error *err) {
    size_t left[N_MARKS] = {0}, wanted[N_MARKS] = {0}, samples = patches->options.samples;
    size_t n_places = s->width * s->height;
    for (size_t i = 0; i < n_places; i++) left[s->marks[i]]++;
    wanted[OBJECT] = plx_min(left[OBJECT], samples);
    wanted[FAR] = plx_min(left[FAR], samples - plx_min(left[NEAR], samples / 2));
    wanted[NEAR] = plx_min(left[NEAR], samples - wanted[FAR]);
    size_t count = patches->count + wanted[OBJECT] + wanted[NEAR] + wanted[FAR];
    plx_data_destroy(patches->data), patches->data = NULL;
    if (!plx_reserve(&patches->targets, &patches->target_capacity, count) ||
        !plx_reserve(&patches->pixels, &patches->pixel_capacity,
                     count * patches->options.width * patches->options.height))
        return plx_fail_memory(err);
    plx_random random =
        plx_random_start(patches->options.seed, PLX_DRAW_PATCHES, patches->n_images++);
    for (size_t i = 0; i < n_places; i++) {
        uint8_t m = s->marks[i];
        if (wanted[m] && plx_random_below(&random, (uint32_t)left[m]--) < wanted[m])
            wanted[m]--, take(patches, s, i);
    }
    return PLX_OK;
}

static plx_status finish(plx_patches *patches, const scene *s, plx_status status, plx_error *err) {
    if (status == PLX_OK) status = draw(patches, s, err);
    free(s->marks);
    return status;
}

plx_status plx_patches_add(plx_patches *patches, const plx_image *image, bool is_object,
                           plx_error *err) {
    scene s = {0};
    plx_status status = open_scene(&s, patches, image, err);
    if (status == PLX_OK && is_object && s.width * s.height > 1)
        status = plx_fail(
            err, PLX_ERR_DATA, "the image is %zu x %zu, but a patch of the object is %zu x %zu",
            s.image.width, s.image.height, patches->options.width, patches->options.height);
    if (status == PLX_OK && is_object) s.marks[0] = OBJECT;
    return finish(patches, &s, status, err);
}

static void mark_around(const scene *s, plx_point place, size_t radius, mark what) {
    int64_t reach = (int64_t)radius;
    for (int64_t y = place.y - reach; y <= place.y + reach; y++)
        for (int64_t x = place.x - reach; x <= place.x + reach; x++) {
            if ((uint64_t)x >= s->width || (uint64_t)y >= s->height) continue;
            uint8_t *cell = &s->marks[(size_t)y * s->width + (size_t)x];
            if (*cell < what) *cell = (uint8_t)what;
        }
}

static plx_status mark_points(const plx_patches_options *o, const scene *s, const plx_point *points,
                              size_t count, plx_error *err) {
    size_t side = plx_min(o->width, o->height), n_at_edge = 0;
    if (count && !points) return plx_fail(err, PLX_ERR_ARGUMENT, "`points` is NULL");
    for (size_t i = 0; i < count; i++) {
        plx_point p = points[i];
        if ((uint64_t)p.x >= s->image.width || (uint64_t)p.y >= s->image.height)
            return plx_fail(err, PLX_ERR_DATA,
                            "the point (%" PRId64 ", %" PRId64 ") lies off the image of %zu x %zu",
                            p.x, p.y, s->image.width, s->image.height);
        p.x -= (int64_t)(o->width / 2), p.y -= (int64_t)(o->height / 2);
        n_at_edge += (uint64_t)p.x >= s->width || (uint64_t)p.y >= s->height;
        mark_around(s, p, side, NEAR);
        mark_around(s, p, plx_max(LEAST_MARGIN, side / 4), UNCLEAR);
        mark_around(s, p, 1, OBJECT);
    }
    if (n_at_edge)
        plx_tell(&o->listener, PLX_WARNING, "points too near the edge for a whole patch: %zu",
                 n_at_edge);
    return PLX_OK;
}

plx_status plx_patches_add_points(plx_patches *patches, const plx_image *image,
                                  const plx_point *points, size_t count, plx_error *err) {
    scene s = {0};
    plx_status status = open_scene(&s, patches, image, err);
    if (status == PLX_OK) status = mark_points(&patches->options, &s, points, count, err);
    return finish(patches, &s, status, err);
}

static plx_status mark_mask(const plx_patches_options *o, const scene *s, const plx_image *given,
                            plx_error *err) {
    plx_image mask;
    float greatest = 0;
    PLX_TRY(plx_image_read(&mask, given, err));
    if (mask.width != s->image.width || mask.height != s->image.height)
        return plx_fail(err, PLX_ERR_DATA, "the mask is %zu x %zu, but the image is %zu x %zu",
                        mask.width, mask.height, s->image.width, s->image.height);
    for (size_t y = 0; y < mask.height; y++)
        for (size_t x = 0; x < mask.width; x++)
            greatest = fmaxf(greatest, plx_pixel_at(line_of(&mask, y), mask.type, x));
    for (size_t y = 0; y < s->height; y++)
        for (size_t x = 0; x < s->width; x++)
            if (plx_pixel_at(line_of(&mask, y + o->height / 2), mask.type, x + o->width / 2) >
                greatest / 2)
                s->marks[y * s->width + x] = OBJECT;
    return PLX_OK;
}

plx_status plx_patches_add_mask(plx_patches *patches, const plx_image *image, const plx_image *mask,
                                plx_error *err) {
    scene s = {0};
    plx_status status = open_scene(&s, patches, image, err);
    if (status == PLX_OK) status = mark_mask(&patches->options, &s, mask, err);
    return finish(patches, &s, status, err);
}

plx_status plx_patches_data(plx_patches *patches, const plx_data **data, plx_error *err) {
    const plx_patches_options *o = &patches->options;
    size_t n_objects = patches->n_objects, n_others = patches->count - n_objects;
    plx_data_spec spec = {.struct_size = sizeof spec,
                          .n_rows = patches->count,
                          .n_columns = o->width * o->height,
                          .values = patches->pixels,
                          .n_targets = 1,
                          .targets = patches->targets};
    *data = NULL;
    if (!n_objects || !n_others)
        return plx_fail(err, PLX_ERR_DATA, "no patch shows the %s, and an expert needs both kinds",
                        n_objects ? "background" : "object");
    plx_data_destroy(patches->data);
    PLX_TRY(plx_data_create(&patches->data, &spec, err));
    patches->data->format = "patches";
    plx_tell(&o->listener, PLX_NOTE, "patches: %zu of the object and %zu of background, %zu x %zu",
             n_objects, n_others, o->width, o->height);
    *data = patches->data;
    return PLX_OK;
}
