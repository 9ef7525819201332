/* Contests, the Kohonen rule and counterpropagation. */
#include "models/prototypes/compete.h"

#include <math.h>

#include "core/error.h"

static plx_status make_room(plx_contest *c, plx_error *err) {
    size_t width = plx_padded(c->layers.inputs.count), padded = plx_padded(c->layers.book.count);
    size_t n_outputs = plx_padded(c->layers.outputs.count);
    if (!plx_floats_resize(&c->room, width + 2 * n_outputs + 2 * padded))
        return plx_fail_memory(err);
    c->x = c->room.at, c->targets = c->x + width, c->outputs = c->targets + n_outputs;
    c->table = c->outputs + n_outputs, c->more = c->table + padded;
    return PLX_OK;
}

plx_status plx_contest_read(plx_contest *c, const plx_net *net, const char *what, plx_error *err) {
    c->net = net;
    PLX_TRY(plx_layers_read(&c->layers, net, what, err));
    return make_room(c, err);
}

plx_status plx_contest_append(plx_contest *c, const float *prototype, float bias, plx_error *err) {
    PLX_TRY(plx_layers_append(&c->layers, prototype, bias, err));
    return make_room(c, err);
}

void plx_contest_free(plx_contest *c) {
    plx_layers_free(&c->layers);
    plx_floats_free(&c->room);
}

float plx_kohonen_step(plx_contest *c, float rate, float radius, size_t width) {
    plx_layers *l = &c->layers;
    plx_normalise(c->x, l->book.width);
    size_t winner = plx_codebook_rank(&l->book, PLX_PRODUCT, c->x, c->table);
    size_t n_moving = l->book.count - l->book.count % width;
    ptrdiff_t column = (ptrdiff_t)(winner % width), row = (ptrdiff_t)(winner / width);
    l->biases.at[winner]++;
    for (size_t j = 0; j < n_moving; j++) {
        float dx = (float)((ptrdiff_t)(j % width) - column);
        float dy = (float)((ptrdiff_t)(j / width) - row);
        if (!(fabsf(dx) < radius && fabsf(dy) < radius) || c->net->units[l->hidden.at[j]].frozen)
            continue;
        float share = j == winner ? rate : rate * expf(-(dx * dx + dy * dy) / (radius * radius));
        plx_codebook_pull(&l->book, j, c->x, share, true);
    }
    return fmaxf(2 + 2 * c->table[winner], 0);
}

void plx_cpn_outputs(const plx_contest *c, size_t winner, float *outputs) {
    const plx_layers *l = &c->layers;
    for (size_t k = 0; k < l->outputs.count; k++)
        outputs[k] = plx_unit_activate(c->net, l->outputs.at[k],
                                       l->weights.at[winner * l->outputs.count + k],
                                       l->output_biases.at[k], NULL);
}

static size_t handicapped_winner(plx_contest *c, float handicap, double n_seen) {
    const plx_layers *l = &c->layers;
    for (size_t j = 0; j < l->book.count; j++)
        if (l->biases.at[j] >= n_seen / (double)l->book.count) c->table[j] += handicap;
    return l->book.kernels->least(c->table, plx_padded(l->book.count));
}

double plx_cpn_epoch(plx_contest *c, const plx_samples *samples, float alpha, float beta,
                     float handicap) {
    plx_layers *l = &c->layers;
    bool normalises = c->score == PLX_PRODUCT;
    double error = 0, n_seen = 0;
    for (size_t j = 0; j < l->book.count; j++) n_seen += l->biases.at[j];
    for (size_t p = 0; p < samples->count; p++) {
        if (plx_samples_stop(samples, 1, l->book.count)) break;
        plx_samples_fetch(samples, p, 1, c->x, c->targets);
        if (normalises) plx_normalise(c->x, l->book.width);
        size_t winner = plx_codebook_rank(&l->book, c->score, c->x, c->table);
        if (handicap != 0) winner = handicapped_winner(c, handicap, n_seen + (double)p);
        l->biases.at[winner]++;
        if (!c->net->units[l->hidden.at[winner]].frozen)
            plx_codebook_pull(&l->book, winner, c->x, alpha, normalises);
        plx_cpn_outputs(c, winner, c->outputs);
        for (size_t k = 0; k < l->outputs.count; k++) {
            float miss = c->targets[k] - c->outputs[k];
            error += (double)miss * miss;
            if (!c->net->units[l->outputs.at[k]].frozen)
                l->weights.at[winner * l->outputs.count + k] += beta * miss;
        }
    }
    return error;
}
