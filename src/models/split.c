#include "models/split.h"

#include "core/error.h"
#include "math/philox.h"

typedef struct class_sums {
    size_t rows, quota;
} class_sums;

static uint32_t class_of(const plx_binding *binding, uint32_t row) {
    return binding->classes ? binding->classes[row] : 0;
}

/* What one class's quota loses or gains by rounding is carried on to the next. */
static size_t set_quotas(class_sums *classes, size_t n_classes, double share) {
    size_t rows = 0, held_out = 0;
    for (size_t c = 0; c < n_classes; c++) {
        if (!classes[c].rows) continue;
        rows += classes[c].rows;
        size_t due = (size_t)((double)rows * share + 0.5);
        classes[c].quota = plx_min(due - held_out, classes[c].rows - 1);
        held_out += classes[c].quota;
    }
    return held_out;
}

/* Selection sampling: a row is taken with the chance quota / rows left (Knuth's Algorithm S). */
static void deal(plx_split *split, const plx_binding *binding, class_sums *classes, uint64_t seed) {
    plx_random random = plx_random_start(seed, PLX_DRAW_SPLIT, 0);
    for (size_t i = 0; i < binding->n_rows; i++) {
        uint32_t row = binding->rows[i];
        class_sums *left = &classes[class_of(binding, row)];
        if (left->quota && plx_random_below(&random, (uint32_t)left->rows) < left->quota) {
            split->held_out[split->n_held_out++] = row;
            left->quota--;
        } else {
            split->training[split->n_training++] = row;
        }
        left->rows--;
    }
}

plx_status plx_split_rows(plx_split *split, const plx_binding *binding, double share, uint64_t seed,
                          plx_error *err) {
    if (binding->pipeline->group && share > 0)
        return plx_split_groups(split, binding, share, seed, err);
    size_t n_classes = binding->classes ? binding->pipeline->n_outputs : 1;
    class_sums *classes = plx_calloc(n_classes, sizeof *classes);
    *split = (plx_split){.training = plx_calloc(binding->n_rows, sizeof(uint32_t))};
    plx_status status = classes && split->training ? PLX_OK : plx_fail_memory(err);
    if (status == PLX_OK) {
        for (size_t i = 0; i < binding->n_rows; i++)
            classes[class_of(binding, binding->rows[i])].rows++;
        size_t n_held_out = set_quotas(classes, n_classes, share);
        split->held_out = split->training + binding->n_rows - n_held_out;
        deal(split, binding, classes, seed);
        if (share > 0 && !n_held_out)
            status = plx_fail(err, PLX_ERR_DATA,
                              "a validation share of %g holds out none of the %zu rows", share,
                              binding->n_rows);
    }
    free(classes);
    return status;
}

/* The rows are shuffled, and each class is dealt out where the class before left off. */
plx_status plx_split_folds(uint16_t *folds, const plx_binding *binding, size_t n_folds,
                           uint64_t seed, plx_error *err) {
    if (binding->pipeline->group)
        return plx_split_groups_into_folds(folds, binding, n_folds, seed, err);
    size_t n_classes = binding->classes ? binding->pipeline->n_outputs : 1,
           n_rows = binding->n_rows;
    if (n_rows < n_folds)
        return plx_fail(err, PLX_ERR_DATA, "%zu folds need as many rows, but there are %zu",
                        n_folds, n_rows);
    size_t *next = plx_calloc(n_classes + 1, sizeof *next);
    uint32_t *rows = plx_calloc(n_rows, sizeof *rows);
    plx_status status = next && rows ? PLX_OK : plx_fail_memory(err);
    if (status == PLX_OK) {
        plx_random random = plx_random_start(seed, PLX_DRAW_SPLIT, 1);
        plx_random_shuffle(&random, memcpy(rows, binding->rows, n_rows * sizeof *rows), n_rows);
        for (size_t i = 0; i < n_rows; i++) next[class_of(binding, rows[i]) + 1]++;
        for (size_t c = 1; c < n_classes; c++) next[c] += next[c - 1];
        for (size_t i = 0; i < n_rows; i++)
            folds[rows[i]] = (uint16_t)(next[class_of(binding, rows[i])]++ % n_folds);
    }
    free(next);
    free(rows);
    return status;
}
