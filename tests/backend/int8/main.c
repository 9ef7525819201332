/* Usage: int8 [ISA]. Random programs on every set of int8 kernels and on the reference device,
 * against their definition in 64 bits. With a name, that instruction set must be among them. It
 * needs only the C library, so that it can be built for another processor. */
#include <stdio.h>

#include "math/philox.h"
#include "models/compress/engine.h"

enum { N_PROGRAMS = 60, MAX_VALUES = 512, MAX_LAYERS = 4, MAX_WIDTH = 70 };

#ifdef HAS_EMULATED_VNNI
extern const plx_int8_kernels plx_int8_kernels_emulated_avx_vnni,
    plx_int8_kernels_emulated_avx512_vnni;
#endif

typedef struct example {
    plx_bytes program;
    size_t n_columns, n_outputs, n_rows, n_values;
    float cells[PLX_ENGINE_ROWS * MAX_WIDTH];
    int64_t values[PLX_ENGINE_ROWS][MAX_VALUES]; /* the outputs follow the last */
} example;

static plx_random numbers;

static int64_t draw(int64_t low, int64_t high) {
    return low + plx_random_below(&numbers, (uint32_t)(high - low + 1));
}
static int64_t clamp(int64_t x, int64_t top) { return x < 0 ? 0 : x > top ? top : x; }

static void add_columns(example *e) {
    plx_bytes_put(&e->program, (int64_t)e->n_columns, 2);
    for (size_t c = 0; c < e->n_columns; c++) {
        int64_t low = draw(-5000, 5000), shift = draw(1, 20), missing = draw(0, 255);
        plx_bytes_put(&e->program, PLX_LINEAR | PLX_NEXT_CELL, 1);
        plx_bytes_put(&e->program, low, 4);
        plx_bytes_put(&e->program, shift | missing << 8, 2);
        for (size_t r = 0; r < e->n_rows; r++) {
            const float odd[] = {NAN, INFINITY, -INFINITY, 3e9f};
            int64_t pick = draw(0, 30), cell = low + draw(-2, 3 << shift) / 2;
            e->cells[r * e->n_columns + c] = pick < 4 ? odd[pick] : (float)cell;
            e->values[r][c] = !pick       ? missing
                              : pick == 2 ? 0
                              : pick < 4  ? 255
                                          : clamp(((cell - low) * 256) >> shift, 255);
        }
    }
    plx_bytes_put(&e->program, 0, 2);
    e->n_values = e->n_columns;
}

static void add_unit(example *e, size_t t, int64_t sums[][PLX_BLOCK], const int64_t *table,
                     bool is_last) {
    int64_t bias = draw(-100000, 300000), shift = draw(4, 11),
            offset = is_last ? draw(-999, 999) : 0;
    int64_t top = table ? PLX_TABLE_TOP : is_last ? draw(0, 1 << 20) : 255;
    plx_bytes_put(&e->program, bias, 4);
    plx_bytes_put(&e->program, shift, 1);
    if (is_last) plx_bytes_put(&e->program, top, 4);
    if (is_last) plx_bytes_put(&e->program, offset, 4);
    for (size_t r = 0; r < e->n_rows; r++) {
        int64_t y = clamp((sums[r][t % PLX_BLOCK] + bias) >> shift, top);
        if (table)
            y = (table[y / 64] * (64 - y % 64) + table[y / 64 + 1] * (y % 64)) /
                (is_last ? 64 : 8192);
        e->values[r][e->n_values + t] = y + offset;
    }
}

/* In some layers each pair of weights is as large as it may be. */
static void add_layer(example *e, bool is_last) {
    int64_t n = (int64_t)e->n_values, n_shared = draw(0, (int64_t)e->n_columns), from = draw(0, n);
    int64_t n_from = draw(0, n - from), n_to = draw(1, MAX_WIDTH), table[PLX_SEGMENTS + 1];
    int64_t sums[PLX_ENGINE_ROWS][PLX_BLOCK], last[PLX_BLOCK] = {0};
    bool has_table = draw(0, 1), is_extreme = !draw(0, 2);
    const int64_t head[] = {n_shared, from, n_from, n, n_to};
    for (size_t i = 0; i < PLX_COUNT_OF(head); i++) plx_bytes_put(&e->program, head[i], 2);
    plx_bytes_put(&e->program, has_table, 1);
    for (size_t i = 0; has_table && i <= PLX_SEGMENTS; i++)
        plx_bytes_put(&e->program, table[i] = draw(0, PLX_MAX_TABLE_ENTRY), 2);
    for (size_t t = 0; t < (size_t)n_to; t++) {
        if (t % PLX_BLOCK == 0) memset(sums, 0, sizeof sums);
        for (int64_t i = 0; t % PLX_BLOCK == 0 && i < PLX_BLOCK * (n_shared + n_from); i++) {
            int64_t s = i / PLX_BLOCK,
                    weight = is_extreme ? 127 - 255 * draw(0, 1) : draw(-128, 127);
            int64_t other = (s < n_shared ? s : s - n_shared) % 2 ? last[i % PLX_BLOCK] : 0;
            last[i % PLX_BLOCK] = weight = clamp(weight + other + 128, 256) - 128 - other;
            plx_bytes_put(&e->program, weight, 1);
            for (size_t r = 0; r < e->n_rows; r++)
                sums[r][i % PLX_BLOCK] +=
                    weight * e->values[r][s < n_shared ? s : from + s - n_shared];
        }
        add_unit(e, t, sums, has_table ? table : NULL, is_last);
    }
    *(is_last ? &e->n_outputs : &e->n_values) += (size_t)n_to;
}

static void put_rows(const example *e, const plx_engine *engine, const plx_engine_room *room) {
    for (size_t r = 0; r < e->n_rows; r++) {
        for (size_t c = 0; c < e->n_columns; c++) {
            float x = e->cells[r * e->n_columns + c];
            room->cells[c] = isnan(x)    ? INT32_MIN
                             : x > 2e9f  ? INT32_MAX
                             : x < -2e9f ? -INT32_MAX
                                         : (int32_t)x;
        }
        plx_engine_put(engine, room, r);
    }
}

static size_t count_wrong(const example *e, const plx_program *program,
                          const plx_int8_kernels *kernels, bool from_floats) {
    static const float zeros[MAX_WIDTH + PLX_INT8_PADDING];
    float ones[MAX_WIDTH + PLX_INT8_PADDING], answers[PLX_ENGINE_ROWS * MAX_WIDTH];
    for (size_t i = 0; i < PLX_COUNT_OF(ones); i++) ones[i] = 1;
    plx_arena arena = {0};
    plx_engine engine;
    plx_engine_open(&engine, program, kernels, &arena);
    plx_engine_room room = plx_engine_make_room(&engine, &arena);
    if (arena.failed) abort();
    room.rows.count = e->n_rows;
    engine.columns.origins = zeros;
    engine.columns.scales = ones;
    if (from_floats)
        kernels->encode(&engine.columns, e->cells, &room.rows);
    else
        put_rows(e, &engine, &room);
    plx_engine_run(&engine, &room);
    if (from_floats) kernels->decode(&room.rows, e->n_outputs, ones, zeros, answers);
    size_t n_wrong = 0;
    for (size_t r = 0; r < e->n_rows; r++)
        for (size_t k = 0; k < e->n_outputs; k++) {
            int64_t want = e->values[r][e->n_values + k];
            n_wrong += room.rows.outputs[r * room.rows.output_stride + k] != want ||
                       (from_floats && answers[r * e->n_outputs + k] != (float)want);
        }
    plx_arena_free(&arena);
    return n_wrong;
}

static size_t check(const plx_int8_kernels *kernels) {
    static example e;
    size_t n_wrong = 0;
    numbers = plx_random_start(1, PLX_DRAW_CHECKS, 0);
    for (int i = 0; i < N_PROGRAMS; i++) {
        plx_program program;
        int64_t n_layers = draw(1, MAX_LAYERS);
        e = (example){.n_columns = (size_t)draw(1, MAX_WIDTH),
                      .n_rows = (size_t)draw(1, PLX_ENGINE_ROWS)};
        plx_bytes_put(&e.program, n_layers, PLX_PROGRAM_HEAD);
        add_columns(&e);
        while (n_layers--) add_layer(&e, !n_layers);
        if (plx_program_read(&program, e.program.at, e.program.count, NULL) != PLX_OK) abort();
        n_wrong += count_wrong(&e, &program, kernels, false) +
                   (kernels ? count_wrong(&e, &program, kernels, true) : 0);
        free(e.program.at);
    }
    printf("%s: %zu wrong outputs\n", kernels ? kernels->isa : "reference", n_wrong);
    return n_wrong;
}

int main(int argc, char **argv) {
    const plx_int8_kernels *kernels;
    size_t n_wrong = check(NULL);
    bool has_named = argc < 2;
    for (size_t i = 0; (kernels = plx_int8_kernels_at(i)); i++) {
        n_wrong += check(kernels);
        has_named |= argc > 1 && !strcmp(argv[1], kernels->isa);
    }
#ifdef HAS_EMULATED_VNNI
    if (__builtin_cpu_supports("avx2"))
        n_wrong += check(&plx_int8_kernels_emulated_avx_vnni) +
                   check(&plx_int8_kernels_emulated_avx512_vnni);
#endif
    return n_wrong || !has_named;
}
