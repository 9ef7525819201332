/* Fitting, storing and describing a model. */
#include <string.h>

#include "glue.h"

/* A catalog entry's parameters, each as the words for its values, or NA. */
SEXP r_parameters(SEXP table, SEXP name) {
    size_t index;
    plx_error err;
    plx_table which = (plx_table)Rf_asInteger(table);
    check(plx_catalog_find(which, Rf_translateCharUTF8(STRING_ELT(name, 0)), &index, &err), &err);
    const plx_entry *entry = plx_catalog_entry(which, index);
    SEXP result = PROTECT(Rf_allocVector(VECSXP, 3));
    SEXP names = add_vector(result, 0, STRSXP, entry->n_parameters);
    SEXP words = add_vector(result, 1, STRSXP, entry->n_parameters);
    for (size_t i = 0; i < entry->n_parameters; i++) {
        SET_STRING_ELT(names, (R_xlen_t)i, utf8(entry->parameters[i].name));
        SET_STRING_ELT(words, (R_xlen_t)i, utf8(entry->words ? entry->words[i] : NULL));
    }
    SET_VECTOR_ELT(result, 2, Rf_ScalarInteger((int)index));
    UNPROTECT(1);
    return result;
}

/* From a named vector of doubles. */
static plx_setting *settings_of(SEXP values, size_t *count) {
    SEXP names = Rf_getAttrib(values, R_NamesSymbol);
    *count = (size_t)Rf_xlength(values);
    plx_setting *settings = (plx_setting *)R_alloc(*count, sizeof *settings);
    for (R_xlen_t i = 0; i < Rf_xlength(values); i++)
        settings[i] = (plx_setting){Rf_translateCharUTF8(STRING_ELT(names, i)), REAL(values)[i]};
    return settings;
}

static plx_model_options model_options_of(SEXP options, inbox *messages) {
    SEXP hidden = element(options, "hidden");
    size_t n_hidden = (size_t)Rf_xlength(hidden);
    size_t *sizes = Rf_isNull(hidden) ? NULL : (size_t *)R_alloc(n_hidden + 1, sizeof *sizes);
    for (size_t i = 0; sizes && i < n_hidden; i++) sizes[i] = (size_t)REAL(hidden)[i];
    return (plx_model_options){.struct_size = sizeof(plx_model_options),
                               .kind = text_in(options, "kind"),
                               .target = text_in(options, "target"),
                               .weight = text_in(options, "weight"),
                               .keep = text_in(options, "keep"),
                               .group = text_in(options, "group"),
                               .sequence = text_in(options, "sequence"),
                               .date = text_in(options, "date"),
                               .future = text_in(options, "future"),
                               .task = (plx_task)number_in(options, "task"),
                               .hidden = sizes,
                               .n_hidden = n_hidden,
                               .activation = text_in(options, "activation"),
                               .loss = (plx_loss)number_in(options, "loss"),
                               .seed = (uint64_t)number_in(options, "seed"),
                               .listener = listener_of(messages)};
}

static plx_fit_options fit_options_of(SEXP options, const plx_model_options *model) {
    plx_fit_options fit = {.struct_size = sizeof fit,
                           .rule = text_in(options, "optimizer"),
                           .batch = (size_t)number_in(options, "batch_size"),
                           .loss = model->loss,
                           .epochs = (uint64_t)number_in(options, "epochs"),
                           .validation_share = number_in(options, "validation"),
                           .balanced = number_in(options, "balanced") != 0,
                           .seed = model->seed,
                           .device = text_in(options, "device"),
                           .threads = (int64_t)number_in(options, "threads"),
                           .listener = model->listener,
                           .seconds = number_in(options, "time"),
                           .metric = text_in(options, "metric"),
                           .precision = text_in(options, "precision")};
    fit.settings = settings_of(element(options, "settings"), &fit.n_settings);
    fit.class_weights = settings_of(element(options, "class_weight"), &fit.n_class_weights);
    return fit;
}

/* Moves the settings that are the kind's own to the front, and gives them to the model. */
static plx_status share_settings(plx_model_options *model, plx_fit_options *fit, plx_error *err) {
    size_t index, n_own = 0;
    plx_status status = plx_catalog_find(PLX_MODEL_KINDS, model->kind, &index, err);
    if (status != PLX_OK || !fit->n_settings) return status;
    const plx_entry *kind = plx_catalog_entry(PLX_MODEL_KINDS, index);
    plx_setting *all = (plx_setting *)fit->settings;
    for (size_t i = 0; i < fit->n_settings; i++) {
        plx_setting setting = all[i];
        size_t p = 0;
        while (p < kind->n_parameters && strcmp(kind->parameters[p].name, setting.name) != 0) p++;
        if (p == kind->n_parameters) continue;
        all[i] = all[n_own];
        all[n_own++] = setting;
    }
    model->settings = all;
    model->n_settings = n_own;
    fit->settings = all + n_own;
    fit->n_settings -= n_own;
    return PLX_OK;
}

SEXP r_fit(SEXP data, SEXP options) {
    const plx_data *table = object_of(data, DATA_HANDLE);
    SEXP handle = PROTECT(new_handle(MODEL_HANDLE));
    watch interrupt = {.token = PROTECT(R_MakeUnwindCont())};
    inbox messages = {0};
    plx_model_options making = model_options_of(options, &messages);
    plx_fit_options fit = fit_options_of(options, &making);
    fit.progress = may_continue;
    fit.context = &interrupt;

    plx_model *model = NULL;
    plx_error err;
    plx_status status = plx_default_kind(&making.kind, table, &making, &fit, &err);
    if (status == PLX_OK) status = share_settings(&making, &fit, &err);
    if (status == PLX_OK) status = plx_model_create(&model, table, &making, &err);
    if (status == PLX_OK) status = plx_model_fit(model, table, &fit, &err);
    if (status == PLX_OK && !interrupt.has_jumped)
        R_SetExternalPtrAddr(handle, model);
    else
        plx_model_destroy(model);
    if (interrupt.has_jumped) R_ContinueUnwind(interrupt.token);
    deliver(&messages);
    check(status, &err);
    UNPROTECT(2);
    return handle;
}

SEXP r_load(SEXP path) {
    SEXP handle = PROTECT(new_handle(MODEL_HANDLE));
    plx_model *model;
    plx_error err;
    check(plx_model_load(&model, path_of(path), &err), &err);
    R_SetExternalPtrAddr(handle, model);
    UNPROTECT(1);
    return handle;
}

SEXP r_save(SEXP model, SEXP path, SEXP format) {
    inbox messages = {0};
    plx_export_options options = {.struct_size = sizeof options,
                                  .listener = listener_of(&messages)};
    const char *name = Rf_isNull(format) ? NULL : CHAR(STRING_ELT(format, 0));
    plx_error err;
    check(plx_model_export(object_of(model, MODEL_HANDLE), path_of(path), name, &options, &err),
          &err);
    deliver(&messages);
    return R_NilValue;
}

/* A named list: each column's labels, or for one without any, whether it is a date. */
static SEXP list_columns(const plx_model *model, size_t count,
                         const plx_model_column *(*find)(const plx_model *, size_t)) {
    SEXP list = PROTECT(Rf_allocVector(VECSXP, (R_xlen_t)count));
    SEXP names = PROTECT(Rf_allocVector(STRSXP, (R_xlen_t)count));
    for (size_t c = 0; c < count; c++) {
        const plx_model_column *column = find(model, c);
        SET_STRING_ELT(names, (R_xlen_t)c, utf8(column->name));
        SET_VECTOR_ELT(list, (R_xlen_t)c, Rf_ScalarLogical(column->is_date));
        if (!column->labels) continue;
        SEXP labels = add_vector(list, (int)c, STRSXP, column->n_labels);
        for (size_t i = 0; i < column->n_labels; i++)
            SET_STRING_ELT(labels, (R_xlen_t)i, utf8(column->labels[i]));
    }
    Rf_setAttrib(list, R_NamesSymbol, names);
    UNPROTECT(2);
    return list;
}

SEXP r_describe(SEXP model) {
    static const char *names[] = {"kind",   "task",  "inputs",   "targets", "answers", "metric",
                                  "scores", "curve", "sequence", "date",    ""};
    plx_model *self = object_of(model, MODEL_HANDLE);
    const plx_model_info *info = plx_model_describe(self);
    SEXP result = PROTECT(Rf_mkNamed(VECSXP, names));
    SET_VECTOR_ELT(result, 0, Rf_mkString(info->kind));
    SET_VECTOR_ELT(result, 1, Rf_ScalarInteger((int)info->task));
    SET_VECTOR_ELT(result, 2, list_columns(self, info->n_inputs, plx_model_input));
    SET_VECTOR_ELT(result, 3, list_columns(self, info->n_targets, plx_model_target));
    SET_VECTOR_ELT(result, 4, list_columns(self, info->n_answers, plx_model_answer));
    SET_VECTOR_ELT(result, 5, Rf_ScalarString(utf8(info->metric)));
    double *scores = REAL(add_vector(result, 6, REALSXP, 2));
    scores[0] = info->held_out_score;
    scores[1] = info->constant_score;
    double *curve = REAL(add_vector(result, 7, REALSXP, 2 * info->progress->epoch));
    for (size_t i = 0; i < info->progress->epoch; i++) {
        *curve++ = info->curve[i].loss;
        *curve++ = info->curve[i].validation_loss;
    }
    for (int i = 8; i <= 9; i++) {
        const char *column = plx_net_attribute(plx_model_net(self), names[i]);
        if (column) SET_VECTOR_ELT(result, i, Rf_ScalarString(utf8(column)));
    }
    UNPROTECT(1);
    return result;
}
