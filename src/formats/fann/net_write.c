/* Writing a FANN network: in full layers if the net is so made, and otherwise as a sparse shortcut
 * net, in which a neuron may read any earlier one. */
#include "core/error.h"
#include "formats/fann/fann.h"
#include "formats/float_text.h"
#include "formats/output.h"
#include "graph/gather.h"
#include "graph/interpreter.h"

enum { FIRST_NEW_CODE = 18 };

typedef struct writer {
    const plx_model *model;
    const plx_net *net;
    plx_fan_in links;
    plx_unit *order; /* the inputs, then the computed units layer by layer */
    size_t n_ordered, n_layers;
    uint32_t *layer_of, *neuron_of; /* by unit */
    size_t *sizes;                  /* by layer, without bias neurons */
    bool *is_muted;                 /* by unit: an input that our scaling makes 0 */
    float *row;                     /* one neuron's weights, by source */
    bool is_layered;
    FILE *out;
} writer;

static const char *activation_of(const writer *self, plx_unit u) {
    return plx_activation_entry(self->net->units[u].activation)->name;
}

/* SIZE_MAX if FANN has no such function. */
static size_t code_of(const writer *self, plx_unit u) {
    const char *name = activation_of(self, u);
    if (!strcmp(name, "sum") || !strcmp(name, "softmax")) name = "identity";
    if (!strcmp(name, "logistic-table")) name = "logistic";
    for (size_t code = 0; plx_fann_function_at(code); code++)
        if (strcmp(plx_fann_function_at(code)->activation, name) == 0) return code;
    return SIZE_MAX;
}

static plx_status check_unit(const writer *self, plx_unit u, plx_error *err) {
    const plx_unit_record *unit = &self->net->units[u];
    if (unit->output || unit->role == PLX_DUAL)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "FANN has no %s",
                        unit->output ? "output functions" : "units that are both input and output");
    if (!plx_is_computed(unit)) return PLX_OK;
    if (code_of(self, u) == SIZE_MAX)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "FANN has no activation like %s",
                        activation_of(self, u));
    if (!plx_gathers_plainly(self->net, u))
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "FANN has no site functions");
    return PLX_OK;
}

static plx_status find_layers(writer *self, const plx_unit *sorted, size_t count, plx_error *err) {
    const plx_net *net = self->net;
    uint32_t deepest = 0;
    for (size_t n = 0; n < count; n++) {
        uint32_t *own = &self->layer_of[sorted[n]];
        PLX_TRY(check_unit(self, sorted[n], err));
        for (size_t i = plx_fan_in_list(&self->links, sorted[n]); i--;) {
            plx_unit source = self->links.list[i].source;
            if (net->units[source].role == PLX_OUTPUT)
                return plx_fail(err, PLX_ERR_UNSUPPORTED,
                                "in FANN no output can feed another unit");
            if (self->layer_of[source] > *own) *own = self->layer_of[source];
        }
        ++*own;
        if (net->units[sorted[n]].role == PLX_HIDDEN && *own > deepest) deepest = *own;
    }
    self->n_layers = deepest + 2;
    for (plx_unit u = 0; u < net->n_units; u++) {
        if (!plx_is_computed(&net->units[u])) PLX_TRY(check_unit(self, u, err));
        if (net->units[u].role == PLX_OUTPUT) self->layer_of[u] = deepest + 1;
    }
    return PLX_OK;
}

static bool is_written(const writer *self, plx_unit u) {
    return self->layer_of[u] || self->net->units[u].role == PLX_INPUT;
}

/* A counting sort by layer, which uses neuron_of for the places. */
static void sort_by_layer(writer *self, size_t *starts) {
    for (plx_unit u = 0; u < self->net->n_units; u++)
        if (is_written(self, u)) self->neuron_of[u] = (uint32_t)self->sizes[self->layer_of[u]]++;
    for (size_t l = 0; l < self->n_layers; l++) {
        starts[l] = self->n_ordered;
        self->n_ordered += self->sizes[l];
    }
    for (plx_unit u = 0; u < self->net->n_units; u++)
        if (is_written(self, u))
            self->order[self->neuron_of[u] += (uint32_t)starts[self->layer_of[u]]] = u;
}

/* Sums a unit's weights by source into `row`, lists those sources once each, and gives the bias. */
static float gather(writer *self, plx_unit u, size_t *n_sources) {
    const plx_net *net = self->net;
    plx_in_link *list = self->links.list;
    float bias =
        strcmp(activation_of(self, u), "sum") ? *plx_param(&net->weights, net->units[u].bias) : 0;
    size_t count = plx_fan_in_list(&self->links, u);
    for (size_t i = 0; i < count; i++) self->row[list[i].source] = NAN;
    *n_sources = 0;
    for (size_t i = 0; i < count; i++) {
        plx_unit source = list[i].source;
        float weight = self->is_muted[source] ? 0 : *plx_param(&net->weights, list[i].address);
        if (net->units[source].role == PLX_CONSTANT)
            bias += weight * net->units[source].initial;
        else if (isnan(self->row[source]))
            self->row[source] = weight, list[(*n_sources)++] = list[i];
        else
            self->row[source] += weight;
    }
    return bias;
}

static bool is_layered(writer *self) {
    for (size_t n = self->sizes[0], count; n < self->n_ordered; n++) {
        uint32_t below = self->layer_of[self->order[n]] - 1;
        gather(self, self->order[n], &count);
        if (count != self->sizes[below]) return false;
        while (count--)
            if (self->layer_of[self->links.list[count].source] != below) return false;
    }
    return true;
}

static void mute_constant_columns(writer *self) {
    const plx_pipeline *pipeline = self->model->pipeline;
    for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
         f++)
        if (!f->categories && f->scale == 0) self->is_muted[self->order[f->first]] = true;
}

static plx_status arrange(writer *self, plx_error *err) {
    size_t n_units = self->net->n_units, count;
    plx_arena *arena = &self->links.arena;
    if (!plx_params_finite(&self->net->weights))
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "the net has weights that are not finite");
    self->order = plx_arena_alloc(arena, n_units, sizeof *self->order);
    self->layer_of = plx_arena_alloc(arena, n_units, sizeof *self->layer_of);
    self->neuron_of = plx_arena_alloc(arena, n_units, sizeof *self->neuron_of);
    self->sizes = plx_arena_alloc(arena, 2 * n_units, sizeof *self->sizes);
    self->is_muted = plx_arena_alloc(arena, n_units, sizeof *self->is_muted);
    self->row = plx_arena_alloc(arena, n_units, sizeof *self->row);
    if (arena->failed) return plx_fail_memory(err);
    PLX_TRY(plx_sort_units(&self->links, self->order, &count, err));
    PLX_TRY(find_layers(self, self->order, count, err));
    sort_by_layer(self, self->sizes + n_units);
    mute_constant_columns(self);
    self->is_layered = is_layered(self);
    for (size_t n = self->sizes[0]; n < self->n_ordered; n++)
        self->neuron_of[self->order[n]] += self->is_layered ? self->layer_of[self->order[n]] : 1;
    return PLX_OK;
}

static bool has_bias_neuron(const writer *self, size_t layer) { return self->is_layered || !layer; }

/* The net's own, if that is still a list of numbers. */
static void write_setting(const writer *self, const plx_fann_setting *setting) {
    char key[80];
    snprintf(key, sizeof key, PLX_FANN_PREFIX "%s", setting->key);
    const char *value = plx_net_attribute(self->net, key);
    if (!value || !*value || value[strspn(value, "0123456789+-.e ")]) value = setting->fallback;
    size_t count = 1;
    for (const char *c = value; *c; c++) count += *c == ' ';
    if (strchr(setting->fallback, ' ')) fprintf(self->out, "%s_count=%zu\n", setting->key, count);
    fprintf(self->out, "%s=%s\n", setting->key, value);
}

static bool is_scaled(const plx_field *field) {
    return !field->categories && field->scale != 0 && (field->scale != 1 || field->center != 0);
}

static bool any_is_scaled(const plx_field *fields, size_t count) {
    while (count && !is_scaled(&fields[count - 1])) count--;
    return count;
}

static bool needs_scaling(const plx_pipeline *pipeline) {
    return any_is_scaled(pipeline->features, pipeline->n_features) ||
           any_is_scaled(pipeline->targets, pipeline->n_targets);
}

/* With a factor of 1 and a least value of -1, FANN's scaling is (x - mean) / deviation. */
static void write_scaling(FILE *out, const char *side, const plx_field *fields, size_t count) {
    static const char *const names[] = {"mean", "deviation", "new_min", "factor"};
    for (size_t list = 0; list < PLX_COUNT_OF(names); list++) {
        fprintf(out, "scale_%s_%s=", names[list], side);
        for (const plx_field *field = fields; field < fields + count; field++)
            for (size_t i = 0; i < field->width; i++) {
                bool scales = !i && is_scaled(field);
                double values[] = {scales ? field->center : 0, scales ? 1 / field->scale : 1, -1,
                                   1};
                fprintf(out, "%s ", plx_float_text((float)values[list]).text);
            }
        fputc('\n', out);
    }
}

static void write_head(const writer *self) {
    const plx_pipeline *pipeline = self->model->pipeline;
    fprintf(self->out, "FANN_FLO_2.1\nnum_layers=%zu\n", self->n_layers);
    write_setting(self, plx_fann_setting_at(0));
    fprintf(self->out, "connection_rate=%s\nnetwork_type=%d\n", self->is_layered ? "1" : "0.5",
            !self->is_layered);
    for (size_t i = 1; plx_fann_setting_at(i); i++) write_setting(self, plx_fann_setting_at(i));
    fputs("layer_sizes=", self->out);
    for (size_t l = 0; l < self->n_layers; l++)
        fprintf(self->out, "%zu ", self->sizes[l] + has_bias_neuron(self, l));
    fprintf(self->out, "\nscale_included=%d\n", needs_scaling(pipeline));
    if (!needs_scaling(pipeline)) return;
    write_scaling(self->out, "in", pipeline->features, pipeline->n_features);
    write_scaling(self->out, "out", pipeline->targets, pipeline->n_targets);
}

/* The steepness undoes the factor, so the weights stay as they are. */
static void write_neurons(writer *self) {
    fputs("neurons (num_inputs, activation_function, activation_steepness)=", self->out);
    for (size_t l = 0, n = 0; l < self->n_layers; l++) {
        for (size_t end = n + self->sizes[l], count; l && n < end; n++) {
            size_t code = code_of(self, self->order[n]);
            gather(self, self->order[n], &count);
            fprintf(self->out, "(%zu, %zu, %s) ", count + 1, code,
                    plx_float_text((float)(1 / plx_fann_function_at(code)->factor)).text);
        }
        for (; n < self->sizes[0]; n++) fputs("(0, 0, 0) ", self->out);
        if (has_bias_neuron(self, l)) fputs("(0, 0, 0) ", self->out);
    }
    fputc('\n', self->out);
}

static void write_link(const writer *self, size_t neuron, float weight) {
    fprintf(self->out, "(%zu, %.9g) ", neuron, weight);
}

static void write_links(writer *self) {
    fputs("connections (connected_to_neuron, weight)=", self->out);
    for (size_t l = 1, first = self->sizes[0]; l < self->n_layers; first += self->sizes[l++])
        for (size_t n = first, count; n < first + self->sizes[l]; n++) {
            float bias = gather(self, self->order[n], &count);
            for (size_t i = 0; i < count; i++) {
                plx_unit source =
                    self->is_layered ? self->order[first - count + i] : self->links.list[i].source;
                write_link(self, self->neuron_of[source], self->row[source]);
            }
            write_link(self, self->is_layered ? first + l - 1 : self->sizes[0], bias);
        }
    fputc('\n', self->out);
}

static void tell_losses(const writer *self, const plx_listener *listener) {
    const plx_pipeline *pipeline = self->model->pipeline;
    const plx_net *net = self->net;
    bool has_softmax = false, is_new = false, has_extras = false;
    for (plx_unit u = 0; u < net->n_units; u++) {
        has_softmax |= plx_is_softmax(&net->units[u]);
        is_new |= self->layer_of[u] && code_of(self, u) >= FIRST_NEW_CODE;
        has_extras |= net->units[u].name || net->units[u].frozen || net->units[u].first_site;
    }
    if (has_softmax)
        plx_tell(listener, PLX_WARNING,
                 "FANN has no softmax, so those outputs are linear: the largest is still the "
                 "answer, but they are not probabilities");
    if (is_new)
        plx_tell(listener, PLX_WARNING, "FANN 2.2 has no relu; the file needs a later version");
    if (needs_scaling(pipeline))
        plx_tell(listener, PLX_NOTE,
                 "the scaling is in the file, and FANN applies it only in "
                 "fann_scale_input and fann_descale_output");
    if (pipeline->has_names || plx_is_classifier(self->model) ||
        pipeline->n_inputs != pipeline->n_features)
        plx_tell(listener, PLX_WARNING,
                 "FANN keeps no column names, categories, labels or fills for missing cells; it "
                 "takes the %zu encoded inputs",
                 pipeline->n_inputs);
    if (has_extras)
        plx_tell(listener, PLX_WARNING, "FANN keeps no unit names, sites or frozen marks");
    if (self->n_ordered < net->n_units)
        plx_tell(listener, PLX_WARNING,
                 "%zu units that are constant or reach no output are left out; "
                 "the answers are the same",
                 net->n_units - self->n_ordered);
    if (self->model->recipe.rule)
        plx_tell(listener, PLX_WARNING, "FANN keeps no training state or learning curve");
}

plx_status plx_write_fann_net(const plx_model *model, const char *path,
                              const plx_export_options *options, plx_error *err) {
    writer self = {.model = model, .net = model->net};
    plx_output_file file;
    PLX_TRY(plx_model_check_widths(model, err));
    PLX_TRY(plx_check_feed_forward(model->net, "FANN", err));
    PLX_TRY(plx_fan_in_build(&self.links, self.net, err));
    plx_status status = arrange(&self, err);
    if (status == PLX_OK) status = plx_output_open(&file, path, err);
    if (status == PLX_OK) {
        self.out = file.stream;
        write_head(&self);
        write_neurons(&self);
        write_links(&self);
        status = plx_output_finish(&file, PLX_OK, err);
    }
    if (status == PLX_OK) tell_losses(&self, &options->listener);
    plx_fan_in_free(&self.links);
    return status;
}
