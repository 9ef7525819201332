/* Convolutions. Within one row, the windows of the source are overlapping rows of a matrix, so each
 * row of data is one product. */
#include "backend/cpu/cpu.h"

static plx_area steps_of(const plx_op *op) {
    return (plx_area){op->target->steps, plx_panels(op->to), plx_padded(op->to.count)};
}

PLX_CPU_OP(convolution) {
    const plx_kernels *kernels = tile->cpu->kernels;
    size_t stride = tile->cpu->plan.stride;
    plx_product product = plx_forward_product(tile, op);
    product.n_rows = op->target->steps;
    product.a_row = op->advance;
    product.c_row = plx_padded(op->to.count);
    product.cold = PLX_ALL_WARM;
    for (size_t i = 0; i < tile->at.n_rows; i++, product.a += stride, product.c += stride)
        (product.n_rows == 1 ? kernels->multiply_row : kernels->multiply)(&product);
    return op + 1;
}

/* The rows of the result overlap, and the kernel adds them one after another. */
PLX_CPU_OP(convolution_backward) {
    const plx_cpu *cpu = tile->cpu;
    float *transposed = cpu->planes[op->segment].transposed;
    if (!tile->has_transposed) plx_transpose_panels(cpu, op, 0, plx_panels(op->from), transposed);
    plx_product product = {.n_rows = op->target->steps,
                           .n_panels = plx_panels(op->from),
                           .depth = op->to.count,
                           .a = tile->at.deltas + op->to.slot,
                           .a_row = plx_padded(op->to.count),
                           .a_depth = 1,
                           .b = transposed,
                           .b_depth = PLX_PANEL,
                           .b_panel = plx_padded(op->to.count) * PLX_PANEL,
                           .c = tile->at.deltas + op->from.slot,
                           .c_row = op->advance,
                           .c_panel = PLX_PANEL,
                           .scale = 1,
                           .adds = true};
    for (size_t i = 0; i < tile->at.n_rows; i++) {
        cpu->kernels->multiply(&product);
        product.a += cpu->plan.stride;
        product.c += cpu->plan.stride;
    }
    return op + 1;
}

/* Plain descent on one row adds the gradient straight to the weights. */
PLX_CPU_OP(convolution_gradient) {
    const plx_cpu *cpu = tile->cpu;
    plx_op biases = {.to = op->to, .target = op->target, .segment = op->target->biases};
    bool is_plain = tile->online && tile->at.step->kind == PLX_STEP_sgd &&
                    !cpu->plan.segments[op->segment].trainable;
    float *(*plane_of)(const plx_tile *, const plx_op *) =
        is_plain ? plx_weights_of : plx_gradient_of;
    plx_area steps = steps_of(op);
    plx_product product = plx_gradient_product(tile, op, plane_of(tile, op));
    product.depth = steps.n_rows;
    product.a_depth = op->advance;
    product.b_depth = steps.stride;
    product.adds = is_plain || tile->adds;
    if (is_plain) product.scale = tile->at.step->links[SGD_RATE];
    if (cpu->setup.timing.averages_shared) product.scale /= (float)steps.n_rows;
    for (size_t i = 0; i < tile->at.n_rows; i++, product.adds = true) {
        cpu->kernels->multiply(&product);
        plx_sum_deltas(cpu->kernels, steps, product.b, plane_of(tile, &biases), product.scale,
                       product.adds);
        product.a += cpu->plan.stride;
        product.b += cpu->plan.stride;
    }
    if (is_plain || !tile->at.step) return op + 1;
    plx_step_biases(tile, &biases, plx_gradient_of(tile, &biases));
    return plx_gradient_end(tile, op);
}
