/* Experts on a frame of 640 x 480, and the ladder from one patch a call up to a GPU's kernels.
 * bench/scan_problems.py has the same problem. */
#include "bench/scan.h"

#include <stdlib.h>
#include <string.h>

#include "bench/timing.h"

enum { WIDTH = 640, HEIGHT = 480, SIDE = 11, N = SIDE * SIDE, COMPONENTS = 48 };
enum { MAX_EXPERTS = 68, MAX_HIDDEN = 32, BATCH = 256, CHECKED = 64 };

typedef struct expert {
    float map[COMPONENTS * N], first[COMPONENTS * MAX_HIDDEN], second[MAX_HIDDEN];
    plx_model *model;
    plx_predictor *predictor;
} expert;

typedef struct problem {
    bench_run *run;
    size_t count, n_hidden, map_width, n_cells; /* cells of one map */
    uint8_t pixels[WIDTH * HEIGHT];
    expert experts[MAX_EXPERTS];
    plx_region regions[MAX_EXPERTS];
    float maps[WIDTH * HEIGHT];
    double patches[BATCH * N], answers[BATCH];
    size_t batch;
    plx_bank *bank;
    uint64_t n_drawn;
    double checksum;
} problem;

static void draw_weights(problem *p, float *weights, size_t count, float scale) {
    for (size_t i = 0; i < count; i++)
        p->checksum += weights[i] = bench_draw(STREAM_WEIGHTS, p->n_drawn++) * scale;
}

static plx_status wire(plx_net *net, const problem *p, const expert *e, plx_error *err) {
    const size_t sizes[] = {COMPONENTS, p->n_hidden, 1};
    const plx_role roles[] = {PLX_INPUT, PLX_HIDDEN, PLX_OUTPUT};
    plx_unit first[3] = {0};
    plx_status status = PLX_OK;
    for (size_t l = 0; status == PLX_OK && l < 3; l++) {
        plx_unit_spec unit = {.struct_size = sizeof unit, .role = roles[l], .bias = 0.25f};
        status = plx_net_add_units(net, sizes[l], &unit, &first[l], err);
        if (status == PLX_OK && l)
            status = plx_net_connect(net, first[l - 1], sizes[l - 1], first[l], sizes[l],
                                     l == 1 ? e->first : e->second, err);
    }
    return status;
}

static bool make_expert(problem *p, expert *e, const plx_data *columns) {
    plx_error *err = &p->run->err;
    plx_net *net;
    draw_weights(p, e->map, (size_t)COMPONENTS * N, 1);
    draw_weights(p, e->first, COMPONENTS * p->n_hidden, 0.5f);
    draw_weights(p, e->second, p->n_hidden, 1);
    plx_projection_options stage = {.struct_size = sizeof stage,
                                    .n_components = COMPONENTS,
                                    .matrix = e->map,
                                    .n_values = N,
                                    .normalisation = PLX_NORMALISE_LENGTH};
    plx_model_options options = {
        .struct_size = sizeof options, .task = PLX_TASK_REGRESSION, .projection = &stage};
    if (plx_net_create(&net, err) || wire(net, p, e, err) ||
        plx_model_wrap(&e->model, net, columns, &options, err)) {
        plx_net_destroy(net);
        return false;
    }
    return plx_predictor_create(&e->predictor, e->model, NULL, err) == PLX_OK;
}

/* The frame is blocks of 16 x 16 under noise. */
static bool set_up(problem *p) {
    const layered_job *job = p->run->job;
    size_t side = job->sizes[2];
    p->count = job->count, p->n_hidden = job->sizes[1];
    p->map_width = side ? side : WIDTH - SIDE + 1;
    p->n_cells = p->map_width * (side ? side : HEIGHT - SIDE + 1);
    for (size_t i = 0; i < sizeof p->pixels; i++) {
        double block = bench_draw(STREAM_CELLS, i / WIDTH / 16 * WIDTH + i % WIDTH / 16);
        p->checksum += p->pixels[i] =
            (uint8_t)(128 + 96 * block + 31.0 * bench_draw(STREAM_INPUTS, i));
    }
    static const float blank[N];
    plx_data_spec spec = {sizeof spec, 1, N, blank, NULL, 1, blank};
    plx_data *columns;
    bool ok = plx_data_create(&columns, &spec, &p->run->err) == PLX_OK;
    for (size_t i = 0; ok && i < p->count; i++) {
        p->regions[i] = (plx_region){.expert = i, .map = p->maps + i * p->n_cells};
        if (side) {
            p->regions[i].x = (int64_t)(20 + i % 10 * 61),
            p->regions[i].y = (int64_t)(20 + i / 10 * 63);
            p->regions[i].width = p->regions[i].height = side + SIDE - 1;
        }
        ok = make_expert(p, &p->experts[i], columns);
    }
    plx_data_destroy(columns);
    bench_report(p->run, "checksum", p->checksum);
    return ok;
}

static void copy_patch(const problem *p, size_t index, size_t cell, double *patch) {
    const plx_region *r = &p->regions[index];
    const uint8_t *corner = p->pixels + ((size_t)r->y + cell / p->map_width) * WIDTH +
                            (size_t)r->x + cell % p->map_width;
    for (size_t y = 0; y < SIDE; y++)
        for (size_t x = 0; x < SIDE; x++) *patch++ = corner[y * WIDTH + x];
}

static double logistic(double sum) { return 1 / (1 + exp(-sum - 0.25)); }

static double plain_response(const problem *p, size_t index, size_t cell) {
    const expert *e = &p->experts[index];
    double x[N], y[COMPONENTS] = {0}, mean = 0, squares = 0, total = 0;
    copy_patch(p, index, cell, x);
    for (size_t i = 0; i < N; i++) mean += x[i] / N;
    for (size_t i = 0; i < N; i++) squares += (x[i] - mean) * (x[i] - mean);
    for (size_t i = 0; i < (size_t)COMPONENTS * N; i++)
        y[i / N] += e->map[i] * (x[i % N] - mean) / sqrt(squares);
    for (size_t u = 0; u < p->n_hidden; u++) {
        double sum = 0;
        for (size_t k = 0; k < COMPONENTS; k++) sum += e->first[k * p->n_hidden + u] * y[k];
        total += e->second[u] * logistic(sum);
    }
    return logistic(total);
}

/* NaN, with the run's error set, unless the maps are right. */
static double time_rung(problem *p, bool (*pass)(void *)) {
    size_t n_cells = p->count * p->n_cells;
    for (size_t i = 0; i < n_cells; i++) p->maps[i] = NAN;
    double seconds = seconds_per_pass(pass, p);
    for (size_t i = 0; !isnan(seconds) && i < CHECKED; i++) {
        size_t at = i * (n_cells - 1) / (CHECKED - 1);
        double want = plain_response(p, at / p->n_cells, at % p->n_cells);
        if (fabs(p->maps[at] - want) <= 1e-5) continue;
        bench_fail(p->run, "wrong result: cell %zu is %g, not %g", at, p->maps[at], want);
        return NAN;
    }
    return seconds;
}

static bool predict_patches(void *context) {
    problem *p = context;
    for (size_t e = 0; e < p->count; e++)
        for (size_t first = 0, count; first < p->n_cells; first += count) {
            count = p->n_cells - first < p->batch ? p->n_cells - first : p->batch;
            for (size_t i = 0; i < count; i++) copy_patch(p, e, first + i, p->patches + i * N);
            if (plx_predictor_run(p->experts[e].predictor, p->patches, NULL, count, p->answers,
                                  &p->run->err))
                return false;
            for (size_t i = 0; i < count; i++) p->regions[e].map[first + i] = (float)p->answers[i];
        }
    return true;
}

static bool scan_frame(void *context) {
    problem *p = context;
    plx_image image = {sizeof image, p->pixels, WIDTH, HEIGHT, WIDTH, PLX_PIXEL_U8};
    return plx_bank_scan(p->bank, &image, p->regions, p->count, &p->run->err) == PLX_OK;
}

static double time_bank(problem *p, const char *device, int64_t threads, plx_variant variant) {
    plx_bank_options options = {sizeof options, device, threads, variant};
    plx_status status = plx_bank_create(&p->bank, &options, &p->run->err);
    for (size_t i = 0; status == PLX_OK && i < p->count; i++)
        status = plx_bank_add(p->bank, p->experts[i].model, NULL, NULL, &p->run->err);
    double seconds = status == PLX_OK ? time_rung(p, scan_frame) : NAN;
    plx_bank_destroy(p->bank);
    return seconds;
}

static bool add_rung(json_t *table, const char *name, const char *device, double seconds) {
    json_array_append_new(table, json_pack("{ss ss sf sf}", "rung", name, "device", device, "ms",
                                           1e3 * seconds, "frames/s", 1 / seconds));
    return !isnan(seconds);
}

static bool climb_gpu(problem *p, json_t *table, const char *device) {
    static const char *const names[] = {"global memory", "local memory", "vector loads"};
    char about[300];
    if (plx_device_probe(device, about, sizeof about, NULL) != PLX_OK) return true;
    const char *shown = strstr(about, "on the processor") ? "opencl on cpu" : device;
    for (size_t i = 0; i < 3; i++)
        if (!add_rung(table, names[i], shown,
                      time_bank(p, device, 0, (plx_variant)(PLX_VARIANT_GLOBAL + i))))
            return false;
    return true;
}

static bool climb(problem *p) {
    json_t *table = json_array();
    json_object_set_new(p->run->report, "table", table);
    for (p->batch = 1; p->batch <= BATCH; p->batch *= BATCH)
        if (!add_rung(table, p->batch == 1 ? "per patch" : "batched", "cpu",
                      time_rung(p, predict_patches)))
            return false;
    if (!add_rung(table, "fused", "cpu", time_bank(p, "cpu", 1, PLX_VARIANT_BEST)) ||
        !add_rung(table, "threaded", "cpu", time_bank(p, "cpu", PLX_ALL_CORES, PLX_VARIANT_BEST)))
        return false;
    if (p->run->device) return climb_gpu(p, table, p->run->device);
    return climb_gpu(p, table, "opencl") && climb_gpu(p, table, "cuda");
}

static bool measure(problem *p) {
    bench_run *run = p->run;
    const char *device = run->device ? run->device : "cpu";
    char about[300];
    if (plx_device_probe(device, about, sizeof about, &run->err) || !set_up(p)) return false;
    double seconds = time_bank(p, device, run->threads, PLX_VARIANT_BEST);
    if (isnan(seconds)) return false;
    bench_report_device(run, about, (size_t)run->threads);
    bench_report(run, "rate", p->count > 1 ? 1 / seconds : 1e3 * seconds);
    return !run->shows_ladder || climb(p);
}

bool bench_scan(bench_run *run) {
    problem *p = calloc(1, sizeof *p);
    if (!p) return bench_fail(run, "out of memory");
    p->run = run;
    bool ok = measure(p);
    for (expert *e = p->experts; e < p->experts + p->count; e++) {
        plx_predictor_destroy(e->predictor);
        plx_model_destroy(e->model);
    }
    free(p);
    return ok;
}
