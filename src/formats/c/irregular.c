/* Units that are more than weighted sums, link by link, as graph/gather.c computes them. */
#include "formats/c/source.h"

typedef struct gathering {
    FILE *out;
    const plx_c_net *self;
    plx_gather how;
    size_t n_links, next, n_terms;
} gathering;

static plx_c_literal weight_of(const gathering *g, size_t link) {
    return plx_c_float(*plx_param(&g->self->net->weights, g->self->links.list[link].address));
}

static unsigned place_of(const gathering *g, size_t link) {
    return g->self->place[g->self->links.list[link].source];
}

static bool has_link(const gathering *g, plx_site site) {
    return g->next < g->n_links && g->self->links.list[g->next].site == site;
}

/* Joins the term t to s. */
static void join(gathering *g) {
    const char *how = g->how == PLX_GATHER_PRODUCT ? "s *= t"
                      : g->how != PLX_GATHER_LEAST ? "s += t"
                      : g->n_terms                 ? "s = fminf(s, t)"
                                                   : "s = t";
    fprintf(g->out, " %s;\n", how);
    g->n_terms++;
}

static void write_direct(gathering *g) {
    for (; has_link(g, 0); g->next++) {
        bool is_distance = g->how == PLX_GATHER_DISTANCE || g->how == PLX_GATHER_RADIAL;
        fprintf(g->out, "        t = v[%u] %c %s;%s", place_of(g, g->next),
                is_distance                  ? '-'
                : g->how == PLX_GATHER_LEAST ? '+'
                                             : '*',
                weight_of(g, g->next).text, is_distance ? " t *= t;" : "");
        join(g);
    }
}

static void write_site(gathering *g, plx_site site, plx_site_function function) {
    static const char *const endings[] = {[PLX_SITE_AT_LEAST_1] = "t >= 1.0f ? 1.0f : 0.0f",
                                          [PLX_SITE_AT_LEAST_2] = "t >= 2.0f ? 1.0f : 0.0f",
                                          [PLX_SITE_AT_MOST_0] = "t <= 0.0f ? 1.0f : 0.0f",
                                          [PLX_SITE_RECIPROCAL] = "t == 0.0f ? 0.0f : 1.0f / t"};
    const char *opening = function == PLX_SITE_MAX                                  ? "fmaxf(t, "
                          : function == PLX_SITE_MIN                                ? "fminf(t, "
                          : function == PLX_SITE_PI || function == PLX_SITE_PRODUCT ? "t * ("
                                                                                    : "t + (";
    if (!has_link(g, site)) fputs("        t = 0.0f;\n", g->out);
    for (size_t first = g->next; has_link(g, site); g->next++)
        fprintf(g->out, "        t = %sv[%u] * %s);\n", g->next == first ? "(" : opening,
                place_of(g, g->next),
                function == PLX_SITE_PI ? "1.0f" : weight_of(g, g->next).text);
    if (endings[function]) fprintf(g->out, "        t = %s;\n", endings[function]);
}

static void write_sites(gathering *g, plx_unit unit) {
    const plx_net *net = g->self->net;
    for (plx_site site = net->units[unit].first_site; site; site = net->sites[site - 1].next) {
        const plx_site_record *record = &net->sites[site - 1];
        write_site(g, site, record->function);
        if (g->how == PLX_GATHER_UNINHIBITED && record->name && !strcmp(record->name, "Inhibit"))
            continue;
        fputs("       ", g->out);
        join(g);
    }
}

static void write_window(const gathering *g) {
    fputs("        float window = 0.0f;\n", g->out);
    for (size_t i = 0; i < g->n_links; i++) {
        plx_window shape = plx_net_window(g->self->net, g->self->links.list[i].address);
        if (shape.radius > 0)
            fprintf(g->out, "        t = (v[%u] - %s) / %s; window -= t * t;\n", place_of(g, i),
                    plx_c_float(shape.centre).text, plx_c_float(shape.radius).text);
    }
    fputs("        window = expf(window);\n", g->out);
}

void plx_c_write_gathering(FILE *out, plx_c_net *self, plx_unit unit) {
    const plx_activation *function = plx_activation_at(self->net->units[unit].activation);
    gathering g = {.out = out,
                   .self = self,
                   .how = function->gather,
                   .n_links = plx_fan_in_list(&self->links, unit)};
    bool is_last = g.how == PLX_GATHER_LAST_WEIGHT;
    fprintf(out, "        float s = %s, t = 0.0f;\n        (void)t;\n",
            is_last && g.n_links          ? weight_of(&g, g.n_links - 1).text
            : g.how == PLX_GATHER_PRODUCT ? "1.0f"
                                          : "0.0f");
    if (!is_last) write_direct(&g);
    if (!is_last && g.how != PLX_GATHER_RADIAL) write_sites(&g, unit);
    if (function->extra == PLX_EXTRA_WINDOW) write_window(&g);
}
