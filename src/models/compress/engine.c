#include "models/compress/engine.h"

static int32_t *numbers(plx_arena *arena, size_t count) {
    return plx_arena_alloc(arena, count + PLX_INT8_PADDING, sizeof(int32_t));
}

/* Each word takes `depth` weights of one target, the first in its low bits. */
static int32_t pack_unit(int32_t *words, const plx_int8_layer *layer, const uint8_t *weights,
                         const plx_int8_kernels *kernels) {
    const size_t counts[] = {layer->n_shared, layer->n_from}, bits = 32 / kernels->depth;
    int32_t sum = 0;
    for (size_t run = 0; run < 2; run++) {
        for (size_t s = 0; s < counts[run]; s++, weights += PLX_BLOCK) {
            int32_t weight = (int32_t)(int8_t)*weights;
            uint32_t field = (uint32_t)weight & UINT32_MAX >> (32 - bits);
            words[s / kernels->depth * kernels->panel] |=
                (int32_t)(field << s % kernels->depth * bits);
            sum += weight;
        }
        words += plx_ceil_div(counts[run], kernels->depth) * kernels->panel;
    }
    return sum;
}

static const int32_t *pack_table(const uint8_t *table, plx_arena *arena) {
    int32_t *entries = table ? numbers(arena, PLX_SEGMENTS) : NULL;
    for (size_t i = 0; entries && i < PLX_SEGMENTS; i++)
        entries[i] =
            plx_u16(table + 2 * i) + 65536 * (plx_u16(table + 2 * i + 2) - plx_u16(table + 2 * i));
    return entries;
}

static plx_int8_product pack(const plx_int8_layer *layer, const plx_int8_kernels *kernels,
                             plx_arena *arena) {
    plx_int8_product p = {.runs = {{0, plx_ceil_div(layer->n_shared, kernels->depth)},
                                   {layer->from, plx_ceil_div(layer->n_from, kernels->depth)}},
                          .to = layer->to,
                          .n_to = layer->n_to,
                          .table = pack_table(layer->table, arena)};
    size_t n_words = p.runs[0].n_words + p.runs[1].n_words, panel = kernels->panel;
    int32_t *weights = numbers(arena, n_words * plx_round_up(p.n_to, panel));
    int32_t *biases = numbers(arena, p.n_to), *shifts = numbers(arena, p.n_to);
    int32_t *tops = numbers(arena, p.n_to), *offsets = numbers(arena, p.n_to);
    for (size_t t = 0; !arena->failed && t < p.n_to; t++) {
        plx_int8_unit unit = plx_program_unit(layer, t);
        int32_t sum = pack_unit(weights + t / panel * panel * n_words + t % panel, layer,
                                unit.weights, kernels);
        biases[t] = unit.bias + kernels->zero * sum;
        shifts[t] = unit.shift;
        tops[t] = unit.top;
        offsets[t] = unit.offset;
    }
    p.weights = weights;
    p.biases = biases;
    p.shifts = shifts;
    p.tops = tops;
    p.offsets = layer->is_last ? offsets : NULL;
    return p;
}

/* It has none if a difference from a low could overflow. */
static plx_int8_columns list_columns(const plx_program *program, plx_arena *arena) {
    size_t count = program->n_columns;
    int32_t *lows = numbers(arena, count), *shifts = numbers(arena, count),
            *missing = numbers(arena, count);
    const uint8_t *p = program->bytes + PLX_PROGRAM_HEAD + 2;
    for (size_t c = 0; !arena->failed && c < count; c++, p += 7) {
        lows[c] = plx_i32(p + 1);
        shifts[c] = p[5];
        missing[c] = p[6];
        if (lows[c] < -(1 << 30) || lows[c] > 1 << 30) return (plx_int8_columns){0};
    }
    return (plx_int8_columns){.count = count, .lows = lows, .shifts = shifts, .missing = missing};
}

void plx_engine_open(plx_engine *engine, const plx_program *program,
                     const plx_int8_kernels *kernels, plx_arena *arena) {
    *engine = (plx_engine){.program = *program, .kernels = kernels};
    if (!kernels) return;
    engine->products = plx_arena_alloc(arena, program->n_layers, sizeof *engine->products);
    const uint8_t *p = program->layers;
    for (size_t n = 0; !arena->failed && n < program->n_layers; n++) {
        plx_int8_layer layer;
        p = plx_program_layer(&layer, p, n + 1 == program->n_layers);
        engine->products[n] = pack(&layer, kernels, arena);
    }
    if (program->is_linear) engine->columns = list_columns(program, arena);
}

plx_engine_room plx_engine_make_room(const plx_engine *engine, plx_arena *arena) {
    const plx_program *program = &engine->program;
    /* An odd number of cache lines, so that rows do not share their sets. */
    size_t size = engine->kernels ? 4 / engine->kernels->depth : 1;
    size_t stride =
        (plx_ceil_div((program->n_values + PLX_INT8_PADDING) * size, 64) | 1) * 64 / size;
    size_t output_stride = plx_round_up(program->n_outputs, PLX_INT8_PADDING);
    return (plx_engine_room){
        .rows = {.operands = plx_arena_alloc(arena, PLX_ENGINE_ROWS * stride, size),
                 .outputs = numbers(arena, PLX_ENGINE_ROWS * output_stride),
                 .stride = stride,
                 .output_stride = output_stride},
        .values = plx_arena_alloc(arena, stride, 1),
        .cells = numbers(arena, program->n_columns)};
}

void plx_engine_put(const plx_engine *engine, const plx_engine_room *room, size_t row) {
    const plx_program *program = &engine->program;
    if (!engine->kernels) {
        plx_run(program->bytes, room->cells, room->values,
                room->rows.outputs + row * room->rows.output_stride);
        return;
    }
    plx_encode(program->bytes + PLX_PROGRAM_HEAD, room->cells, room->values);
    engine->kernels->widen(room->values, program->n_encoded, &room->rows, row);
}

void plx_engine_run(const plx_engine *engine, const plx_engine_room *room) {
    const plx_program *program = &engine->program;
    const plx_int8_rows *rows = &room->rows;
    if (!engine->kernels) return;
    for (size_t n = 0; n < program->n_layers; n++)
        engine->kernels->multiply(&engine->products[n], rows);
    for (size_t r = 0; program->has_softmax && r < rows->count; r++)
        plx_softmax(rows->outputs + r * rows->output_stride, (unsigned)program->n_outputs,
                    program->bytes[4]);
}
