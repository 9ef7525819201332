#include "support/experts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "math/philox.h"

enum { MAX_VALUES = 512, MAX_EXPERTS = 16, GAP = 3 };
#define BIAS 0.125f
#define UNTOUCHED (-7.0f)

static float *draw(plx_random *random, size_t count, double scale) {
    float *values = calloc(count + 1, sizeof *values);
    assert_non_null(values);
    for (size_t i = 0; i < count; i++) values[i] = plx_random_signed(random) * (float)scale;
    return values;
}

/* The first sums have a deviation of about 1, as with N(0, 1) weights on a patch of length 1. */
test_expert make_expert(expert_shape shape, uint64_t seed) {
    plx_random random = plx_random_start(seed, PLX_DRAW_CHECKS, 0);
    size_t n = shape.width * shape.height, k = shape.n_components;
    test_expert e = {.shape = shape, .sizes = {k ? k : n}, .n_layers = 1};
    double pixel = !shape.normalisation                          ? 300
                   : shape.normalisation == PLX_NORMALISE_LENGTH ? 1 / sqrt((double)n)
                                                                 : 1;
    for (size_t i = 0; i < 3 && shape.hidden[i]; i++) e.sizes[e.n_layers++] = shape.hidden[i];
    e.sizes[e.n_layers] = 1;
    e.matrix = draw(&random, k * n, sqrt(3.0 / (double)n) / pixel);
    e.mean = draw(&random, n, pixel / 4);
    plx_net *net;
    plx_unit first[5];
    assert_ok(plx_net_create(&net, &err));
    for (size_t l = 0; l <= e.n_layers; l++) {
        plx_unit_spec unit = {.struct_size = sizeof unit,
                              .role = !l                ? PLX_INPUT
                                      : l == e.n_layers ? PLX_OUTPUT
                                                        : PLX_HIDDEN,
                              .activation = l == e.n_layers ? "logistic"
                                            : l == 1        ? (e.sizes[1] % 2 ? "logistic" : "tanh")
                                            : l == 2        ? "relu"
                                                            : "elliott",
                              .bias = BIAS};
        assert_ok(plx_net_add_units(net, e.sizes[l], &unit, &first[l], &err));
        if (!l) continue;
        double scale = sqrt(3.0 / (double)e.sizes[l - 1]) / (l == 1 && !k ? pixel : 1);
        e.weights[l - 1] = draw(&random, e.sizes[l - 1] * e.sizes[l], scale);
        assert_ok(plx_net_connect(net, first[l - 1], e.sizes[l - 1], first[l], e.sizes[l],
                                  e.weights[l - 1], &err));
    }
    static const float blank[MAX_VALUES];
    plx_data *columns;
    plx_data_spec spec = {sizeof spec, 1, n, blank, NULL, 1, blank};
    plx_projection_options stage = {.struct_size = sizeof stage,
                                    .n_components = k,
                                    .matrix = k ? e.matrix : NULL,
                                    .mean = k ? e.mean : NULL,
                                    .n_values = n,
                                    .normalisation = shape.normalisation,
                                    .patch_width = shape.width,
                                    .patch_height = shape.height};
    plx_model_options options = {
        .struct_size = sizeof options, .task = PLX_TASK_REGRESSION, .projection = &stage};
    assert_ok(plx_data_create(&columns, &spec, &err));
    assert_ok(plx_model_wrap(&e.model, net, columns, &options, &err));
    plx_data_destroy(columns);
    return e;
}

void free_expert(test_expert *e) {
    plx_model_destroy(e->model);
    free(e->matrix);
    free(e->mean);
    for (size_t l = 0; l < e->n_layers; l++) free(e->weights[l]);
}

static double hard_pixel(size_t x, size_t y, double white, double noise) {
    switch ((x / 19 + y / 17 * 3) % 7) {
    case 0: return white - 5 + ((x % 13 == 6 && y % 12 == 5) ? 1 : 0);
    case 1: return white - 3 + round(1.4 * noise);
    case 2: return white;
    case 3: return noise > 0.3 ? white : 0;
    case 4: return round(white * (0.7 + 0.002 * (double)(x % 19 + y % 17)));
    case 5: return 0;
    default: return round(white * (noise + 1) / 2);
    }
}

/* Lines have a gap between them, and the last ends where the memory does. */
plx_image make_hard_image(size_t width, size_t height, plx_pixel type) {
    plx_random random = plx_random_start(width, PLX_DRAW_CHECKS, 1);
    size_t size = (size_t)1 << type, pitch = width + GAP;
    void *pixels = calloc(pitch * height - GAP, size);
    assert_non_null(pixels);
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++) {
            double value =
                hard_pixel(x, y, type == PLX_PIXEL_U16 ? 65535 : 255, plx_random_signed(&random));
            if (type == PLX_PIXEL_U8) ((uint8_t *)pixels)[y * pitch + x] = (uint8_t)value;
            if (type == PLX_PIXEL_U16) ((uint16_t *)pixels)[y * pitch + x] = (uint16_t)value;
            if (type == PLX_PIXEL_F32) ((float *)pixels)[y * pitch + x] = (float)(value * 0.997);
        }
    return (plx_image){sizeof(plx_image), pixels, width, height, pitch * size, type};
}

static double pixel_at(const plx_image *image, size_t x, size_t y) {
    const void *line = (const char *)image->pixels + y * image->stride;
    if (image->type == PLX_PIXEL_U8) return ((const uint8_t *)line)[x];
    return image->type == PLX_PIXEL_U16 ? ((const uint16_t *)line)[x] / 257.0
                                        : ((const float *)line)[x];
}

static void normalise(double *x, size_t n, plx_normalisation how) {
    double first = x[0], mean = 0, squares = 0;
    for (size_t i = 0; i < n; i++) mean += (x[i] -= first) / (double)n;
    for (size_t i = 0; i < n; i++) squares += (x[i] - mean) * (x[i] - mean);
    if (how != PLX_NORMALISE_LENGTH) squares /= (double)(n - (how != PLX_NORMALISE_DEVIATION));
    for (size_t i = 0; i < n; i++) x[i] = squares > 0 ? (x[i] - mean) / sqrt(squares) : 0;
}

static double plain_response(const test_expert *e, const plx_image *image, size_t left,
                             size_t top) {
    size_t width = e->shape.width, n = width * e->shape.height;
    double x[MAX_VALUES] = {0}, y[MAX_VALUES] = {0};
    for (size_t i = 0; i < n; i++) x[i] = pixel_at(image, left + i % width, top + i / width);
    if (e->shape.normalisation) normalise(x, n, e->shape.normalisation);
    for (size_t k = 0; k < e->shape.n_components; k++)
        for (size_t i = 0; i < n; i++) y[k] += e->matrix[k * n + i] * (x[i] - e->mean[i]);
    memcpy(x, y, e->shape.n_components * sizeof *x);
    for (size_t l = 1; l <= e->n_layers; l++) {
        for (size_t u = 0; u < e->sizes[l]; u++) {
            double z = BIAS;
            for (size_t s = 0; s < e->sizes[l - 1]; s++)
                z += e->weights[l - 1][s * e->sizes[l] + u] * x[s];
            y[u] = l == e->n_layers || (l == 1 && e->sizes[1] % 2) ? 1 / (1 + exp(-z))
                   : l == 1                                        ? tanh(z)
                   : l == 2                                        ? fmax(z, 0)
                                                                   : z / (1 + fabs(z));
        }
        memcpy(x, y, e->sizes[l] * sizeof *x);
    }
    return x[0];
}

static void check_map(const test_expert *e, const plx_image *image, const plx_region *r) {
    size_t width = r->width - e->shape.width + 1, height = r->height - e->shape.height + 1;
    size_t pitch = r->map_stride ? r->map_stride : width;
    for (size_t i = 0; i < pitch * height + GAP; i++) {
        size_t x = i % pitch, y = i / pitch;
        double want = x < width && y < height
                          ? plain_response(e, image, (size_t)r->x + x, (size_t)r->y + y)
                          : UNTOUCHED;
        if (!(fabs(r->map[i] - want) <= 1e-5))
            fail_msg("expert %zu, cell (%zu, %zu): %.8g, not %.8g", r->expert, x, y, r->map[i],
                     want);
    }
}

static plx_region place_region(size_t number, expert_shape shape, const plx_image *image,
                               size_t side) {
    plx_region r = {.expert = number,
                    .width = side ? side + shape.width - 1 : image->width - number % 4,
                    .height = side ? side + shape.height - 1 : image->height - number % 2};
    r.x = (int64_t)(side ? (1 + 14 * number) % (image->width - r.width + 1) : number % 4);
    r.y = (int64_t)(side ? 5 * number % (image->height - r.height + 1) : number % 2);
    size_t width = r.width - shape.width + 1;
    r.map_stride = number % 2 ? width + GAP : 0;
    size_t n_floats = (width + GAP) * (r.height - shape.height + 1) + GAP;
    r.map = calloc(n_floats, sizeof *r.map);
    assert_non_null(r.map);
    for (size_t i = 0; i < n_floats; i++) r.map[i] = UNTOUCHED;
    return r;
}

void check_bank(plx_bank_options options, const expert_shape *shapes, size_t count,
                const plx_image *image, size_t side) {
    test_expert experts[MAX_EXPERTS];
    plx_region regions[MAX_EXPERTS];
    plx_bank *bank;
    options.struct_size = sizeof options;
    assert_ok(plx_bank_create(&bank, &options, &err));
    /* The first number goes to a stranger at first, so that its place is used twice. */
    test_expert stranger = make_expert(shapes[count - 1], 99);
    assert_ok(plx_bank_add(bank, stranger.model, NULL, NULL, &err));
    free_expert(&stranger);
    for (size_t turn = 1; turn <= count; turn++) {
        size_t i = turn % count;
        const plx_expert_info *info;
        if (!i) assert_ok(plx_bank_remove(bank, 0, &err));
        experts[i] = make_expert(shapes[i], i);
        assert_ok(plx_bank_add(bank, experts[i].model, NULL, &info, &err));
        assert_int_equal(info->number, i);
    }
    for (size_t i = 0; i < count; i++) regions[i] = place_region(i, shapes[i], image, side);
    assert_ok(plx_bank_scan(bank, image, regions, count, &err));
    for (size_t i = 0; i < count; i++) {
        check_map(&experts[i], image, &regions[i]);
        free_expert(&experts[i]);
        free(regions[i].map);
    }
    plx_bank_destroy(bank);
}
