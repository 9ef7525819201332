/* A pattern's way through the interpreter, for methods that treat each unit in their own manner. */
#ifndef PLX_TRAIN_WALK_H
#define PLX_TRAIN_WALK_H

#include "data/patterns.h"
#include "graph/interpreter.h"

typedef struct plx_walk {
    plx_interpreter it;
    float *inputs, *targets, *outputs;
    float weight;
    double *errors, *deltas; /* by unit; cleared for each row */
} plx_walk;

/* After a success, free it with plx_interpreter_free. */
plx_status plx_walk_open(plx_walk *walk, const plx_net *net, plx_error *err);
plx_status plx_walk_forward(plx_walk *walk, const plx_patterns *patterns, size_t index,
                            plx_error *err);

void plx_walk_clear(plx_walk *walk);

static inline void plx_walk_backward(plx_walk *walk, const bool *is_blocked) {
    plx_interpreter_backward(&walk->it, is_blocked, walk->errors, walk->deltas);
}

static inline void *plx_walk_alloc(plx_walk *walk, size_t count, size_t size) {
    return plx_arena_alloc(&walk->it.arena, count, size);
}

static inline float plx_walk_weight(const plx_walk *walk, const plx_in_link *link) {
    return *plx_param(&walk->it.net->weights, link->address);
}

#endif
