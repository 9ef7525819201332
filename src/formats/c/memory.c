/* Nets with a memory as C. A recurrent net is written as a feed-forward one, whose further inputs
 * are the state and whose further outputs are the next state. */
#include "core/error.h"
#include "formats/c/source.h"
#include "graph/interpreter.h"
#include "math/transfers.h"
#include "models/series/series.h"

typedef struct flattening {
    const plx_net *net;
    plx_net *flat;
    plx_fan_in links;
    bool (*is_carried)(const plx_unit_record *unit);
    plx_unit *now, *read; /* by unit: its copy, and what its readers read */
    plx_error *err;
} flattening;

static plx_status copy_unit(const flattening *self, plx_unit u, plx_role role, plx_unit *copy) {
    plx_unit_spec spec = {.struct_size = sizeof spec};
    PLX_TRY(plx_net_get_unit(self->net, u, &spec, self->err));
    if (self->net->units[u].first_site)
        return plx_fail(self->err, PLX_ERR_UNSUPPORTED,
                        "a recurrent net with sites cannot be written as C");
    spec.role = role;
    return plx_net_add_units(self->flat, 1, &spec, copy, self->err);
}

static plx_status copy_links(flattening *self, plx_unit u, plx_unit copy) {
    for (size_t i = 0, count = plx_fan_in_list(&self->links, u); i < count; i++) {
        const plx_in_link *link = &self->links.list[i];
        PLX_TRY(plx_net_add_link(self->flat, self->read[link->source], copy, 0,
                                 *plx_param(&self->net->weights, link->address), NULL, self->err));
    }
    return PLX_OK;
}

static plx_status add_units(flattening *self, plx_c_memory *memory) {
    const plx_unit_record *units = self->net->units;
    for (plx_unit u = 0; u < self->net->n_units; u++)
        if (!(memory->by_contexts && plx_is_context(&units[u]))) {
            PLX_TRY(copy_unit(self, u, units[u].role, &self->now[u]));
            self->read[u] = self->now[u];
        }
    plx_unit_spec state = {.struct_size = sizeof state, .role = PLX_INPUT};
    for (plx_unit u = 0; u < self->net->n_units; u++)
        if (self->is_carried(&units[u]) && !plx_is_softmax(&units[u])) {
            state.initial = plx_output_apply(units[u].output, units[u].initial);
            PLX_TRY(plx_net_add_units(self->flat, 1, &state, &self->read[u], self->err));
            memory->size++;
        }
    return PLX_OK;
}

static plx_status flatten(flattening *self, plx_c_memory *memory) {
    const plx_unit_record *units = self->net->units;
    plx_unit_spec copy = {.struct_size = sizeof copy, .role = PLX_OUTPUT, .activation = "sum"};
    self->now = plx_arena_alloc(&self->links.arena, self->net->n_units, sizeof(plx_unit));
    self->read = plx_arena_alloc(&self->links.arena, self->net->n_units, sizeof(plx_unit));
    if (self->links.arena.failed) return plx_fail_memory(self->err);
    PLX_TRY(add_units(self, memory));
    for (plx_unit u = 0, next; u < self->net->n_units; u++) {
        if (memory->by_contexts && plx_is_context(&units[u])) {
            PLX_TRY(copy_unit(self, u, PLX_OUTPUT, &next));
            PLX_TRY(copy_links(self, u, next));
            continue;
        }
        PLX_TRY(copy_links(self, u, self->now[u]));
        if (self->read[u] == self->now[u]) continue;
        PLX_TRY(plx_net_add_units(self->flat, 1, &copy, &next, self->err));
        PLX_TRY(plx_net_add_link(self->flat, self->now[u], next, 0, 1, NULL, self->err));
    }
    return PLX_OK;
}

plx_status plx_c_memory_open(plx_c_memory *memory, const plx_model *model, plx_error *err) {
    plx_update order = plx_update_of(model->net);
    *memory = (plx_c_memory){.model = model, .by_contexts = order == PLX_UPDATE_CONTEXT};
    if (plx_is_time_delay(model)) memory->size = model->net->n_inputs;
    if (plx_is_time_delay(model) || (order != PLX_UPDATE_CONTEXT && order != PLX_UPDATE_BPTT))
        return PLX_OK;
    flattening self = {.net = model->net,
                       .is_carried = memory->by_contexts ? plx_is_context : plx_is_computed,
                       .err = err};
    PLX_TRY(plx_net_create(&memory->flat, err));
    self.flat = memory->flat;
    plx_status st = plx_fan_in_build(&self.links, model->net, err);
    if (st == PLX_OK) st = flatten(&self, memory);
    plx_fan_in_free(&self.links);
    return st;
}

static void write_window(FILE *out, const plx_c_memory *memory) {
    size_t width = memory->model->pipeline->n_inputs, kept = memory->size - width;
    fprintf(out,
            "    for (long i = 0; i < %zu; i++)\n"
            "        memory[i] = has_started && i < %zu ? memory[i + %zu] : inputs[i %% %zu];\n"
            "    plx_run(memory, outputs);\n",
            memory->size, kept, width, width);
}

static void write_recurrence(FILE *out, const plx_c_memory *memory) {
    const plx_net *net = memory->model->net, *flat = memory->flat;
    plx_c_list list = plx_c_list_open(out, "    static const float first[]");
    for (size_t u = 0, seen = 0; u < flat->n_units; u++)
        if (plx_is_input(&flat->units[u]) && seen++ >= net->n_inputs)
            fputs(plx_c_float(flat->units[u].initial).text, plx_c_item(&list));
    plx_c_list_close(&list);
    fprintf(
        out,
        "    float given[%zu], made[%zu];\n"
        "    for (long i = 0; i < %zu; i++) given[i] = inputs[i];\n"
        "    for (long i = 0; i < %zu; i++) given[%zu + i] = has_started ? memory[i] : first[i];\n",
        flat->n_inputs, flat->n_outputs, net->n_inputs, memory->size, net->n_inputs);
    if (!memory->by_contexts && !memory->model->kind->serial)
        fprintf(out,
                "    int is_blank = 1; /* as in SNNS, inputs of all 0 clear the memory */\n"
                "    for (long i = 0; i < %zu; i++) is_blank &= fabsf(inputs[i]) <= 1e-4f;\n"
                "    for (long i = 0; is_blank && i < %zu; i++) given[%zu + i] = 0.0f;\n",
                net->n_inputs, memory->size, net->n_inputs);
    fprintf(out,
            "    plx_run(given, made);\n"
            "    for (long k = 0; k < %zu; k++) outputs[k] = made[k];\n"
            "    for (long i = 0; i < %zu; i++) memory[i] = made[%zu + i];\n",
            net->n_outputs, memory->size, net->n_outputs);
}

void plx_c_write_step(FILE *out, const plx_c_memory *memory) {
    fputs("\nstatic void plx_step(float *memory, int has_started, const float *inputs, float "
          "*outputs) {\n",
          out);
    (memory->flat ? write_recurrence : write_window)(out, memory);
    fputs("}\n", out);
}
