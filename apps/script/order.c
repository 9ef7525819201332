/* The order in which a pass takes the rows. */
#include <stdlib.h>

#include "script/functions.h"
#include "script/sets.h"

bool run_set_shuffle(machine *m, const call *args) {
    m->shuffles = args->at[0].number != 0;
    announce(m, "Shuffling of patterns is %s", m->shuffles ? "on" : "off");
    return true;
}

bool run_set_sub_shuffle(machine *m, const call *args) {
    m->shuffles_subpatterns = args->at[0].number != 0;
    announce(m, "Shuffling of subpatterns is %s", m->shuffles_subpatterns ? "on" : "off");
    return true;
}

static size_t draw_below(machine *m, size_t bound) { return draw_integer(m) % bound; }

/* Fisher and Yates's shuffle. As in SNNS, the last item takes a draw too. */
static void shuffle(machine *m, uint32_t *items, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t other = i + draw_below(m, count - i);
        uint32_t item = items[i];
        items[i] = items[other], items[other] = item;
    }
}

static size_t class_at(const plx_snns_set *set, size_t place) {
    return plx_snns_set_class(set, plx_snns_set_pick(set, place));
}

/* Under a redistribution the classes keep their turns, and each one's patterns change places. */
static bool shuffle_within_classes(machine *m, pattern_table *t) {
    const plx_snns_set *set = m->set->data;
    size_t n_classes = plx_snns_set_describe(set)->n_classes;
    size_t *ends = calloc(n_classes + 1, sizeof *ends);
    if (!ends) return fail_memory(&m->problem);
    uint32_t *by_class = t->row_order; /* free until the rows are listed */
    for (size_t place = 0; place < t->n_places; place++) ends[class_at(set, place) + 1]++;
    for (size_t c = 0; c < n_classes; c++) ends[c + 1] += ends[c];
    for (size_t place = 0; place < t->n_places; place++)
        by_class[ends[class_at(set, place)]++] = (uint32_t)place;
    for (size_t c = 0, start = 0; c < n_classes; start = ends[c++])
        shuffle(m, by_class + start, ends[c] - start);
    for (size_t place = t->n_places; place--;)
        t->place_order[place] = by_class[--ends[class_at(set, place)]];
    free(ends);
    return true;
}

static bool need_orders(machine *m, pattern_table *t) {
    if (!t->row_order && !(t->row_order = calloc(t->count, sizeof *t->row_order)))
        return fail_memory(&m->problem);
    if (t->place_order) return true;
    if (!(t->place_order = calloc(t->n_places, sizeof *t->place_order)))
        return fail_memory(&m->problem);
    for (size_t place = 0; place < t->n_places; place++) t->place_order[place] = (uint32_t)place;
    return true;
}

static void list_rows(machine *m, pattern_table *t) {
    uint32_t *next = t->row_order;
    for (size_t i = 0; i < t->n_places; i++) {
        size_t place = m->shuffles ? t->place_order[i] : i;
        size_t first = t->first_rows[place], count = t->first_rows[place + 1] - first;
        for (size_t k = 0; k < count; k++) next[k] = (uint32_t)(first + k);
        if (m->shuffles_subpatterns) shuffle(m, next, count);
        next += count;
    }
}

bool draw_order(machine *m, pattern_table *t, const uint32_t **order) {
    *order = NULL;
    if (!m->shuffles && !m->shuffles_subpatterns) return true;
    if (!need_orders(m, t)) return false;
    *order = t->row_order;
    if (m->shuffles && m->shuffles_subpatterns) {
        for (size_t i = 0; i < t->count; i++) t->row_order[i] = (uint32_t)draw_below(m, t->count);
        return true;
    }
    const plx_snns_set *data = m->set->data;
    if (m->shuffles && !(data && plx_snns_set_describe(data)->is_redistributed))
        shuffle(m, t->place_order, t->n_places);
    else if (m->shuffles && !shuffle_within_classes(m, t))
        return false;
    list_rows(m, t);
    return true;
}
