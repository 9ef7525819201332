/* The loss of a tile, and the deltas that start from it. */
#include "backend/cpu/cpu.h"

static const plx_stage *last_stage(const plx_plan *plan) {
    return &plan->stages[plan->n_stages - 1];
}

static double judge_squared(const plx_tile *tile, const plx_rows *rows, float tolerance) {
    const plx_cpu *cpu = tile->cpu;
    plx_squared_job job = {.count = rows->n_outputs,
                           .tolerance = tolerance,
                           .learning = tile->is_online ? tile->space->learning : NULL};
    double loss = 0;
    for (size_t i = 0; i < tile->n_rows; i++) {
        size_t row = plx_row_at(rows, i), at = i * cpu->stride + last_stage(&cpu->plan)->slot;
        job.outputs = tile->values + at;
        job.targets = plx_row_targets(rows, row, tile->space->head);
        job.weight = plx_row_weight(rows, row);
        if (tile->deltas) job.slopes = tile->slopes + at, job.deltas = tile->deltas + at;
        loss += (double)job.weight * cpu->kernels->squared_error(&job);
    }
    return loss;
}

/* Where the outputs lie scattered over the stages, their deltas wait in head_deltas. */
static double judge_any(const plx_tile *tile, const plx_rows *rows,
                        const plx_objective *objective) {
    const plx_plan *plan = &tile->cpu->plan;
    plx_workspace *space = tile->space;
    size_t count = plan->head.count;
    float *outputs = space->head + count, *slopes = outputs + count;
    plx_verdict verdict = {
        .outputs = outputs, .slopes = slopes, .deltas = slopes + count, .skipped = space->skipped};
    double loss = 0;
    for (size_t i = 0, at = 0; i < tile->n_rows; i++, at += tile->cpu->stride) {
        if (plan->has_plain_head) {
            size_t first = at + last_stage(plan)->slot;
            verdict.outputs = tile->values + first;
            if (tile->deltas)
                verdict.slopes = tile->slopes + first, verdict.deltas = tile->deltas + first;
        } else {
            for (size_t k = 0; k < count; k++) {
                outputs[k] = tile->values[at + plan->output_slots[k]];
                slopes[k] = tile->slopes ? tile->slopes[at + plan->output_slots[k]] : 0;
            }
            verdict.deltas = space->head_deltas + i * count;
        }
        size_t row = plx_row_at(rows, i);
        verdict.targets = plx_row_targets(rows, row, space->head);
        verdict.weight = plx_row_weight(rows, row);
        loss += plx_head_judge(&plan->head, objective, &verdict);
    }
    return loss;
}

/* Tells the head's verdict on one row to the steps of per-pattern learning. */
static void mark_learning(const plx_tile *tile, const plx_stage *stage) {
    memset(tile->space->learning, 0, plx_stage_panels(stage) * sizeof(uint16_t));
    for (size_t j = 0; j < stage->count; j++)
        plx_mask_put(tile->space->learning, j, !tile->space->skipped[stage->columns[j]]);
}

double plx_tile_judge(const plx_tile *tile, const plx_rows *rows, const plx_objective *objective) {
    const plx_plan *plan = &tile->cpu->plan;
    /* A sole reader overwrites a stage's errors; any others add to them. */
    for (size_t n = 1; tile->deltas && n < plan->n_stages - plan->has_plain_head; n++)
        if (plan->stages[n].is_computed && !plan->stages[n].has_sole_reader)
            plx_clear_stage(tile->cpu, &plan->stages[n], tile->deltas, 0, tile->n_rows);
    if (plan->has_plain_head && objective->measure == PLX_SQUARED && !plan->head.has_softmax)
        return judge_squared(tile, rows, objective->tolerance);
    double loss = judge_any(tile, rows, objective);
    if (tile->is_online && plan->has_plain_head) mark_learning(tile, last_stage(plan));
    return loss;
}

void plx_stage_deltas(const plx_tile *tile, const plx_stage *stage) {
    const plx_cpu *cpu = tile->cpu;
    if (stage->is_read)
        cpu->kernels->apply_slopes(plx_tile_area(tile, plx_stage_panels(stage)),
                                   tile->deltas + stage->slot, tile->slopes + stage->slot);
    if (!stage->columns || cpu->plan.has_plain_head) return;
    for (size_t i = 0; i < tile->n_rows; i++)
        for (size_t j = 0; j < stage->count; j++)
            tile->deltas[i * cpu->stride + stage->slot + j] +=
                tile->space->head_deltas[i * cpu->plan.head.count + stage->columns[j]];
    if (tile->is_online) mark_learning(tile, stage);
}
