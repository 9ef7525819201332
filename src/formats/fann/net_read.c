/* Reading a FANN network. Bias neurons become biases, and steepness goes into the weights. A
 * neuron whose sum can reach FANN's clip gets a limiter. */
#include <stdio.h>

#include "core/error.h"
#include "core/names.h"
#include "data/decimal.h"
#include "formats/fann/fann.h"

enum { FEWEST_BUNDLED = 64 };

typedef struct neuron {
    size_t n_links, layer;
    const plx_fann_function *function; /* NULL for an input or a bias neuron */
    double steepness;
    double peak; /* the most that |output| can be */
    bool is_limited;
    double gain;    /* from FANN's weights to ours */
    plx_unit entry; /* the unit that has its links: its limiter, or `unit` */
    plx_unit unit;  /* PLX_NO_UNIT for a bias neuron */
} neuron;

typedef struct layer {
    size_t first, count; /* neurons, with any bias neuron */
    size_t n_units, n_limited;
    bool is_full;  /* each of its units reads all that it may, and all or none have limiters */
    size_t bundle; /* 1 more than the one from this layer to the layer being linked; 0 for none */
} layer;

typedef struct reader {
    plx_fann_text file;
    plx_net *net;
    double unit; /* what 1 stands for in a fixed-point file */
    bool is_shortcut, is_sparse;
    bool may_clip; /* some function is not yet constant at its clip */
    layer *layers;
    neuron *neurons;
    size_t n_layers, n_neurons;
    plx_arena arena;
} reader;

bool plx_is_fann_net(const plx_input *input) {
    plx_fann_text text = plx_fann_text_of(input, NULL);
    return text.end - text.at >= 9 &&
           (memcmp(text.at, "FANN_FLO_", 9) == 0 || memcmp(text.at, "FANN_FIX_", 9) == 0);
}

/* The rest of the line that starts with `key=` or `key (...)=`. */
static bool find(const reader *self, const char *key, plx_fann_text *value) {
    size_t length = strlen(key);
    *value = self->file;
    for (const char *line = value->start, *end; line < self->file.end; line = end + 1) {
        end = memchr(line, '\n', (size_t)(self->file.end - line));
        if (!end) end = self->file.end;
        const char *equals = memchr(line, '=', (size_t)(end - line));
        if (equals && (size_t)(equals - line) >= length && memcmp(line, key, length) == 0 &&
            (line[length] == '=' || line[length] == ' ')) {
            value->at = equals + 1, value->end = end;
            return true;
        }
        if (end == self->file.end) break;
    }
    value->at = value->end;
    return false;
}

static plx_status need(const reader *self, const char *key, plx_fann_text *value) {
    char what[80];
    snprintf(what, sizeof what, "a line for %s", key);
    return find(self, key, value) ? PLX_OK : plx_fann_expected(value, what);
}

static plx_status expect_end(plx_fann_text *text) {
    return plx_fann_has_more(text) ? plx_fann_expected(text, "the end of the line") : PLX_OK;
}

static plx_status read_count(const reader *self, const char *key, size_t most, size_t *count) {
    plx_fann_text value;
    char what[80];
    snprintf(what, sizeof what, "a whole number up to %zu", most);
    PLX_TRY(need(self, key, &value));
    PLX_TRY(plx_fann_count(&value, what, most, count));
    return expect_end(&value);
}

static plx_status read_kind(reader *self) {
    plx_fann_text value = self->file;
    if (value.end - value.at < 11 || memcmp(value.at + 9, "2.", 2) != 0)
        return plx_fail(
            value.err, PLX_ERR_UNSUPPORTED,
            "%s:1: only FANN's formats 2.0 and 2.1 can be read; FANN 2 saves older nets "
            "in them",
            value.path);
    size_t point = 0, type;
    if (value.at[6] == 'I') PLX_TRY(read_count(self, "decimal_point", 31, &point));
    self->unit = ldexp(1, -(int)point);
    PLX_TRY(read_count(self, "network_type", 1, &type));
    double rate;
    PLX_TRY(need(self, "connection_rate", &value));
    PLX_TRY(plx_fann_number(&value, "a number", &rate));
    self->is_shortcut = type, self->is_sparse = rate < 1;
    return PLX_OK;
}

static plx_status read_layers(reader *self) {
    /* A neuron takes at least 7 bytes of the file. */
    size_t most = plx_min((size_t)(self->file.end - self->file.start) / 7, PLX_MAX_UNITS);
    plx_fann_text sizes;
    PLX_TRY(read_count(self, "num_layers", most, &self->n_layers));
    PLX_TRY(need(self, "layer_sizes", &sizes));
    if (self->n_layers < 2) return plx_fann_expected(&sizes, "a net of at least two layers");
    if (!(self->layers = plx_arena_alloc(&self->arena, self->n_layers, sizeof *self->layers)))
        return plx_fail_memory(sizes.err);
    for (size_t l = 0; l < self->n_layers; l++) {
        layer *next = &self->layers[l];
        plx_fann_text before = sizes;
        PLX_TRY(plx_fann_count(&sizes, "a layer's size that the file can hold",
                               most - self->n_neurons, &next->count));
        bool has_bias = !self->is_shortcut || !l;
        if (next->count <= has_bias) return plx_fann_expected(&before, "a layer with a neuron");
        next->first = self->n_neurons, next->n_units = next->count - has_bias;
        self->n_neurons += next->count;
    }
    self->neurons = plx_arena_alloc(&self->arena, self->n_neurons, sizeof *self->neurons);
    return self->neurons ? expect_end(&sizes) : plx_fail_memory(sizes.err);
}

/* The first neuron that a layer reads, where the net is fully connected. */
static size_t first_source(const reader *self, size_t l) {
    return self->is_shortcut || !l ? 0 : self->layers[l - 1].first;
}

/* `reach` is the most that |steepness * sum| can be. A fixed-point net does not clip. */
static bool shows_clip(const reader *self, const neuron *it, double reach) {
    return self->unit == 1 && it->steepness > PLX_FANN_FLATTEST &&
           PLX_FANN_CLIP / it->steepness < fmin(it->function->saturation, reach);
}

static plx_status read_neuron(reader *self, plx_fann_text *list, size_t l, size_t place) {
    layer *own = &self->layers[l];
    neuron *next = &self->neurons[own->first + place];
    size_t code, all = own->first - first_source(self, l);
    bool is_bias = place == own->n_units;
    double steepness;
    PLX_TRY(plx_fann_mark(list, '('));
    PLX_TRY(plx_fann_count(list, "a number of inputs that this neuron can have",
                           !l || is_bias     ? 0
                           : self->is_sparse ? self->n_neurons
                                             : all,
                           &next->n_links));
    PLX_TRY(plx_fann_mark(list, ','));
    PLX_TRY(plx_fann_count(list, "an activation function from 0 to 19", 19, &code));
    PLX_TRY(plx_fann_mark(list, ','));
    plx_fann_has_more(list);
    plx_fann_text before = *list;
    PLX_TRY(plx_fann_number(list, "a steepness", &steepness));
    PLX_TRY(plx_fann_mark(list, ')'));
    next->layer = l, next->unit = PLX_NO_UNIT;
    next->peak = l || is_bias ? 1 : INFINITY;
    if (!is_bias) own->is_full &= next->n_links == all;
    if (!next->n_links) return PLX_OK;
    /* FANN's clip would leave such a neuron two values, whatever its function. */
    if (steepness < 0) return plx_fann_expected(&before, "a steepness that is not negative");
    next->function = plx_fann_function_at(code);
    next->steepness = (float)steepness;
    self->may_clip |= shows_clip(self, next, INFINITY);
    return PLX_OK;
}

static plx_status read_neurons(reader *self) {
    plx_fann_text list, links;
    size_t n_links = 0;
    PLX_TRY(need(self, "neurons", &list));
    for (size_t l = 0; l < self->n_layers; l++) {
        self->layers[l].is_full = !self->is_sparse;
        for (size_t place = 0; place < self->layers[l].count; place++) {
            PLX_TRY(read_neuron(self, &list, l, place));
            n_links += self->neurons[self->layers[l].first + place].n_links;
        }
    }
    PLX_TRY(expect_end(&list));
    PLX_TRY(need(self, "connections", &links));
    /* A connection takes at least 5 bytes. */
    if (n_links <= (size_t)(links.end - links.at) / 5) return PLX_OK;
    links.at = links.end;
    return plx_fann_expected(&links, "as many connections as the neurons have inputs");
}

static plx_status scan_link(const reader *self, plx_fann_text *list, size_t target, size_t index,
                            size_t *source, double *weight) {
    PLX_TRY(plx_fann_mark(list, '('));
    PLX_TRY(plx_fann_count(list, "the number of an earlier neuron",
                           self->is_sparse ? target - 1 : self->n_neurons, source));
    PLX_TRY(plx_fann_mark(list, ','));
    PLX_TRY(plx_fann_number(list, "a weight", weight));
    /* As FANN does, whatever the file says. */
    if (!self->is_sparse) *source = first_source(self, self->neurons[target].layer) + index;
    return plx_fann_mark(list, ')');
}

/* Bounds each neuron's sum over all inputs, to find those that can reach their clip. */
static plx_status find_limited(reader *self) {
    plx_fann_text list;
    PLX_TRY(need(self, "connections", &list));
    for (size_t n = 0, source; n < self->n_neurons; n++) {
        neuron *it = &self->neurons[n];
        double reach = 0, weight;
        if (!it->function) continue;
        for (size_t i = 0; i < it->n_links; i++) {
            PLX_TRY(scan_link(self, &list, n, i, &source, &weight));
            double share = it->steepness * fabs(weight);
            if (share > 0) reach += share * self->neurons[source].peak;
        }
        it->is_limited = shows_clip(self, it, reach);
        self->layers[it->layer].n_limited += it->is_limited;
        if (!it->function->is_bounded)
            it->peak = it->is_limited ? PLX_FANN_CLIP / it->steepness : reach;
    }
    return PLX_OK;
}

static plx_status add_unit(reader *self, neuron *it, plx_unit_spec spec) {
    /* FANN takes any neuron without inputs for a bias neuron. */
    if (it->layer && !it->function) spec.activation = "identity", spec.bias = 1, spec.frozen = true;
    if (it->function) spec.activation = it->function->activation, spec.frozen = it->is_limited;
    PLX_TRY(plx_net_add_units(self->net, 1, &spec, &it->unit, self->file.err));
    if (it->function) it->gain = it->function->factor * it->steepness * self->unit * self->unit;
    if (!it->function || !it->is_limited) {
        it->entry = it->unit;
        return PLX_OK;
    }
    /* clip(x, L) = r clip(x / r, C), where r = L / C */
    double ratio = PLX_FANN_CLIP / it->steepness / PLX_LIMITER_CLIP;
    it->gain = it->steepness / ratio;
    return plx_net_add_link(self->net, it->entry, it->unit, 0,
                            (float)(it->function->factor * ratio), NULL, self->file.err);
}

/* A layer's limiters come first, in a column of their own. */
static plx_status add_units(reader *self) {
    plx_unit_spec spec = {.struct_size = sizeof spec};
    for (size_t l = 0; l < self->n_layers; l++, spec.x++) {
        layer *own = &self->layers[l];
        neuron *neurons = self->neurons + own->first;
        own->is_full &= !own->n_limited || own->n_limited == own->n_units;
        spec.role = PLX_HIDDEN, spec.activation = PLX_LIMITER;
        for (spec.y = 0; (size_t)spec.y < own->n_units; spec.y++)
            if (neurons[spec.y].is_limited)
                PLX_TRY(
                    plx_net_add_units(self->net, 1, &spec, &neurons[spec.y].entry, self->file.err));
        spec.x += own->n_limited > 0;
        spec.role = !l ? PLX_INPUT : l + 1 < self->n_layers ? PLX_HIDDEN : PLX_OUTPUT;
        spec.activation = "sum";
        for (spec.y = 0; (size_t)spec.y < own->n_units; spec.y++)
            PLX_TRY(add_unit(self, &neurons[spec.y], spec));
    }
    return PLX_OK;
}

static plx_status make_bundles(reader *self, size_t l) {
    const layer *to = &self->layers[l];
    for (size_t s = l, first = first_source(self, l); s-- && self->layers[s].first >= first;) {
        layer *from = &self->layers[s];
        from->bundle = 0;
        if (from->n_units * to->n_units < FEWEST_BUNDLED) continue;
        PLX_TRY(plx_net_connect(self->net, self->neurons[from->first].unit, from->n_units,
                                self->neurons[to->first].entry, to->n_units, NULL, self->file.err));
        from->bundle = self->net->n_bundles;
    }
    return PLX_OK;
}

static plx_status read_link(reader *self, plx_fann_text *list, size_t target, size_t index) {
    const neuron *to = &self->neurons[target];
    const layer *own = &self->layers[to->layer];
    size_t source;
    double weight;
    PLX_TRY(scan_link(self, list, target, index, &source, &weight));
    const neuron *from = &self->neurons[source];
    const layer *below = &self->layers[from->layer];
    plx_net *net = self->net;
    float ours = (float)((float)weight * to->gain);
    if (!isfinite(ours)) return plx_fann_expected(list, "a smaller weight before this");
    if (from->unit == PLX_NO_UNIT) {
        *plx_param(&net->weights, net->units[to->entry].bias) += ours;
    } else if (own->is_full && below->bundle) {
        *plx_param(&net->weights, plx_bundle_address(&net->bundles[below->bundle - 1],
                                                     source - below->first, target - own->first)) =
            ours;
    } else {
        return plx_net_add_link(net, from->unit, to->entry, 0, ours, NULL, list->err);
    }
    return PLX_OK;
}

static plx_status read_links(reader *self) {
    plx_fann_text list;
    PLX_TRY(need(self, "connections", &list));
    for (size_t l = 1; l < self->n_layers; l++) {
        const layer *own = &self->layers[l];
        if (own->is_full) PLX_TRY(make_bundles(self, l));
        for (size_t n = own->first; n < own->first + own->count; n++)
            for (size_t i = 0; i < self->neurons[n].n_links; i++)
                PLX_TRY(read_link(self, &list, n, i));
    }
    return expect_end(&list);
}

/* ((x - mean) / deviation + 1) factor + least is (x - center) scale. */
static plx_status read_scaling(const reader *self, const char *side, plx_field *fields,
                               size_t count) {
    enum { MEAN, DEVIATION, LEAST, FACTOR, N_LISTS };
    static const char *const names[] = {"mean", "deviation", "new_min", "factor"};
    plx_fann_text lists[N_LISTS];
    for (int n = 0; n < N_LISTS; n++) {
        char key[40];
        snprintf(key, sizeof key, "scale_%s_%s", names[n], side);
        PLX_TRY(need(self, key, &lists[n]));
    }
    for (size_t i = 0; i < count; i++) {
        double x[N_LISTS];
        plx_fann_text factor = lists[FACTOR];
        for (int n = 0; n < N_LISTS; n++)
            PLX_TRY(plx_fann_number(&lists[n], "a number for each column", &x[n]));
        if ((float)x[DEVIATION] == 0) continue;
        if ((float)x[FACTOR] == 0) return plx_fann_expected(&factor, "a factor other than 0");
        fields[i].scale = x[FACTOR] / x[DEVIATION];
        fields[i].center = x[MEAN] - (x[FACTOR] + x[LEAST]) / fields[i].scale;
        fields[i].fill = x[MEAN];
    }
    for (int n = 0; n < N_LISTS; n++) PLX_TRY(expect_end(&lists[n]));
    return PLX_OK;
}

static plx_status make_pipeline(const reader *self, plx_model *model) {
    plx_fann_text unused;
    size_t is_scaled = 0;
    if (find(self, "scale_included", &unused))
        PLX_TRY(read_count(self, "scale_included", 1, &is_scaled));
    if (!is_scaled) return PLX_OK;
    const plx_net *net = self->net;
    PLX_TRY(plx_pipeline_create_identity(&model->pipeline, net->n_inputs, net->n_outputs,
                                         self->file.err));
    model->pipeline->scaling = PLX_SCALING_STANDARD;
    PLX_TRY(read_scaling(self, "in", model->pipeline->features, net->n_inputs));
    return read_scaling(self, "out", model->pipeline->targets, net->n_outputs);
}

/* A fixed-point file has some of them in its own units, so it keeps none. */
static plx_status keep_settings(const reader *self) {
    static const char *const rules[] = {"Std_Backpropagation", "BackpropBatch", "Rprop",
                                        "Quickprop"};
    const plx_fann_setting *setting;
    for (size_t i = 0; self->unit == 1 && (setting = plx_fann_setting_at(i)); i++) {
        plx_fann_text value;
        char key[80], kept[1000] = "";
        if (!find(self, setting->key, &value)) continue;
        double number = -1;
        for (size_t used = 0; plx_fann_has_more(&value);) {
            if (used > sizeof kept - 40) return plx_fann_expected(&value, "a shorter list");
            PLX_TRY(plx_fann_number(&value, "a number", &number));
            used += (size_t)snprintf(kept + used, sizeof kept - used, "%s%s", used ? " " : "",
                                     plx_decimal_format(number).text);
        }
        snprintf(key, sizeof key, PLX_FANN_PREFIX "%s", setting->key);
        PLX_TRY(plx_net_set_attribute(self->net, key, kept, value.err));
        if (strcmp(setting->key, "training_algorithm") == 0 && number >= 0 && number < 4)
            PLX_TRY(plx_net_set_attribute(self->net, "rule", rules[(int)number], value.err));
    }
    return PLX_OK;
}

static bool is_known_key(const char *key) {
    static const char *const keys[] = {"decimal_point",
                                       "num_layers",
                                       "connection_rate",
                                       "network_type",
                                       "layer_sizes",
                                       "cascade_activation_functions_count",
                                       "cascade_activation_steepnesses_count",
                                       "scale_included",
                                       "scale_mean_in",
                                       "scale_deviation_in",
                                       "scale_new_min_in",
                                       "scale_factor_in",
                                       "scale_mean_out",
                                       "scale_deviation_out",
                                       "scale_new_min_out",
                                       "scale_factor_out",
                                       "neurons",
                                       "connections"};
    for (size_t i = 0; i < PLX_COUNT_OF(keys); i++)
        if (strcmp(key, keys[i]) == 0) return true;
    for (size_t i = 0; plx_fann_setting_at(i); i++)
        if (strcmp(key, plx_fann_setting_at(i)->key) == 0) return true;
    return false;
}

/* Forks of FANN add keys, which a conversion then names as lost. */
static plx_status list_skipped_keys(const reader *self) {
    char key[48], list[180] = "";
    for (const char *line = self->file.start, *end; line < self->file.end; line = end + 1) {
        size_t length = 0;
        end = memchr(line, '\n', (size_t)(self->file.end - line));
        if (!end) end = self->file.end;
        for (const char *c = line; c<end && * c> ' ' && *c < 127 && *c != '='; c++)
            if (length + 1 < sizeof key) key[length++] = *c;
        key[length] = '\0';
        if (length && memchr(line, '=', (size_t)(end - line)) && !is_known_key(key))
            plx_list_append(list, sizeof list, key);
        if (end == self->file.end) break;
    }
    return *list ? plx_net_set_attribute(self->net, PLX_FANN_SKIPPED, list, self->file.err)
                 : PLX_OK;
}

static plx_status read_net(reader *self, plx_model *model) {
    PLX_TRY(read_kind(self));
    PLX_TRY(read_layers(self));
    PLX_TRY(read_neurons(self));
    if (self->may_clip) PLX_TRY(find_limited(self));
    PLX_TRY(add_units(self));
    PLX_TRY(read_links(self));
    PLX_TRY(list_skipped_keys(self));
    PLX_TRY(keep_settings(self));
    return make_pipeline(self, model);
}

plx_status plx_read_fann_net(plx_model *model, const plx_input *input, plx_error *err) {
    PLX_TRY(plx_net_create(&model->net, err));
    reader self = {.file = plx_fann_text_of(input, err), .net = model->net};
    plx_status status = read_net(&self, model);
    plx_arena_free(&self.arena);
    return status;
}
