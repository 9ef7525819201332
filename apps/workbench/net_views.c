/* Views of units and links: the wiring, the weights, and one pattern's way through them. */
#include <math.h>
#include <string.h>

#include "workbench/session.h"

enum { MAX_WALKED_LINKS = 20000 };

static json_t *describe_columns(const plx_model *model,
                                const plx_model_column *(*column_at)(const plx_model *, size_t)) {
    json_t *columns = json_array();
    const plx_model_column *column;
    for (size_t i = 0; (column = column_at(model, i)); i++) {
        json_t *labels = column->labels ? json_array() : json_null();
        for (size_t k = 0; column->labels && k < column->n_labels; k++)
            json_array_append_new(labels, json_text(column->labels[k]));
        json_array_append_new(columns,
                              json_pack("{so so sb sI sI}", "name", json_text(column->name),
                                        "labels", labels, "date", column->is_date, "first",
                                        (json_int_t)column->first_unit, "width",
                                        (json_int_t)column->n_units));
    }
    return columns;
}

/* `links` has a source, a target and a flag for being frozen, for each link. A net that is
 * not drawn has only its columns. */
plx_status view_net(session *s, call *c, const json_t *request, json_t *view) {
    const plx_net *net = plx_model_net(s->model);
    (void)request;
    json_t *units = json_array();
    put(view, "units", units);
    put(view, "inputs", describe_columns(s->model, plx_model_input));
    put(view, "targets", describe_columns(s->model, plx_model_target));
    put(view, "answers", describe_columns(s->model, plx_model_answer));
    if (list_links(s, &c->err) != PLX_OK) {
        put(view, "undrawn", json_text(c->err.message));
        return add_floats(c, view, "links", 0) ? PLX_OK : out_of_memory(&c->err);
    }
    for (plx_unit u = 0; u < plx_net_unit_count(net); u++) {
        plx_unit_spec unit = {.struct_size = sizeof unit};
        TRY(plx_net_get_unit(net, u, &unit, &c->err));
        json_array_append_new(
            units, json_pack("{si sb so so so so si si si}", "role", (int)unit.role, "frozen",
                             unit.frozen, "activation", json_text(unit.activation), "output",
                             json_text(unit.output), "name", json_text(unit.name), "initial",
                             json_finite(unit.initial), "x", unit.x, "y", unit.y, "z", unit.z));
    }
    float *links = add_floats(c, view, "links", 3 * plx_net_link_count(net));
    if (!links) return out_of_memory(&c->err);
    for (const plx_link *link = s->links; *link; link++, links += 3) {
        plx_link_info info = {.struct_size = sizeof info};
        TRY(plx_net_get_link(net, *link, &info, &c->err));
        links[0] = (float)info.source, links[1] = (float)info.target, links[2] = info.frozen;
    }
    return PLX_OK;
}

static float bias_of(const plx_net *net, plx_unit u) {
    plx_unit_spec unit = {.struct_size = sizeof unit};
    return plx_net_get_unit(net, u, &unit, NULL) == PLX_OK ? unit.bias : NAN;
}

static float weight_of(const plx_net *net, plx_link link) {
    plx_link_info info = {.struct_size = sizeof info};
    return plx_net_get_link(net, link, &info, NULL) == PLX_OK ? (float)info.weight : NAN;
}

/* The weights of the links by their numbers, and the biases of the units. */
static plx_status add_weights(call *c, json_t *view, const plx_net *net, const plx_link *links) {
    size_t n_links = plx_net_link_count(net);
    float *values = add_floats(c, view, "links", n_links);
    plx_link link = 0;
    for (size_t i = 0; values && i < n_links; i++)
        values[i] = weight_of(net, link = links ? links[i] : plx_net_next_link(net, link));
    if (!values || !(values = add_floats(c, view, "biases", plx_net_unit_count(net))))
        return out_of_memory(&c->err);
    for (plx_unit u = 0; u < plx_net_unit_count(net); u++) values[u] = bias_of(net, u);
    return PLX_OK;
}

plx_status view_weights(session *s, call *c, const json_t *request, json_t *view) {
    (void)request;
    TRY(list_links(s, &c->err));
    return add_weights(c, view, plx_model_net(s->model), s->links);
}

/* The arrays lie in the payload, and last until it grows. */
static plx_status trace_row(session *s, call *c, const json_t *request, json_t *view,
                            plx_trace *trace) {
    static const char *const keys[] = {"sums", "activations", "outputs", "targets", "deltas"};
    size_t n = plx_net_unit_count(plx_model_net(s->model)), row;
    float *last = NULL;
    TRY(need_data(s, &c->err));
    TRY(list_links(s, &c->err));
    if (!read_index(json_object_get(request, "row"), SIZE_MAX, &row))
        return refuse(&c->err, "there is no such row");
    for (size_t i = 0; i < 5; i++)
        if (!(last = add_floats(c, view, keys[i], n))) return out_of_memory(&c->err);
    *trace = (plx_trace){sizeof *trace, last - 4 * n, last - 3 * n, last - 2 * n, last - n, last};
    return plx_model_trace(s->model, s->table->data, row, trace, &c->err);
}

plx_status view_trace(session *s, call *c, const json_t *request, json_t *view) {
    plx_trace trace;
    return trace_row(s, c, request, view, &trace);
}

/* Picks the row's pattern out of its trace. */
static plx_status fill_pattern(const plx_net *net, const plx_trace *trace, float *inputs,
                               float *targets, plx_error *err) {
    for (plx_unit u = 0; u < plx_net_unit_count(net); u++) {
        plx_unit_spec unit = {.struct_size = sizeof unit};
        TRY(plx_net_get_unit(net, u, &unit, err));
        if (unit.role == PLX_INPUT || unit.role == PLX_DUAL) *inputs++ = trace->activations[u];
        if (unit.role != PLX_OUTPUT && unit.role != PLX_DUAL) continue;
        if (isnan(trace->deltas[u]))
            return refuse(err, "this needs a feed-forward network, and a row with a target");
        *targets++ = trace->targets[u];
    }
    return PLX_OK;
}

/* One step of plain backpropagation on one row, by the reference device. */
static plx_status teach(session *s, call *c, const json_t *request, json_t *view, plx_net *net) {
    plx_trace trace;
    TRY(trace_row(s, c, request, view, &trace));
    const plx_trainer_options *last = plx_model_describe(s->model)->trainer;
    size_t n_inputs = plx_net_input_count(net), n_outputs = plx_net_output_count(net);
    float *row = calloc(n_inputs + n_outputs + 1, sizeof *row);
    if (!row) return out_of_memory(&c->err);
    plx_patterns_spec spec = {
        sizeof spec, 1, n_inputs, n_outputs, .inputs = row, .targets = row + n_inputs};
    plx_setting settings[2] = {{"rate", number_in(request, "rate", 0.5)}};
    for (size_t i = 0; last && i < last->n_settings; i++)
        if (!strcmp(last->settings[i].name, "quantile") ||
            !strcmp(last->settings[i].name, "huber-delta"))
            settings[1] = last->settings[i];
    plx_trainer_options options = {.struct_size = sizeof options,
                                   .rule = "sgd",
                                   .settings = settings,
                                   .n_settings = settings[1].name ? 2 : 1,
                                   .loss = last ? last->loss : PLX_LOSS_DEFAULT,
                                   .device = "reference",
                                   .threads = 1};
    plx_patterns *pattern = NULL;
    plx_trainer *trainer = NULL;
    plx_status status = fill_pattern(net, &trace, row, row + n_inputs, &c->err);
    if (status == PLX_OK) status = plx_patterns_create(&pattern, &spec, &c->err);
    if (status == PLX_OK) status = plx_trainer_create(&trainer, net, &options, &c->err);
    if (status == PLX_OK) status = plx_trainer_run(trainer, pattern, NULL, &c->err);
    plx_trainer_destroy(trainer);
    plx_patterns_destroy(pattern);
    free(row);
    return status;
}

/* A trace, with the weights before and after a step that is taken on a copy. */
plx_status view_walk(session *s, call *c, const json_t *request, json_t *view) {
    const plx_net *net = plx_model_net(s->model);
    plx_net *copy;
    if (plx_net_link_count(net) > MAX_WALKED_LINKS)
        return refuse(&c->err, "a walk takes at most %d links", MAX_WALKED_LINKS);
    TRY(copy_net(&copy, net, &c->err));
    json_t *before = json_object(), *after = json_object();
    put(view, "before", before), put(view, "after", after);
    plx_status status = teach(s, c, request, view, copy);
    if (status == PLX_OK) status = add_weights(c, before, net, NULL);
    if (status == PLX_OK) status = add_weights(c, after, copy, NULL);
    plx_net_destroy(copy);
    return status;
}

plx_status op_teach(session *s, call *c) {
    TRY(need_model(s, &c->err));
    s->revision++;
    mark_edited(s);
    put(s->setup, "learned_from", json_integer(0)); /* the row may be a held-out one */
    return teach(s, c, c->request, c->reply, plx_model_net(s->model));
}
