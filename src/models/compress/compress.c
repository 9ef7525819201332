/* Compression as a whole: quantise if that is enough, and else distil first. */
#include "models/compress/compress.h"

#include "core/options.h"
#include "models/predictor.h"

typedef struct job {
    const plx_model *teacher;
    plx_compress_options options;
    bool is_int8;
    size_t own_flash; /* of the teacher in int8; 0 if it has no such form */
    plx_sample sample;
    plx_front front;
    plx_lowered lowered;
    plx_lessons lessons;
    plx_student student;
    plx_bytes program;
    plx_model *model;
} job;

/* With the teacher's columns, less any projection. */
static plx_status start_model(job *j, const plx_kind *kind, plx_error *err) {
    plx_model *model = j->model = plx_calloc(1, sizeof *model);
    if (!model) return plx_fail_memory(err);
    plx_model_take_kind(model, kind);
    model->seed = j->options.seed;
    json_t *json = plx_pipeline_to_json(j->teacher->pipeline);
    plx_status status =
        json ? plx_pipeline_from_json(&model->pipeline, json, "", err) : plx_fail_memory(err);
    json_decref(json);
    for (size_t k = 0; status == PLX_OK && j->student.net && !plx_is_classifier(model) &&
                       k < model->pipeline->n_targets;
         k++) {
        model->pipeline->targets[k].center = j->lessons.targets[k].center;
        model->pipeline->targets[k].scale = j->lessons.targets[k].scale;
    }
    return status;
}

static void take_integer_columns(plx_pipeline *pipeline, const plx_front *front) {
    pipeline->is_integer = true;
    for (size_t c = 0; c < pipeline->n_features; c++) {
        plx_field *field = &pipeline->features[c];
        field->is_integer = true;
        field->center = front->fields[c].center;
        field->scale = front->fields[c].scale;
        field->n_knots = 0;
        if (!isfinite(plx_encode_number(field, NAN))) field->fill = field->center;
    }
    plx_pipeline_lay_out(pipeline);
}

static plx_status make_int8(job *j, plx_error *err) {
    plx_model_array *array;
    plx_program checked;
    plx_unit_spec input = {.struct_size = sizeof input, .role = PLX_INPUT};
    PLX_TRY(start_model(j, &plx_int8_kind, err));
    plx_model *model = j->model;
    PLX_TRY(plx_quantise(&j->program, &j->lowered, &j->front, &j->sample, model->pipeline->targets,
                         &j->options, err));
    if (plx_program_read(&checked, j->program.at, j->program.count, NULL) != PLX_OK)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "its sums could overflow 32 bits");
    take_integer_columns(model->pipeline, &j->front);
    if (model->pipeline->owned.failed) return plx_fail_memory(err);
    PLX_TRY(plx_model_size_array(model, "program", true,
                                 plx_ceil_div(j->program.count, sizeof(uint32_t)), &array, err));
    memcpy(array->values.at, j->program.at, j->program.count);
    PLX_TRY(plx_net_create(&model->net, err));
    return plx_net_add_units(model->net, model->pipeline->n_inputs, &input, NULL, err);
}

/* It leaves j->model NULL if the result would be over the budget. */
static plx_status quantise_teacher(job *j, plx_error *err) {
    const plx_model *teacher = j->teacher;
    if (teacher->kind->answerer)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "it is of the kind %s",
                        teacher->kind->entry.name);
    PLX_TRY(plx_front_open(&j->front, &j->sample, 0.5, err));
    PLX_TRY(plx_lower(&j->lowered, teacher->net, plx_model_projection(teacher), &j->front, err));
    j->lowered.has_softmax |=
        plx_is_classifier(teacher) &&
        j->lowered.layers[j->lowered.n_layers - 1].activation == PLX_ACT_logistic;
    if (j->lowered.has_softmax != plx_is_classifier(teacher))
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        j->lowered.has_softmax ? "it is a regression with a softmax"
                                               : "it has no softmax");
    j->own_flash = plx_lowered_footprint(&j->lowered, &j->front, teacher->pipeline).flash;
    if (j->options.flash && j->own_flash > j->options.flash) return PLX_OK;
    return make_int8(j, err);
}

/* The columns' curves get coarser until they leave most of the budget to the net. */
static plx_status open_student_front(job *j, plx_error *err) {
    static const double tolerances[] = {2, 5, 12, 30, 80};
    for (size_t i = 0; i < PLX_COUNT_OF(tolerances); i++) {
        plx_student smallest;
        size_t flash;
        plx_front_close(&j->front);
        PLX_TRY(plx_front_open(&j->front, &j->sample, tolerances[i], err));
        PLX_TRY(plx_student_plan(&smallest, &flash, &j->lessons, 0, err));
        if (j->front.steps.count <= j->options.flash / 8 && flash <= j->options.flash) break;
    }
    return PLX_OK;
}

/* A student of a quarter of the size goes first, and stays if nothing is left to gain. */
static plx_status train_student(job *j, plx_student largest, size_t min_flash, plx_error *err) {
    double gap = NAN,
           close_enough = plx_is_classifier(j->teacher) || j->lessons.loss == PLX_LOSS_MULTI_LABEL
                              ? 1e-3
                              : 5e-5;
    size_t flash, budget = j->options.flash;
    PLX_TRY(plx_student_plan(&j->student, &flash, &j->lessons, min_flash + (budget - min_flash) / 4,
                             err));
    if (j->student.width >= 16 && j->student.width < largest.width)
        PLX_TRY(plx_student_train(&j->student, &gap, &j->lessons, err));
    if (!(gap < close_enough)) {
        plx_net_destroy(j->student.net);
        j->student = largest;
        PLX_TRY(plx_student_train(&j->student, &gap, &j->lessons, err));
    }
    plx_tell(&j->options.listener, PLX_NOTE,
             "student: two layers of %zu units; embedded columns: %zu; rows: %zu real, %zu made up",
             j->student.width, j->student.n_embedded, j->sample.count,
             plx_patterns_count(j->lessons.set) - j->sample.count);
    return PLX_OK;
}

static plx_status distil(job *j, plx_error *err) {
    plx_student smallest, largest;
    size_t min_flash, flash;
    j->lessons = (plx_lessons){.teacher = j->teacher,
                               .sample = &j->sample,
                               .options = &j->options,
                               .front = j->is_int8 ? &j->front : NULL};
    PLX_TRY(plx_lessons_open(&j->lessons, err));
    if (j->is_int8) PLX_TRY(open_student_front(j, err));
    PLX_TRY(plx_student_plan(&smallest, &min_flash, &j->lessons, 0, err));
    if (min_flash > j->options.flash)
        return plx_fail(
            err, PLX_ERR_LIMIT,
            "no model of these columns fits in %zu bytes of flash; the smallest budget is %zu",
            j->options.flash, j->own_flash ? plx_min(j->own_flash, min_flash) : min_flash);
    PLX_TRY(plx_student_plan(&largest, &flash, &j->lessons, j->options.flash, err));
    PLX_TRY(plx_lessons_write(&j->lessons, err));
    PLX_TRY(train_student(j, largest, min_flash, err));
    if (j->is_int8) {
        PLX_TRY(plx_lower(&j->lowered, j->student.net, NULL, &j->front, err));
        return make_int8(j, err);
    }
    PLX_TRY(start_model(j, &plx_distilled_kind, err));
    j->model->net = j->student.net;
    j->student.net = NULL;
    return PLX_OK;
}

static void drop_attempt(job *j) {
    plx_model_destroy(j->model);
    j->model = NULL;
    plx_arena_free(&j->lowered.owned);
    j->lowered = (plx_lowered){0};
    j->program.count = 0;
}

static plx_status check_request(job *j, plx_error *err) {
    const plx_model *model = j->teacher;
    const char *precision = j->options.precision ? j->options.precision : "int8";
    j->is_int8 = plx_same_name(precision, "int8");
    if (!j->is_int8 && !plx_same_name(precision, "float32"))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the precision is int8 or float32, not \"%.60s\"",
                        precision);
    if (!j->is_int8 && !j->options.flash)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the model is in float32 already; give a flash budget to distil it");
    PLX_TRY(plx_model_check_widths(model, err));
    PLX_TRY(plx_model_check_answers(model, err));
    bool is_untrained = model->awaits_scaling && model->kind != &plx_net_kind; /* else imported */
    const char *fault = model->kind == &plx_int8_kind ? "is in int8 already; compress its original"
                        : is_untrained                ? "has not been trained"
                        : model->pipeline->task == PLX_TASK_MIXED
                            ? "has targets of mixed type; train a model for each"
                        : plx_has_memory(model)       ? "has a memory; it can be exported in float"
                        : !model->pipeline->n_outputs ? "has no target; it can be exported in float"
                                                      : NULL;
    if (fault)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "this model cannot be compressed, as it %s",
                        fault);
    if (j->is_int8 && plx_is_classifier(model) && model->pipeline->n_outputs > PLX_MAX_INT8_CLASSES)
        return plx_fail(err, PLX_ERR_LIMIT, "an int8 model has at most %d classes",
                        PLX_MAX_INT8_CLASSES);
    return PLX_OK;
}

static plx_status tell_losses(const job *j, plx_error *err) {
    const plx_listener *listener = &j->options.listener;
    const plx_kind *kind = j->teacher->kind;
    double share;
    PLX_TRY(plx_compare_models(&share, j->teacher, j->model, &j->sample, j->options.threads, err));
    plx_tell(listener, share < 0.25 ? PLX_NOTE : PLX_WARNING,
             "the predictions differ from the original's by %.1f%% of their spread", 100 * share);
    if (j->teacher->n_answers > j->model->n_answers)
        plx_tell(listener, PLX_WARNING,
                 "the result lacks the further outputs of the kind %s, such as %s",
                 kind->entry.name, j->teacher->answers[j->model->n_answers].name);
    if (kind->check_interval && !plx_is_classifier(j->teacher))
        plx_tell(listener, PLX_NOTE, "the result has no prediction intervals");
    return PLX_OK;
}

static plx_status compress(job *j, const plx_data *data, plx_error *err) {
    plx_error why = {0};
    PLX_TRY(check_request(j, err));
    PLX_TRY(plx_sample_take(&j->sample, j->teacher->pipeline, data, &j->options, err));
    plx_status status = j->is_int8 ? quantise_teacher(j, &why) : PLX_OK;
    if (status == PLX_ERR_UNSUPPORTED && !j->options.flash)
        return plx_fail(err, status,
                        "this model cannot be quantised as it is, since %.200s; give a flash "
                        "budget to distil it",
                        why.message);
    if (status != PLX_OK && status != PLX_ERR_UNSUPPORTED)
        return plx_fail(err, status, "%s", why.message);
    if (status != PLX_OK || !j->model) {
        drop_attempt(j);
        PLX_TRY(distil(j, err));
    }
    PLX_TRY(plx_model_finish(j->model, err));
    return tell_losses(j, err);
}

plx_status plx_model_compress(plx_model **out, const plx_model *model, const plx_data *data,
                              const plx_compress_options *options, plx_error *err) {
    job j = {.teacher = model};
    *out = NULL;
    if (!model || !data)
        return plx_fail(err, PLX_ERR_ARGUMENT, "compression needs a model and data");
    PLX_TRY(plx_options_read(&j.options, options, err));
    if (!j.options.threads) j.options.threads = PLX_ALL_CORES;
    plx_status status = compress(&j, data, err);
    if (status == PLX_OK) {
        *out = j.model;
        j.model = NULL;
    }
    drop_attempt(&j);
    free(j.program.at);
    plx_net_destroy(j.student.net);
    plx_lessons_close(&j.lessons);
    plx_front_close(&j.front);
    free(j.sample.values);
    return status;
}
