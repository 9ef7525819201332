/* A net's units as SNNS sees them: kinds, types and the order of their links. */
#include "plexa/snns.h"
#include "snns/files/extras.h"

int plx_snns_unit_kind(const plx_net *net, plx_unit number) {
    if (number >= net->n_units) return 0;
    const plx_unit_record *unit = &net->units[number];
    for (int row = 0; row < PLX_SNNS_N_KINDS; row++)
        if (plx_snns_kinds[row].role == unit->role &&
            (plx_snns_kinds[row].frozen == unit->frozen || unit->role == PLX_CONSTANT))
            return row + 1;
    return 0;
}

/* A bundle lists its links by rising source, so the file's last one would not come last. */
static plx_status unbundle(plx_net *net, plx_fan_in *index, plx_unit unit, plx_error *err) {
    size_t count = plx_snns_list_links(index, unit, false);
    for (size_t i = 0; i < count && !index->list[i].site; i++) {
        plx_in_link old = index->list[i];
        plx_link link;
        PLX_TRY(plx_net_add_link(net, old.source, unit, 0, *plx_param(&net->weights, old.address),
                                 &link, err));
        PLX_TRY(plx_net_freeze_link(net, link, old.frozen, err));
        PLX_TRY(plx_net_remove_link(net, (plx_link)old.address + 1, err));
    }
    return PLX_OK;
}

/* The index stays good for the later units, as only this one's links change. */
static plx_status set_activation(plx_net *net, plx_fan_in *index, plx_unit number,
                                 const char *activation, plx_error *err) {
    plx_unit_spec spec = {.struct_size = sizeof spec};
    PLX_TRY(plx_net_get_unit(net, number, &spec, err));
    spec.activation = activation;
    PLX_TRY(plx_net_set_unit(net, number, &spec, err));
    plx_unit_record *unit = &net->units[number];
    plx_snns_note note = plx_snns_get_note(unit);
    const plx_activation *function = plx_activation_at(unit->activation);
    if (note.falling && function && function->gather == PLX_GATHER_LAST_WEIGHT) {
        PLX_TRY(unbundle(net, index, number, err));
        note.falling = false;
    }
    note.type.end = note.type.at;
    return plx_snns_set_note(unit, &note, err);
}

plx_status plx_snns_set_activation(plx_net *net, int kind, const char *activation, plx_error *err) {
    if (kind < 0 || kind > PLX_SNNS_N_KINDS)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the kind is %d, but must be 1 to %d, or 0 for all",
                        kind, PLX_SNNS_N_KINDS);
    plx_fan_in index;
    plx_status status = plx_fan_in_build(&index, net, err);
    for (plx_unit unit = 0; status == PLX_OK && unit < net->n_units; unit++)
        if (!kind || plx_snns_unit_kind(net, unit) == kind)
            status = set_activation(net, &index, unit, activation, err);
    plx_fan_in_free(&index);
    return status;
}

plx_status plx_snns_visit_links(const plx_net *net, plx_snns_visit_fn visit, void *context,
                                plx_error *err) {
    plx_fan_in index;
    PLX_TRY(plx_fan_in_build(&index, net, err));
    plx_link *links = plx_arena_alloc(&index.arena, index.widest, sizeof *links);
    plx_status status = links ? PLX_OK : plx_fail_memory(err);
    for (plx_unit unit = 0; links && unit < net->n_units; unit++) {
        size_t count = plx_snns_list_links(&index, unit, true);
        for (size_t i = 0; i < count; i++) links[i] = (plx_link)index.list[i].address + 1;
        visit(context, unit, links, count);
    }
    plx_fan_in_free(&index);
    return status;
}
