#include "data/groups.h"

#include "core/error.h"

typedef struct keyed_row {
    double key;
    uint32_t row;
} keyed_row;

/* Missing cells come last. */
static int by_key(const void *a, const void *b) {
    const keyed_row *x = a, *y = b;
    if (!isnan(x->key) != !isnan(y->key)) return isnan(x->key) ? 1 : -1;
    if (x->key < y->key || x->key > y->key) return x->key < y->key ? -1 : 1;
    return (x->row > y->row) - (x->row < y->row);
}

plx_status plx_binding_group(plx_binding *binding, plx_error *err) {
    size_t count = binding->n_rows;
    keyed_row *rows = plx_calloc(count, sizeof *rows);
    binding->grouped = plx_arena_alloc(&binding->owned, count, sizeof(uint32_t));
    binding->group_starts = plx_arena_alloc(&binding->owned, count + 1, sizeof(uint32_t));
    if (!rows || binding->owned.failed) {
        free(rows);
        return plx_fail_memory(err);
    }
    for (size_t i = 0; i < count; i++)
        rows[i] =
            (keyed_row){plx_table_cell(binding->data, binding->rows[i], binding->group_column),
                        binding->rows[i]};
    qsort(rows, count, sizeof *rows, by_key);
    for (uint32_t i = 0; i < count; i++) {
        binding->grouped[i] = rows[i].row;
        if (!i || rows[i].key != rows[i - 1].key) binding->group_starts[binding->n_groups++] = i;
    }
    binding->group_starts[binding->n_groups] = (uint32_t)count;
    free(rows);
    return PLX_OK;
}
