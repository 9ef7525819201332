#include "graph/interpreter.h"

#include "core/error.h"
#include "graph/gather.h"
#include "math/activations.h"
#include "math/dynamics.h"

#define NAMED(title, snns, text)                                                                   \
    { .name = (title), .snns_name = (snns), .help = (text) }

static const plx_entry updates[] = {
    [PLX_UPDATE_TOPOLOGICAL] =
        NAMED("topological", "Topological_Order", "each unit after its sources"),
    [PLX_UPDATE_SERIAL] = NAMED("serial", "Serial_Order", "each unit in turn, by rising number"),
    [PLX_UPDATE_SYNCHRONOUS] =
        NAMED("synchronous", "Synchonous_Order", "all units at once, from the old outputs"),
    [PLX_UPDATE_RANDOM] =
        NAMED("random", "Random_Order", "as many random draws as there are units"),
    [PLX_UPDATE_PERMUTATION] =
        NAMED("permutation", "Random_Permutation", "each unit in turn, in one random order"),
    [PLX_UPDATE_CONTEXT] =
        NAMED("context", "JE_Order",
              "a feed-forward pass, then all context (frozen hidden) units at once"),
    [PLX_UPDATE_FREE_RUNNING] =
        NAMED("free-running", "JE_Special", "the same, with the last outputs as the newest inputs"),
    [PLX_UPDATE_BPTT] =
        NAMED("bptt", "BPTT_Order", "all units at once, from the new inputs and the old outputs"),
    [PLX_UPDATE_TIME_DELAY] =
        NAMED("time-delay", "TimeDelay_Order",
              "a feed-forward pass; delay- units share the first step's weights"),
    [PLX_UPDATE_CASCADE] = NAMED("cascade", "CC_Order", "a feed-forward pass"),
    [PLX_UPDATE_AUTO] = NAMED("auto-associator", "Auto_Synchronous", "many synchronous steps"),
    [PLX_UPDATE_HOPFIELD] = NAMED("hopfield", "Hopfield_Synchronous",
                                  "the other units at once, then the inputs at once"),
    [PLX_UPDATE_FIXED_ACTIVITY] = NAMED("fixed-activity", "Hopfield_Fixed_Act",
                                        "1 for the units with the largest sums, else 0"),
    [PLX_UPDATE_BAM] = NAMED("bam", "BAM_Order", "both layers at once; the outputs lag a step"),
};

const plx_entry *plx_update_entry(size_t index) {
    return index < PLX_COUNT_OF(updates) ? &updates[index] : NULL;
}

plx_update plx_update_of(const plx_net *net) {
    const char *name = plx_net_attribute(net, "update");
    size_t row;
    return name && plx_entry_find(plx_update_entry, "", name, &row, NULL) == PLX_OK
               ? plx_update_meaning(row)
               : PLX_UPDATE_TOPOLOGICAL;
}

plx_status plx_check_feed_forward(const plx_net *net, const char *what, plx_error *err) {
    const char *name = plx_net_attribute(net, "update");
    size_t update;
    if (!name || (plx_entry_find(plx_update_entry, "", name, &update, NULL) == PLX_OK &&
                  plx_update_meaning(update) == PLX_UPDATE_TOPOLOGICAL))
        return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "the net is updated by %.80s, but %s has only a feed-forward pass", name, what);
}

static bool has_contexts(plx_update update) {
    return update == PLX_UPDATE_CONTEXT || update == PLX_UPDATE_FREE_RUNNING;
}

static plx_status choose_order(plx_interpreter *it, plx_error *err) {
    PLX_TRY(plx_fan_in_share(&it->links, err));
    if (it->update == PLX_UPDATE_FREE_RUNNING && it->net->n_inputs < it->net->n_outputs)
        return plx_fail(err, PLX_ERR_GRAPH,
                        "a net that runs on its own outputs needs at least as many inputs");
    if (has_contexts(it->update))
        return plx_sort_around_contexts(&it->links, it->order, &it->n_ordered, err);
    if (it->update == PLX_UPDATE_TOPOLOGICAL)
        return plx_sort_units(&it->links, it->order, &it->n_ordered, err);
    for (plx_unit u = 0; u < it->n_units; u++) {
        if (plx_is_normalised(&it->net->units[u]))
            return plx_fail(err, PLX_ERR_UNSUPPORTED,
                            "normalised layers need the topological or the context update order");
        PLX_TRY(plx_check_functions(it->net, u,
                                    !plx_is_input(&it->net->units[u]) ||
                                        it->update == PLX_UPDATE_HOPFIELD ||
                                        it->update == PLX_UPDATE_FIXED_ACTIVITY,
                                    err));
        it->order[it->n_ordered++] = u;
    }
    if (it->update == PLX_UPDATE_PERMUTATION)
        plx_random_shuffle(&it->random, it->order, it->n_ordered);
    return PLX_OK;
}

static bool allocate(plx_interpreter *it) {
    it->order = plx_arena_alloc(&it->arena, it->n_units, sizeof *it->order);
    it->activations = plx_arena_alloc(&it->arena, it->n_units, sizeof(float));
    it->outputs = plx_arena_alloc(&it->arena, it->n_units, sizeof(float));
    it->derivatives = plx_arena_alloc(&it->arena, it->n_units, sizeof(float));
    it->sums = plx_arena_alloc(&it->arena, it->n_units, sizeof(float));
    it->identities = plx_arena_alloc(&it->arena, it->n_units, sizeof *it->identities);
    for (size_t u = 0; it->identities && u < it->n_units; u++)
        it->identities[u] = it->net->units[u].bias;
    it->link_sites = plx_arena_alloc(&it->arena, it->links.widest, sizeof *it->link_sites);
    it->link_weights = plx_arena_alloc(&it->arena, it->links.widest, sizeof(float));
    it->link_outputs = plx_arena_alloc(&it->arena, it->links.widest, sizeof(float));
    it->head_room = plx_arena_alloc(&it->arena, 3 * it->net->n_outputs, sizeof(float));
    it->skipped = plx_arena_alloc(&it->arena, it->net->n_outputs, sizeof(bool));
    return plx_head_build(&it->head, it->net, &it->arena) && !it->arena.failed;
}

plx_status plx_interpreter_init(plx_interpreter *it, const plx_net *net, plx_update update,
                                uint64_t seed, plx_error *err) {
    *it = (plx_interpreter){.net = net,
                            .n_units = net->n_units,
                            .update = update,
                            .random = plx_random_start(seed, PLX_DRAW_UPDATES, 0)};
    PLX_TRY(plx_fan_in_build(&it->links, net, err));
    plx_status st = allocate(it) ? choose_order(it, err) : plx_fail_memory(err);
    if (st == PLX_OK)
        plx_interpreter_set_state(it, NULL, NULL);
    else
        plx_interpreter_free(it);
    return st;
}

void plx_interpreter_free(plx_interpreter *it) {
    plx_fan_in_free(&it->links);
    plx_arena_free(&it->arena);
}

static void emit(plx_interpreter *it, plx_unit u) {
    it->outputs[u] = plx_output_apply(it->net->units[u].output, it->activations[u]);
}

void plx_interpreter_set_state(plx_interpreter *it, const float *activations,
                               const float *outputs) {
    for (plx_unit u = 0; u < it->n_units; u++) {
        it->activations[u] = activations ? activations[u] : it->net->units[u].initial;
        emit(it, u);
        if (outputs) it->outputs[u] = outputs[u];
    }
}

/* Identities rise with the units' numbers. */
void plx_interpreter_inherit(plx_interpreter *it, const plx_interpreter *old) {
    for (size_t u = 0, from = 0; u < it->n_units; u++) {
        while (from < old->n_units && old->identities[from] < it->identities[u]) from++;
        if (from == old->n_units || old->identities[from] != it->identities[u]) continue;
        it->activations[u] = old->activations[from];
        it->outputs[u] = old->outputs[from];
    }
}

/* exp(-sum of ((o - centre) / radius)^2) */
static float window(const plx_interpreter *it, size_t n_links) {
    float distance = 0;
    for (size_t i = 0; i < n_links; i++) {
        plx_window shape = plx_net_window(it->net, it->links.list[i].address);
        if (shape.radius > 0)
            distance += powf((it->link_outputs[i] - shape.centre) / shape.radius, 2);
    }
    return expf(-distance);
}

void plx_interpreter_activate(plx_interpreter *it, plx_unit u) {
    const plx_unit_record *unit = &it->net->units[u];
    size_t n_links = plx_fan_in_list(&it->links, u);
    for (size_t i = 0; i < n_links; i++) {
        const plx_in_link *link = &it->links.list[i];
        it->link_sites[i] = link->site;
        it->link_weights[i] = *plx_param(&it->net->weights, link->address);
        it->link_outputs[i] = it->outputs[link->source];
    }
    const plx_activation *function = plx_activation_at(unit->activation);
    plx_inflow inflow = {n_links, it->link_sites, it->link_weights, it->link_outputs};
    float s = plx_gather_links(it->net, u, inflow);
    float b = *plx_param(&it->net->weights, it->net->units[plx_lender(&it->links, u)].bias);
    float old = it->activations[u];
    float a = plx_act_apply(function->act, s, b, &it->derivatives[u]);
    if (function->extra == PLX_EXTRA_WINDOW) {
        a *= window(it, n_links);
        it->derivatives[u] *= window(it, n_links);
    }
    plx_memory memory = plx_memory_of(function->extra);
    if (memory) a = plx_remember(memory, s, b, old, it->outputs[u]);
    it->sums[u] = s + b;
    it->activations[u] = a;
}

static void activate(plx_interpreter *it, plx_unit u) {
    if (!plx_is_input(&it->net->units[u])) plx_interpreter_activate(it, u);
}

static void update_unit(plx_interpreter *it, plx_unit u) {
    activate(it, u);
    emit(it, u);
}

static void normalise(plx_interpreter *it, const plx_head_output *group) {
    float most = -INFINITY, total = 0;
    for (size_t k = 0; k < group->group_size; k++) most = fmaxf(most, it->sums[group[k].unit]);
    for (size_t k = 0; k < group->group_size; k++) total += expf(it->sums[group[k].unit] - most);
    for (size_t k = 0; k < group->group_size; k++) {
        it->activations[group[k].unit] = expf(it->sums[group[k].unit] - most) / total;
        emit(it, group[k].unit);
    }
}

/* Once the last of its units has its x. Each keeps the layer's factor in place of a slope. */
static void finish_layer(plx_interpreter *it, plx_unit last) {
    plx_unit first = plx_layer_start(it->net, last);
    plx_extra extra = plx_activation_at(it->net->units[last].activation)->extra;
    float factor = plx_layer_apply(plx_layer_of(extra), it->activations + first, last + 1 - first);
    for (plx_unit u = first; u <= last; u++) {
        it->derivatives[u] = factor;
        emit(it, u);
    }
}

static void update_at_once(plx_interpreter *it, bool (*which)(const plx_unit_record *)) {
    for (plx_unit u = 0; u < it->n_units; u++)
        if (which(&it->net->units[u])) activate(it, u);
    for (plx_unit u = 0; u < it->n_units; u++)
        if (which(&it->net->units[u])) emit(it, u);
}

/* The inputs lose their first K values, and the K outputs are appended. */
static void feed_back(plx_interpreter *it) {
    const plx_unit_record *units = it->net->units;
    plx_unit ahead = 0;
    for (size_t skipped = 0; skipped < it->head.count; ahead++)
        skipped += plx_is_input(&units[ahead]);
    for (plx_unit u = 0, k = 0; u < it->n_units; u++) {
        if (!plx_is_input(&units[u])) continue;
        while (ahead < it->n_units && !plx_is_input(&units[ahead])) ahead++;
        it->activations[u] =
            it->outputs[ahead < it->n_units ? ahead++ : it->head.outputs[k++].unit];
        emit(it, u);
    }
}

void plx_interpreter_step(plx_interpreter *it, const float *inputs, float *outputs) {
    bool forgets = it->update == PLX_UPDATE_BPTT && plx_is_blank(inputs, it->net->n_inputs, 1e-4f);
    if (it->update == PLX_UPDATE_FREE_RUNNING) feed_back(it);
    for (plx_unit u = 0; u < it->n_units && it->update != PLX_UPDATE_FREE_RUNNING; u++) {
        if (forgets && plx_is_computed(&it->net->units[u])) it->activations[u] = it->outputs[u] = 0;
        if (!plx_is_input(&it->net->units[u])) continue;
        it->activations[u] = *inputs++;
        if (it->update == PLX_UPDATE_TOPOLOGICAL || it->update == PLX_UPDATE_CONTEXT ||
            it->update == PLX_UPDATE_BPTT)
            emit(it, u);
    }
    if (it->update >= PLX_UPDATE_AUTO) {
        plx_interpreter_associate(it);
    } else if (it->update == PLX_UPDATE_BPTT) {
        update_at_once(it, plx_is_computed);
    } else if (it->update == PLX_UPDATE_SYNCHRONOUS) {
        for (plx_unit u = 0; u < it->n_units; u++) activate(it, u);
        for (plx_unit u = 0; u < it->n_units; u++) emit(it, u);
    } else if (it->update == PLX_UPDATE_RANDOM) {
        for (size_t i = 0; i < it->n_units; i++)
            update_unit(it, plx_random_below(&it->random, (uint32_t)it->n_units));
    } else {
        for (size_t i = 0; i < it->n_ordered; i++) {
            update_unit(it, it->order[i]);
            if (plx_ends_layer(it->net, it->order[i])) finish_layer(it, it->order[i]);
        }
    }
    for (size_t k = 0; k < it->head.count; k++) {
        normalise(it, &it->head.outputs[k]);
        outputs[k] = it->outputs[it->head.outputs[k].unit];
    }
    if (has_contexts(it->update)) update_at_once(it, plx_is_context);
}
