/* The table of forms, and the form of a model that is only its net. */
#include "core/error.h"
#include "formats/c/source.h"

static plx_status open_net(plx_c_export *self, plx_error *err) {
    PLX_TRY(plx_operations_create(&self->net, self->model->net, err));
    self->n_answers = self->model->net->n_outputs;
    self->memory = plx_c_memory_size(self->model, self->net);
    self->n_scratch = plx_c_find(self->net, "output")->n_from;
    return PLX_OK;
}

static void write_net(FILE *out, const plx_c_export *self) {
    plx_c_write_net(out, self->net, "run");
    if (self->memory) plx_c_write_step(out, self->model, "step", self->memory);
}

const plx_c_form plx_c_net_form = {.open = open_net, .write_run = write_net};

static const plx_c_form *const forms[] = {
    &plx_c_int8_form,    &plx_c_ensemble_form, &plx_c_winner_form, &plx_c_fuzzy_form,
    &plx_c_art1_form,    &plx_c_art2_form,     &plx_c_rbm_form,    &plx_c_hopfield_form,
    &plx_c_planned_form, &plx_c_forecast_form,
};

static const plx_c_form *form_of(const plx_model *model) {
    for (size_t i = 0; i < PLX_COUNT_OF(forms); i++)
        if (forms[i]->suits(model)) return forms[i];
    return &plx_c_net_form;
}

/* A kind that reads its net by its own rules has let any widths pass. */
static plx_status check_widths(const plx_c_export *self, plx_error *err) {
    const plx_model *model = self->model;
    if (self->form != &plx_c_net_form || model->kind->serial ||
        (model->net->n_inputs == model->pipeline->n_inputs &&
         model->net->n_outputs == model->pipeline->n_outputs))
        return PLX_OK;
    return plx_fail(err, PLX_ERR_GRAPH, "the net has been rewired, and no longer fits its columns");
}

plx_status plx_c_open(plx_c_export *self, const plx_model *model, const plx_c_form *form,
                      const plx_export_options *options, plx_error *err) {
    self->model = model;
    self->form = form ? form : form_of(model);
    self->n_answers = model->n_answers - plx_is_classifier(model);
    PLX_TRY(plx_model_check_widths(model, err));
    if (!form) PLX_TRY(plx_model_check_answers(model, err));
    PLX_TRY(check_widths(self, err));
    PLX_TRY(self->form->open(self, err));
    if (!options->test_rows) return PLX_OK;
    if (!plx_c_entries_of(self)->test)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "this export has no place for a test vector");
    return plx_c_take_tests(self, options->test_rows, &options->listener, err);
}

void plx_c_close(plx_c_export *self) {
    if (self->form && self->form->close) self->form->close(self);
    plx_operations_destroy(self->net);
    plx_arena_free(&self->owned);
}
