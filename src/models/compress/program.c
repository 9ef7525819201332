/* Reading and checking an int8 program. */
#include "models/compress/program.h"

#include "core/error.h"

enum { LAYER_HEAD = 11, TABLE_SIZE = 2 * (PLX_SEGMENTS + 1), MAX_SHIFT = 30 };

void plx_bytes_put(plx_bytes *bytes, int64_t number, size_t size) {
    bytes->failed |= !plx_reserve(&bytes->at, &bytes->capacity, bytes->count + size);
    for (size_t i = 0; !bytes->failed && i < size; i++)
        bytes->at[bytes->count++] = (uint8_t)((uint64_t)number >> 8 * i);
}

static size_t unit_size(const plx_int8_layer *layer) { return layer->is_last ? 13 : 5; }

static size_t block_weights(const plx_int8_layer *layer) {
    return PLX_BLOCK * (layer->n_shared + layer->n_from);
}

size_t plx_layer_size(const plx_int8_layer *layer, bool has_table) {
    return LAYER_HEAD + (has_table ? TABLE_SIZE : 0) + layer->n_to * unit_size(layer) +
           plx_ceil_div(layer->n_to, PLX_BLOCK) * block_weights(layer);
}

static size_t read_head(plx_int8_layer *layer, const uint8_t *p, bool is_last) {
    *layer = (plx_int8_layer){.n_shared = plx_u16(p),
                              .from = plx_u16(p + 2),
                              .n_from = plx_u16(p + 4),
                              .to = plx_u16(p + 6),
                              .n_to = plx_u16(p + 8),
                              .is_last = is_last};
    return plx_layer_size(layer, p[10]);
}

const uint8_t *plx_program_layer(plx_int8_layer *layer, const uint8_t *p, bool is_last) {
    size_t size = read_head(layer, p, is_last);
    layer->table = p[10] ? p + LAYER_HEAD : NULL;
    layer->blocks = p + LAYER_HEAD + (p[10] ? TABLE_SIZE : 0);
    return p + size;
}

plx_int8_unit plx_program_unit(const plx_int8_layer *layer, size_t t) {
    const uint8_t *block =
        layer->blocks + t / PLX_BLOCK * (block_weights(layer) + PLX_BLOCK * unit_size(layer));
    const uint8_t *p = block + block_weights(layer) + t % PLX_BLOCK * unit_size(layer);
    return (plx_int8_unit){.weights = block + t % PLX_BLOCK,
                           .bias = plx_i32(p),
                           .shift = p[4],
                           .top = layer->is_last ? plx_i32(p + 5)
                                  : layer->table ? PLX_TABLE_TOP
                                                 : UINT8_MAX,
                           .offset = layer->is_last ? plx_i32(p + 9) : 0};
}

typedef struct reader {
    plx_program *program;
    const uint8_t *p;
} reader;

static bool has(const reader *r, size_t count) {
    return count <= (size_t)(r->program->bytes + r->program->size - r->p);
}

static bool skip(reader *r, size_t count) {
    if (!has(r, count)) return false;
    r->p += count;
    return true;
}

static bool read_curve(reader *r, size_t n) {
    if (!n || !has(r, 5)) return false;
    size_t n_segments = r->p[4];
    if (!skip(r, 5 + 2 * n)) return false;
    for (size_t s = 0; s < n_segments; s++)
        if (!has(r, 1) || *r->p > MAX_SHIFT || !skip(r, 1 + n)) return false;
    r->program->n_inputs += n;
    return r->program->has_curves = true;
}

static bool read_step(reader *r, unsigned head) {
    plx_program *program = r->program;
    switch (head & 7) {
    case PLX_LINEAR: program->n_inputs++; return has(r, 6) && r->p[4] <= MAX_SHIFT && skip(r, 6);
    case PLX_FLAG: program->n_inputs++; return true;
    case PLX_CATEGORY: program->n_inputs += has(r, 4) ? plx_u16(r->p) : 0; return skip(r, 4);
    case PLX_CURVE: return read_curve(r, head >> 3 & 3);
    case PLX_CYCLE:
        program->has_cycles = true;
        return has(r, 10) && plx_u16(r->p) <= 1440 && skip(r, 10) && read_curve(r, head >> 3 & 3);
    default: return false;
    }
}

static bool read_encoders(reader *r) {
    plx_program *program = r->program;
    if (!has(r, 2)) return false;
    program->n_columns = plx_u16(r->p);
    program->is_linear = skip(r, 2);
    for (size_t c = 0; c < program->n_columns;) {
        if (!has(r, 1)) return false;
        unsigned head = *r->p++;
        program->is_linear &= head == (PLX_LINEAR | PLX_NEXT_CELL);
        c += head >> 7;
        if (!read_step(r, head)) return false;
    }
    if (!has(r, 2)) return false;
    size_t n_tables = plx_u16(r->p);
    r->p += 2;
    for (size_t i = 0; i < n_tables; i++)
        if (!has(r, 2) || plx_u16(r->p) >= program->n_inputs || !skip(r, 2 + PLX_LEVELS))
            return false;
    program->n_values = program->n_encoded = program->n_inputs + n_tables;
    program->is_linear &= !n_tables;
    return true;
}

/* Any part of a sum lies between those of its negative and of its positive terms. */
static bool is_bounded(const plx_int8_layer *layer, plx_int8_unit unit) {
    int64_t low = unit.bias < 0 ? unit.bias : 0, high = unit.bias > 0 ? unit.bias : 0;
    for (size_t s = 0; s < layer->n_shared + layer->n_from; s++) {
        int weight = (int)(int8_t)unit.weights[s * PLX_BLOCK];
        size_t partner = plx_partner_of(layer, s);
        if (partner < s && abs(weight + (int8_t)unit.weights[partner * PLX_BLOCK]) > PLX_MAX_PAIR)
            return false;
        *(weight < 0 ? &low : &high) += (int64_t)UINT8_MAX * weight;
    }
    return low >= INT32_MIN && high <= INT32_MAX && unit.shift <= MAX_SHIFT && unit.top >= 0 &&
           (!layer->table || unit.top <= PLX_TABLE_TOP) &&
           (int64_t)unit.offset + (layer->table ? PLX_MAX_TABLE_ENTRY : unit.top) <= INT32_MAX;
}

static bool read_layer(reader *r, bool is_last) {
    plx_program *program = r->program;
    plx_int8_layer layer;
    if (!has(r, LAYER_HEAD) || !has(r, read_head(&layer, r->p, is_last))) return false;
    r->p = plx_program_layer(&layer, r->p, is_last);
    if (!layer.n_to || layer.to != program->n_values || layer.n_shared > layer.to ||
        layer.from + layer.n_from > layer.to)
        return false;
    for (size_t i = 0; layer.table && i <= PLX_SEGMENTS; i++)
        if (plx_u16(layer.table + 2 * i) > PLX_MAX_TABLE_ENTRY) return false;
    for (size_t t = 0; t < plx_round_up(layer.n_to, PLX_BLOCK); t++) {
        plx_int8_unit unit = plx_program_unit(&layer, plx_min(t, layer.n_to - 1));
        unit.weights += t - plx_min(t, layer.n_to - 1); /* the padding is summed too */
        if (!is_bounded(&layer, unit)) return false;
    }
    *(is_last ? &program->n_outputs : &program->n_values) += layer.n_to;
    program->n_weights += (layer.n_shared + layer.n_from) * layer.n_to;
    program->has_tables |= layer.table != NULL;
    return true;
}

plx_status plx_program_read(plx_program *program, const uint8_t *bytes, size_t size,
                            plx_error *err) {
    *program = (plx_program){.bytes = bytes, .size = size};
    reader r = {program, bytes};
    bool is_whole = size && skip(&r, PLX_PROGRAM_HEAD) && read_encoders(&r);
    program->layers = r.p;
    program->n_layers = is_whole ? plx_u16(bytes) : 0;
    for (size_t n = program->n_layers; is_whole && n; n--) is_whole = read_layer(&r, n == 1);
    program->size = (size_t)(r.p - bytes);
    program->has_softmax = is_whole && plx_u16(bytes + 2);
    if (is_whole && program->n_layers && size - program->size < sizeof(uint32_t) &&
        (!program->has_softmax ||
         (plx_u16(bytes + 2) == program->n_outputs && program->n_outputs <= PLX_MAX_INT8_CLASSES &&
          bytes[4] <= PLX_MAX_LOGIT_BITS)))
        return PLX_OK;
    return plx_fail(err, PLX_ERR_FORMAT, "the int8 program is damaged, or could overflow a sum");
}

plx_status plx_program_of(plx_program *program, const plx_model *model, plx_error *err) {
    const plx_model_array *array = plx_model_find_array(model, "program");
    const plx_pipeline *pipeline = model->pipeline;
    PLX_TRY(plx_program_read(program, array ? (const uint8_t *)array->values.at : NULL,
                             array ? array->values.count * sizeof(uint32_t) : 0, err));
    if (pipeline->is_integer && !pipeline->projection &&
        program->n_columns == pipeline->n_features && program->n_outputs == pipeline->n_outputs &&
        program->has_softmax == plx_is_classifier(model))
        return PLX_OK;
    return plx_fail(err, PLX_ERR_FORMAT, "the int8 program does not fit the model's columns");
}

uint32_t plx_int8_decision_weight(const plx_pipeline *pipeline, size_t label) {
    const double *weights = pipeline->decision_weights;
    double max = 0;
    for (size_t k = 0; weights && k < pipeline->n_outputs; k++) max = fmax(max, weights[k]);
    return weights ? (uint32_t)fmax(round(4095 * (weights[label] / max)), 1) : 1;
}
