/* Editing a net, against a plain matrix that is edited alongside. */
#include <string.h>

#include "math/philox.h"
#include "support/engine.h"

enum { MOST = 24 };

/* 0 stands for no link. */
typedef struct matrix {
    uint32_t size;
    float weights[MOST][MOST];
} matrix;

static void assert_same(const plx_net *net, const matrix *want) {
    matrix got = {.size = (uint32_t)plx_net_unit_count(net)};
    size_t count = 0;
    for (plx_link link = 0; (link = plx_net_next_link(net, link)); count++) {
        plx_link_info info = {.struct_size = sizeof info};
        assert_ok(plx_net_get_link(net, link, &info, &err));
        assert_int_equal(plx_net_find_link(net, info.source, info.target), link);
        got.weights[info.source][info.target] += (float)info.weight;
    }
    assert_int_equal(plx_net_link_count(net), count);
    assert_memory_equal(&got, want, sizeof got);
}

static void remove_unit(plx_net *net, matrix *mirror, uint32_t gone) {
    matrix next = {.size = mirror->size - 1};
    for (uint32_t s = 0; s < next.size; s++)
        for (uint32_t t = 0; t < next.size; t++)
            next.weights[s][t] = mirror->weights[s + (s >= gone)][t + (t >= gone)];
    *mirror = next;
    assert_ok(plx_net_remove_unit(net, gone, &err));
}

static void add_layer(plx_net *net, matrix *mirror) {
    float weights[MOST * 2];
    for (uint32_t i = 0; i < mirror->size * 2; i++)
        weights[i] = mirror->weights[i / 2][mirror->size + i % 2] = (float)i + 1;
    assert_ok(plx_net_add_units(net, 2, NULL, NULL, &err));
    assert_ok(plx_net_connect(net, 0, mirror->size, mirror->size, 2, weights, &err));
    mirror->size += 2;
}

static void random_edits_keep_every_link_right(void **state) {
    (void)state;
    plx_random random = plx_random_start(1, PLX_DRAW_CHECKS, 0);
    plx_net *net;
    matrix mirror = {0};
    assert_ok(plx_net_create(&net, &err));
    for (int round = 1; round < 1500; round++) {
        uint32_t choice = plx_random_below(&random, 12);
        if (mirror.size < 2 || (choice == 0 && mirror.size + 2 <= MOST)) add_layer(net, &mirror);
        plx_unit s = plx_random_below(&random, mirror.size);
        plx_unit t = plx_random_below(&random, mirror.size);
        plx_link link = plx_net_find_link(net, s, t);
        plx_site site = 0;
        if (choice == 1) {
            remove_unit(net, &mirror, s);
        } else if (link && choice < 6) {
            assert_ok(plx_net_remove_link(net, link, &err));
            assert_fails(plx_net_set_weight(net, link, 1, &err), PLX_ERR_ARGUMENT, "removed");
            mirror.weights[s][t] = 0;
        } else {
            if (!link && choice == 2) assert_ok(plx_net_add_site(net, t, "a", NULL, &site, &err));
            if (!link) assert_ok(plx_net_add_link(net, s, t, site, 0, &link, &err));
            assert_ok(plx_net_set_weight(net, link, mirror.weights[s][t] = (float)round, &err));
        }
        assert_same(net, &mirror);
    }
    plx_net_destroy(net);
}

static void wrong_calls_are_refused(void **state) {
    (void)state;
    plx_net *net = layered_net((size_t[]){2, 3, 1, 0}, NULL, NULL), *huge;
    plx_unit_spec spec = {.struct_size = sizeof spec, .activation = "sigmoidal"};
    assert_fails(plx_net_add_units(net, 1, &spec, NULL, &err), PLX_ERR_ARGUMENT, "logistic");
    assert_fails(plx_net_add_units(net, SIZE_MAX, NULL, NULL, &err), PLX_ERR_LIMIT, "units");
    assert_fails(plx_net_add_link(net, 0, 6, 0, 1, NULL, &err), PLX_ERR_ARGUMENT, "no unit 6");
    assert_fails(plx_net_add_link(net, 0, 2, 1, 1, NULL, &err), PLX_ERR_ARGUMENT, "no site 1");
    assert_fails(plx_net_connect(net, 0, 2, 4, SIZE_MAX, NULL, &err), PLX_ERR_ARGUMENT, "only 6");
    assert_fails(plx_net_create_layered(&huge, (size_t[]){1000000, 1000000}, 2, NULL, NULL, &err),
                 PLX_ERR_LIMIT, "links");
    assert_int_equal(plx_net_unit_count(net), 6);
    assert_int_equal(plx_net_link_count(net), 9);
    plx_net_destroy(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_edits_keep_every_link_right),
                                       cmocka_unit_test(wrong_calls_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
