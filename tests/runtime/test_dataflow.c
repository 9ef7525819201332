/* The dataflow machine: each misuse, and then all operations at once under stress. */
#include <string.h>

#include "support/check.h"

static const plx_flow_slot none;

static plx_flow *make_machine(int64_t threads, size_t nodes, void *context) {
    plx_flow *flow;
    plx_flow_options options = {sizeof options, threads, nodes, context, NULL};
    assert_ok(plx_flow_create(&flow, &options, &err));
    return flow;
}

static void define(plx_flow *flow, uint32_t number, const plx_fiber_fn *fibers, size_t count,
                   size_t size) {
    plx_flow_function function = {sizeof function, "test", fibers, count, 3, size};
    assert_ok(plx_flow_define(flow, number, &function, &err));
}

typedef struct trial {
    const char *script;
    plx_flow_array once, mutable;
    int values[4];
} trial;

static void set_up(plx_fiber *self, void *frame) {
    trial *t = frame;
    plx_flow_slot ready = plx_flow_arm(self, 0, 2, 0, 1);
    plx_flow_allocate(self, 1, PLX_I_STRUCTURE, 4, sizeof(int), &t->once, ready);
    plx_flow_allocate(self, 1, PLX_M_STRUCTURE, 4, sizeof(int), &t->mutable, ready);
}

/* A letter a request. Writes and puts give 1, 2, 3..., and reads and takes fill `values` in turn.
 */
static void follow_script(plx_fiber *self, void *frame) {
    trial *t = frame;
    int next = 1, *to = t->values, outside;
    for (const char *c = t->script; *c; c++) switch (*c) {
        case 'w': plx_flow_write(self, t->once, 2, 1, &next, sizeof next, none), next++; break;
        case 'W': plx_flow_write(self, t->once, 3, 1, &next, sizeof next, none), next++; break;
        case 'r': plx_flow_read(self, t->once, 2, 1, to++, none); break;
        case 'b': plx_flow_read(self, t->once, 2, 2, to, none), to += 2; break;
        case 'p': plx_flow_put(self, t->mutable, 0, &next, sizeof next, none), next++; break;
        case 't': plx_flow_take(self, t->mutable, 0, to++, none); break;
        case 'z': plx_flow_reset(self, t->once, none); break;
        case 'd': plx_flow_delete(self, t->once); break;
        case 'a': plx_flow_allocate(self, 1, PLX_I_STRUCTURE, 4, 4, &t->mutable, none); break;
        case '>': plx_flow_read(self, t->once, 3, 2, to, none); break;
        case '0': plx_flow_delete(self, (plx_flow_array){0}); break;
        case 'o': plx_flow_read(self, t->once, 0, 1, &outside, none); break;
        case 'x': plx_flow_take(self, t->once, 0, to, none); break;
        case 's': plx_flow_write(self, t->once, 0, 2, &next, sizeof next, none); break;
        case 'n': plx_flow_invoke(self, 2, 0, NULL, 0); break;
        case 'f': plx_flow_invoke(self, 0, 9, NULL, 0); break;
        case '2': plx_flow_arm(self, 1, 2, 0, 2); return;
        default: plx_flow_fail(self, "it was asked to"); break;
        }
    plx_flow_spawn(self, 2);
}

static void report(plx_fiber *self, void *frame) {
    memcpy(plx_flow_context(self), ((trial *)frame)->values, sizeof(int[4]));
    plx_flow_end(self);
}

static void requests_do_what_the_table_of_states_says(void **state) {
    (void)state;
    static const struct {
        const char *script;
        plx_status status;
        const char *words;
        int values[4];
    } cases[] = {{"wr", PLX_OK, "", {1}},
                 {"rrw", PLX_OK, "", {1, 1}},
                 {"bWw", PLX_OK, "", {2, 1}},
                 {"bwW", PLX_OK, "", {1, 2}},
                 {"wrzrw", PLX_OK, "", {1, 2}},
                 {"tttppppt", PLX_OK, "", {1, 2, 3, 4}},
                 {"ww", PLX_ERR_ARGUMENT, "a second write to element 2", {0}},
                 {"pp", PLX_ERR_ARGUMENT, "a second put", {0}},
                 {"rz", PLX_ERR_ARGUMENT, "a reset of an array with readers waiting", {0}},
                 {"rd", PLX_ERR_ARGUMENT, "a delete of an array with readers waiting", {0}},
                 {"dr", PLX_ERR_ARGUMENT, "a read of an array that was deleted", {0}},
                 {"daw", PLX_ERR_ARGUMENT, "a write of an array that was deleted", {0}},
                 {"dd", PLX_ERR_ARGUMENT, "deleted", {0}},
                 {"0", PLX_ERR_ARGUMENT, "never allocated", {0}},
                 {">", PLX_ERR_ARGUMENT, "out of range", {0}},
                 {"o", PLX_ERR_ARGUMENT, "outside the frame", {0}},
                 {"x", PLX_ERR_ARGUMENT, "does not suit an I-structure", {0}},
                 {"s", PLX_ERR_ARGUMENT, "4 bytes to 2 elements", {0}},
                 {"n", PLX_ERR_ARGUMENT, "no node 2", {0}},
                 {"f", PLX_ERR_ARGUMENT, "function 9 is not defined", {0}},
                 {"!", PLX_ERR_DATA, "test on node 0: it was asked to", {0}},
                 {"bw", PLX_ERR_GRAPH, "deadlock: a read waits for element 3", {0}},
                 {"ptt", PLX_ERR_GRAPH, "deadlock: a take", {0}},
                 {"2", PLX_ERR_GRAPH, "slot 1 awaits 2 more", {0}},
                 {"wr", PLX_OK, "", {1}}};
    static const plx_fiber_fn fibers[] = {set_up, follow_script, report};
    for (int64_t threads = 1; threads <= 2; threads++) {
        int values[4];
        plx_flow *flow = make_machine(threads, 2, values);
        define(flow, 0, fibers, 3, sizeof(trial));
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
            assert_fails(plx_flow_run(flow, 0, &cases[i].script, sizeof(char *), &err),
                         cases[i].status, cases[i].words);
            if (cases[i].status == PLX_OK)
                assert_memory_equal(values, cases[i].values, sizeof values);
        }
        plx_flow_destroy(flow);
    }
}

/* Worker k waits for element k of a chain, and writes k + 1 more than that to the next. Meanwhile
 * all take a shared counter and put it back raised, ROUNDS times. */
enum { WORKERS = 64, ROUNDS = 40 };

typedef struct worker {
    size_t number;
    plx_flow_array chain, counter;
    plx_flow_place total;
    plx_flow_slot done, taken, finished;
    int64_t link, count, sum, rounds;
} worker;

static void start_worker(plx_fiber *self, void *frame) {
    worker *w = frame;
    w->finished = plx_flow_arm(self, 2, 2, 0, 3), w->taken = plx_flow_arm(self, 1, 1, 1, 2);
    plx_flow_read(self, w->chain, w->number, 1, &w->link, plx_flow_arm(self, 0, 1, 0, 1));
    plx_flow_take(self, w->counter, 0, &w->count, w->taken);
}

static void extend(plx_fiber *self, void *frame) {
    worker *w = frame;
    int64_t next = w->link + (int64_t)w->number + 1;
    plx_flow_write(self, w->chain, w->number + 1, 1, &next, sizeof next, w->finished);
}

static void raise_counter(plx_fiber *self, void *frame) {
    worker *w = frame;
    int64_t raised = w->count + 1;
    w->sum += raised;
    plx_flow_put(self, w->counter, 0, &raised, sizeof raised,
                 ++w->rounds == ROUNDS ? w->finished : none);
    if (w->rounds < ROUNDS) plx_flow_take(self, w->counter, 0, &w->count, w->taken);
}

static void end_worker(plx_fiber *self, void *frame) {
    worker *w = frame;
    plx_flow_add(self, w->total, w->sum, w->done);
    plx_flow_end(self);
}

static void allocate_both(plx_fiber *self, void *frame) {
    worker *w = frame;
    plx_flow_slot ready = plx_flow_arm(self, 0, 2, 0, 1);
    plx_flow_allocate(self, plx_flow_node_count(self) - 1, PLX_I_STRUCTURE, WORKERS + 1, 8,
                      &w->chain, ready);
    plx_flow_allocate(self, 0, PLX_M_STRUCTURE, 1, 8, &w->counter, ready);
}

static void launch(plx_fiber *self, void *frame) {
    worker *w = frame, copy = *w;
    copy.done = plx_flow_arm(self, 1, WORKERS + 1, 0, 2),
    copy.total = plx_flow_locate(self, &w->sum);
    for (copy.number = WORKERS; copy.number--;)
        plx_flow_invoke(self, (uint32_t)copy.number % plx_flow_node_count(self), 1, &copy,
                        sizeof copy);
    plx_flow_read(self, w->chain, WORKERS, 1, &w->link, copy.done);
    plx_flow_write(self, w->chain, 0, 1, &copy.link, 8, none);
    plx_flow_put(self, w->counter, 0, &copy.count, 8, none);
}

static void conclude(plx_fiber *self, void *frame) {
    int64_t *results = plx_flow_context(self);
    results[0] = ((worker *)frame)->link, results[1] = ((worker *)frame)->sum;
    plx_flow_end(self);
}

static void no_value_is_lost_or_doubled_under_stress(void **state) {
    (void)state;
    static const plx_fiber_fn root[] = {allocate_both, launch, conclude};
    static const plx_fiber_fn working[] = {start_worker, extend, raise_counter, end_worker};
    const int64_t n_takes = WORKERS * ROUNDS;
    for (size_t nodes = 1; nodes <= 27; nodes *= 3) {
        int64_t results[2];
        plx_flow *flow = make_machine(4, nodes, results);
        define(flow, 0, root, 3, sizeof(worker));
        define(flow, 1, working, 4, sizeof(worker));
        for (int turn = 0; turn < 25; turn++) {
            results[0] = results[1] = 0;
            assert_ok(plx_flow_run(flow, 0, NULL, 0, &err));
            assert_int_equal(results[0], WORKERS * (WORKERS + 1) / 2);
            assert_int_equal(results[1], n_takes * (n_takes + 1) / 2);
        }
        plx_flow_destroy(flow);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(requests_do_what_the_table_of_states_says),
                                       cmocka_unit_test(no_value_is_lost_or_doubled_under_stress)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
