/* Passes over the patterns. They go in windows whose size depends on the shapes alone, so that a
 * run that stops between two windows goes on with the very same sums. */
#include "backend/time.h"
#include "core/error.h"
#include "math/philox.h"
#include "train/trainer.h"

/* Links times patterns in a window, which is some tens of milliseconds. */
#define WINDOW_WORK ((size_t)1 << 28)
enum { LEAST_WINDOW = 96, PATTERN_OVERHEAD = 1000 };

plx_step plx_trainer_next_step(const plx_trainer *trainer, size_t n_patterns) {
    const plx_method *method = &trainer->method;
    const plx_checkpoint *at = &trainer->at;
    double scheduled[PLX_MAX_SETTINGS];
    plx_moment now = {method->parameters, at->scalars, method->l2, at->steps, n_patterns};
    if (method->is_scheduled) {
        double steps = (double)plx_max(plx_ceil_div(at->count, trainer->options.batch), 1);
        now.parameters = memcpy(scheduled, method->parameters, sizeof scheduled);
        scheduled[method->rate] *= plx_schedule_factor(&method->schedule, (double)at->steps / steps,
                                                       1 / steps, at->scalars);
    }
    plx_step step = {.clip = (float)(method->clip * (double)n_patterns)};
    (trainer->rule->prepare ? trainer->rule : method->optimizer)->prepare(&now, &step);
    return step;
}

/* The objective for the next step, with its own draw of dropout. */
static const plx_objective *next_objective(plx_trainer *trainer) {
    plx_objective *objective = &trainer->method.objective;
    if (objective->dropout) {
        plx_random random =
            plx_random_start(trainer->options.seed, PLX_DRAW_DROPOUT, trainer->at.steps);
        objective->dropout_key = plx_random_bits(&random);
    }
    return objective;
}

plx_status plx_trainer_step(plx_trainer *trainer, const plx_rows *rows, size_t n_patterns,
                            plx_error *err) {
    plx_step step = plx_trainer_next_step(trainer, n_patterns);
    if (!trainer->backend->ops->learn(trainer->backend, rows, next_objective(trainer), &step))
        return plx_fail_memory(err);
    if (!trainer->backend_is_ahead) {
        trainer->stored.epoch = trainer->at.epoch;
        trainer->stored.steps = trainer->at.steps;
    }
    trainer->at.steps++;
    trainer->backend_is_ahead = true;
    return PLX_OK;
}

static double total_weight(const plx_rows *rows) {
    if (!rows->weights) return (double)rows->count;
    double total = 0;
    for (size_t i = 0; i < rows->count; i++) total += rows->weights[plx_row_at(rows, i)];
    return total;
}

enum { LOSS, WEIGHT, DEVIATION, N_TOTALS };

static plx_status add_totals(plx_trainer *trainer, const plx_rows *rows, double *loss,
                             double *weight, plx_error *err) {
    plx_loss_sum loss_sum = trainer->backend->ops->take_loss_sum(trainer->backend);
    double totals[N_TOTALS] = {loss_sum.loss, total_weight(rows), loss_sum.deviation};

    *loss += totals[LOSS], *weight += totals[WEIGHT];
    trainer->at.scalars[PLX_DEVIATION] += totals[DEVIATION];
    return plx_backend_status(trainer->backend, err);
}

static plx_status sweep(plx_trainer *trainer, const plx_patterns *set, plx_rows rows, bool learns,
                        double totals[N_TOTALS], plx_error *err) {
    plx_backend *backend = trainer->backend;
    plx_feed *feed = &trainer->test_feed;
    plx_objective testing = trainer->method.objective;
    testing.dropout = 0;
    if (trainer->rule->tests_all_outputs) testing.tolerance = -1;
    if (trainer->method.timing.recurrence)
        plx_time_rewind(backend, learns, learns ? (float)trainer->method.mix : 0);
    PLX_TRY(plx_feed_start(feed, set, rows, 0, plx_feed_room(set), SIZE_MAX, trainer->pool, err));
    plx_status st;
    while ((st = plx_feed_next(feed, &rows, err)) == PLX_OK && rows.count) {
        if (!learns) {
            backend->ops->test(backend, &rows, &testing);
        } else if (!backend->ops->accumulate(backend, &rows, next_objective(trainer))) {
            st = plx_fail_memory(err);
            break;
        }
        if ((st = add_totals(trainer, &rows, &totals[LOSS], &totals[WEIGHT], err)) != PLX_OK) break;
    }
    plx_feed_stop(feed);
    if (st != PLX_OK && learns) backend->ops->take_gradient(backend, NULL);
    return st;
}

plx_status plx_trainer_sweep(plx_trainer *trainer, const plx_patterns *patterns, double *loss,
                             plx_error *err) {
    double totals[N_TOTALS] = {0};
    PLX_TRY(sweep(trainer, patterns, patterns->rows, true, totals, err));
    *loss = totals[LOSS];
    trainer->at.weight_sum = totals[WEIGHT];
    return PLX_OK;
}

plx_status plx_trainer_measure(plx_trainer *trainer, const plx_patterns *patterns, bool samples,
                               double *loss, plx_error *err) {
    double totals[N_TOTALS] = {0};
    uint32_t sample[PLX_SAMPLE];
    plx_rows rows = patterns->rows;
    if (samples && rows.count > PLX_SAMPLE) {
        for (size_t i = 0; i < PLX_SAMPLE; i++)
            sample[i] = (uint32_t)plx_row_at(&rows, i * rows.count / PLX_SAMPLE);
        rows.order = sample, rows.count = PLX_SAMPLE;
    }
    PLX_TRY(sweep(trainer, patterns, rows, false, totals, err));
    *loss = totals[WEIGHT] ? totals[LOSS] / totals[WEIGHT] : 0;
    return PLX_OK;
}

static plx_status make_order(plx_trainer *trainer, const uint32_t *given, const plx_rows *rows,
                             plx_error *err) {
    trainer->shuffled = 0;
    if (!plx_reserve(&trainer->order, &trainer->order_capacity, rows->count))
        return plx_fail_memory(err);
    for (size_t i = 0; i < rows->count; i++) {
        if (given && given[i] >= rows->count)
            return plx_fail(err, PLX_ERR_ARGUMENT, "the order names row %u, but there are %zu",
                            given[i], rows->count);
        trainer->order[i] = (uint32_t)plx_row_at(rows, given ? given[i] : i);
    }
    if (!given)
        plx_shuffle_epoch(trainer->order, rows->count, trainer->options.seed, trainer->at.epoch);
    return PLX_OK;
}

/* A member learns an epoch in many runs, on rows that stay the same. Only the first shuffles. */
plx_status plx_trainer_arrange(plx_trainer *trainer, const uint32_t *given, plx_rows *rows,
                               plx_error *err) {
    if (!given && (trainer->options.in_order || trainer->options.batch >= rows->count))
        return PLX_OK;
    uint64_t mark = !given && trainer->extras.patterns ? trainer->at.epoch + 1 : 0;
    if (!mark || !trainer->at.position || trainer->shuffled != mark)
        PLX_TRY(make_order(trainer, given, rows, err));
    trainer->shuffled = mark;
    rows->order = trainer->order;
    return PLX_OK;
}

static void learn_each(plx_trainer *trainer, const plx_rows *rows) {
    size_t length =
        trainer->method.optimizer->counts_steps || trainer->method.is_scheduled ? 1 : rows->count;
    for (size_t first = 0; first < rows->count; first += length) {
        plx_rows some = plx_rows_slice(rows, first, length);
        plx_step step = plx_trainer_next_step(trainer, 1);
        trainer->backend->ops->learn_each(trainer->backend, &some, next_objective(trainer), &step);
        trainer->at.steps += length;
    }
    trainer->backend_is_ahead = true;
}

/* `pending` counts the patterns of a batch that is larger than a window, and so comes in pieces. */
static plx_status learn_batches(plx_trainer *trainer, const plx_rows *rows, size_t batch,
                                size_t *pending, plx_error *err) {
    bool ends_epoch = trainer->at.position + *pending + rows->count == trainer->at.count;
    void (*before_batch)(plx_trainer *) = *pending ? NULL : trainer->rule->before_batch;
    if (*pending + rows->count < batch && !ends_epoch) {
        if (before_batch) before_batch(trainer);
        *pending += rows->count;
        if (trainer->backend->ops->accumulate(trainer->backend, rows, next_objective(trainer)))
            return PLX_OK;
        return plx_fail_memory(err);
    }
    for (size_t first = 0; first < rows->count; first += batch) {
        plx_rows some = plx_rows_slice(rows, first, plx_min(batch, rows->count - first));
        if (before_batch) before_batch(trainer);
        PLX_TRY(plx_trainer_step(trainer, &some, *pending + some.count, err));
    }
    return PLX_OK;
}

static plx_status learn_windows(plx_trainer *trainer, size_t batch, bool is_online,
                                plx_error *err) {
    plx_checkpoint *at = &trainer->at;
    double loss = 0, weight = 0;
    for (size_t pending = 0;
         at->position < at->count && trainer->progress.outcome == PLX_RUNNING;) {
        plx_rows rows;
        size_t was_pending = pending;
        PLX_TRY(plx_feed_next(&trainer->feed, &rows, err));
        if (is_online)
            learn_each(trainer, &rows);
        else
            PLX_TRY(learn_batches(trainer, &rows, batch, &pending, err));
        PLX_TRY(add_totals(trainer, &rows, &loss, &weight, err));
        if (pending > was_pending) continue;
        at->loss_sum += loss, at->weight_sum += weight;
        at->position += pending + rows.count;
        trainer->progress.learned += pending + rows.count;
        loss = weight = 0, pending = 0;
        if (at->position == at->count || trainer->method.timing.recurrence) continue;
        if (!trainer->options.unguarded && !isfinite(at->loss_sum))
            return plx_diverge(trainer, err);
        PLX_TRY(plx_loop_report(&trainer->loop, err));
    }
    return PLX_OK;
}

plx_status plx_trainer_pass(plx_trainer *trainer, const plx_patterns *patterns,
                            const uint32_t *order, plx_error *err) {
    plx_rows rows = patterns->rows;
    PLX_TRY(plx_trainer_arrange(trainer, order, &rows, err));
    size_t batch = plx_max(plx_min(trainer->options.batch, rows.count), 1),
           room = plx_feed_room(patterns);
    size_t window = WINDOW_WORK * plx_max(trainer->backend->pace, 1) /
                    (trainer->net->n_links + PATTERN_OVERHEAD);
    window = plx_min(plx_round_up(plx_max(window, 1), LEAST_WINDOW), room);
    window = plx_max(window / batch, 1) * batch;
    PLX_TRY(plx_feed_start(&trainer->feed, patterns, rows, trainer->at.position,
                           plx_min(window, room), window, trainer->pool, err));
    bool is_online =
        trainer->options.batch == 1 && !trainer->rule->before_batch && !trainer->method.clip;
    plx_status st = learn_windows(trainer, batch, is_online, err);
    plx_feed_stop(&trainer->feed);
    if (st != PLX_OK && trainer->backend) {
        trainer->backend->ops->take_gradient(trainer->backend, NULL);
        trainer->backend->ops->take_loss_sum(trainer->backend);
    }
    return st;
}
