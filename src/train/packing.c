/* The words hold the numbers as doubles, then the weights, the best weights and the optimizer's
 * states. */
#include "train/packing.h"

#include <math.h>

#include "core/error.h"

#define MAX_EPOCHS 1e9

/* A file holds this, so it has no padding and never changes. */
typedef struct numbers {
    double epoch, steps, position, count, best_epoch, mark_epoch, n_states, saved_kind;
    double loss_sum, weight_sum, untrained_loss, best_loss, mark;
    uint64_t loss_fingerprint;
    double scalars[PLX_MAX_SCALARS], extras[PLX_PACKED_EXTRAS];
} numbers;

enum { NUMBER_WORDS = sizeof(numbers) / sizeof(uint32_t) };

size_t plx_packed_words(const plx_params *weights, size_t n_states) {
    size_t n_weights = 0;
    for (int part = 0; part < PLX_N_PARTS; part++) n_weights += weights->part[part].count;
    return NUMBER_WORDS + (2 + n_states) * n_weights;
}

static plx_params *set_of(const plx_packed *state, size_t index) {
    return index > 1 ? &state->at->states[index - 2] : index ? state->best : state->weights;
}

void plx_pack(const plx_packed *from, uint32_t *words) {
    const plx_checkpoint *at = from->at;
    numbers head = {.epoch = (double)at->epoch,
                    .steps = (double)at->steps,
                    .position = (double)at->position,
                    .count = (double)at->count,
                    .best_epoch = (double)at->best_epoch,
                    .mark_epoch = (double)at->mark_epoch,
                    .n_states = (double)at->n_states,
                    .saved_kind = at->saved_kind,
                    .loss_sum = at->loss_sum,
                    .weight_sum = at->weight_sum,
                    .untrained_loss = at->untrained_loss,
                    .best_loss = at->best_loss,
                    .mark = at->mark,
                    .loss_fingerprint = at->loss_fingerprint};
    memcpy(head.scalars, at->scalars, sizeof head.scalars);
    memcpy(head.extras, from->extras, sizeof head.extras);
    words = mempcpy(words, &head, sizeof head);
    for (size_t set = 0; set < 2 + at->n_states; set++)
        for (int part = 0; part < PLX_N_PARTS; part++) {
            const plx_floats *floats = &set_of(from, set)->part[part];
            if (floats->count) words = mempcpy(words, floats->at, floats->count * sizeof *words);
        }
}

static bool is_within(double value, double max) { return value >= 0 && value <= max; }

static bool is_sound(const numbers *head, const plx_params *weights, size_t n_words) {
    return is_within(head->epoch, MAX_EPOCHS) && is_within(head->steps, 0x1p53) &&
           is_within(head->count, 0x1p53) && is_within(head->position, fmax(head->count - 1, 0)) &&
           is_within(head->best_epoch, head->epoch) && is_within(head->mark_epoch, head->epoch) &&
           is_within(head->saved_kind, PLX_SAVED_LATEST) &&
           is_within(head->n_states, PLX_MAX_SAVED_STATES) &&
           n_words == plx_packed_words(weights, (size_t)head->n_states);
}

plx_status plx_unpack(plx_packed *to, const uint32_t *words, size_t n_words, plx_error *err) {
    plx_checkpoint *at = to->at;
    numbers head = {0};
    memcpy(&head, words, plx_min(n_words, NUMBER_WORDS) * sizeof *words);
    if (!is_sound(&head, to->weights, n_words))
        return plx_fail(err, PLX_ERR_FORMAT, "a member's state does not suit its model");
    for (size_t set = 1; set < 2 + (size_t)head.n_states; set++)
        if (!plx_params_fit(set_of(to, set), to->weights)) return plx_fail_memory(err);
    if (!plx_reserve(&at->curve, &at->curve_capacity, (size_t)head.epoch + 1))
        return plx_fail_memory(err);
    for (at->epoch = 0; at->epoch < (uint64_t)head.epoch; at->epoch++)
        at->curve[at->epoch] = (plx_curve_point){NAN, NAN};
    at->steps = (uint64_t)head.steps;
    at->position = (uint64_t)head.position;
    at->count = (uint64_t)head.count;
    at->best_epoch = (uint64_t)head.best_epoch;
    at->mark_epoch = (uint64_t)head.mark_epoch;
    at->n_states = (size_t)head.n_states;
    at->saved_kind = (plx_saved_weights)head.saved_kind;
    at->loss_sum = head.loss_sum;
    at->weight_sum = head.weight_sum;
    at->untrained_loss = head.untrained_loss;
    at->best_loss = head.best_loss;
    at->mark = head.mark;
    at->loss_fingerprint = head.loss_fingerprint;
    memcpy(at->scalars, head.scalars, sizeof head.scalars);
    memcpy(to->extras, head.extras, sizeof head.extras);
    words += NUMBER_WORDS;
    for (size_t set = 0; set < 2 + at->n_states; set++)
        for (int part = 0; part < PLX_N_PARTS; part++) {
            plx_floats *floats = &set_of(to, set)->part[part];
            if (floats->count) memcpy(floats->at, words, floats->count * sizeof *words);
            words += floats->count;
        }
    return PLX_OK;
}
