/* A net's forward pass as C. Neighbouring units of one function form a group: a dense one if they
 * share their sources, with a loop that compilers vectorise, and otherwise a listed one. */
#include "core/error.h"
#include "formats/c/source.h"
#include "graph/gather.h"
#include "graph/interpreter.h"

typedef struct group {
    size_t first, count; /* places */
    bool is_dense, is_irregular;
} group;

static const plx_unit_record *unit_at(const plx_c_net *self, size_t place) {
    return &self->net->units[self->order[place]];
}

static plx_status lay_out(plx_c_net *self, plx_error *err) {
    const plx_net *net = self->net;
    PLX_TRY(plx_fan_in_share(&self->links, err));
    self->order = plx_arena_alloc(&self->links.arena, 2 * net->n_units, sizeof *self->order);
    self->place = plx_arena_alloc(&self->links.arena, net->n_units, sizeof *self->place);
    self->sources = plx_arena_alloc(&self->links.arena, self->links.widest, sizeof *self->sources);
    if (self->links.arena.failed) return plx_fail_memory(err);
    for (plx_unit u = 0; u < net->n_units; u++)
        if (plx_is_input(&net->units[u])) self->order[self->n_given++] = u;
    for (plx_unit u = 0; u < net->n_units; u++)
        if (net->units[u].role == PLX_CONSTANT) self->order[self->n_given++] = u;
    PLX_TRY(plx_sort_units(&self->links, self->order + self->n_given, &self->n_places, err));
    self->n_places += self->n_given;
    for (uint32_t n = 0; n < self->n_places; n++) {
        const plx_activation *function = plx_activation_at(unit_at(self, n)->activation);
        self->place[self->order[n]] = n;
        if (n >= self->n_given && function->extra > PLX_EXTRA_WINDOW)
            return plx_fail(err, PLX_ERR_UNSUPPORTED,
                            "units with the activation %s remember their last state, and exported "
                            "C keeps none",
                            function->entry.name);
    }
    return PLX_OK;
}

plx_status plx_c_net_open(plx_c_net *self, const plx_net *net, plx_error *err) {
    *self = (plx_c_net){.net = net};
    PLX_TRY(plx_check_feed_forward(net, "exported C", err));
    PLX_TRY(plx_fan_in_build(&self->links, net, err));
    plx_status status = lay_out(self, err);
    if (status != PLX_OK) plx_c_net_close(self);
    return status;
}

void plx_c_net_close(plx_c_net *self) { plx_fan_in_free(&self->links); }

static bool is_irregular(const plx_c_net *self, size_t place) {
    return !plx_gathers_plainly(self->net, self->order[place]) ||
           plx_activation_at(unit_at(self, place)->activation)->extra == PLX_EXTRA_WINDOW;
}

static bool can_join(const plx_c_net *self, size_t first, size_t place) {
    return place < self->n_places && !is_irregular(self, place) &&
           unit_at(self, place)->activation == unit_at(self, first)->activation &&
           unit_at(self, place)->output == unit_at(self, first)->output;
}

/* Whether the unit at `place` and the next could share a dense loop. */
static bool shares_sources(plx_c_net *self, size_t place) {
    if (!can_join(self, place, place + 1)) return false;
    size_t count = plx_fan_in_list(&self->links, self->order[place]);
    for (size_t i = 0; i < count; i++) self->sources[i] = self->links.list[i].source;
    if (!count || plx_fan_in_list(&self->links, self->order[place + 1]) != count) return false;
    while (count && self->sources[count - 1] == self->links.list[count - 1].source) count--;
    return !count;
}

static group group_at(plx_c_net *self, size_t first) {
    group g = {.first = first, .count = 1, .is_irregular = is_irregular(self, first)};
    if (g.is_irregular) return g;
    g.is_dense = shares_sources(self, first);
    while (g.is_dense
               ? shares_sources(self, first + g.count - 1)
               : can_join(self, first, first + g.count) && !shares_sources(self, first + g.count))
        g.count++;
    return g;
}

static plx_c_literal parameter(const plx_c_net *self, plx_address address) {
    return plx_c_float(*plx_param(&self->net->weights, address));
}

static bool is_a_run(const plx_c_net *self, size_t n_links) {
    for (size_t i = 1; i < n_links; i++)
        if (self->place[self->links.list[i].source] != self->place[self->links.list[0].source] + i)
            return false;
    return true;
}

static const char *index_type(size_t most) {
    return most < 65536 ? "unsigned short" : "unsigned long";
}

/* The weights lie by source, but the links are listed by target. */
static bool write_dense_weights(plx_c_list *list, plx_c_net *self, group g, size_t n_sources) {
    float *weights = plx_calloc(g.count * n_sources, sizeof *weights);
    if (!weights) return false;
    for (size_t t = 0; t < g.count; t++)
        for (size_t s = plx_fan_in_list(&self->links, self->order[g.first + t]); s--;)
            weights[s * g.count + t] = *plx_param(&self->net->weights, self->links.list[s].address);
    for (size_t i = 0; i < g.count * n_sources; i++)
        fputs(plx_c_float(weights[i]).text, plx_c_item(list));
    free(weights);
    return true;
}

static bool write_tables(FILE *out, plx_c_net *self, group g) {
    size_t end = g.first + g.count, n_listed = g.is_dense ? 1 : g.count, total = 0;
    plx_c_list list = plx_c_list_open(out, "\nstatic const float plx_biases%zu[]", g.first);
    for (size_t n = g.first; n < end; n++)
        fputs(parameter(self, unit_at(self, n)->bias).text, plx_c_item(&list));
    plx_c_list_close(&list);

    size_t n_links = plx_fan_in_list(&self->links, self->order[g.first]);
    if (!g.is_dense || !is_a_run(self, n_links)) {
        list = plx_c_list_open(out, "static const %s plx_sources%zu[]", index_type(self->n_places),
                               g.first);
        for (size_t n = g.first; n < g.first + n_listed; n++)
            for (size_t i = 0, count = plx_fan_in_list(&self->links, self->order[n]); i < count;
                 i++)
                fprintf(plx_c_item(&list), "%u", self->place[self->links.list[i].source]);
        plx_c_list_close(&list);
    }
    list = plx_c_list_open(out, "static const float plx_weights%zu[]", g.first);
    if (g.is_dense && !write_dense_weights(&list, self, g, n_links)) return false;
    for (size_t n = g.first; !g.is_dense && n < end; n++)
        for (size_t i = 0, count = plx_fan_in_list(&self->links, self->order[n]); i < count; i++)
            fputs(parameter(self, self->links.list[i].address).text, plx_c_item(&list));
    plx_c_list_close(&list);
    if (g.is_dense) return true;
    list = plx_c_list_open(out, "static const long plx_ends%zu[]", g.first);
    for (size_t n = g.first; n < end; n++)
        fprintf(plx_c_item(&list), "%zu", total += plx_fan_in_list(&self->links, self->order[n]));
    plx_c_list_close(&list);
    return true;
}

/* A softmax unit's output function waits until its group has been normalised. */
static void write_activation(FILE *out, const plx_unit_record *unit, const char *value,
                             const char *sum, const char *bias) {
    bool emits = unit->output && !plx_is_softmax(unit);
    bool has_window = plx_activation_at(unit->activation)->extra == PLX_EXTRA_WINDOW;
    fprintf(out, "        %s = ", value);
    if (emits) fprintf(out, "plx_output_%s(", plx_c_output_name(unit));
    fprintf(out, "%splx_activation_%s(%s, %s)%s;\n", has_window ? "window * " : "",
            plx_c_transfer_name(unit), sum, bias, emits ? ")" : "");
}

static void write_group(FILE *out, plx_c_net *self, group g) {
    const plx_unit_record *unit = unit_at(self, g.first);
    char value[40], bias[40], source[40];
    snprintf(value, sizeof value, g.is_irregular ? "v[%zu]" : "v[%zu + t]", g.first);
    snprintf(bias, sizeof bias, "plx_biases%zu[t]", g.first);
    if (g.is_irregular) {
        fputs("    {\n", out);
        plx_c_write_gathering(out, self, self->order[g.first]);
        write_activation(out, unit, value, "s", parameter(self, unit->bias).text);
    } else if (g.is_dense) {
        size_t n_links = plx_fan_in_list(&self->links, self->order[g.first]);
        if (is_a_run(self, n_links))
            snprintf(source, sizeof source, "%u + s", self->place[self->links.list[0].source]);
        else
            snprintf(source, sizeof source, "plx_sources%zu[s]", g.first);
        fprintf(out,
                "    for (long t = 0; t < %zu; t++) %s = 0.0f;\n"
                "    for (long s = 0; s < %zu; s++) {\n"
                "        const float x = v[%s], *w = plx_weights%zu + s * %zu;\n"
                "        for (long t = 0; t < %zu; t++) %s += x * w[t];\n"
                "    }\n"
                "    for (long t = 0; t < %zu; t++) {\n",
                g.count, value, n_links, source, g.first, g.count, g.count, value, g.count);
        write_activation(out, unit, value, value, bias);
    } else {
        fprintf(out,
                "    for (long t = 0, i = 0; t < %zu; t++) {\n"
                "        float s = 0.0f;\n"
                "        for (; i < plx_ends%zu[t]; i++) s += v[plx_sources%zu[i]] * "
                "plx_weights%zu[i];\n",
                g.count, g.first, g.first, g.first);
        write_activation(out, unit, value, "s", bias);
    }
    fputs("    }\n", out);
}

static void write_given(FILE *out, const plx_c_net *self) {
    fprintf(out, "    for (long i = 0; i < %zu; i++) v[i] = inputs[i];\n", self->net->n_inputs);
    for (size_t n = 0; n < self->n_given; n++) {
        const plx_unit_record *unit = unit_at(self, n);
        if (!plx_is_input(unit))
            fprintf(out, "    v[%zu] = %s;\n", n, plx_c_float(unit->initial).text);
        if (unit->output)
            fprintf(out, "    v[%zu] = plx_output_%s(v[%zu]);\n", n, plx_c_output_name(unit), n);
    }
}

const char plx_c_softmax[] =
    "\nstatic void plx_softmax(float *x, long count) {\n"
    "    float most = x[0], total = 0.0f;\n"
    "    for (long i = 1; i < count; i++) most = x[i] > most ? x[i] : most;\n"
    "    for (long i = 0; i < count; i++) total += x[i] = expf(x[i] - most);\n"
    "    for (long i = 0; i < count; i++) x[i] /= total;\n"
    "}\n";

static void write_outputs(FILE *out, const plx_c_net *self, const plx_head *head) {
    fprintf(out, "    for (long k = 0; k < %zu; k++) outputs[k] = v[plx_outputs[k]];\n",
            head->count);
    for (size_t k = 0; k < head->count; k++) {
        const plx_unit_record *unit = &self->net->units[head->outputs[k].unit];
        if (head->outputs[k].group_size)
            fprintf(out, "    plx_softmax(outputs + %zu, %u);\n", k, head->outputs[k].group_size);
        if (unit->output && plx_is_softmax(unit))
            fprintf(out, "    outputs[%zu] = plx_output_%s(outputs[%zu]);\n", k,
                    plx_c_output_name(unit), k);
    }
}

plx_status plx_c_write_net(FILE *out, plx_c_net *self, plx_error *err) {
    plx_head head;
    group g;
    if (self->links.loans) return plx_c_write_delay_net(out, self, err);
    if (!plx_head_build(&head, self->net, &self->links.arena)) return plx_fail_memory(err);
    plx_c_write_functions(out, self);
    if (head.has_softmax) fputs(plx_c_softmax, out);
    for (size_t n = self->n_given; n < self->n_places; n += g.count)
        if (!(g = group_at(self, n)).is_irregular && !write_tables(out, self, g))
            return plx_fail_memory(err);
    plx_c_list list =
        plx_c_list_open(out, "\nstatic const %s plx_outputs[]", index_type(self->n_places));
    for (size_t k = 0; k < head.count; k++)
        fprintf(plx_c_item(&list), "%u", self->place[head.outputs[k].unit]);
    plx_c_list_close(&list);

    fprintf(out,
            "\nstatic void plx_run(const float *inputs, float *outputs) {\n    float v[%zu];\n",
            self->n_places);
    write_given(out, self);
    for (size_t n = self->n_given; n < self->n_places; n += g.count)
        write_group(out, self, g = group_at(self, n));
    write_outputs(out, self, &head);
    fputs("}\n", out);
    return PLX_OK;
}
