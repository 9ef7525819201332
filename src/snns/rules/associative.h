/* What storing.c and associator.c share. */
#ifndef PLX_SNNS_RULES_ASSOCIATIVE_H
#define PLX_SNNS_RULES_ASSOCIATIVE_H

#include "core/error.h"
#include "core/options.h"
#include "graph/net.h"
#include "plexa/snns.h"

static inline plx_link_info plx_link_at(const plx_net *net, plx_link link) {
    plx_link_info info = {.struct_size = sizeof info};
    plx_net_get_link(net, link, &info, NULL);
    return info;
}

static inline plx_status plx_read_rows_for(plx_patterns_spec *rows, const plx_patterns_spec *given,
                                           const plx_net *net, bool with_targets, plx_error *err) {
    PLX_TRY(plx_options_read(rows, given, err));
    if (rows->inputs && !rows->sparse && rows->n_inputs == net->n_inputs &&
        (!with_targets ||
         (rows->n_outputs == net->n_outputs && (rows->targets || !rows->n_outputs))))
        return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT,
                    "the rows must be arrays that fit the net's %zu inputs and %zu outputs",
                    net->n_inputs, net->n_outputs);
}

#endif
