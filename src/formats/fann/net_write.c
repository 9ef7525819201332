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
    plx_unit *entry_of; /* by unit: the one that has its neuron's links, itself or its limiter */
    float *steepness;   /* by unit */
    double *gain;       /* by unit: from our weights to FANN's */
    size_t n_limiters, n_flattest;
    bool is_layered;
    FILE *out;
} writer;

static const char *activation_of(const writer *self, plx_unit u) {
    return plx_activation_entry(self->net->units[u].activation)->name;
}

/* SIZE_MAX if FANN has no such function. */
static size_t code_of(const writer *self, plx_unit u) {
    const char *name = activation_of(self, u);
    if (!strcmp(name, "sum") || !strcmp(name, "softmax") || !strcmp(name, PLX_LIMITER))
        name = "identity";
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

static bool is_limiter(const writer *self, plx_unit u) {
    return plx_is_computed(&self->net->units[u]) && !strcmp(activation_of(self, u), PLX_LIMITER);
}

static float bias_of(const writer *self, plx_unit u) {
    const plx_net *net = self->net;
    return strcmp(activation_of(self, u), "sum") ? *plx_param(&net->weights, net->units[u].bias)
                                                 : 0;
}

/* A limiter and the one unit that it feeds, by a weight g, are one neuron again:
 * g clip(s, C) = factor clip(k sum, 150 / k). The limiter's entry becomes PLX_NO_UNIT. */
static void join_limiters(writer *self, const plx_unit *sorted, size_t count, size_t *n_readers) {
    for (size_t n = 0; n < count; n++)
        for (size_t i = plx_fan_in_list(&self->links, sorted[n]); i--;)
            n_readers[self->links.list[i].source]++;
    for (size_t n = 0; n < count; n++) {
        plx_unit u = self->entry_of[sorted[n]] = sorted[n];
        const plx_fann_function *function = plx_fann_function_at(code_of(self, u));
        if (!function || is_limiter(self, u) || bias_of(self, u) != 0 ||
            plx_fan_in_list(&self->links, u) != 1)
            continue;
        plx_unit limiter = self->links.list->source;
        double g = *plx_param(&self->net->weights, self->links.list->address);
        float k = (float)(function->factor * PLX_FANN_CLIP / PLX_LIMITER_CLIP / g);
        if (!is_limiter(self, limiter) || self->net->units[limiter].role != PLX_HIDDEN ||
            n_readers[limiter] != 1 || !(k > PLX_FANN_FLATTEST && isfinite(k)))
            continue;
        self->entry_of[u] = limiter, self->entry_of[limiter] = PLX_NO_UNIT;
        self->steepness[u] = k, self->gain[u] = g / (function->factor * k);
        self->n_limiters++;
    }
}

static plx_status find_layers(writer *self, const plx_unit *sorted, size_t count, plx_error *err) {
    const plx_net *net = self->net;
    uint32_t deepest = 0;
    for (size_t n = 0; n < count; n++) {
        uint32_t *own = &self->layer_of[sorted[n]];
        PLX_TRY(check_unit(self, sorted[n], err));
        if (self->entry_of[sorted[n]] == PLX_NO_UNIT) continue;
        for (size_t i = plx_fan_in_list(&self->links, self->entry_of[sorted[n]]); i--;) {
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
    float bias = bias_of(self, self->entry_of[u]);
    size_t count = plx_fan_in_list(&self->links, self->entry_of[u]);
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

/* `reach` is the most that |x| can be. The steepness undoes the factor, and is then halved until
 * the clip is out of reach; a power of two in the weights makes up for that exactly. */
static void choose_steepness(writer *self, plx_unit u, double reach) {
    const plx_fann_function *function = plx_fann_function_at(code_of(self, u));
    double k = is_limiter(self, u) ? PLX_FANN_CLIP / PLX_LIMITER_CLIP : 1 / function->factor;
    while (!is_limiter(self, u) && k > PLX_FANN_FLATTEST &&
           PLX_FANN_CLIP / k < fmin(function->saturation, 1.001 * reach))
        k /= 2;
    self->steepness[u] = (float)k, self->gain[u] = 1 / (function->factor * k);
    self->n_flattest += k <= PLX_FANN_FLATTEST;
}

/* `peaks` gets the most that each unit's |output| can be. */
static plx_status avoid_clipping(writer *self, double *peaks, plx_error *err) {
    for (size_t n = 0; n < self->sizes[0]; n++) peaks[self->order[n]] = INFINITY;
    for (size_t n = self->sizes[0], count; n < self->n_ordered; n++) {
        plx_unit u = self->order[n];
        double reach = fabsf(gather(self, u, &count)), largest = reach;
        while (count--) {
            plx_unit source = self->links.list[count].source;
            double size = fabsf(self->row[source]);
            if (size > 0) reach += size * peaks[source];
            largest = fmax(largest, size);
        }
        if (self->entry_of[u] == u) choose_steepness(self, u, reach);
        if (is_limiter(self, self->entry_of[u])) reach = PLX_FANN_CLIP / self->steepness[u];
        peaks[u] = plx_fann_function_at(code_of(self, u))->is_bounded ? 1 : reach;
        if (!isfinite((float)(largest * self->gain[u])))
            return plx_fail(err, PLX_ERR_UNSUPPORTED,
                            "unit %u has a weight of %g, too large to get past FANN's clipping",
                            u + 1, largest);
    }
    return PLX_OK;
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
    self->entry_of = plx_arena_alloc(arena, n_units, sizeof *self->entry_of);
    self->steepness = plx_arena_alloc(arena, n_units, sizeof *self->steepness);
    self->gain = plx_arena_alloc(arena, n_units, sizeof *self->gain);
    size_t *n_readers = plx_arena_alloc(arena, n_units, sizeof *n_readers);
    double *peaks = plx_arena_alloc(arena, n_units, sizeof *peaks);
    if (arena->failed) return plx_fail_memory(err);
    PLX_TRY(plx_sort_units(&self->links, self->order, &count, err));
    join_limiters(self, self->order, count, n_readers);
    PLX_TRY(find_layers(self, self->order, count, err));
    sort_by_layer(self, self->sizes + n_units);
    mute_constant_columns(self);
    self->is_layered = is_layered(self);
    for (size_t n = self->sizes[0]; n < self->n_ordered; n++)
        self->neuron_of[self->order[n]] += self->is_layered ? self->layer_of[self->order[n]] : 1;
    return avoid_clipping(self, peaks, err);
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

static void write_neurons(writer *self) {
    fputs("neurons (num_inputs, activation_function, activation_steepness)=", self->out);
    for (size_t l = 0, n = 0; l < self->n_layers; l++) {
        for (size_t end = n + self->sizes[l], count; l && n < end; n++) {
            size_t code = code_of(self, self->order[n]);
            gather(self, self->order[n], &count);
            fprintf(self->out, "(%zu, %zu, %s) ", count + 1, code,
                    plx_float_text(self->steepness[self->order[n]]).text);
        }
        for (; n < self->sizes[0]; n++) fputs("(0, 0, 0) ", self->out);
        if (has_bias_neuron(self, l)) fputs("(0, 0, 0) ", self->out);
    }
    fputc('\n', self->out);
}

static void write_link(const writer *self, size_t neuron, double weight) {
    fprintf(self->out, "(%zu, %.9g) ", neuron, (float)weight);
}

static void write_links(writer *self) {
    fputs("connections (connected_to_neuron, weight)=", self->out);
    for (size_t l = 1, first = self->sizes[0]; l < self->n_layers; first += self->sizes[l++])
        for (size_t n = first, count; n < first + self->sizes[l]; n++) {
            float bias = gather(self, self->order[n], &count);
            double gain = self->gain[self->order[n]];
            for (size_t i = 0; i < count; i++) {
                plx_unit source =
                    self->is_layered ? self->order[first - count + i] : self->links.list[i].source;
                write_link(self, self->neuron_of[source], gain * self->row[source]);
            }
            write_link(self, self->is_layered ? first + l - 1 : self->sizes[0], gain * bias);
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
        has_extras |= net->units[u].name || (net->units[u].frozen && self->entry_of[u] == u) ||
                      net->units[u].first_site;
    }
    if (has_softmax)
        plx_tell(listener, PLX_WARNING,
                 "FANN has no softmax, so those outputs are linear: the largest is still the "
                 "answer, but they are not probabilities");
    if (is_new)
        plx_tell(listener, PLX_WARNING, "FANN 2.2 has no relu; the file needs a later version");
    if (self->n_flattest)
        plx_tell(listener, PLX_NOTE,
                 "%zu neurons have a steepness of 2^-60 and weights to match, so that FANN does "
                 "not clip their sums; FANN's training will hardly change them",
                 self->n_flattest);
    if (needs_scaling(pipeline))
        plx_tell(listener, PLX_NOTE,
                 "the scaling is in the file, and FANN applies it only in "
                 "fann_scale_input and fann_descale_output");
    if (pipeline->has_names || plx_is_classifier(self->model) ||
        pipeline->n_inputs != pipeline->n_features)
        plx_tell(listener, PLX_WARNING,
                 "FANN keeps no column names, categories, labels or fills for missing values; it "
                 "takes the %zu encoded inputs",
                 pipeline->n_inputs);
    if (has_extras)
        plx_tell(listener, PLX_WARNING, "FANN keeps no unit names, sites or frozen marks");
    if (self->n_ordered + self->n_limiters < net->n_units)
        plx_tell(listener, PLX_WARNING,
                 "%zu units that are constant or reach no output are left out; "
                 "the predictions are the same",
                 net->n_units - self->n_ordered - self->n_limiters);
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
