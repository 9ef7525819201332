/* A net as plain R data, which saveRDS can store: vectors over its units, and over its links. Units
 * count from 1. An ART net is laid out from its `art` sizes, and takes only the values. */
#include "glue.h"
#include "script/names.h"

static const char *text_at(SEXP description, const char *name, R_xlen_t unit) {
    return Rf_translateCharUTF8(STRING_ELT(element(description, name), unit));
}

static void add_units(plx_net *net, SEXP description) {
    const int *roles = INTEGER(element(description, "role"));
    const int *frozen = LOGICAL(element(description, "frozen"));
    const int *x = INTEGER(element(description, "x")), *y = INTEGER(element(description, "y"));
    const double *biases = REAL(element(description, "bias"));
    const double *activations = REAL(element(description, "act"));
    plx_error err;
    for (R_xlen_t u = 0, count = Rf_xlength(element(description, "role")); u < count; u++) {
        const char *name = text_at(description, "name", u);
        plx_unit_spec spec = {.struct_size = sizeof spec,
                              .role = (plx_role)roles[u],
                              .frozen = frozen[u],
                              .activation = text_at(description, "activation", u),
                              .name = *name ? name : NULL,
                              .bias = (float)biases[u],
                              .initial = (float)activations[u],
                              .x = x[u],
                              .y = y[u]};
        check(plx_net_add_units(net, 1, &spec, NULL, &err), &err);
    }
}

static void add_links(plx_net *net, SEXP description) {
    const int *sources = INTEGER(element(description, "source"));
    const int *targets = INTEGER(element(description, "target"));
    SEXP weights = element(description, "weight");
    const double *values = REAL(weights);
    plx_error err;
    for (R_xlen_t i = 0, count = Rf_xlength(weights); i < count; i++)
        check(plx_net_add_link(net, (plx_unit)sources[i] - 1, (plx_unit)targets[i] - 1, 0,
                               (float)values[i], NULL, &err),
              &err);
}

static void set_values(plx_net *net, SEXP biases, SEXP weights) {
    plx_unit_spec spec = {.struct_size = sizeof spec};
    plx_link link = 0;
    for (plx_unit u = 0; u < Rf_xlength(biases) && !plx_net_get_unit(net, u, &spec, NULL); u++) {
        spec.bias = (float)REAL(biases)[u];
        plx_net_set_unit(net, u, &spec, NULL);
    }
    for (R_xlen_t i = 0; i < Rf_xlength(weights) && (link = plx_net_next_link(net, link)); i++)
        plx_net_set_weight(net, link, (float)REAL(weights)[i], NULL);
}

void build_net(plx_net **net, SEXP description) {
    SEXP art = element(description, "art");
    plx_error err;
    if (Rf_isNull(art)) {
        check(plx_net_create(net, &err), &err);
        add_units(*net, description);
        add_links(*net, description);
        return;
    }
    size_t sizes[4] = {0};
    for (R_xlen_t i = 0; i < Rf_xlength(art) && i < 4; i++) sizes[i] = (size_t)INTEGER(art)[i];
    check(plx_net_create_art(net, text_in(description, "family"), sizes, &err), &err);
    set_values(*net, element(description, "bias"), element(description, "weight"));
}

static const char *snns_name(plx_table table, const char *name) {
    const plx_entry *entry = find_entry(table, name);
    return entry && entry->snns_name ? entry->snns_name : name;
}

SEXP describe_net(const plx_net *net, const float *activations) {
    enum { ROLE, FROZEN, X, Y, BIAS, ACT, NAME, ACTIVATION, OUTPUT, SOURCE, TARGET, WEIGHT };
    static const char *names[] = {"role", "frozen",     "x",      "y",      "bias",   "act",
                                  "name", "activation", "output", "source", "target", "weight",
                                  ""};
    static const SEXPTYPE types[] = {INTSXP, LGLSXP, INTSXP, INTSXP, REALSXP, REALSXP,
                                     STRSXP, STRSXP, STRSXP, INTSXP, INTSXP,  REALSXP};
    SEXP result = PROTECT(Rf_mkNamed(VECSXP, names)), part[WEIGHT + 1];
    for (int i = 0; i <= WEIGHT; i++)
        part[i] = add_vector(result, i, types[i],
                             i < SOURCE ? plx_net_unit_count(net) : plx_net_link_count(net));
    plx_unit_spec unit = {.struct_size = sizeof unit};
    for (plx_unit u = 0; plx_net_get_unit(net, u, &unit, NULL) == PLX_OK; u++) {
        INTEGER(part[ROLE])[u] = (int)unit.role;
        LOGICAL(part[FROZEN])[u] = unit.frozen;
        INTEGER(part[X])[u] = unit.x;
        INTEGER(part[Y])[u] = unit.y;
        REAL(part[BIAS])[u] = unit.bias;
        REAL(part[ACT])[u] = activations ? activations[u] : unit.initial;
        SET_STRING_ELT(part[NAME], u, utf8(unit.name ? unit.name : ""));
        SET_STRING_ELT(part[ACTIVATION], u, utf8(snns_name(PLX_ACTIVATIONS, unit.activation)));
        SET_STRING_ELT(part[OUTPUT], u, utf8(snns_name(PLX_OUTPUT_FUNCTIONS, unit.output)));
    }
    int *sources = INTEGER(part[SOURCE]), *targets = INTEGER(part[TARGET]);
    double *weights = REAL(part[WEIGHT]);
    plx_link_info info = {.struct_size = sizeof info};
    for (plx_link link = 0; (link = plx_net_next_link(net, link));) {
        plx_net_get_link(net, link, &info, NULL);
        *sources++ = (int)info.source + 1;
        *targets++ = (int)info.target + 1;
        *weights++ = info.weight;
    }
    UNPROTECT(1);
    return result;
}
