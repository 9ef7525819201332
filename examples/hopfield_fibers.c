/* Hopfield recall as dataflow, with a fiber for each neuron. Two I-structures hold the old and the
 * new state. It stores one pattern, and mends a cue in which three of its eight units are wrong. */
#include <plexa/dataflow.h>
#include <stdio.h>

enum { N = 8, MOST_STEPS = 20 };
enum { RECALL, NEURON };                 /* the functions */
enum { START, LOAD, STEP, JUDGE, SHOW }; /* the fibers of RECALL */

static const int pattern[N] = {1, 1, -1, -1, 1, -1, 1, -1}, cue[N] = {-1, 1, 1, -1, 1, -1, -1, -1};

typedef struct neuron {
    int number;
    plx_flow_array old, fresh;
    plx_flow_place change;
    plx_flow_slot done;
    int inputs[N];
} neuron;

static void fetch(plx_fiber *self, void *frame) {
    neuron *n = frame;
    plx_flow_read(self, n->old, 0, N, n->inputs, plx_flow_arm(self, 0, 1, 0, 1));
}

static void fire(plx_fiber *self, void *frame) {
    neuron *n = frame;
    int j = n->number, field = 0;
    for (int i = 0; i < N; i++) field += i == j ? 0 : pattern[i] * pattern[j] * n->inputs[i];
    int state = field > 0 ? 1 : field < 0 ? -1 : n->inputs[j], change = state - n->inputs[j];
    plx_flow_write(self, n->fresh, (size_t)j, 1, &state, sizeof state, (plx_flow_slot){0});
    plx_flow_add(self, n->change, (int64_t)change * change, n->done);
    plx_flow_end(self);
}

typedef struct recall {
    plx_flow_array old, fresh;
    plx_flow_slot ready, done;
    int64_t change;
    int steps, state[N];
} recall;

static void start(plx_fiber *self, void *frame) {
    recall *r = frame;
    plx_flow_slot allocated = plx_flow_arm(self, 0, 2, 0, LOAD);
    r->ready = plx_flow_arm(self, 1, 1, 1, STEP);
    r->done = plx_flow_arm(self, 2, N, N, JUDGE);
    plx_flow_allocate(self, 0, PLX_I_STRUCTURE, N, sizeof(int), &r->old, allocated);
    plx_flow_allocate(self, 0, PLX_I_STRUCTURE, N, sizeof(int), &r->fresh, allocated);
}

static void load(plx_fiber *self, void *frame) {
    recall *r = frame;
    plx_flow_write(self, r->old, 0, N, cue, sizeof cue, r->ready);
}

static void step(plx_fiber *self, void *frame) {
    recall *r = frame;
    r->change = 0;
    for (int j = 0; j < N; j++) {
        neuron n = {j, r->old, r->fresh, plx_flow_locate(self, &r->change), r->done, {0}};
        plx_flow_invoke(self, (uint32_t)j % plx_flow_node_count(self), NEURON, &n, sizeof n);
    }
}

static void judge(plx_fiber *self, void *frame) {
    recall *r = frame;
    plx_flow_array spent = r->old;
    r->old = r->fresh, r->fresh = spent;
    if (++r->steps < MOST_STEPS && r->change > 0)
        plx_flow_reset(self, r->fresh, r->ready);
    else
        plx_flow_read(self, r->old, 0, N, r->state, plx_flow_arm(self, 0, 1, 0, SHOW));
}

static void show(plx_fiber *self, void *frame) {
    recall *r = frame;
    for (int j = 0; j < N; j++) putchar(r->state[j] > 0 ? '+' : '-');
    printf(" after %d steps\n", r->steps);
    plx_flow_delete(self, r->old);
    plx_flow_delete(self, r->fresh);
    plx_flow_end(self);
}

int main(void) {
    const plx_fiber_fn recalling[] = {start, load, step, judge, show}, firing[] = {fetch, fire};
    plx_flow_function whole = {sizeof whole, "recall", recalling, 5, 3, sizeof(recall)};
    plx_flow_function one = {sizeof one, "neuron", firing, 2, 1, sizeof(neuron)};
    plx_flow_options options = {.struct_size = sizeof options, .nodes = N};
    plx_flow *flow;
    plx_error err;
    bool failed =
        plx_flow_create(&flow, &options, &err) || plx_flow_define(flow, RECALL, &whole, &err) ||
        plx_flow_define(flow, NEURON, &one, &err) || plx_flow_run(flow, RECALL, NULL, 0, &err);
    if (failed) fprintf(stderr, "%s\n", err.message);
    plx_flow_destroy(flow);
    return failed;
}
