/* The library on each rank of an mpirun, with the caller's own communicator. */
#include <mpi.h>
#include <string.h>

#include "math/philox.h"
#include "support/engine.h"

static plx_cluster *cluster;

static void a_trainer_shares_batches_and_matches_one_process(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 6; seed++) {
        plx_net *nets[2];
        for (int side = 0; side < 2; side++) {
            nets[side] = seeded_net(seed);
            sample set = sample_for(nets[side], 41, seed, true);
            plx_trainer_options options = {.rule = "momentum",
                                           .settings = &(plx_setting){"rate", 0.01},
                                           .n_settings = 1,
                                           .batch = 1 + 3 * seed,
                                           .device = seed % 2 ? "cpu" : "reference",
                                           .threads = 1,
                                           .cluster = side ? cluster : NULL};
            train_for(nets[side], options, set.patterns, 2);
            sample_free(&set);
        }
        assert_params_near(&nets[1]->weights, &nets[0]->weights, 1e-5);
        plx_net_destroy(nets[0]), plx_net_destroy(nets[1]);
    }
}

static void hopfield_recall_matches_one_process(void **state) {
    (void)state;
    enum { UNITS = 200, PATTERNS = 30, CUES = 5 };
    static float patterns[PATTERNS * UNITS], states[2][CUES * UNITS];
    plx_recall_result results[2][CUES];
    plx_random random = plx_random_start(1, PLX_DRAW_CHECKS, 0);
    for (size_t i = 0; i < (size_t)PATTERNS * UNITS; i++) patterns[i] = plx_random_signed(&random);
    for (size_t i = 0; i < (size_t)CUES * UNITS; i++)
        states[0][i] = states[1][i] = i % 4 ? patterns[i] : -patterns[i];
    for (int side = 0; side < 2; side++) {
        plx_hopfield *net;
        plx_hopfield_spec spec = {sizeof spec, UNITS, patterns, PATTERNS,
                                  .cluster = side ? cluster : NULL};
        assert_ok(plx_hopfield_create(&net, &spec, &err));
        assert_ok(plx_hopfield_recall(net, states[side], CUES, NULL, results[side], &err));
        plx_hopfield_destroy(net);
    }
    assert_memory_equal(states[0], states[1], sizeof *states);
    for (size_t i = 0; i < CUES; i++)
        assert_true(results[1][i].steps == results[0][i].steps && results[0][i].steps > 1);
}

/* The root reads an array on the last node before any of it is written. Node n writes n^2 there. */
enum { ROOT, WRITER, NODES = 7 };
typedef enum fault { NONE, WRITES_TWICE, NEVER_WRITES } fault;

typedef struct root_frame {
    fault fault;
    plx_flow_array array;
    int64_t squares[NODES];
} root_frame;

static void start(plx_fiber *self, void *frame) {
    plx_flow_allocate(self, NODES - 1, PLX_I_STRUCTURE, NODES, sizeof(int64_t),
                      &((root_frame *)frame)->array, plx_flow_arm(self, 0, 1, 0, 1));
}

static void ask(plx_fiber *self, void *frame) {
    root_frame *f = frame;
    plx_flow_read(self, f->array, 0, NODES, f->squares, plx_flow_arm(self, 1, 1, 0, 2));
    for (uint32_t node = f->fault == NEVER_WRITES; node < NODES; node++)
        plx_flow_invoke(self, node, WRITER, f, sizeof *f);
}

static void finish(plx_fiber *self, void *frame) {
    root_frame *f = frame;
    for (size_t i = 0; i < NODES; i++) *(int64_t *)plx_flow_context(self) += f->squares[i];
    plx_flow_delete(self, f->array);
    plx_flow_end(self);
}

static void write_square(plx_fiber *self, void *frame) {
    root_frame *f = frame;
    uint32_t node = plx_flow_node(self);
    int64_t square = node * node;
    if (node % plx_cluster_size(cluster) != plx_cluster_rank(cluster))
        plx_flow_fail(self, "on the wrong rank");
    for (int i = 0; i <= (f->fault == WRITES_TWICE && node == 1); i++)
        plx_flow_write(self, f->array, node, 1, &square, sizeof square, (plx_flow_slot){0});
    plx_flow_end(self);
}

static void dataflow_and_its_errors_reach_across_ranks(void **state) {
    (void)state;
    int64_t sum = 0;
    plx_flow *flow;
    plx_flow_function root = {sizeof root, "root", (plx_fiber_fn[]){start, ask, finish},
                              3,           2,      sizeof(root_frame)};
    plx_flow_function writer = {sizeof writer,     "writer", (plx_fiber_fn[]){write_square}, 1, 0,
                                sizeof(root_frame)};
    assert_ok(plx_flow_create(
        &flow, &(plx_flow_options){sizeof(plx_flow_options), 2, NODES, &sum, cluster}, &err));
    assert_ok(plx_flow_define(flow, ROOT, &root, &err));
    assert_ok(plx_flow_define(flow, WRITER, &writer, &err));
    assert_int_not_equal(plx_flow_run(flow, ROOT, &(fault){WRITES_TWICE}, sizeof(fault), &err),
                         PLX_OK);
    assert_non_null(strstr(err.message, "element 1"));
    assert_fails(plx_flow_run(flow, ROOT, &(fault){NEVER_WRITES}, sizeof(fault), &err),
                 PLX_ERR_GRAPH, "deadlock");
    sum = 0;
    assert_ok(plx_flow_run(flow, ROOT, &(fault){NONE}, sizeof(fault), &err));
    assert_int_equal(sum, plx_cluster_rank(cluster) ? 0 : 91);
    plx_flow_destroy(flow);
}

/* The first cluster starts MPI, and whichever is destroyed last ends it. */
static void two_clusters_share_mpi(void **state) {
    size_t early = strcmp(*state, "first") != 0;
    plx_cluster *clusters[2];
    int has_ended;
    for (size_t i = 0; i < 2; i++) assert_ok(plx_cluster_create(&clusters[i], NULL, &err));
    plx_cluster_destroy(clusters[early]);
    assert_true(plx_cluster_any(clusters[!early], plx_cluster_rank(clusters[!early]) == 1));
    plx_cluster_destroy(clusters[!early]);
    MPI_Finalized(&has_ended);
    assert_true(has_ended);
}

/* With an argument, which cluster is destroyed early. Else the communicator has the ranks in
 * reverse. */
int main(int argc, char **argv) {
    const struct CMUnitTest lives[] = {cmocka_unit_test_prestate(two_clusters_share_mpi, argv[1])};
    if (argc > 1) return cmocka_run_group_tests(lives, NULL, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trainer_shares_batches_and_matches_one_process),
        cmocka_unit_test(hopfield_recall_matches_one_process),
        cmocka_unit_test(dataflow_and_its_errors_reach_across_ranks)};
    MPI_Comm reversed;
    int rank, size, level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank), MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    assert_ok(plx_cluster_create(
        &cluster, &(plx_cluster_options){sizeof(plx_cluster_options), .communicator = &reversed},
        &err));
    assert_int_equal(plx_cluster_rank(cluster), size - 1 - rank);
    int n_failed = cmocka_run_group_tests(tests, NULL, NULL);
    if (n_failed) return n_failed;
    plx_cluster_destroy(cluster);
    return MPI_Finalize();
}
