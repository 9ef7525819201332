/* Splits that keep each group whole. */
#include "core/error.h"
#include "math/philox.h"
#include "models/split.h"

typedef struct group {
    const uint32_t *rows;
    uint32_t size, place;
} group;

typedef struct dealer {
    const plx_binding *binding;
    group *groups; /* shuffled */
    size_t n_classes;
    double *totals; /* rows of each class */
    plx_arena owned;
} dealer;

static size_t class_of(const dealer *d, uint32_t row) {
    return d->binding->classes ? d->binding->classes[row] : 0;
}

static plx_status open_dealer(dealer *d, const plx_binding *binding, size_t n_parts,
                              plx_random random, plx_error *err) {
    const char *name = binding->pipeline->group->name;
    *d = (dealer){.binding = binding,
                  .n_classes = binding->classes ? binding->pipeline->n_outputs : 1};
    if (!binding->grouped)
        return plx_fail(err, PLX_ERR_DATA, "%s lacks the column \"%.*s\", which has the groups",
                        binding->data->parts[PLX_MAIN_PART].path, PLX_QUOTED(name));
    if (binding->n_groups < n_parts)
        return plx_fail(err, PLX_ERR_DATA,
                        "a split into %zu parts needs as many groups, but the rows to split have "
                        "only %zu in \"%.*s\"",
                        n_parts, binding->n_groups, PLX_QUOTED(name));
    uint32_t *order = plx_arena_alloc(&d->owned, binding->n_groups, sizeof *order);
    d->groups = plx_arena_alloc(&d->owned, binding->n_groups, sizeof *d->groups);
    d->totals = plx_arena_alloc(&d->owned, d->n_classes, sizeof *d->totals);
    if (d->owned.failed) return plx_fail_memory(err);
    for (uint32_t g = 0; g < binding->n_groups; g++) order[g] = g;
    plx_random_shuffle(&random, order, binding->n_groups);
    for (uint32_t g = 0; g < binding->n_groups; g++) {
        const uint32_t *start = &binding->group_starts[order[g]];
        d->groups[g] = (group){binding->grouped + start[0], start[1] - start[0], g};
    }
    for (size_t i = 0; i < binding->n_rows; i++) d->totals[class_of(d, binding->rows[i])]++;
    return PLX_OK;
}

static int largest_first(const void *a, const void *b) {
    const group *x = a, *y = b;
    if (x->size != y->size) return x->size > y->size ? -1 : 1;
    return (x->place > y->place) - (x->place < y->place);
}

/* From the largest on, a group joins the fold that has the least of all rows and of its classes. */
static plx_status deal_folds(dealer *d, uint16_t *folds, size_t n_folds, plx_error *err) {
    double *sizes = plx_arena_alloc(&d->owned, n_folds, sizeof *sizes);
    double *shares = plx_arena_alloc(&d->owned, n_folds, d->n_classes * sizeof *shares);
    if (d->owned.failed) return plx_fail_memory(err);
    qsort(d->groups, d->binding->n_groups, sizeof *d->groups, largest_first);
    for (const group *g = d->groups; g < d->groups + d->binding->n_groups; g++) {
        size_t best = 0;
        double min_load = INFINITY;
        for (size_t fold = 0; fold < n_folds; fold++) {
            double load = g->size * sizes[fold];
            for (size_t i = 0; i < g->size; i++)
                load += shares[class_of(d, g->rows[i]) * n_folds + fold];
            if (load < min_load) best = fold;
            min_load = fmin(min_load, load);
        }
        sizes[best] += g->size / (double)d->binding->n_rows;
        for (size_t i = 0; i < g->size; i++) {
            size_t label = class_of(d, g->rows[i]);
            shares[label * n_folds + best] += 1 / d->totals[label];
            folds[g->rows[i]] = (uint16_t)best;
        }
    }
    return PLX_OK;
}

plx_status plx_split_groups_into_folds(uint16_t *folds, const plx_binding *binding, size_t n_folds,
                                       uint64_t seed, plx_error *err) {
    dealer d;
    plx_status status =
        open_dealer(&d, binding, n_folds, plx_random_start(seed, PLX_DRAW_SPLIT, 1), err);
    if (status == PLX_OK) status = deal_folds(&d, folds, n_folds, err);
    plx_arena_free(&d.owned);
    return status;
}

/* Takes the group if that brings the classes nearer to their due, and leaves each of them a row. */
static bool try_group(const dealer *d, const group *g, double share, double *held) {
    double change = 0;
    bool takes_a_class = false;
    for (size_t i = 0; i < g->size; i++) {
        size_t label = class_of(d, g->rows[i]);
        double excess = held[label]++ - share * d->totals[label];
        change += fabs(excess + 1) - fabs(excess);
        takes_a_class |= held[label] == d->totals[label];
    }
    if (change < 0 && !takes_a_class) return true;
    for (size_t i = 0; i < g->size; i++) held[class_of(d, g->rows[i])]--;
    return false;
}

/* If every group is too large for the share, the smallest is held out. */
static plx_status deal_share(dealer *d, plx_split *split, double share, plx_error *err) {
    const plx_binding *binding = d->binding;
    double *held = plx_arena_alloc(&d->owned, d->n_classes, sizeof *held);
    bool *is_held = plx_arena_alloc(&d->owned, binding->data->n_rows, sizeof *is_held);
    split->training = plx_calloc(binding->n_rows, sizeof(uint32_t));
    if (d->owned.failed || !split->training) return plx_fail_memory(err);
    const group *smallest = d->groups;
    size_t n_held = 0;
    for (const group *g = d->groups; g < d->groups + binding->n_groups; g++) {
        if (g->size < smallest->size) smallest = g;
        if (!try_group(d, g, share, held)) continue;
        for (size_t i = 0; i < g->size; i++) is_held[g->rows[i]] = true;
        n_held += g->size;
    }
    for (size_t i = 0; !n_held && i < smallest->size; i++) is_held[smallest->rows[i]] = true;
    split->held_out = split->training + binding->n_rows - (n_held ? n_held : smallest->size);
    for (const uint32_t *row = binding->rows; row < binding->rows + binding->n_rows; row++)
        if (is_held[*row])
            split->held_out[split->n_held_out++] = *row;
        else
            split->training[split->n_training++] = *row;
    return PLX_OK;
}

plx_status plx_split_groups(plx_split *split, const plx_binding *binding, double share,
                            uint64_t seed, plx_error *err) {
    dealer d;
    *split = (plx_split){0};
    plx_status status = open_dealer(&d, binding, 2, plx_random_start(seed, PLX_DRAW_SPLIT, 0), err);
    if (status == PLX_OK) status = deal_share(&d, split, share, err);
    plx_arena_free(&d.owned);
    return status;
}
