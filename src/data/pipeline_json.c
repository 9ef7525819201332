/* A pipeline in the model file. The file's own version covers this layout. */
#include <math.h>

#include "core/causes.h"
#include "data/pipeline.h"

static const char *const task_names[] = {[PLX_TASK_CLASSIFICATION] = "classification",
                                         [PLX_TASK_REGRESSION] = "regression",
                                         [PLX_TASK_UNSUPERVISED] = "unsupervised",
                                         [PLX_TASK_MIXED] = "mixed"};
static const char *const scaling_names[] = {[PLX_SCALING_NONE] = "none",
                                            [PLX_SCALING_STANDARD] = "standard",
                                            [PLX_SCALING_RANGE] = "range",
                                            [PLX_SCALING_POOLED] = "pooled",
                                            [PLX_SCALING_POOLED_RANGE] = "pooled-range",
                                            [PLX_SCALING_RANKED] = "ranked"};
static const char *const date_orders[] = {
    [PLX_DATE_ORDER_DMY] = "dmy", [PLX_DATE_ORDER_MDY] = "mdy", [PLX_DATE_ORDER_YMD] = "ymd"};

/* Takes both references, and gives NULL if either is NULL or memory runs out. */
static json_t *appended(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0) return array;
    json_decref(array);
    return NULL;
}

static json_t *texts_to_json(const char *const *texts, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) array = appended(array, json_string(texts[i]));
    return array;
}

static json_t *reals_to_json(const double *values, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) array = appended(array, json_real(values[i]));
    return array;
}

/* Likewise, for a member of an object. */
static json_t *with(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) == 0) return object;
    json_decref(object);
    return NULL;
}

static json_t *units_to_json(const plx_field *field) {
    json_t *array = json_array();
    for (size_t i = 0; i < field->n_categories; i++)
        array = appended(array, json_integer(field->units[i]));
    return array;
}

static json_t *knots_to_json(const plx_field *field) {
    json_t *array = json_array();
    for (const plx_knot *knot = field->knots; knot < field->knots + field->n_knots; knot++)
        array = appended(array, json_pack("[ff]", knot->value, knot->rank));
    return array;
}

static json_t *cycles_to_json(const plx_field *field) {
    json_t *array = json_array();
    for (size_t c = 0; c < PLX_N_CYCLES; c++) {
        const plx_cycle *cycle = &plx_cycles[c];
        if (field->cycles >> c & 1) array = appended(array, json_string(cycle->name));
    }
    return array;
}

static json_t *field_to_json(const plx_field *field) {
    json_t *json = json_pack("{ss sI sb}", "name", field->name, "column", (json_int_t)field->column,
                             "flags_missing", field->flags_missing);
    if (field->categories) {
        json = with(json, "categories", texts_to_json(field->categories, field->n_categories));
        if (field->units) json = with(json, "units", units_to_json(field));
        if (field->is_partial) json = with(json, "partial", json_true());
        return field->missing_category
                   ? with(json, "missing_category", json_string(field->missing_category))
                   : json;
    }
    json = with(json, "center", json_real(field->center));
    json = with(json, "scale", json_real(field->scale));
    json = with(json, "fill", json_real(field->fill));
    if (field->has_rank) json = with(json, "knots", knots_to_json(field));
    if (field->is_date) json = with(json, "cycles", cycles_to_json(field));
    if (field->date_order)
        json = with(json, "date_order", json_string(date_orders[field->date_order]));
    if (field->zone.is_local)
        json = with(json, "utc_offset",
                    isnan(field->zone.offset) ? json_null() : json_real(field->zone.offset));
    if (field->min == 0 && field->max == 0) return json;
    return with(json, "range", json_pack("[fff]", field->min, field->max, field->deviation));
}

static json_t *fields_to_json(const plx_field *fields, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) array = appended(array, field_to_json(&fields[i]));
    return array;
}

json_t *plx_pipeline_to_json(const plx_pipeline *pipeline) {
    const plx_notation *notation = &pipeline->notation;
    json_t *json = json_pack(
        "{ss ss sI sb so so so}", "task", task_names[pipeline->task], "scaling",
        scaling_names[pipeline->scaling], "columns", (json_int_t)pipeline->n_columns, "has_names",
        pipeline->has_names, "features", fields_to_json(pipeline->features, pipeline->n_features),
        "targets", fields_to_json(pipeline->targets, pipeline->n_targets), "weight",
        pipeline->weight ? field_to_json(pipeline->weight) : json_null());
    if (pipeline->is_integer) json = with(json, "integer", json_true());
    if (pipeline->group) json = with(json, "group", field_to_json(pipeline->group));
    if (pipeline->one_hot)
        json = with(json, "one_hot", fields_to_json(pipeline->one_hot, pipeline->n_outputs));
    if (pipeline->decision_weights)
        json = with(json, "decision_weights",
                    reals_to_json(pipeline->decision_weights, pipeline->n_outputs));
    if (pipeline->date_order)
        json = with(json, "date_order", json_string(date_orders[pipeline->date_order]));
    if (notation->point) json = with(json, "decimal", json_stringn(&notation->point, 1));
    if (notation->has_thousands) json = with(json, "thousands", json_true());
    if (notation->n_marks)
        json = with(json, "missing", texts_to_json(notation->marks, notation->n_marks));
    return json;
}

typedef struct loader {
    plx_pipeline *pipeline;
    const char *path;
    plx_error *err;
} loader;

#define damaged(l, what)                                                                           \
    plx_fail((l)->err, PLX_ERR_FORMAT, "%s: the model's pipeline is damaged: %s", (l)->path, what)

static plx_status load_categories(const loader *l, const json_t *array, plx_field *field) {
    size_t count = json_array_size(array);
    if (!count || count > PLX_MAX_CATEGORIES)
        return damaged(l, "a column has no categories, or too many");
    field->n_categories = count;
    field->categories = (const char **)plx_arena_alloc(&l->pipeline->owned, count, sizeof(char *));
    if (!field->categories) return plx_fail_memory(l->err);
    plx_dictionary seen = {0};
    plx_status status = PLX_OK;
    for (size_t i = 0; i < count && status == PLX_OK; i++) {
        const char *word = json_string_value(json_array_get(array, i));
        uint32_t number = word ? plx_dictionary_add(&seen, word, strlen(word)) : 0;
        if (number == PLX_NO_WORD)
            status = plx_fail_memory(l->err);
        else if (!word || number != i)
            status = damaged(l, "a category is repeated, or is not text");
        else
            field->categories[i] = plx_copy_text(&l->pipeline->owned, word);
    }
    plx_dictionary_free(&seen);
    return status;
}

static plx_status load_units(const loader *l, const json_t *array, plx_field *field) {
    uint32_t *units = plx_arena_alloc(&l->pipeline->owned, field->n_categories, sizeof *units);
    if (!(field->units = units)) return plx_fail_memory(l->err);
    for (size_t i = 0; i < field->n_categories; i++) {
        const json_t *unit = json_array_get(array, i);
        if (!json_is_integer(unit) || (uint64_t)json_integer_value(unit) >= field->n_categories)
            return damaged(l, "a category has no proper unit");
        units[i] = (uint32_t)json_integer_value(unit);
    }
    return PLX_OK;
}

static plx_status load_knots(const loader *l, json_t *array, plx_field *field) {
    field->has_rank = true;
    field->n_knots = json_array_size(array);
    if (!json_is_array(array) || field->n_knots > PLX_MAX_KNOTS)
        return damaged(l, "a column has too many knots");
    plx_knot *knots = field->knots =
        plx_arena_alloc(&l->pipeline->owned, PLX_MAX_KNOTS, sizeof *knots);
    if (!knots) return plx_fail_memory(l->err);
    for (size_t i = 0; i < field->n_knots; i++)
        if (json_unpack(json_array_get(array, i), "[FF!]", &knots[i].value, &knots[i].rank) ||
            (i && knots[i].value <= knots[i - 1].value) || fabs(knots[i].rank) > 1e9)
            return damaged(l, "a column's knots do not rise");
    return PLX_OK;
}

/* 0, which no stored value has, if the name is unknown. */
static size_t number_of(const char *name, const char *const *names, size_t count) {
    while (--count && strcmp(name, names[count]) != 0) continue;
    return count;
}

static plx_status load_date(const loader *l, const json_t *cycles, const char *order,
                            plx_field *field) {
    size_t n_known = 0;
    for (unsigned c = 0; c < PLX_N_CYCLES; c++) {
        const char *name = json_string_value(json_array_get(cycles, n_known));
        if (!name || strcmp(name, plx_cycles[c].name) != 0) continue;
        field->cycles |= 1u << c;
        n_known++;
    }
    field->is_date = true;
    if (order)
        field->date_order =
            (plx_date_order)number_of(order, date_orders, PLX_COUNT_OF(date_orders));
    if (json_is_array(cycles) && n_known == json_array_size(cycles) &&
        (field->has_rank || !n_known) && !order == !field->date_order)
        return PLX_OK;
    return damaged(l, "a date has no knots, or unknown cycles, or an unknown order");
}

static plx_status load_field(const loader *l, json_t *json, plx_field *field) {
    const char *name, *missing = NULL, *order = NULL;
    json_t *cycles = NULL, *offset = NULL;
    json_int_t column;
    int flags_missing, is_partial = 0;
    json_error_t problem;
    json_t *categories = json_object_get(json, "categories"), *units = NULL, *knots = NULL;
    field->scale = 1;
    if (categories ? json_unpack_ex(json, &problem, JSON_STRICT, "{ss sI sb so s?s s?o s?b}",
                                    "name", &name, "column", &column, "flags_missing",
                                    &flags_missing, "categories", &categories, "missing_category",
                                    &missing, "units", &units, "partial", &is_partial)
                   : json_unpack_ex(
                         json, &problem, JSON_STRICT, "{ss sI sb sF sF sF s?[FFF] s?o s?o s?s s?o}",
                         "name", &name, "column", &column, "flags_missing", &flags_missing,
                         "center", &field->center, "scale", &field->scale, "fill", &field->fill,
                         "range", &field->min, &field->max, &field->deviation, "knots", &knots,
                         "cycles", &cycles, "date_order", &order, "utc_offset", &offset))
        return damaged(l, problem.text);
    if (column < 0 || column >= 2 * (json_int_t)PLX_MAX_COLUMNS)
        return damaged(l, "a column's number is out of range");
    if (!isfinite((float)((field->fill - field->center) * field->scale)))
        return damaged(l, "a column's scaling overflows");
    field->name = plx_copy_text(&l->pipeline->owned, name);
    field->column = (size_t)column;
    field->flags_missing = flags_missing;
    field->is_partial = is_partial;
    if (categories) PLX_TRY(load_categories(l, categories, field));
    if (units) PLX_TRY(load_units(l, units, field));
    if (knots) PLX_TRY(load_knots(l, knots, field));
    if (cycles) PLX_TRY(load_date(l, cycles, order, field));
    if (offset)
        field->zone = (plx_zone){true, json_is_number(offset) ? json_number_value(offset) : NAN};
    if (l->pipeline->owned.failed) return plx_fail_memory(l->err);
    for (size_t i = 0; missing && i < field->n_categories; i++)
        if (strcmp(missing, field->categories[i]) == 0)
            field->missing_category = field->categories[i];
    if (missing && !field->missing_category)
        return damaged(l, "missing values get an unknown category");
    return PLX_OK;
}

static plx_status load_plain_field(const loader *l, json_t *json, plx_field **out) {
    plx_field *field = *out = plx_arena_alloc(&l->pipeline->owned, 1, sizeof *field);
    if (!field) return plx_fail_memory(l->err);
    PLX_TRY(load_field(l, json, field));
    if (!field->categories && !field->has_rank) return PLX_OK;
    return damaged(l, "the sample weights or the groups are not numbers");
}

static plx_status load_fields(const loader *l, const json_t *array, plx_field **fields,
                              size_t *count) {
    if (!json_is_array(array) || json_array_size(array) > PLX_MAX_COLUMNS)
        return damaged(l, "its columns are not a list, or too many");
    *count = json_array_size(array);
    *fields = plx_arena_alloc(&l->pipeline->owned, *count, sizeof **fields);
    if (!*fields) return plx_fail_memory(l->err);
    for (size_t i = 0; i < *count; i++)
        PLX_TRY(load_field(l, json_array_get(array, i), &(*fields)[i]));
    return PLX_OK;
}

static bool targets_suit_task(const plx_pipeline *pipeline) {
    size_t n_classed = plx_class_targets(pipeline);
    for (size_t i = 0; i < pipeline->n_targets; i++) {
        const plx_field *target = &pipeline->targets[i];
        if (target->flags_missing || target->units || target->has_rank || target->scale == 0 ||
            (i >= n_classed && target->categories))
            return false;
    }
    if (pipeline->task == PLX_TASK_MIXED) return n_classed && plx_keeps_partial_rows(pipeline);
    if (pipeline->task == PLX_TASK_CLASSIFICATION) return pipeline->n_targets == 1 && n_classed;
    return !n_classed && (pipeline->task == PLX_TASK_REGRESSION) == (pipeline->n_targets > 0);
}

/* Inputs come in the table's order, and the table had every column that is not its own target. */
static bool features_are_in_order(const plx_pipeline *pipeline) {
    for (size_t i = 1; i < pipeline->n_features; i++)
        if (pipeline->features[i].column <= pipeline->features[i - 1].column) return false;
    if (!pipeline->n_features) return !pipeline->n_columns; /* a net that runs by itself */
    return pipeline->features[pipeline->n_features - 1].column < pipeline->n_columns;
}

static plx_status load_notation(const loader *l, const char *decimal, const json_t *marks) {
    plx_notation *notation = &l->pipeline->notation;
    if (decimal && strcmp(decimal, ".") != 0 && strcmp(decimal, ",") != 0)
        return damaged(l, "unknown decimal mark");
    if (decimal) notation->point = *decimal;
    if (marks && (!json_is_array(marks) || json_array_size(marks) > PLX_MAX_MARKS))
        return damaged(l, "its marks of missing values are not a list, or too many");
    for (size_t i = 0; i < json_array_size(marks); i++) {
        const char *mark = json_string_value(json_array_get(marks, i));
        if (!mark) return damaged(l, "a mark of missing values is not text");
        PLX_TRY(plx_notation_add_mark(notation, mark, strlen(mark), &l->pipeline->owned, l->err));
    }
    return PLX_OK;
}

static plx_status load_one_hot(const loader *l, const json_t *array) {
    plx_pipeline *pipeline = l->pipeline;
    size_t count;
    PLX_TRY(load_fields(l, array, &pipeline->one_hot, &count));
    bool suits =
        pipeline->task == PLX_TASK_CLASSIFICATION && count == pipeline->targets->n_categories;
    for (size_t i = 0; i < count; i++)
        suits &= !pipeline->one_hot[i].categories && !pipeline->one_hot[i].has_rank;
    return suits ? PLX_OK : damaged(l, "its one-hot columns do not suit its classes");
}

static plx_status load_decision_weights(const loader *l, const json_t *array) {
    plx_pipeline *pipeline = l->pipeline;
    size_t count = json_array_size(array);
    if (pipeline->task != PLX_TASK_CLASSIFICATION || count != pipeline->targets->n_categories)
        return damaged(l, "its decision weights do not suit its classes");
    pipeline->decision_weights = plx_arena_alloc(&pipeline->owned, count, sizeof(double));
    if (!pipeline->decision_weights) return plx_fail_memory(l->err);
    for (size_t i = 0; i < count; i++) {
        pipeline->decision_weights[i] = json_number_value(json_array_get(array, i));
        if (!(pipeline->decision_weights[i] > 0))
            return damaged(l, "a decision weight is not a number above 0");
    }
    return PLX_OK;
}

static plx_status load(const loader *l, json_t *json) {
    plx_pipeline *pipeline = l->pipeline;
    const char *task, *scaling, *date_order = NULL, *decimal = NULL;
    json_int_t n_columns;
    int has_names, has_thousands = 0, is_integer = 0;
    json_t *features, *targets, *weight, *one_hot = NULL, *marks = NULL, *decisions = NULL;
    json_t *group = NULL;
    json_error_t problem;
    if (json_unpack_ex(
            json, &problem, JSON_STRICT, "{ss ss sI sb so so so s?o s?s s?s s?b s?o s?o s?o s?b}",
            "task", &task, "scaling", &scaling, "columns", &n_columns, "has_names", &has_names,
            "features", &features, "targets", &targets, "weight", &weight, "one_hot", &one_hot,
            "date_order", &date_order, "decimal", &decimal, "thousands", &has_thousands, "missing",
            &marks, "decision_weights", &decisions, "group", &group, "integer", &is_integer))
        return damaged(l, problem.text);
    pipeline->task = (plx_task)number_of(task, task_names, PLX_COUNT_OF(task_names));
    pipeline->scaling = (plx_scaling)number_of(scaling, scaling_names, PLX_COUNT_OF(scaling_names));
    if (!pipeline->task || !pipeline->scaling) return damaged(l, "unknown task or scaling");
    if (date_order && !(pipeline->date_order = (plx_date_order)number_of(
                            date_order, date_orders, PLX_COUNT_OF(date_orders))))
        return damaged(l, "unknown order of dates");
    if (n_columns < 0 || n_columns > PLX_MAX_COLUMNS)
        return damaged(l, "the number of columns is out of range");
    pipeline->n_columns = (size_t)n_columns;
    pipeline->has_names = has_names;
    pipeline->is_integer = is_integer;
    pipeline->notation.has_thousands = has_thousands;
    PLX_TRY(load_notation(l, decimal, marks));
    PLX_TRY(load_fields(l, features, &pipeline->features, &pipeline->n_features));
    for (plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features; f++) {
        f->is_integer = is_integer;
        f->is_squashed = !f->categories && pipeline->scaling == PLX_SCALING_RANKED;
        if ((f->has_rank || f->units) && pipeline->scaling != PLX_SCALING_RANKED)
            return damaged(l, "a column has ranks or shared units, but no ranked scaling");
    }
    PLX_TRY(load_fields(l, targets, &pipeline->targets, &pipeline->n_targets));
    if (!json_is_null(weight)) PLX_TRY(load_plain_field(l, weight, &pipeline->weight));
    if (group) PLX_TRY(load_plain_field(l, group, &pipeline->group));
    if (!features_are_in_order(pipeline))
        return damaged(l, "its inputs are absent or out of order");
    if (!targets_suit_task(pipeline)) return damaged(l, "its targets do not suit its task");
    if (one_hot) PLX_TRY(load_one_hot(l, one_hot));
    if (decisions) PLX_TRY(load_decision_weights(l, decisions));
    plx_pipeline_lay_out(pipeline);
    return pipeline->owned.failed ? plx_fail_memory(l->err) : PLX_OK;
}

plx_status plx_pipeline_from_json(plx_pipeline **out, const json_t *json, const char *path,
                                  plx_error *err) {
    loader l = {plx_calloc(1, sizeof(plx_pipeline)), path, err};
    errno = 0;
    /* Unpacking changes nothing, though Jansson's signature does not say so. */
    plx_status status =
        l.pipeline ? plx_blame_memory(load(&l, (json_t *)json), err) : plx_fail_memory(err);
    if (status != PLX_OK) plx_pipeline_destroy(l.pipeline);
    *out = status == PLX_OK ? l.pipeline : NULL;
    return status;
}

plx_status plx_pipeline_copy(plx_pipeline **out, const plx_pipeline *pipeline, plx_error *err) {
    json_t *json = plx_pipeline_to_json(pipeline);
    *out = NULL;
    plx_status status = json ? plx_pipeline_from_json(out, json, "", err) : plx_fail_memory(err);
    json_decref(json);
    return status;
}
