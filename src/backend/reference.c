/* The reference device: each operation as plain loops over its links, a row at a time. It works on
 * the net's own weights. */
#include "backend/backend.h"
#include "core/error.h"
#include "math/dropout.h"
#include "math/dynamics.h"
#include "math/percolation.h"

typedef struct reference {
    plx_backend base;
    plx_backend_setup setup;
    plx_plan plan;
    plx_fan_in links;
    plx_params gradient;
    plx_frame own;
    float *activations;             /* by slot: the last ones, for units that remember */
    float *changes, *wanted, *mass; /* by slot, for percolation */
    float *room, *link_weights;
    bool *skipped; /* by output */
    plx_arena arena;
} reference;

static plx_address address_of(const reference *self, const plx_op *op, size_t place) {
    return plx_segment_address(&self->plan.segments[op->segment], place);
}

static float weight_of(const reference *self, const plx_op *op, size_t place) {
    plx_address address = address_of(self, op, place);
    return address == PLX_NOWHERE ? 0 : *plx_param(&self->setup.net->weights, address);
}

/* A shared weight may take the mean of its uses' gradients. */
static void add_gradient(reference *self, const plx_op *op, size_t t, size_t place, float g) {
    if (!plx_segment_trains(&self->plan.segments[op->segment], place)) return;
    if (self->links.loans && self->setup.timing.averages_shared)
        g /= (float)self->links.loans[plx_lender(&self->links, op->target->units[t])].n_sharers;
    plx_address address = address_of(self, op, place);
    if (address != PLX_NOWHERE) *plx_param(&self->gradient, address) += g;
}

static void product(reference *self, const plx_frame *at, const plx_op *op, size_t t) {
    float *sum = &at->values[op->to.slot + t];
    float delta = op->pass == PLX_FORWARD ? 0 : at->deltas[op->to.slot + t];
    if (op->pass == PLX_FORWARD && !op->adds) *sum = 0;
    for (size_t i = 0; i < plx_op_fan_in(op, t); i++) {
        plx_op_link link = plx_op_link_at(op, t, i);
        if (op->pass == PLX_FORWARD)
            *sum += weight_of(self, op, link.place) * at->values[link.slot];
        else if (op->pass == PLX_GRADIENT)
            add_gradient(self, op, t, link.place, delta * at->values[link.slot]);
        else if (op->kind == PLX_OP_JOIN)
            at->deltas[link.slot] += at->derivatives[op->partials[link.place]] * delta;
        else
            at->deltas[link.slot] += weight_of(self, op, link.place) * delta;
    }
}

static void gather(reference *self, const plx_frame *at, const plx_op *op, size_t t) {
    const plx_sparse_rows *sparse = at->rows->sparse;
    size_t row = plx_row_at(at->rows, 0), slot = op->to.slot + t;
    if (op->pass == PLX_FORWARD && !op->adds) at->values[slot] = 0;
    for (size_t n = sparse->starts[row]; n < sparse->starts[row + 1]; n++) {
        size_t place = plx_op_link_at(op, t, sparse->columns[n]).place;
        if (op->pass == PLX_FORWARD)
            at->values[slot] += plx_sparse_value(sparse, n) * weight_of(self, op, place);
        else
            add_gradient(self, op, t, place, plx_sparse_value(sparse, n) * at->deltas[slot]);
    }
}

static void normalise(const reference *self, const plx_frame *at, const plx_op *op) {
    plx_layer_operation which = plx_layer_of(op->target->extra);
    size_t slot = op->to.slot, count = op->to.count;
    float *y = at->values + slot, mean_d = 0, mean_dy = 0;
    if (op->pass == PLX_FORWARD) {
        for (size_t t = 0; t < count; t++) y[t] += weight_of(self, op, t);
        float factor = plx_layer_apply(which, y, count);
        if (at->derivatives) at->derivatives[slot] = factor;
        return;
    }
    float *d = at->deltas + slot;
    for (size_t t = 0; t < count; t++) {
        mean_d += d[t] / (float)count;
        mean_dy += d[t] * y[t] / (float)count;
    }
    for (size_t t = 0; t < count; t++)
        d[t] = plx_layer_delta(which, d[t], y[t], at->derivatives[slot], mean_d, mean_dy);
}

static void drop(const plx_frame *at, const plx_op *op, size_t t) {
    if (!at->derivatives) return;
    uint32_t key = plx_dropout_row(at->objective->dropout_key, (uint32_t)plx_row_at(at->rows, 0));
    float factor = plx_dropout_factor(at->objective->dropout, key, op->first_unit + (uint32_t)t);
    at->values[op->to.slot + t] *= factor;
    at->derivatives[op->to.slot + t] *= factor;
}

static void join(const reference *self, const plx_frame *at, const plx_op *op, size_t t) {
    for (size_t i = 0; i < plx_op_fan_in(op, t); i++)
        self->link_weights[i] = weight_of(self, op, op->starts[t] + i);
    plx_join_target(op, t, self->link_weights, at->values, at->derivatives);
}

static void activate(const reference *self, const plx_frame *at, const plx_op *op, size_t t) {
    size_t slot = op->to.slot + t;
    float s = at->values[slot], b = weight_of(self, op, t), *old = &self->activations[slot],
          derivative;
    at->values[slot] = plx_act_apply(op->target->act, s, b, &derivative);
    if (at->derivatives) at->derivatives[slot] = derivative + at->objective->flat_spot;
    if (op->kind != PLX_OP_REMEMBER) return;
    plx_output output = self->plan.net->units[op->target->units[t]].output;
    plx_memory memory = plx_memory_of(op->target->extra);
    at->values[slot] = *old = plx_remember(memory, s, b, *old, plx_output_apply(output, *old));
}

/* exp(-sum of ((value - centre) / radius)^2) */
static void window(const reference *self, const plx_frame *at, const plx_op *op, size_t t) {
    float distance = 0;
    for (size_t n = op->starts[t]; n < op->starts[t + 1]; n++) {
        plx_window shape = plx_net_window(self->plan.net, address_of(self, op, n));
        if (shape.radius > 0)
            distance += powf((at->values[op->slots[n]] - shape.centre) / shape.radius, 2);
    }
    size_t slot = op->to.slot + t;
    float flat_spot = at->derivatives ? at->objective->flat_spot : 0, height = expf(-distance);
    at->values[slot] *= height;
    if (at->derivatives)
        at->derivatives[slot] = (at->derivatives[slot] - flat_spot) * height + flat_spot;
}

static void softmax(const reference *self, const plx_frame *at, const plx_op *op) {
    float *x = at->values + op->to.slot, most = -INFINITY, total = 0;
    for (size_t t = 0; t < op->to.count; t++) most = fmaxf(most, x[t] += weight_of(self, op, t));
    for (size_t t = 0; t < op->to.count; t++) total += x[t] = expf(x[t] - most);
    for (size_t t = 0; t < op->to.count; t++) x[t] /= total;
}

static void loss(reference *self, const plx_frame *at) {
    const plx_plan *plan = &self->plan;
    self->base.loss_sum.loss += plx_frame_loss(plan, at, self->room, self->skipped);
    if (!plan->options.percolates || !at->deltas) return;
    size_t number = plx_row_at(at->rows, 0);
    const float *targets = plx_row_targets(at->rows, number, self->room);
    for (size_t slot = 0; slot < plan->n_slots; slot++)
        self->changes[slot] = self->wanted[slot] = self->mass[slot] = 0;
    for (size_t k = 0; k < plan->head.count; k++) {
        size_t slot = plan->output_slots[k];
        float error = targets[k] - at->values[slot];
        if (fabsf(error) <= at->objective->tolerance) continue;
        self->changes[slot] = plx_row_weight(at->rows, number) * error;
        self->base.loss_sum.deviation += fabsf(self->changes[slot]);
    }
}

static void percolate(const reference *self, const plx_frame *at, const plx_op *op, size_t t) {
    const plx_op *first = op->target->products, *end = first + op->target->n_products;
    size_t slot = op->to.slot + t;
    float squares = 0, sizes = 0;
    if (!plx_segment_trains(&self->plan.segments[op->segment], t)) return;
    for (op = first; op < end; op++)
        for (size_t i = 0; i < plx_op_fan_in(op, t); i++) {
            plx_op_link link = plx_op_link_at(op, t, i);
            if (plx_segment_trains(&self->plan.segments[op->segment], link.place))
                squares += at->values[link.slot] * at->values[link.slot];
            if (plx_stage_at(&self->plan, link.slot)->takes_deltas)
                sizes += fabsf(weight_of(self, op, link.place));
        }
    float wanted = plx_wanted_change(at->derivatives[slot], self->wanted[slot], self->mass[slot]);
    plx_percolated unit =
        plx_percolate(at->deltas[slot], self->changes[slot] + wanted, squares, sizes);
    at->deltas[slot] = unit.signal;
    for (op = first; op < end; op++)
        for (size_t i = 0; i < plx_op_fan_in(op, t); i++) {
            plx_op_link link = plx_op_link_at(op, t, i);
            float w = weight_of(self, op, link.place);
            self->mass[link.slot] += w * w * unit.by_square;
            self->wanted[link.slot] += w * w * w * unit.by_cube;
        }
}

static void run_on_target(reference *self, const plx_frame *at, const plx_op *op, size_t t) {
    const plx_unit_record *unit = &self->plan.net->units[op->target->units[t]];
    size_t slot = op->to.slot + t;
    float *value = &at->values[slot];
    if (op->kind == PLX_OP_JOIN && op->pass == PLX_FORWARD)
        join(self, at, op, t);
    else if (op->kind == PLX_OP_GATHER)
        gather(self, at, op, t);
    else if (plx_op_rule(op) & PLX_IS_PRODUCT)
        product(self, at, op, t);
    else if (op->pass == PLX_GRADIENT)
        add_gradient(self, op, t, t, at->deltas[slot]);
    else if (op->pass == PLX_BACKWARD && (plx_op_rule(op) & PLX_IN_PLACE))
        at->deltas[slot] *= at->deltas[slot] != 0 ? at->derivatives[slot] : 0;
    else
        switch (op->kind) {
        case PLX_OP_INPUT: *value = plx_row_input(at->rows, plx_row_at(at->rows, 0), t); break;
        case PLX_OP_CONSTANT: *value = unit->initial; break;
        case PLX_OP_STATE: *value = at->state[t]; break;
        case PLX_OP_WINDOW: window(self, at, op, t); break;
        case PLX_OP_DROPOUT: drop(at, op, t); break;
        case PLX_OP_EMIT: *value = plx_output_apply(unit->output, *value); break;
        case PLX_OP_CLEAR: at->deltas[slot] = 0; break;
        case PLX_OP_PERCOLATE: percolate(self, at, op, t); break;
        default: activate(self, at, op, t); break;
        }
}

static void run_on_row(reference *self, const plx_frame *at, const plx_op *op) {
    if (op->kind == PLX_OP_LOSS && op->pass == PLX_FORWARD) {
        loss(self, at);
    } else if (op->kind == PLX_OP_LOSS) {
        plx_frame_seed(&self->plan, at, op);
    } else if (op->kind == PLX_OP_SOFTMAX) {
        softmax(self, at, op);
    } else if (op->kind == PLX_OP_NORMALISE) {
        normalise(self, at, op);
    } else {
        if (op->pass == PLX_BACKWARD && (plx_op_rule(op) & PLX_IS_PRODUCT) && !op->adds)
            memset(at->deltas + op->from.slot, 0, op->from.count * sizeof(float));
        for (size_t t = 0; t < op->to.count; t++) run_on_target(self, at, op, t);
    }
}

static void step_one(reference *self, const plx_step *step, const plx_op *op, size_t place) {
    const plx_segment *segment = &self->plan.segments[op->segment];
    plx_address address = address_of(self, op, place);
    if (address == PLX_NOWHERE || !plx_segment_trains(segment, place)) return;
    float state[PLX_MAX_STATES] = {0}, *weight = plx_param(self->setup.weights, address);
    size_t n_states = plx_step_states(step->kind);
    for (size_t s = 0; s < n_states; s++) state[s] = *plx_param(&self->setup.states[s], address);
    float k[PLX_MAX_COEFFICIENTS];
    memcpy(k, segment->is_bias ? step->biases : step->links, sizeof k);
    plx_tune_step(step->kind, plx_tuning_of(&self->setup, op), k);
    *weight = plx_step_apply(step->kind, *weight, *plx_param(&self->gradient, address), state, k);
    for (size_t s = 0; s < n_states; s++) *plx_param(&self->setup.states[s], address) = state[s];
}

/* After one row, a skipped output is left alone, unless it feeds others. */
static void step_all(reference *self, const plx_step *step, bool leaves_skipped) {
    const plx_ops *ops = &self->plan.gradients;
    for (const plx_op *op = ops->at; op < ops->at + ops->count; op++)
        for (size_t t = 0; t < op->target->count; t++) {
            const plx_stage *stage = op->target;
            if (plx_lender(&self->links, stage->units[t]) != stage->units[t] ||
                (leaves_skipped && stage->columns && !stage->is_read &&
                 self->skipped[stage->columns[t]]))
                continue;
            if (op->kind == PLX_OP_ACTIVATE)
                step_one(self, step, op, t);
            else
                for (size_t i = 0; i < plx_op_fan_in(op, t); i++)
                    step_one(self, step, op, plx_op_link_at(op, t, i).place);
        }
    plx_params_clear(&self->gradient);
}

static void run(plx_backend *backend, const plx_op *ops, size_t count, const plx_frame *frame) {
    reference *self = (reference *)backend;
    for (size_t i = 0, first = 0; i < frame->n_rows; i++, first += self->plan.stride) {
        plx_frame row = *frame;
        row.n_rows = 1;
        row.values += first;
        if (row.deltas) row.deltas += first;
        for (const plx_op *op = ops; op < ops + count; op++)
            if (row.deltas || (op->pass == PLX_FORWARD && op->kind != PLX_OP_CLEAR))
                run_on_row(self, &row, op);
    }
    if (frame->step) step_all(self, frame->step, true);
}

/* The forward pass and this many operations of the backward one, row by row. */
static void run_rows(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                     size_t n_backward, const plx_step *step) {
    const plx_plan *plan = backend->plan;
    for (size_t i = 0; i < rows->count; i++) {
        plx_rows one = plx_rows_slice(rows, i, 1);
        plx_frame frame = ((reference *)backend)->own;
        frame.rows = &one;
        frame.objective = objective;
        if (n_backward <= 1) frame.derivatives = frame.deltas = NULL;
        run(backend, plan->forward.at, plan->forward.count, &frame);
        frame.step = step;
        run(backend, plan->backward.at, n_backward, &frame);
    }
}

static void infer(plx_backend *backend, const float *inputs, const plx_sparse_rows *sparse,
                  size_t count, float *outputs) {
    const plx_plan *plan = backend->plan;
    size_t width = plan->net->n_inputs;
    plx_rows one = plx_input_rows(inputs, sparse, 1, width);
    for (; one.first < count; one.first++) {
        run_rows(backend, &one, NULL, 0, NULL);
        for (size_t k = 0; k < plan->head.count; k++)
            *outputs++ = ((reference *)backend)->own.values[plan->output_slots[k]];
    }
}

static void test(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    run_rows(backend, rows, objective, 1, NULL);
}

static bool accumulate(plx_backend *backend, const plx_rows *rows, const plx_objective *objective) {
    run_rows(backend, rows, objective, backend->plan->backward.count, NULL);
    return true;
}

static void learn_each(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                       const plx_step *step) {
    run_rows(backend, rows, objective, backend->plan->backward.count, step);
}

static void sum_across_peers(reference *self) {
    for (int p = 0; p < PLX_N_PARTS; p++)
        plx_sum_floats(self->setup.peers, self->gradient.part[p].at, self->gradient.part[p].count);
}

static bool learn(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                  const plx_step *step) {
    accumulate(backend, rows, objective);
    sum_across_peers((reference *)backend);
    plx_params *gradient = &((reference *)backend)->gradient;
    if (step->clip)
        plx_params_scale(gradient,
                         plx_clip_factor(step->clip, (float)plx_params_dot(gradient, gradient)));
    step_all((reference *)backend, step, false);
    return true;
}

static void take_gradient(plx_backend *backend, plx_params *gradient) {
    reference *self = (reference *)backend;
    if (gradient) {
        sum_across_peers(self);
        plx_params_copy(gradient, &self->gradient);
    }
    plx_params_clear(&self->gradient);
}

static void destroy(plx_backend *backend) {
    reference *self = (reference *)backend;
    plx_plan_free(&self->plan);
    plx_fan_in_free(&self->links);
    plx_params_free(&self->gradient);
    plx_arena_free(&self->arena);
    free(self);
}

static void keep_in_place(plx_backend *backend) { (void)backend; }

static const plx_backend_ops ops = {.destroy = destroy,
                                    .load = keep_in_place,
                                    .store = keep_in_place,
                                    .infer = infer,
                                    .test = test,
                                    .learn_each = learn_each,
                                    .learn = learn,
                                    .accumulate = accumulate,
                                    .take_loss_sum = plx_take_own_loss_sum,
                                    .take_gradient = take_gradient,
                                    .run = run};

static plx_status set_up(reference *self, plx_error *err) {
    const plx_plan *plan = &self->plan;
    PLX_TRY(plx_backend_plan(&self->plan, &self->setup, (plx_plan_options){0}, err));
    PLX_TRY(plx_fan_in_build(&self->links, plan->net, err));
    if (plan->has_tied_weights) PLX_TRY(plx_fan_in_share(&self->links, err));
    float **rows[] = {&self->own.values,  &self->own.derivatives, &self->own.deltas,
                      &self->activations, &self->changes,         &self->wanted,
                      &self->mass};
    for (size_t i = 0; i < PLX_COUNT_OF(rows); i++)
        *rows[i] = plx_arena_alloc(&self->arena, plan->n_slots, sizeof(float));
    self->own.n_rows = 1;
    self->own.head_deltas = plx_arena_alloc(&self->arena, plan->head.count, sizeof(float));
    self->room = plx_arena_alloc(&self->arena, 4 * plan->head.count, sizeof(float));
    self->link_weights = plx_arena_alloc(&self->arena, self->links.widest, sizeof(float));
    self->skipped = plx_arena_alloc(&self->arena, plan->head.count, sizeof(bool));
    if (self->arena.failed ||
        (self->setup.weights && !plx_params_fit(&self->gradient, self->setup.weights)))
        return plx_fail_memory(err);
    for (const plx_stage *stage = plan->stages; stage < plan->stages + plan->n_stages; stage++)
        for (size_t t = 0; stage->role == PLX_STAGE_COMPUTED && t < stage->count; t++)
            self->activations[stage->slot + t] = plan->net->units[stage->units[t]].initial;
    return PLX_OK;
}

plx_status plx_reference_create(plx_backend **out, const plx_backend_setup *setup, plx_error *err) {
    reference *self = plx_calloc(1, sizeof *self);
    if (!self) return plx_fail_memory(err);
    self->base = (plx_backend){.ops = &ops, .plan = &self->plan, .name = "reference"};
    self->setup = *setup;
    plx_status status = set_up(self, err);
    if (status == PLX_OK)
        *out = &self->base;
    else
        destroy(&self->base);
    return status;
}
