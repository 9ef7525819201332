/* Builds all kernels and their table. */
#include "kernels/cpu/net.h"

enum { VECTORS = PLX_PANEL / VF_LANES }; /* in a panel */

/* How many of the vector's lanes from column `at` on lie before column `count`. */
PLX_INLINE size_t lanes_before(size_t count, size_t at) {
    return count <= at ? 0 : plx_min(count - at, VF_LANES);
}

PLX_INLINE vmask mask_before(size_t count, size_t at) {
    return vf_mask((1u << lanes_before(count, at)) - 1);
}

#include "kernels/cpu/net/blocks.h"
#include "kernels/cpu/net/copy.h"
#include "kernels/cpu/net/csr.h"
#include "kernels/cpu/net/descend.h"
#include "kernels/cpu/net/gather.h"
#include "kernels/cpu/net/layers.h"
#include "kernels/cpu/net/multiply.h"
#include "kernels/cpu/net/step.h"
#include "kernels/cpu/net/tiny.h"
#include "kernels/cpu/net/units.h"

#define QUOTED(name) #name
#define NAME_OF(name) QUOTED(name)

#define T(name, activation, derivative) activate_##name,
#define S(name, n_states, linear) step_##name,

const plx_kernels PLX_ISA_NAME(plx_kernels) = {
    .level = PLX_ISA_NAME(PLX_ISA),
    .isa = NAME_OF(ISA),
    .device = "cpu (" NAME_OF(ISA) ")",
    .lanes = VF_LANES,
    .multiply = multiply,
    .multiply_row = multiply_row,
    .multiply_thin = multiply_thin,
    .multiply_back = {NULL, back_by_weights, back_by_squares, back_by_cubes},
    .measure_panel = measure_panel,
    .to_columns = to_columns,
    .from_columns = from_columns,
    .by_row = {row_forward, row_backward, row_gradient},
    .by_columns = {columns_forward, columns_backward, columns_gradient},
    .sum_and_keep = sum_and_keep,
    .kept_gradient = kept_gradient,
    .activate = {PLX_ACT_TABLE(T)},
    .softmax = softmax,
    .normalise = normalise,
    .normalise_back = normalise_back,
    .drop = drop,
    .multiply_each = multiply_each,
    .broadcast = broadcast,
    .pool = pool,
    .pool_back = pool_back,
    .broadcast_gradient = broadcast_gradient,
    .pool_gradient = pool_gradient,
    .gather = gather,
    .scatter = scatter,
    .sum_squares = sum_squares,
    .emit = emit,
    .apply_derivatives = apply_derivatives,
    .squared_error = squared_error,
    .step = {PLX_STEPS(S)},
    .list_nonzero = list_nonzero,
    .sum_nonzero = sum_nonzero,
    .descend_nonzero = descend_nonzero,
    .back_and_descend = back_and_descend,
    .infer_tiny = infer_tiny,
    .descend_tiny = descend_tiny,
    .fetch = fetch,
    .deliver = deliver,
    .scale_rows = scale_rows,
    .mix = mix,
    .add = add,
};
