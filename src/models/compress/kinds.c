/* The kinds that compression makes, and an int8 model's predictions. Its net has only the inputs;
 * the array "program" has the rest. */
#include "core/error.h"
#include "models/compress/engine.h"
#include "models/predictor.h"
#include "plexa/compress.h"
#include "runtime/pool.h"

typedef struct answering {
    plx_engine engine;
    plx_pool *pool;
    plx_engine_room *rooms; /* one for each worker */
    uint32_t *decision_weights;
    float *steps, *origins; /* of the outputs */
} answering;

static plx_status pick_kernels(const plx_int8_kernels **kernels, const char *device,
                               plx_error *err) {
    *kernels = NULL;
    if (device && plx_same_name(device, "reference")) return PLX_OK;
    if (device && !plx_same_name(device, "auto") && !plx_same_name(device, "cpu"))
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "an int8 model runs on the cpu or the reference device, not on %.60s",
                        device);
    if ((*kernels = plx_int8_kernels_best())) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT, "PLEXA_ISA names no instruction set");
}

/* The vectors read floats where they give what plx_encode_integer does. */
static void list_scales(answering *own, const plx_pipeline *pipeline, plx_arena *arena) {
    plx_int8_columns *columns = &own->engine.columns;
    float *origins = plx_arena_alloc(arena, pipeline->n_features + PLX_INT8_PADDING, sizeof(float));
    float *scales = plx_arena_alloc(arena, pipeline->n_features + PLX_INT8_PADDING, sizeof(float));
    own->steps = plx_arena_alloc(arena, pipeline->n_outputs + PLX_INT8_PADDING, sizeof(float));
    own->origins = plx_arena_alloc(arena, pipeline->n_outputs + PLX_INT8_PADDING, sizeof(float));
    if (arena->failed) return;
    for (size_t c = 0; c < pipeline->n_features; c++) {
        const plx_field *field = &pipeline->features[c];
        origins[c] = (float)field->center;
        scales[c] = (float)field->scale;
        if (origins[c] != field->center || field->categories || field->is_date ||
            !isnormal(scales[c]) || pipeline->notation.n_mark_values)
            columns->count = 0;
    }
    columns->origins = origins;
    columns->scales = scales;
    bool classifies = pipeline->task == PLX_TASK_CLASSIFICATION;
    for (size_t k = 0; k < pipeline->n_outputs; k++) {
        own->steps[k] = (float)(1 / (classifies ? PLX_CERTAIN : pipeline->targets[k].scale));
        own->origins[k] = classifies ? 0 : (float)pipeline->targets[k].center;
        own->decision_weights[k] = plx_int8_decision_weight(pipeline, k);
    }
}

static plx_status create(plx_predictor *predictor, const plx_predictor_options *options,
                         plx_error *err) {
    const plx_pipeline *pipeline = predictor->model->pipeline;
    plx_arena *arena = &predictor->scratch;
    const plx_int8_kernels *kernels;
    plx_program program;
    answering *own = predictor->own = plx_arena_alloc(arena, 1, sizeof *own);
    if (!own) return plx_fail_memory(err);
    PLX_TRY(plx_program_of(&program, predictor->model, err));
    PLX_TRY(pick_kernels(&kernels, options->device, err));
    PLX_TRY(plx_pool_create(&own->pool, options->threads ? options->threads : 1, err));
    plx_engine_open(&own->engine, &program, kernels, arena);
    own->rooms = plx_arena_alloc(arena, plx_pool_workers(own->pool), sizeof *own->rooms);
    for (size_t i = 0; own->rooms && i < plx_pool_workers(own->pool); i++)
        own->rooms[i] = plx_engine_make_room(&own->engine, arena);
    own->decision_weights = plx_arena_alloc(arena, pipeline->n_outputs, sizeof(uint32_t));
    list_scales(own, pipeline, arena);
    return arena->failed ? plx_fail_memory(err) : PLX_OK;
}

static void destroy(void *own) { plx_pool_destroy(((answering *)own)->pool); }

/* From encoded rows to `answers`, or from raw ones to `floats`. */
typedef struct batch {
    const answering *own;
    const plx_model *model;
    const float *rows;
    size_t count;
    double *answers;
    float *floats;
} batch;

static float encode_float(const plx_pipeline *pipeline, const plx_field *field, double cell) {
    if (!field->categories)
        return plx_encode_integer(
            field, field->is_date ? cell : plx_read_number(&pipeline->notation, field, cell));
    return plx_encode_integer(
        field,
        isnan(cell) || (cell >= 0 && cell < (double)field->n_categories) ? cell : PLX_UNSEEN);
}

static void put_rows(const batch *b, const plx_engine_room *room, const float *cells) {
    const plx_pipeline *pipeline = b->model->pipeline;
    const plx_engine *engine = &b->own->engine;
    if (b->floats && engine->columns.count) {
        engine->kernels->encode(&engine->columns, cells, &room->rows);
        return;
    }
    for (size_t r = 0; r < room->rows.count; r++) {
        for (size_t c = 0; c < pipeline->n_features; c++, cells++)
            room->cells[c] =
                (int32_t)(b->floats ? encode_float(pipeline, &pipeline->features[c], *cells)
                                    : *cells);
        plx_engine_put(engine, room, r);
    }
}

static void answer(const batch *b, const int32_t *outputs, double *answers) {
    const plx_pipeline *pipeline = b->model->pipeline;
    const uint32_t *weights = b->own->decision_weights;
    if (!plx_is_classifier(b->model)) {
        for (size_t k = 0; k < pipeline->n_outputs; k++)
            answers[k] = outputs[k] / pipeline->targets[k].scale + pipeline->targets[k].center;
        return;
    }
    size_t best = 0;
    for (size_t k = 0; k < pipeline->n_outputs; k++) {
        answers[1 + k] = (double)outputs[k] / PLX_CERTAIN;
        if (weights[k] * (uint32_t)outputs[k] > weights[best] * (uint32_t)outputs[best]) best = k;
    }
    answers[0] = (double)best;
}

static void run_rows(void *context, size_t task, size_t worker) {
    const batch *b = context;
    const plx_engine *engine = &b->own->engine;
    plx_engine_room room = b->own->rooms[worker];
    size_t first = task * PLX_ENGINE_ROWS, width = engine->program.n_outputs;
    room.rows.count = plx_min(PLX_ENGINE_ROWS, b->count - first);
    put_rows(b, &room, b->rows + first * engine->program.n_columns);
    plx_engine_run(engine, &room);
    if (b->floats)
        (engine->kernels ? engine->kernels : &plx_int8_kernels_portable)
            ->decode(&room.rows, width, b->own->steps, b->own->origins, b->floats + first * width);
    for (size_t r = 0; b->answers && r < room.rows.count; r++)
        answer(b, room.rows.outputs + r * room.rows.output_stride,
               b->answers + (first + r) * b->model->n_answers);
}

static void run_batch(batch *b) {
    enum { MIN_SHARED_WORK = 4000000 };
    bool is_large = b->count * (b->own->engine.program.n_weights + 1000) >= MIN_SHARED_WORK;
    plx_parallel_for(is_large ? b->own->pool : NULL, plx_ceil_div(b->count, PLX_ENGINE_ROWS),
                     run_rows, b);
}

static plx_status run(plx_predictor *predictor, size_t count, double *answers, plx_error *err) {
    (void)err;
    run_batch(
        &(batch){predictor->own, predictor->model, predictor->inputs, count, .answers = answers});
    return PLX_OK;
}

plx_status plx_predictor_run_int8(plx_predictor *predictor, const float *rows, size_t count,
                                  float *outputs, plx_error *err) {
    if (predictor->model->kind != &plx_int8_kind)
        return plx_fail(err, PLX_ERR_ARGUMENT, "this needs a model of the kind int8, not %s",
                        predictor->model->kind->entry.name);
    run_batch(&(batch){predictor->own, predictor->model, rows, count, .floats = outputs});
    return PLX_OK;
}

static plx_status check(const plx_model *model, plx_error *err) {
    if (model->net->n_units == model->net->n_inputs &&
        model->net->n_inputs == model->pipeline->n_inputs)
        return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT,
                    "the net of an int8 model has only its inputs, and cannot be edited");
}

static plx_status check_program(plx_model *model, plx_error *err) {
    plx_program program;
    return plx_program_of(&program, model, err);
}

static plx_status refuse_fit(plx_model *model, const plx_data *data, const plx_fit_options *options,
                             plx_error *err) {
    (void)model, (void)data, (void)options;
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "a compressed model cannot learn on; train its original, and compress that");
}

static plx_status check_export(const plx_model *model, const char *format, plx_error *err) {
    if (!strcmp(format, "plexa") || !strcmp(format, "c") ||
        (!strcmp(format, "dot") && model->kind != &plx_int8_kind))
        return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "the format %s cannot hold a compressed model; c, arduino and ONNX can",
                    format);
}

const plx_kind plx_int8_kind = {
    .entry = {.name = "int8", .help = "a net in 8-bit integers, from plexa compress"},
    .check = check,
    .name_answers = check_program,
    .fit = refuse_fit,
    .answerer = &(const plx_answerer){create, destroy, run},
    .check_export = check_export};

const plx_kind plx_distilled_kind = {
    .entry = {.name = "distilled",
              .help = "a small float net that imitates a model, from plexa compress"},
    .fit = refuse_fit,
    .check_export = check_export};
