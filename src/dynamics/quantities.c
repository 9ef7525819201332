/* Reading and writing the state. */
#include <inttypes.h>

#include "dynamics/simulation.h"

plx_status plx_simulation_check_record(const plx_simulation *sim, plx_record record, uint64_t which,
                                       plx_error *err) {
    plx_site_info site = {.struct_size = sizeof site};
    plx_link_info link = {.struct_size = sizeof link};
    if (record == PLX_ON_LINK) return plx_net_get_link(sim->net, which, &link, err);
    if ((unsigned)record > PLX_ON_LINK || which > UINT32_MAX)
        return plx_fail(err, PLX_ERR_ARGUMENT, "there is no such record as %" PRIu64, which);
    if (record == PLX_ON_SITE) return plx_net_get_site(sim->net, (plx_site)which, &site, err);
    return plx_net_check_unit(sim->net, (plx_unit)which, err);
}

static plx_status check(plx_simulation *sim, plx_quantity quantity, uint64_t first, size_t count,
                        plx_error *err) {
    PLX_TRY(plx_simulation_follow(sim, err));
    if ((unsigned)quantity > PLX_LINK_DATA)
        return plx_fail(err, PLX_ERR_ARGUMENT, "%d is not a quantity", (int)quantity);
    plx_record record = quantity == PLX_LINK_DATA   ? PLX_ON_LINK
                        : quantity == PLX_SITE_DATA ? PLX_ON_SITE
                                                    : PLX_ON_UNIT;
    if (record == PLX_ON_UNIT && first <= sim->n_units && count <= sim->n_units - first)
        return PLX_OK;
    for (size_t i = 0; i < count; i++)
        PLX_TRY(plx_simulation_check_record(sim, record, first + i, err));
    return PLX_OK;
}

static float *place_of(const plx_simulation *sim, plx_quantity quantity, uint64_t which) {
    if (quantity == PLX_LINK_DATA) return plx_param(&sim->link_data, (plx_address)(which - 1));
    return (quantity == PLX_SITE_DATA ? sim->site_data.at : plx_unit_values(sim, quantity)) + which;
}

plx_status plx_simulation_read(plx_simulation *sim, plx_quantity quantity, uint64_t first,
                               size_t count, float *values, plx_error *err) {
    PLX_TRY(check(sim, quantity, first, count, err));
    bool exists = quantity != PLX_LINK_DATA || sim->links_have_extras;
    for (size_t i = 0; i < count; i++) values[i] = exists ? *place_of(sim, quantity, first + i) : 0;
    return PLX_OK;
}

plx_status plx_simulation_write(plx_simulation *sim, plx_quantity quantity, uint64_t first,
                                size_t count, const float *values, plx_error *err) {
    PLX_TRY(check(sim, quantity, first, count, err));
    if (quantity == PLX_LINK_DATA) PLX_TRY(plx_simulation_need_link_extras(sim, err));
    for (size_t i = 0; i < count; i++) {
        uint64_t at = first + i;
        *place_of(sim, quantity, at) = values[i];
        bool drives = quantity == PLX_UNIT_INPUT && sim->net->units[at].role == PLX_INPUT &&
                      *place_of(sim, PLX_UNIT_CLAMPED, at) == 0;
        if (quantity != PLX_UNIT_POTENTIAL && !drives) continue;
        *place_of(sim, PLX_UNIT_POTENTIAL, at) = values[i];
        *place_of(sim, PLX_UNIT_OUTPUT, at) =
            plx_output_apply(sim->net->units[at].output, values[i]);
    }
    return PLX_OK;
}
