/* A member between two windows, as words: its numbers as doubles, then its weights, its best
 * weights and its optimizer's state. */
#include "core/error.h"
#include "train/members.h"

enum { EPOCH, STEPS, POSITION, LOSS_SUM, WEIGHT_SUM, LOSS, HELD_OUT_LOSS, BEST_LOSS, SCALARS };
enum { N_NUMBERS = SCALARS + PLX_MAX_SCALARS, NUMBER_WORDS = 2 * N_NUMBERS };

size_t plx_member_words(const plx_member *member) {
    size_t n_weights = 0;
    for (int part = 0; part < PLX_N_PARTS; part++) n_weights += member->best.part[part].count;
    return NUMBER_WORDS + (2 + member->trainer->at.n_states) * n_weights;
}

/* One of `to` and `from` is NULL. */
static void copy_sets(plx_member *member, plx_checkpoint *at, uint32_t *to, const uint32_t *from) {
    for (size_t set = 0, done = NUMBER_WORDS; set < 2 + at->n_states; set++) {
        plx_params *params = set > 1 ? &at->states[set - 2]
                             : set   ? &member->best
                                     : &member->net.weights;
        for (plx_floats *part = params->part; part < params->part + PLX_N_PARTS; part++) {
            if (to && part->count) memcpy(to + done, part->at, part->count * sizeof *to);
            if (from && part->count) memcpy(part->at, from + done, part->count * sizeof *from);
            done += part->count;
        }
    }
}

plx_status plx_member_save(plx_member *member, uint32_t *words, plx_error *err) {
    plx_checkpoint *at;
    PLX_TRY(plx_trainer_checkpoint(member->trainer, &at, err));
    double numbers[N_NUMBERS] = {(double)at->epoch,     (double)at->steps, (double)at->position,
                                 at->loss_sum,          at->weight_sum,    member->loss,
                                 member->held_out_loss, member->best_loss};
    memcpy(numbers + SCALARS, at->scalars, sizeof at->scalars);
    memcpy(words, numbers, sizeof numbers);
    copy_sets(member, at, words, NULL);
    return PLX_OK;
}

plx_status plx_member_load(plx_member *member, const uint32_t *words, uint64_t epoch,
                           plx_error *err) {
    plx_checkpoint *at;
    double numbers[N_NUMBERS], count = (double)member->training.rows.count;
    memcpy(numbers, words, sizeof numbers);
    bool is_ahead = numbers[EPOCH] == (double)epoch + 1;
    if ((numbers[EPOCH] != (double)epoch && !is_ahead) ||
        !(numbers[STEPS] >= 0 && numbers[STEPS] < 0x1p53) ||
        !(numbers[POSITION] >= 0 && numbers[POSITION] < count))
        return plx_fail(err, PLX_ERR_FORMAT,
                        "a member's state does not suit its model or its rows");
    PLX_TRY(plx_trainer_checkpoint(member->trainer, &at, err));
    if (!plx_reserve(&at->curve, &at->curve_capacity, epoch + 1)) return plx_fail_memory(err);
    while (at->epoch <= epoch) at->curve[at->epoch++] = (plx_curve_point){NAN, NAN};
    at->epoch = epoch + is_ahead;
    at->steps = (uint64_t)numbers[STEPS];
    at->position = (uint64_t)numbers[POSITION];
    at->count = member->training.rows.count;
    at->loss_sum = numbers[LOSS_SUM];
    at->weight_sum = numbers[WEIGHT_SUM];
    member->loss = numbers[LOSS];
    member->held_out_loss = numbers[HELD_OUT_LOSS];
    member->best_loss = numbers[BEST_LOSS];
    memcpy(at->scalars, numbers + SCALARS, sizeof at->scalars);
    copy_sets(member, at, NULL, words);
    member->net.weights_version++;
    return PLX_OK;
}
