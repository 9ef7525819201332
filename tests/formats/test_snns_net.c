/* SNNS's .net files. Expected values are worked out from the format's description. */
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "formats/input.h"
#include "graph/net.h"
#include "support/tables.h"

#define EVERY_SECTION TESTS_DIR "/formats/fixtures/every-section.net"

static char *text_of(const char *path) {
    plx_input *input;
    assert_ok(plx_input_open(&input, path, &err));
    char *text = strndup(input->bytes, input->size);
    plx_input_close(input);
    return text;
}

static plx_status load_bytes(plx_net **net, const char *text, size_t size) {
    table_file file = table_file_write(text, size, false);
    plx_status status = plx_snns_load_net(net, file.path, &err);
    unlink(file.path);
    return status;
}

/* The fixture, with the first `old` replaced. */
static plx_status load_changed(plx_net **net, const char *old, const char *new) {
    char *text = text_of(EVERY_SECTION), *changed;
    const char *place = strstr(text, old);
    assert_non_null(place);
    assert_true(
        asprintf(&changed, "%.*s%s%s", (int)(place - text), text, new, place + strlen(old)) > 0);
    plx_status status = load_bytes(net, changed, strlen(changed));
    free(changed);
    free(text);
    return status;
}

static plx_net *every_section(void) {
    plx_net *net;
    assert_ok(plx_snns_load_net(&net, EVERY_SECTION, &err));
    return net;
}

/* The net's file from its name on, which leaves out the date. It destroys the net. */
static char *saved(plx_net *net, plx_snns_save_options options) {
    table_file file = table_file_write("", 0, false);
    options.struct_size = sizeof options;
    assert_ok(plx_snns_save_net(net, file.path, &options, &err));
    char *text = text_of(file.path), *date = strstr(text, "generated at") + strlen("generated at");
    memset(date, ' ', strcspn(date, "\n"));
    unlink(file.path);
    plx_net_destroy(net);
    return text;
}

static plx_net *reloaded(plx_net *net, bool exact) {
    char *text = saved(net, (plx_snns_save_options){.exact = exact});
    assert_ok(load_bytes(&net, text, strlen(text)));
    free(text);
    return net;
}

static void assert_same_file(plx_net *a, plx_net *b) {
    char *first = saved(a, (plx_snns_save_options){.exact = true});
    char *second = saved(b, (plx_snns_save_options){.exact = true});
    assert_string_equal(first, second);
    free(first);
    free(second);
}

static void run(const plx_net *net, const float *inputs, float *outputs) {
    plx_runner *runner;
    assert_ok(plx_runner_create(&runner, net, NULL, &err));
    assert_ok(plx_runner_run(runner, inputs, 1, outputs, &err));
    plx_runner_destroy(runner);
}

static void computes_what_the_file_says(void **state) {
    (void)state;
    const double a = 0.5, b = -1, c = 2;
    double want = -0.25 + (0.25 * a + fmax(0.125 * b, 0.0625 * c)) +
                  2 * tanh(0.125 + 0.1 * a + 0.2 * b + 0.3 * c) + 0.5 * 2 -
                  exp(-a * a / 4) * (1 / (1 + exp(-a - 0.5 * b)) - 0.5) +
                  3 * tanh(-0.1 - 0.4 * a + 0.5 * b - 0.6 * c) + 0.25 * (1.5 * c + 0.7 * a);
    plx_net *net = every_section();
    assert_int_equal(net->n_bundles, 1);
    for (int round = 0; round < 3; round++, net = reloaded(net, round == 1)) {
        float got;
        run(net, (float[]){0.5f, -1, 2}, &got);
        assert_near(got, want, 1e-6);
        for (plx_unit u = 0; u < 10; u++)
            assert_int_equal(plx_snns_unit_kind(net, u), "1261383335"[u] - '0');
        assert_string_equal(net->units[3].name, "c#1");
        assert_true(net->units[4].initial == 0.5f && net->units[8].y == -3);
        assert_string_equal(plx_net_attribute(net, "name"), "every-section.1");
        assert_string_equal(plx_net_attribute(net, "pruning"), "Skeletonization");
        assert_string_equal(plx_net_attribute(net, "subordinate_rule"), "Quickprop");
    }
    plx_net_destroy(net);
}

typedef struct listing {
    const plx_net *net;
    char text[200];
} listing;

static void list_sources(void *context, plx_unit unit, const plx_link *links, size_t count) {
    listing *list = context;
    for (size_t i = 0; i < count; i++) {
        plx_link_info link = {.struct_size = sizeof link};
        assert_ok(plx_net_get_link(list->net, links[i], &link, &err));
        assert_int_equal(link.target, unit);
        sprintf(list->text + strlen(list->text), "%u%c", link.source + 1,
                i + 1 < count ? ' ' : '|');
    }
}

static void assert_order(const plx_net *net, const char *want) {
    listing list = {.net = net};
    assert_ok(plx_snns_visit_links(net, list_sources, &list, &err));
    assert_string_equal(list.text, want);
}

static void links_come_in_the_reverse_of_the_files_order(void **state) {
    (void)state;
    const char *reversed = "8 6 9 10 5 7|1 3 4|1 3 4|1 4 3|4 1|3 1|";
    plx_net *net = every_section();
    assert_order(net, reversed);
    assert_order(net = reloaded(net, true), reversed);
    assert_order(net = reloaded(net, false), "7 5 10 9 6 8|4 3 1|4 3 1|3 4 1|1 4|1 3|");
    plx_net_destroy(net);
}

static void a_component_shows_the_last_link_listed(void **state) {
    (void)state;
    for (int is_in_file = 0; is_in_file < 2; is_in_file++) {
        plx_net *net;
        plx_runner *runner;
        float activations[10], output;
        assert_ok(load_changed(&net, "Act_TanH", is_in_file ? "Act_Component" : "Act_TanH"));
        if (!is_in_file) assert_ok(plx_snns_set_activation(net, 0, "Act_Component", &err));
        plx_runner_options options = {.struct_size = sizeof options, .keep_state = true};
        assert_ok(plx_runner_create(&runner, net, &options, &err));
        assert_ok(plx_runner_run(runner, (float[]){1, 1, 1}, 1, &output, &err));
        assert_ok(plx_runner_get_state(runner, activations, NULL, &err));
        assert_true(activations[4] == 0.1f && activations[5] == -0.4f);
        assert_order(net, "8 6 9 10 5 7|1 3 4|1 3 4|1 4 3|4 1|3 1|");
        plx_runner_destroy(runner);
        plx_net_destroy(net);
    }
}

#define assert_holds(text, words) check_holds(text, words, __FILE__, __LINE__)

static void extras_follow_their_units(void **state) {
    (void)state;
    plx_net *net = every_section();
    assert_ok(plx_net_remove_unit(net, 4, &err));
    const float activations[9] = {0, 0.123456f};
    char *text = saved(net, (plx_snns_save_options){.activations = activations});
    assert_holds(text, "    6 | pair ");
    assert_holds(text, "    -2 |   6,   7\n");
    assert_holds(text, "     4 |   5,   8\n");
    assert_holds(text, "   5 |   2 |   2 |   -1 |    1 |     1\n");
    assert_holds(text, "       3 |      -1 |       1");
    assert_holds(text, "| out      |  0.12346 | -0.25000 |");
    assert_holds(text, "( 0.00000, 2.00000)");
    free(text);

    net = every_section();
    assert_ok(plx_snns_set_activation(net, 3, "Act_Identity", &err));
    assert_fails(plx_snns_set_activation(net, 3, "Act_None", &err), PLX_ERR_ARGUMENT, "Act_None");
    text = saved(net, (plx_snns_save_options){0});
    assert_null(strstr(text, "| pair"));
    assert_holds(text, "Out_Clip_11 | add,\n        top\n");
    free(text);
}

static void a_stored_model_file_keeps_every_section(void **state) {
    (void)state;
    plx_model *model;
    plx_net *net;
    table_file file = table_file_write("", 0, false);
    assert_ok(plx_model_load(&model, TESTS_DIR "/formats/fixtures/v1-snns.plx", &err));
    assert_ok(plx_model_export(model, file.path, "snns", NULL, &err));
    assert_ok(plx_snns_load_net(&net, file.path, &err));
    assert_same_file(net, every_section());
    plx_model_destroy(model);
    unlink(file.path);
}

static void oddities_give_the_clean_net(void **state) {
    (void)state;
    static const char *const changes[][2] = {{"4:-0.6, 3: 0.5, 1:-0.4", "4:-0,6,3:0,5, 1:-0,4"},
                                             {"7: 1.0, 5: 2.0,", "7:1,5:2,"},
                                             {"(0.0,2.0)", "( 0,0, 2,0) "},
                                             {"-0.25 | o", "-0,25 | o"},
                                             {"-0.25 | o", "-0x1p-2|o"},
                                             {"connections : 19", "connections : 0"},
                                             {"no. of units : 10", "no. of units: 3"},
                                             {"# A net", "\xef\xbb\xbf# A net"},
                                             {"1: 0.1\n", "1: 0.1 # a remark\r\n\n"},
                                             {"         top  | 1", "  |  top | 1"},
                                             {"10: 0.5,\n", "10: 0.5\n 2 | |"},
                                             {"update function   : Topological_Order\n", ""}};
    for (size_t i = 0; i < PLX_COUNT_OF(changes); i++) {
        plx_net *net;
        assert_ok(load_changed(&net, changes[i][0], changes[i][1]));
        assert_same_file(net, every_section());
    }
}

static void unknown_functions_are_kept_and_refuse_to_run(void **state) {
    (void)state;
    plx_net *net;
    plx_runner *runner;
    assert_ok(load_changed(&net, "Act_IdentityPlusBias", "Act_Novel"));
    net = reloaded(net, false);
    assert_fails(plx_runner_create(&runner, net, NULL, &err), PLX_ERR_UNSUPPORTED, "Act_Novel");
    plx_net_destroy(net);
}

static void damage_gets_its_line_and_cause(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"layer definition", "layer defintion", ":81: column 1: expected the title of a section"},
        {"3: 0.2", "3: O.2", ":64: column 28: expected a weight"},
        {"3: 0.2", "4: 0.2", ":64: the source 4 is listed twice"},
        {"3: 0.2", "11: 0.2", ":64: there is no unit 11"},
        {"3: 0.2, ", "", "counts 19 connections, but the file ends with 18"},
        {"3: 0.2,", "3: 0.2", ":64: column 32: expected a comma"},
        {"1: 0.1\n", "1: 0.1,\n", ":65: column 6: expected the rest of the list"},
        {"     6 |      |", "     5 |      |", "two rows of the target 5"},
        {"7 | add ", "7 |     ", ":66: unit 7 has sites"},
        {"8 | add ", "8 | sub ", ":68: unit 8 has no site \"sub\""},
        {"  4 |      | c", "  5 |      | c", ":47: expected unit 4, but found 5"},
        {"| si |", "| is |", ":46: column 32: expected a kind"},
        {"7 | pair", "7 | twin", ":51: no type \"twin\""},
        {"3, 4, 1 |||", "3, 4, 1 ||", ":55: expected a row of 10 cells"},
        {"       top\n", "       tip\n", ":30: no site \"tip\""},
        {"-1e-1", "1e99", ":50: column 24: expected a number"}};
    for (size_t i = 0; i < PLX_COUNT_OF(cases); i++) {
        plx_net *net;
        assert_fails(load_changed(&net, cases[i][0], cases[i][1]), PLX_ERR_FORMAT, cases[i][2]);
        assert_null(net);
    }
}

static void no_cut_gives_a_smaller_net(void **state) {
    (void)state;
    char *text = text_of(EVERY_SECTION);
    size_t end_of_links = (size_t)(strstr(text, "3: 0.5\n--") - text) + strlen("3: 0.5\n--");
    for (size_t size = 0; size < end_of_links; size++) {
        plx_net *net;
        assert_fails(load_bytes(&net, text, size), PLX_ERR_FORMAT, "");
    }
    free(text);
}

static void refuses_what_snns_cannot_compute(void **state) {
    (void)state;
    plx_net *net = every_section();
    assert_ok(plx_net_add_link(net, 0, 4, 0, 1, NULL, &err));
    assert_fails(plx_snns_save_net(net, "/dev/null", NULL, &err), PLX_ERR_UNSUPPORTED, "1 and 5");
    plx_net_destroy(net);
    net = every_section();
    assert_ok(plx_net_add_link(net, 0, 6, 0, 1, NULL, &err));
    assert_fails(plx_snns_save_net(net, "/dev/null", NULL, &err), PLX_ERR_UNSUPPORTED, "unit 7");
    assert_ok(plx_snns_set_activation(net, 2, "relu", &err));
    assert_fails(plx_snns_save_net(net, "/dev/null", NULL, &err), PLX_ERR_UNSUPPORTED, "relu");
    plx_net_destroy(net);
}

/* Layers with holes, and sites whose names clash or are missing. */
static plx_net *random_net(uint64_t seed) {
    size_t sizes[] = {4, 2 + table_draw(&seed, 40), 2 + table_draw(&seed, 20), 1 + seed % 3};
    plx_net *net;
    plx_unit gate;
    plx_site site;
    assert_ok(plx_net_create_layered(&net, sizes, 4, "tanh", "logistic", &err));
    for (plx_link link = 0; seed % 2 && (link = plx_net_next_link(net, link));)
        if (!table_draw(&(uint64_t){seed + link}, 30))
            assert_ok(plx_net_remove_link(net, link, &err));
    assert_ok(plx_net_add_units(net, 1, NULL, &gate, &err));
    for (plx_unit i = 0; i < 4; i++) {
        assert_ok(
            plx_net_add_site(net, gate, i ? "same" : NULL, i % 2 ? "max" : "sum", &site, &err));
        assert_ok(plx_net_add_link(net, i, gate, site, 0, NULL, &err));
    }
    assert_ok(plx_net_add_link(net, gate, gate - 1, 0, 0, NULL, &err));
    assert_ok(plx_net_randomize(net, seed, 1, &err));
    return net;
}

static void random_nets_answer_alike_after_a_round_trip(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 30; seed++) {
        const float inputs[] = {0.3f, -1, 0.8f, 2};
        float before[3] = {0}, after[3] = {0};
        plx_net *net = random_net(seed);
        size_t n_links = net->n_links;
        run(net, inputs, before);
        run(net = reloaded(net, true), inputs, after);
        assert_int_equal(net->n_links, n_links);
        for (size_t i = 0; i < 3; i++) assert_near(after[i], before[i], 2e-6);
        assert_same_file(net, random_net(seed));
    }
}

static void full_layers_become_bundles(void **state) {
    (void)state;
    plx_net *net;
    assert_ok(plx_net_create_layered(&net, (size_t[]){50, 33, 7, 1}, 4, "tanh", "tanh", &err));
    for (int exact = 0; exact < 2; exact++) {
        net = reloaded(net, exact);
        assert_int_equal(net->n_bundles, 3);
        assert_int_equal(net->n_singles, 0);
    }
    plx_net_destroy(net);
}

static void a_german_locale_changes_nothing(void **state) {
    (void)state;
    if (!setlocale(LC_ALL, "de_DE.UTF-8")) {
        print_message("Skipped: the locale de_DE.UTF-8 is not installed.\n");
        skip();
    }
    char *german = saved(every_section(), (plx_snns_save_options){0});
    setlocale(LC_ALL, "C");
    char *plain = saved(every_section(), (plx_snns_save_options){0});
    assert_string_equal(german, plain);
    assert_holds(german, " 0.50000 |  0.12500 | h  |      0 |");
    free(german);
    free(plain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(computes_what_the_file_says),
        cmocka_unit_test(links_come_in_the_reverse_of_the_files_order),
        cmocka_unit_test(a_component_shows_the_last_link_listed),
        cmocka_unit_test(extras_follow_their_units),
        cmocka_unit_test(a_stored_model_file_keeps_every_section),
        cmocka_unit_test(oddities_give_the_clean_net),
        cmocka_unit_test(unknown_functions_are_kept_and_refuse_to_run),
        cmocka_unit_test(damage_gets_its_line_and_cause),
        cmocka_unit_test(no_cut_gives_a_smaller_net),
        cmocka_unit_test(refuses_what_snns_cannot_compute),
        cmocka_unit_test(random_nets_answer_alike_after_a_round_trip),
        cmocka_unit_test(a_german_locale_changes_nothing),
        cmocka_unit_test(full_layers_become_bundles)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
