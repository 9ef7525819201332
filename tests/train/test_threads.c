/* However a batch is shared among workers, its step has the bytes that one thread gives. */
#include <stdlib.h>

#include "support/engine.h"

typedef struct course {
    size_t sizes[6], batch;
    const char *rule, *outputs;
    plx_setting setting;
} course;

/* Fused steps, parts, thin and softmax heads, ragged edges, clipping and a large net. */
static const course courses[] = {
    {{70, 200, 130, 5}, 64, "adam", "softmax", {"dropout", 0.2}},
    {{70, 200, 130, 1}, 61, "sgd", "identity", {"rate", 0.001}},
    {{33, 150, 100, 17}, 300, "adamw", "logistic", {"dropout", 0.1}},
    {{33, 150, 100, 3}, 200, "nesterov", "identity", {"clip", 0.01}},
    {{50, 100, 100, 20}, PLX_FULL_BATCH, "rprop", "logistic", {"first", 0.001}},
    {{300, 600, 200, 8}, 330, "adam", "softmax", {"rate", 0.001}}};

static void any_count_of_threads_gives_the_same_step(void **state) {
    (void)state;
    for (const course *c = courses; c < courses + PLX_COUNT_OF(courses); c++) {
        plx_net *alone = layered_net(c->sizes, "silu", c->outputs);
        sample set = sample_for(alone, 700, 1, true);
        plx_trainer_options options = {.rule = c->rule,
                                       .settings = &c->setting,
                                       .n_settings = 1,
                                       .batch = c->batch,
                                       .threads = 1};
        double loss = train_for(alone, options, set.patterns, 2);
        for (options.threads = 2; options.threads < 12; options.threads += 3) {
            plx_net *net = layered_net(c->sizes, "silu", c->outputs);
            assert_near(train_for(net, options, set.patterns, 2), loss, 0);
            assert_params_near(&net->weights, &alone->weights, 0);
            plx_net_destroy(net);
        }
        sample_free(&set);
        plx_net_destroy(alone);
    }
}

static void a_metered_run_has_the_same_result(void **state) {
    (void)state;
    plx_net *nets[2];
    double overlap = 0;
    for (int i = 0; i < 2; i++) {
        nets[i] = layered_net(courses[2].sizes, "tanh", "logistic");
        sample set = sample_for(nets[i], 600, 1, false);
        plx_measure_overlap(i ? &overlap : NULL);
        train_for(nets[i], (plx_trainer_options){.batch = 256}, set.patterns, 1);
        plx_measure_overlap(NULL);
        assert_true(i ? overlap > 0 : overlap == 0);
        sample_free(&set);
    }
    assert_params_near(&nets[0]->weights, &nets[1]->weights, 0);
    plx_net_destroy(nets[0]);
    plx_net_destroy(nets[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_count_of_threads_gives_the_same_step),
                                       cmocka_unit_test(a_metered_run_has_the_same_result)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
