/* ART1 and ARTMAP as SNNS lays them out. */
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "models/prototypes/art.h"
#include "models/prototypes/wiring.h"

/* The groups of a module, then those of the map field; module b follows from B on. */
enum { INP, CMP, REC, DEL, D1, D2, D3, RST, G1, RI, RC, RG, CL, NC, RHO, G2, N_MODULE_GROUPS };
enum { MAP = N_MODULE_GROUPS, M_D1, M_G, M_RB, M_RM, M_RG, M_CL, M_NC, M_RHO, M_QU, M_DRHO, B };

typedef struct link_row {
    int target, source;
    bool is_full;
    float weight;
    const char *site, *site_end, *function; /* a module's letter goes between the name's parts */
} link_row;

// clang-format off
static const char *const groups[B][2] = {
    {"inp", "sum"}, {"cmp", "at-least-2"}, {"rec", "sum"}, {"del", "at-least-2"},
    {"d1", "at-least-1"}, {"d2", "at-least-1"}, {"d3", "at-least-1"}, {"rst", "at-least-1"},
    {"g1", "at-least-2"}, {"ri", "product"}, {"rc", "sum"}, {"rg", "below-0"}, {"cl", "at-least-1"},
    {"nc", "Act_ART1_NC"}, {"rho", "sum"}, {"g2", "at-most-0"},
    {"map", "at-least-2"}, {"d1", "sum"}, {"G", "exactly-1"}, {"rb", "product"}, {"rm", "sum"},
    {"rg", "below-0"}, {"cl", "at-least-2"}, {"nc", "at-least-1"}, {"rho", "sum"},
    {"qu", "product"}, {"drho", "Act_ARTMAP_DRho"}};

#define ONE(to, from, w) {to, from, false, w, NULL, NULL, NULL}
#define ALL(to, from, w) {to, from, true, w, NULL, NULL, NULL}
static const link_row module_links[] = {
    ONE(CMP, INP, 1), ALL(CMP, G1, 1), ONE(REC, RST, -2), ALL(REC, RG, -2), ALL(REC, G2, -2),
    ONE(DEL, REC, 2), ALL(D1, DEL, 1), ALL(D2, D1, 1), ALL(D3, D2, 1),
    {RST, RST, false, 1, "Rst", "_Self", "sum"},
    {RST, DEL, false, 1, "Rst", "_Signal", "at-least-2"},
    {RST, RG, true, 1, "Rst", "_Signal", "at-least-2"},
    {G1, INP, true, 1, "Inp_G1", "", "at-least-1"}, {G1, REC, true, 1, "Rec_G1", "", "at-most-0"},
    {RI, INP, true, 1, "Inp_RI", "", "sum"}, {RI, RHO, true, 1, "Rho_RI", "", "sum"},
    ALL(RC, CMP, 1), ALL(RG, RC, 1), ALL(RG, RI, -1), ALL(CL, D3, 1), ALL(CL, G2, 1),
    ALL(CL, RG, -1), ALL(NC, RST, 1), ALL(RHO, RHO, 1), ALL(G2, INP, 1)};

static const link_row map_links[] = {
    ONE(MAP, B + DEL, 1), ALL(MAP, M_G, 1), ALL(M_D1, B + DEL, 1),
    {M_G, REC, true, 1, "ARTa_G", "", "at-least-1"},
    {M_G, B + REC, true, 1, "ARTb_G", "", "at-least-1"},
    {M_RB, M_D1, true, 1, "B_RB", "", "sum"}, {M_RB, M_RHO, true, 1, "Rho_RB", "", "sum"},
    ALL(M_RM, MAP, 1), ALL(M_RG, M_RM, 1), ALL(M_RG, M_RB, -1), ALL(M_CL, CL, 1),
    ALL(M_CL, B + CL, 1), ALL(M_CL, M_RG, -2), ALL(M_NC, NC, 1), ALL(M_NC, B + NC, 1),
    ALL(M_RHO, M_RHO, 1),
    {M_QU, INP, true, 1, "Inpa_QU", "", "reciprocal"}, {M_QU, CMP, true, 1, "Cmpa_QU", "", "sum"},
    ALL(M_DRHO, M_QU, 1), ALL(M_DRHO, M_RG, 1), ALL(M_DRHO, B + CL, 1), ALL(M_DRHO, RG, -1),
    ALL(M_DRHO, RHO, -1), ALL(M_DRHO, M_DRHO, -1), ALL(RHO, M_DRHO, 1), ONE(B + DEL, MAP, 1)};
// clang-format on

static void add_groups(plx_wiring *w, int from, int to, const char *letter, const plx_art1 *m) {
    for (int g = from; g < to; g++) {
        bool is_per_category = g == REC || g == DEL || g == RST || g == MAP;
        plx_group group = {.activation = groups[g][1],
                           .role = g == INP   ? PLX_INPUT
                                   : g == REC ? PLX_CONSTANT
                                              : PLX_HIDDEN,
                           .is_layer = g <= CMP || is_per_category,
                           .count = g <= CMP          ? m->width
                                    : is_per_category ? m->count
                                                      : 1};
        if (g == NC && *letter)
            group.activation = *letter == 'a' ? "Act_ARTMAP_NCa" : "Act_ARTMAP_NCb";
        snprintf(group.name, sizeof group.name, "%s%s", groups[g][0], letter);
        plx_wiring_add(w, group);
    }
}

static void add_links(plx_wiring *w, const link_row *rows, size_t count, int base,
                      const char *family, const char *letter) {
    for (const link_row *row = rows; row < rows + count; row++) {
        plx_wire *wire = &w->wires[w->n_wires++];
        *wire = (plx_wire){.target = base + row->target,
                           .source = base + row->source,
                           .is_full = row->is_full,
                           .weight = row->weight,
                           .site_function = row->function};
        if (row->site)
            snprintf(wire->site, sizeof wire->site, "%s_Site_%s%s%s", family, row->site, letter,
                     row->site_end);
    }
}

static size_t n_weights(const plx_art1 *m) { return 2 * m->count * m->width; }

/* `weights` has the top-down ones, then the bottom-up ones, each category by category. */
static void add_module(plx_wiring *w, const plx_art1 *m, int base, const char *letter,
                       float *weights) {
    add_groups(w, 0, N_MODULE_GROUPS, letter, m);
    add_links(w, module_links, PLX_COUNT_OF(module_links), base, *letter ? "ArtMap" : "Art1",
              letter);
    w->wires[w->n_wires++] = (plx_wire){
        base + CMP, base + DEL, true, .trained = weights, .by_source = m->width, .by_target = 1};
    w->wires[w->n_wires++] = (plx_wire){base + REC,     base + CMP,
                                        true,           .trained = weights + n_weights(m) / 2,
                                        .by_source = 1, .by_target = m->width};
}

static void describe(plx_wiring *w, const plx_artmap *art, float *weights) {
    *w = (plx_wiring){.title = art->has_map ? "ARTMAP" : "ART1",
                      .update = art->has_map ? "ARTMAP_Stable" : "ART1_Stable"};
    add_module(w, &art->a, 0, art->has_map ? "a" : "", weights);
    if (!art->has_map) return;
    add_groups(w, MAP, B, "", &art->b);
    add_module(w, &art->b, B, "b", weights + n_weights(&art->a));
    add_links(w, map_links, PLX_COUNT_OF(map_links), 0, "ArtMap", "");
    w->wires[w->n_wires++] = (plx_wire){
        MAP, DEL, true, .trained = art->map.at, .by_source = art->b.count, .by_target = 1};
}

static size_t n_units(const plx_art1 *m) { return 2 * m->width + 3 * m->count + 11; }
static size_t first_of_b(const plx_artmap *art) { return n_units(&art->a) + art->b.count + 10; }
static bool has_bit(const uint64_t *set, size_t i) { return set[i / 64] >> i % 64 & 1; }

static bool take_weights(plx_art1 *m, const float *down) {
    const float *up = down + n_weights(m) / 2;
    bool is_proper = true;
    for (size_t j = 0; j < m->count; j++, down += m->width, up += m->width) {
        uint64_t *set = memset(m->sets + j * m->n_words, 0, m->n_words * sizeof *set);
        for (size_t i = 0; i < m->width; i++)
            if (down[i] != 0) set[i / 64] |= (uint64_t)1 << i % 64, m->gains[j] = up[i];
        for (size_t i = 0; i < m->width; i++)
            is_proper &= down[i] == (float)has_bit(set, i) && up[i] == down[i] * m->gains[j];
    }
    return is_proper && (!m->count || m->beta > 0);
}

static void give_weights(const plx_art1 *m, float *down) {
    float *up = down + n_weights(m) / 2;
    for (size_t j = 0; j < m->count; j++)
        for (size_t i = 0; i < m->width; i++, down++)
            *down = has_bit(m->sets + j * m->n_words, i), *up++ = *down * m->gains[j];
}

plx_status plx_artmap_read(plx_artmap *art, const plx_net *net, bool has_map, bool trusts_weights,
                           plx_error *err) {
    const char *title = has_map ? "ARTMAP" : "ART1";
    size_t next = 0, sizes[4] = {0};
    for (int i = 0; i < (has_map ? 4 : 2); i++)
        if (!(sizes[i] = plx_next_run(net, i % 2 ? PLX_CONSTANT : PLX_INPUT, &next)))
            return plx_fail(err, PLX_ERR_GRAPH, "the net is not laid out for %s: it lacks %s units",
                            title, i % 2 ? "special" : "input");
    if (sizes[0] * sizes[1] + sizes[2] * sizes[3] + sizes[1] * sizes[3] > net->n_links)
        return plx_fail(err, PLX_ERR_GRAPH, "the net is not laid out for %s: it lacks links",
                        title);
    PLX_TRY(plx_artmap_start(art, sizes[0], sizes[1], sizes[2], sizes[3], 0, err));
    float *weights = plx_calloc(n_weights(&art->a) + n_weights(&art->b), sizeof *weights);
    if (!weights) return plx_fail_memory(err);
    plx_wiring wiring;
    describe(&wiring, art, weights);
    plx_status status = plx_wiring_activation(&wiring, (plx_net *)net, PLX_READ_TRAINED, err);
    if (status == PLX_OK && trusts_weights) {
        art->a.beta = *plx_param(&net->weights, net->units[0].bias);
        if (has_map) art->b.beta = *plx_param(&net->weights, net->units[first_of_b(art)].bias);
        if (!take_weights(&art->a, weights) || !take_weights(&art->b, weights + n_weights(&art->a)))
            status = plx_fail(
                err, PLX_ERR_GRAPH,
                "the weights and biases are not those of %s; initialise the net with %s_Weights",
                title, title);
    }
    free(weights);
    return status;
}

plx_status plx_artmap_write(const plx_artmap *art, plx_net *net, plx_error *err) {
    float *weights = plx_calloc(n_weights(&art->a) + n_weights(&art->b), sizeof *weights);
    if (!weights) return plx_fail_memory(err);
    plx_wiring wiring;
    give_weights(&art->a, weights);
    give_weights(&art->b, weights + n_weights(&art->a));
    describe(&wiring, art, weights);
    plx_status status = plx_wiring_write(&wiring, net, PLX_WRITE_ALL, err);
    free(weights);
    PLX_TRY(status);
    plx_set_biases(net, 0, n_units(&art->a), art->a.beta);
    if (art->has_map) plx_set_biases(net, first_of_b(art), n_units(&art->b), art->b.beta);
    return PLX_OK;
}

static void show_module(const plx_art1 *m, size_t j, float *inp) {
    bool has_winner = j != PLX_NO_CATEGORY;
    float *cmp = inp + m->width, *rec = cmp + m->width, *del = rec + m->count;
    float *g1 = del + 2 * m->count + 3;
    for (size_t i = 0; i < m->width; i++) {
        inp[i] = has_bit(m->x, i);
        cmp[i] = has_bit(m->x, i) && (!has_winner || has_bit(m->sets + j * m->n_words, i));
    }
    if (has_winner) rec[j] = del[j] = 1;
    g1[has_winner || !m->n_on ? CL - G1 : NC - G1] = 1;
}

void plx_artmap_show(const plx_artmap *art, size_t j, size_t partner, float *activations) {
    size_t n_b = art->b.count;
    memset(activations, 0,
           (art->has_map ? first_of_b(art) + n_units(&art->b) : n_units(&art->a)) * sizeof(float));
    show_module(&art->a, j, activations);
    if (!art->has_map) return;
    show_module(&art->b, partner, activations + first_of_b(art));
    float *map = activations + n_units(&art->a);
    for (size_t k = 0; j != PLX_NO_CATEGORY && k < n_b; k++)
        map[k] = art->map.at[j * n_b + k] >= 1 && (partner == PLX_NO_CATEGORY || partner == k);
    map[n_b + (j != PLX_NO_CATEGORY ? M_CL : M_NC) - M_D1] = 1;
}
