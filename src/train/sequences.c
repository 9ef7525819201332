/* Epochs of a recurrent net, whose rows are steps in time. */
#include "plexa/sequences.h"

#include "backend/time.h"
#include "backend/tracks.h"
#include "core/error.h"
#include "math/philox.h"
#include "train/trainer.h"

enum { DRAW_SEQUENCES = 10 };

/* Whole sequences change places, unless the patterns are to be taken in order. */
static plx_status arrange(const plx_trainer *trainer, const plx_rows *rows, uint32_t *order,
                          plx_error *err) {
    for (size_t i = 0; i < rows->count; i++) order[i] = (uint32_t)i;
    if (trainer->options.in_order) return PLX_OK;
    uint32_t *firsts = plx_calloc(rows->count, sizeof *firsts);
    if (!firsts) return plx_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (rows->starts[plx_row_at(rows, i)]) firsts[count++] = (uint32_t)i;
    plx_random random =
        plx_random_start(trainer->options.seed, (plx_purpose)DRAW_SEQUENCES, trainer->at.epoch);
    plx_random_shuffle(&random, firsts, count);
    for (size_t i = 0; i < rows->count && !rows->starts[plx_row_at(rows, i)]; i++) order++;
    for (size_t n = 0; n < count; n++) {
        uint32_t i = firsts[n];
        do *order++ = i++;
        while (i < rows->count && !rows->starts[plx_row_at(rows, i)]);
    }
    free(firsts);
    return PLX_OK;
}

static plx_status learn_in_tracks(plx_trainer *trainer, const plx_patterns *patterns,
                                  const uint32_t *order, plx_error *err) {
    plx_backend *backend = trainer->backend;
    plx_rows rows = patterns->rows, none = plx_rows_slice(&rows, 0, 0);
    PLX_TRY(plx_trainer_arrange(trainer, order, &rows, err));
    if (!plx_tracks_deal(backend, &rows, plx_ceil_div(rows.count, trainer->options.batch)))
        return plx_fail_memory(err);
    for (size_t done = 0, count; done < rows.count; done += count) {
        if (!plx_tracks_accumulate(backend, &trainer->method.objective, &count))
            return plx_fail_memory(err);
        PLX_TRY(plx_trainer_step(trainer, &none, count, err));
    }
    trainer->at.loss_sum = backend->ops->take_loss_sum(backend).loss;
    trainer->at.weight_sum = 0;
    for (size_t i = 0; i < rows.count; i++)
        trainer->at.weight_sum += plx_row_weight(&rows, plx_row_at(&rows, i));
    return plx_backend_status(backend, err);
}

/* An epoch is never interrupted, as no file holds the net's memory. */
plx_status plx_sequence_epoch(plx_trainer *trainer, const plx_patterns *patterns, double *loss,
                              plx_error *err) {
    const plx_rows *rows = &patterns->rows;
    if (!trainer->method.timing.depth) {
        *loss = 0;
        return PLX_OK;
    }
    plx_time_rewind(trainer->backend, true, (float)trainer->method.mix);
    uint32_t *order = rows->starts ? plx_calloc(rows->count, sizeof *order) : NULL;
    plx_status st = !rows->starts ? PLX_OK
                    : order       ? arrange(trainer, rows, order, err)
                                  : plx_fail_memory(err);
    bool was_in_order = trainer->options.in_order;
    uint64_t learned = trainer->progress.learned;
    trainer->options.in_order = true;
    bool has_tracks = plx_has_tracks(trainer->backend) && !patterns->read;
    if (st == PLX_OK)
        st = (has_tracks ? learn_in_tracks : plx_trainer_pass)(trainer, patterns, order, err);
    trainer->options.in_order = was_in_order, trainer->progress.learned = learned;
    free(order);
    return st;
}

plx_status plx_trainer_get_state(plx_trainer *trainer, float *outputs, plx_error *err) {
    if (!trainer->method.timing.recurrence)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the optimizer %s keeps no state of the units",
                        trainer->rule->entry.name);
    PLX_TRY(plx_trainer_follow(trainer, err));
    if (plx_has_tracks(trainer->backend))
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "gated cells learn from many sequences at once, so there is no one state");
    plx_time_outputs(trainer->backend, outputs);
    return PLX_OK;
}
