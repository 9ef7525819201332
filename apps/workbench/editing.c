/* The editor's steps. A call has a list of them, which succeed or fail together. Units and links go
 * by their numbers at the start of a step. */
#include <math.h>
#include <string.h>

#include "workbench/session.h"

typedef struct editor {
    session *s;
    plx_net *net;
    const json_t *step;
    plx_error *err;
    size_t n_units;
    uint32_t *marks; /* zeroed scratch, for each unit */
} editor;

static plx_status unit_at(const editor *e, const json_t *value, plx_unit *unit) {
    size_t index;
    bool exists = read_index(value, e->n_units, &index);
    *unit = (plx_unit)index;
    return exists ? PLX_OK : refuse(e->err, "there is no such unit");
}

static plx_status mark(const editor *e, const char *key, uint32_t bit) {
    const json_t *list = json_object_get(e->step, key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        plx_unit unit;
        TRY(unit_at(e, json_array_get(list, i), &unit));
        e->marks[unit] |= bit;
    }
    return PLX_OK;
}

static int32_t coordinate(double value) { return (int32_t)fmin(fmax(value, -1e6), 1e6); }

static plx_status read_float(const editor *e, const json_t *fields, const char *key, float *to) {
    double value = number_in(fields, key, *to);
    if (!(fabs(value) < 1e38)) return refuse(e->err, "the %s is too large", key);
    *to = (float)value;
    return PLX_OK;
}

static plx_status read_fields(const editor *e, const json_t *fields, plx_unit_spec *unit) {
    const json_t *role = json_object_get(fields, "role");
    size_t index;
    if (role && !read_index(role, PLX_CONSTANT + 1, &index))
        return refuse(e->err, "there is no such role");
    if (role) unit->role = (plx_role)index;
    if (json_object_get(fields, "name")) unit->name = text_in(fields, "name");
    if (json_object_get(fields, "frozen")) unit->frozen = flag_in(fields, "frozen");
    if (text_in(fields, "activation")) unit->activation = text_in(fields, "activation");
    if (text_in(fields, "output")) unit->output = text_in(fields, "output");
    unit->x = coordinate(number_in(fields, "x", unit->x));
    unit->y = coordinate(number_in(fields, "y", unit->y));
    unit->z = coordinate(number_in(fields, "z", unit->z));
    TRY(read_float(e, fields, "bias", &unit->bias));
    return read_float(e, fields, "initial", &unit->initial);
}

static plx_status add_units(editor *e) {
    const json_t *list = json_object_get(e->step, "units");
    if (e->n_units + json_array_size(list) > MAX_DRAWN_UNITS)
        return refuse(e->err, "the editor takes at most %d units", MAX_DRAWN_UNITS);
    for (size_t i = 0; i < json_array_size(list); i++) {
        plx_unit_spec unit = {.struct_size = sizeof unit};
        TRY(read_fields(e, json_array_get(list, i), &unit));
        TRY(plx_net_add_units(e->net, 1, &unit, NULL, e->err));
    }
    return PLX_OK;
}

static plx_status set_units(editor *e) {
    const json_t *list = json_object_get(e->step, "units");
    for (size_t i = 0; i < json_array_size(list); i++) {
        plx_unit_spec unit = {.struct_size = sizeof unit};
        plx_unit number;
        TRY(unit_at(e, json_object_get(json_array_get(list, i), "unit"), &number));
        TRY(plx_net_get_unit(e->net, number, &unit, e->err));
        TRY(read_fields(e, json_array_get(list, i), &unit));
        TRY(plx_net_set_unit(e->net, number, &unit, e->err));
    }
    return PLX_OK;
}

static plx_status remove_units(editor *e) {
    TRY(mark(e, "units", 1));
    for (size_t u = e->n_units; u--;)
        if (e->marks[u]) TRY(plx_net_remove_unit(e->net, (plx_unit)u, e->err));
    return PLX_OK;
}

/* The copies come last, in the order of their originals. "inputs" and "outputs" say which links to
 * other units come along; those among the originals come with either. */
static plx_status copy_units(editor *e) {
    bool inputs = flag_in(e->step, "inputs"), outputs = flag_in(e->step, "outputs");
    size_t n_links = plx_net_link_count(e->net);
    TRY(mark(e, "units", 1));
    for (plx_unit u = 0; u < e->n_units; u++) {
        plx_unit_spec unit = {.struct_size = sizeof unit};
        if (!e->marks[u]) continue;
        TRY(plx_net_get_unit(e->net, u, &unit, e->err));
        unit.x = coordinate(unit.x + number_in(e->step, "dx", 0));
        unit.y = coordinate(unit.y + number_in(e->step, "dy", 0));
        TRY(plx_net_add_units(e->net, 1, &unit, &e->marks[u], e->err));
    }
    for (size_t i = 0; i < n_links; i++) {
        plx_link_info link = {.struct_size = sizeof link};
        TRY(plx_net_get_link(e->net, e->s->links[i], &link, e->err));
        plx_unit source = e->marks[link.source], target = e->marks[link.target];
        if (!(inputs && target) && !(outputs && source)) continue;
        if (source) link.source = source;
        if (target) link.target = target;
        TRY(copy_link(e->net, e->net, &link, e->err));
    }
    return PLX_OK;
}

enum { SOURCE = 1, TARGET = 2, RANK_SHIFT = 2 };

/* Lists the units with a mark, and notes each one's rank among the sources. */
static plx_unit_span span_of(const editor *e, uint32_t bit, plx_unit *list) {
    size_t count = 0;
    for (plx_unit u = 0; u < e->n_units; u++) {
        if (!(e->marks[u] & bit)) continue;
        if (bit == SOURCE) e->marks[u] |= (uint32_t)count << RANK_SHIFT;
        list[count++] = u;
    }
    return (plx_unit_span){.count = count, .list = list};
}

static plx_unit_span as_run(plx_unit_span span) {
    bool is_run = span.list[span.count - 1] - span.list[0] + 1 == span.count;
    return is_run ? (plx_unit_span){.first = span.list[0], .count = span.count} : span;
}

static int by_number(const void *a, const void *b) {
    return (*(const plx_unit *)a > *(const plx_unit *)b) -
           (*(const plx_unit *)a < *(const plx_unit *)b);
}

/* New weights lie within 1 of 0, or nearer where there are many sources. */
static plx_status wire_missing(editor *e, plx_unit_span sources, plx_unit_span targets,
                               bool *exists) {
    size_t n_old = 0, n_links = plx_net_link_count(e->net);
    for (size_t i = 0; i < n_links; i++) {
        plx_link_info link = {.struct_size = sizeof link};
        TRY(plx_net_get_link(e->net, e->s->links[i], &link, e->err));
        const plx_unit *target =
            bsearch(&link.target, targets.list, targets.count, sizeof *target, by_number);
        if (!target || !(e->marks[link.source] & SOURCE)) continue;
        exists[(e->marks[link.source] >> RANK_SHIFT) * targets.count + (target - targets.list)] = 1;
        n_old++;
    }
    plx_wiring wiring = {.struct_size = sizeof wiring,
                         .sources = as_run(sources),
                         .targets = as_run(targets),
                         .spread = fmin(1, sqrt(3 / (double)sources.count)),
                         .self_links = sources.count == 1 && targets.count == 1,
                         .seed = ((uint64_t)e->n_units << 32) + n_links};
    if (!n_old) return plx_net_wire(e->net, &wiring, e->err);
    for (size_t i = 0; i < sources.count * targets.count; i++, wiring.seed++) {
        wiring.sources = (plx_unit_span){.first = sources.list[i / targets.count], .count = 1};
        wiring.targets = (plx_unit_span){.first = targets.list[i % targets.count], .count = 1};
        if (!exists[i] && wiring.sources.first != wiring.targets.first)
            TRY(plx_net_wire(e->net, &wiring, e->err));
    }
    return PLX_OK;
}

static plx_status add_links(editor *e) {
    TRY(mark(e, "sources", SOURCE));
    TRY(mark(e, "targets", TARGET));
    plx_unit *lists = e->marks + e->n_units;
    plx_unit_span sources = span_of(e, SOURCE, lists),
                  targets = span_of(e, TARGET, lists + e->n_units);
    size_t count = sources.count * targets.count;
    if (!count) return PLX_OK;
    if (count + plx_net_link_count(e->net) > MAX_DRAWN_LINKS)
        return refuse(e->err, "the editor takes at most %d links", MAX_DRAWN_LINKS);
    bool *exists = calloc(count, sizeof *exists);
    plx_status status = exists ? wire_missing(e, sources, targets, exists) : out_of_memory(e->err);
    free(exists);
    return status;
}

static plx_status change_link(editor *e, plx_link link) {
    const json_t *source = json_object_get(e->step, "source"),
                 *target = json_object_get(e->step, "target");
    plx_link_info info = {.struct_size = sizeof info};
    TRY(plx_net_get_link(e->net, link, &info, e->err));
    float weight = (float)info.weight;
    TRY(read_float(e, e->step, "weight", &weight));
    info.weight = weight;
    if (json_object_get(e->step, "frozen")) info.frozen = flag_in(e->step, "frozen");
    if (!source && !target && !flag_in(e->step, "reverse")) {
        TRY(plx_net_set_weight(e->net, link, weight, e->err));
        return plx_net_freeze_link(e->net, link, info.frozen, e->err);
    }
    plx_unit old_target = info.target;
    if (flag_in(e->step, "reverse")) info.target = info.source, info.source = old_target;
    if (source) TRY(unit_at(e, source, &info.source));
    if (target) TRY(unit_at(e, target, &info.target));
    if (info.target != old_target) info.site = 0;
    TRY(copy_link(e->net, e->net, &info, e->err));
    return plx_net_remove_link(e->net, link, e->err);
}

static plx_status remove_link(editor *e, plx_link link) {
    return plx_net_remove_link(e->net, link, e->err);
}

static plx_status each_link(editor *e, plx_status (*change)(editor *, plx_link)) {
    const json_t *list = json_object_get(e->step, "links");
    size_t n_links = plx_net_link_count(e->net), index;
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!read_index(json_array_get(list, i), n_links, &index))
            return refuse(e->err, "there is no such link");
        TRY(change(e, e->s->links[index]));
    }
    return PLX_OK;
}

static plx_status set_links(editor *e) { return each_link(e, change_link); }
static plx_status remove_links(editor *e) { return each_link(e, remove_link); }

static plx_status set_update(editor *e) {
    return plx_net_set_attribute(e->net, "update", text_in(e->step, "update"), e->err);
}

static plx_status take_step(session *s, const json_t *step, plx_error *err) {
    static const struct step {
        const char *name;
        plx_status (*take)(editor *e);
    } steps[] = {
        {"add-units", add_units},       {"set-units", set_units},   {"remove-units", remove_units},
        {"copy-units", copy_units},     {"add-links", add_links},   {"set-links", set_links},
        {"remove-links", remove_links}, {"set-update", set_update}, {0}};
    const struct step *row = steps;
    const char *name = text_in(step, "do");
    while (name && row->name && strcmp(name, row->name) != 0) row++;
    if (!name || !row->name) return refuse(err, "there is no such edit");
    s->revision++;
    TRY(list_links(s, err));
    plx_net *net = plx_model_net(s->model);
    editor e = {s, net, step, err, plx_net_unit_count(net), NULL};
    if (!(e.marks = calloc(3 * e.n_units + 1, sizeof *e.marks))) return out_of_memory(err);
    plx_status status = row->take(&e);
    free(e.marks);
    return status;
}

plx_status op_edit(session *s, call *c) {
    const json_t *steps = json_object_get(c->request, "steps");
    const char *seen = text_in(c->request, "shape");
    char shape[64];
    TRY(need_model(s, &c->err));
    describe_shape(s, shape);
    if (seen && strcmp(seen, shape) != 0)
        return refuse(&c->err, "the network has changed since it was drawn; try again");
    const plx_net *net = plx_model_net(s->model);
    size_t n_inputs = plx_net_input_count(net), n_outputs = plx_net_output_count(net);
    for (size_t i = 0; i < json_array_size(steps); i++)
        TRY(take_step(s, json_array_get(steps, i), &c->err));
    mark_edited(s);
    if (!is_plain_net(s->model)) { /* other kinds depend on their wiring, and check it here */
        path trial = path_in(s, "trial.plx");
        return plx_model_save(s->model, trial.text, &c->err);
    }
    if (n_inputs == plx_net_input_count(net) && n_outputs == plx_net_output_count(net))
        return PLX_OK;
    if (plx_model_describe(s->model)->progress->epoch)
        notify(s, "note", "The inputs or outputs changed, so the count of epochs starts anew.");
    put(s->setup, "origin", json_string("edited"));
    return rewrap_model(s, &c->err);
}
