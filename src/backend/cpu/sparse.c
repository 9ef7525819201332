/* CSR products. One from a single stage takes 16 rows at once by transposing both its ends into
 * columns, so that each link is one vector operation. A last group is filled up with the
 * workspace's scratch rows, unless it has so few that they are faster one by one. */
#include "backend/cpu/cpu.h"

enum { MIN_ROWS_AS_COLUMNS = 3 };

typedef struct csr_pass {
    const plx_kernels *kernels;
    plx_csr links;
    plx_range from, to;
    size_t stride;
    size_t column_rows; /* the rows that go as columns */
    float *weights, *source_columns, *target_columns;
} csr_pass;

static csr_pass start_pass(const plx_tile *tile, const plx_op *op) {
    csr_pass pass = {.kernels = tile->cpu->kernels,
                     .stride = tile->cpu->plan.stride,
                     .to = op->to,
                     .weights = plx_weights_of(tile, op)};
    if (op->source) {
        pass.from = op->from;
        pass.column_rows =
            (tile->at.n_rows + PLX_PANEL - MIN_ROWS_AS_COLUMNS) / PLX_PANEL * PLX_PANEL;
        pass.source_columns = tile->space->scratch;
        pass.target_columns = pass.source_columns + plx_padded(op->from.count) * PLX_PANEL;
    }
    pass.links = (plx_csr){op->to.count, pass.from.slot, op->starts, op->slots};
    return pass;
}

static void transpose(const csr_pass *pass, const float *source_rows, const float *target_rows) {
    pass->kernels->to_columns(source_rows + pass->from.slot, pass->stride, PLX_PANEL,
                              plx_panels(pass->from), pass->source_columns);
    pass->kernels->to_columns(target_rows + pass->to.slot, pass->stride, PLX_PANEL,
                              plx_panels(pass->to), pass->target_columns);
}

/* Where a row's gradient finds its sources without looking them up again; or NULL. */
static float *link_values(const plx_tile *tile, const plx_op *op) {
    const plx_cpu *cpu = tile->cpu;
    return tile->keeps_links && !op->target->is_irregular
               ? cpu->link_values + cpu->planes[op->segment].gradient
               : NULL;
}

PLX_CPU_OP(sparse) {
    csr_pass pass = start_pass(tile, op);
    float *row = tile->at.values, *kept = link_values(tile, op);
    size_t i = 0;
    if (!op->adds) plx_clear_range(tile->cpu, op->to, row, 0, tile->at.n_rows);
    if (kept) {
        pass.kernels->sum_and_keep(&pass.links, pass.weights, row + pass.from.slot,
                                   row + pass.to.slot, kept);
        return op + 1;
    }
    for (; i < pass.column_rows; i += PLX_PANEL, row += PLX_PANEL * pass.stride) {
        transpose(&pass, row, row);
        pass.kernels->by_columns.forward(&pass.links, pass.weights, pass.source_columns,
                                         pass.target_columns);
        pass.kernels->from_columns(pass.target_columns, plx_panels(pass.to), row + pass.to.slot,
                                   pass.stride);
    }
    for (; i < tile->at.n_rows; i++, row += pass.stride)
        pass.kernels->by_row.forward(&pass.links, pass.weights, row + pass.from.slot,
                                     row + pass.to.slot);
    return op + 1;
}

PLX_CPU_OP(sparse_backward) {
    csr_pass pass = start_pass(tile, op);
    float *row = tile->at.deltas;
    size_t i = 0;
    for (; i < pass.column_rows; i += PLX_PANEL, row += PLX_PANEL * pass.stride) {
        transpose(&pass, row, row);
        pass.kernels->by_columns.backward(&pass.links, pass.weights, pass.target_columns,
                                          pass.source_columns);
        pass.kernels->from_columns(pass.source_columns, plx_panels(pass.from), row + pass.from.slot,
                                   pass.stride);
    }
    for (; i < tile->at.n_rows; i++, row += pass.stride)
        pass.kernels->by_row.backward(&pass.links, pass.weights, row + pass.to.slot,
                                      row + pass.from.slot);
    return op + 1;
}

PLX_CPU_OP(sparse_gradient) {
    const plx_frame *at = &tile->at;
    csr_pass pass = start_pass(tile, op);
    const float *kept = link_values(tile, op);
    if (kept) {
        pass.kernels->kept_gradient(&pass.links, kept, at->deltas + pass.to.slot,
                                    plx_gradient_of(tile, op));
        return plx_gradient_end(tile, op);
    }
    float *gradient = plx_gradient_begin(tile, op);
    plx_clear_range(tile->cpu, pass.from, at->values, at->n_rows, pass.column_rows);
    plx_clear_range(tile->cpu, pass.to, at->deltas, at->n_rows, pass.column_rows);
    size_t i = 0;
    for (; i < pass.column_rows; i += PLX_PANEL) {
        transpose(&pass, at->values + i * pass.stride, at->deltas + i * pass.stride);
        pass.kernels->by_columns.gradient(&pass.links, pass.source_columns, pass.target_columns,
                                          gradient);
    }
    for (; i < at->n_rows; i++)
        pass.kernels->by_row.gradient(&pass.links, at->values + i * pass.stride + pass.from.slot,
                                      at->deltas + i * pass.stride + pass.to.slot, gradient);
    return plx_gradient_end(tile, op);
}

PLX_CPU_OP(join) {
    const plx_frame *at = &tile->at;
    for (size_t i = 0, row = 0; i < at->n_rows; i++, row += tile->cpu->plan.stride) {
        plx_clear_range(tile->cpu, op->to, at->values, i, i + 1);
        for (size_t t = 0; t < op->to.count; t++)
            plx_join_target(op, t, plx_weights_of(tile, op) + op->starts[t], at->values + row,
                            at->derivatives ? at->derivatives + row : NULL);
    }
    return op + 1;
}

PLX_CPU_OP(join_backward) {
    const plx_csr links = {op->to.count, 0, op->starts, op->slots};
    for (size_t i = 0, row = 0; i < tile->at.n_rows; i++, row += tile->cpu->plan.stride)
        tile->cpu->kernels->by_row.backward(&links, tile->at.derivatives + row + *op->partials,
                                            tile->at.deltas + row + op->to.slot,
                                            tile->at.deltas + row);
    return op + 1;
}
