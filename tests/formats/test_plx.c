/* Any graph goes through a .plx file unchanged, and a damaged file never loads. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "graph/fan_in.h"
#include "math/philox.h"
#include "support/models.h"

static plx_random dice;

static uint32_t below(size_t limit) { return plx_random_below(&dice, (uint32_t)limit); }

static void add_random_units(plx_net *net, size_t count) {
    static const char *const activations[] = {"tanh", "relu", "tacoma", "Act_FromElsewhere"};
    static const char *const names[] = {NULL, NULL, "naïve", "\"quoted\"\n"};
    net->keeps_foreign = true;
    for (size_t u = 0; u < count; u++) {
        plx_unit_spec spec = {.struct_size = sizeof spec};
        spec.role = u < 2 ? PLX_DUAL : (plx_role)below(5);
        spec.frozen = !below(4);
        spec.activation = activations[below(4)];
        spec.output = below(3) ? NULL : "clip-01";
        spec.name = names[below(4)];
        spec.bias = plx_random_signed(&dice);
        spec.initial = plx_random_signed(&dice);
        spec.group = plx_random_bits(&dice);
        spec.x = -(int32_t)below(9), spec.y = (int32_t)u, spec.z = (int32_t)below(9);
        assert_ok(plx_net_add_units(net, 1, &spec, NULL, &err));
        for (size_t sites = below(2) ? 0 : below(3); sites--;)
            assert_ok(plx_net_add_site(net, (plx_unit)u, sites ? "Inhibit" : NULL,
                                       u % 2 ? "max" : "Site_FromElsewhere", NULL, &err));
    }
    net->keeps_foreign = false;
}

static void add_random_links(plx_net *net) {
    size_t n = net->n_units;
    for (size_t bundles = below(4); bundles--;) {
        plx_unit source = below(n), target = below(n);
        size_t height = 1 + below(n - source), width = 1 + below(n - target);
        assert_ok(plx_net_connect(net, source, height, target, width, NULL, &err));
    }
    for (size_t singles = below(60); singles--;) {
        plx_unit source = below(n), target = below(n);
        plx_link link;
        assert_ok(plx_net_add_link(net, source, target, below(2) ? net->units[target].last_site : 0,
                                   0, &link, &err));
        if (!below(5))
            assert_ok(plx_net_set_window(net, link, (plx_window){0.5f, (float)singles}, &err));
    }
}

static plx_net *random_net(uint64_t seed, size_t most_units) {
    plx_net *net;
    dice = plx_random_start(seed, PLX_DRAW_CHECKS, 0);
    assert_ok(plx_net_create(&net, &err));
    add_random_units(net, 6 + below(most_units - 5));
    add_random_links(net);
    for (plx_link link = 0; (link = plx_net_next_link(net, link));) {
        assert_ok(plx_net_set_weight(net, link, plx_random_signed(&dice), &err));
        if (seed % 2 && !below(9)) assert_ok(plx_net_freeze_link(net, link, true, &err));
        if (seed % 3 && !below(9)) assert_ok(plx_net_remove_link(net, link, &err));
    }
    for (size_t removed = below(4); removed--;)
        assert_ok(plx_net_remove_unit(net, 2 + below(net->n_units - 2), &err));
    assert_ok(plx_net_set_attribute(net, "name", "größe", &err));
    return net;
}

static const char *or_none(const char *name) { return name ? name : "(none)"; }

/* Everything about a net, through calls that know nothing of files. */
static char *spell_out(const plx_net *net) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    plx_fan_in index;
    assert_ok(plx_fan_in_build(&index, net, &err));
    fprintf(out, "%s %zu %zu %zu\n", plx_net_attribute(net, "name"), net->n_inputs, net->n_outputs,
            net->n_links);
    for (plx_unit u = 0; u < net->n_units; u++) {
        plx_unit_spec unit = {.struct_size = sizeof unit};
        assert_ok(plx_net_get_unit(net, u, &unit, &err));
        fprintf(out, "%d %d %s %s %s %a %a %u %d %d %d\n", unit.role, unit.frozen, unit.activation,
                unit.output, or_none(unit.name), unit.bias, unit.initial, unit.group, unit.x,
                unit.y, unit.z);
        size_t count = plx_fan_in_list(&index, u);
        for (plx_site site = net->units[u].first_site; site; site = net->sites[site - 1].next) {
            plx_site_info info = {.struct_size = sizeof info};
            assert_ok(plx_net_get_site(net, site, &info, &err));
            fprintf(out, " site %s %s\n", or_none(info.name), info.function);
        }
        for (plx_in_link *link = index.list; count--; link++) {
            plx_window window = plx_net_window(net, link->address);
            fprintf(out, " %u %d %d %a %a %a\n", link->source,
                    link->site ? (int)(link->site - net->units[u].first_site) : -1, link->frozen,
                    *plx_param(&net->weights, link->address), window.centre, window.radius);
        }
    }
    plx_fan_in_free(&index);
    fclose(out);
    return text;
}

static plx_model *wrap(plx_net *net) {
    plx_model *model;
    assert_ok(plx_model_wrap(&model, net, NULL, NULL, &err));
    return model;
}

static void random_graphs_make_the_round_trip(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 60; seed++) {
        plx_model *model = wrap(random_net(seed, 50));
        char *before = spell_out(plx_model_net(model));
        model = save_and_load(model, "first.plx");
        char *after = spell_out(plx_model_net(model));
        assert_string_equal(before, after);
        plx_model_destroy(save_and_load(model, "second.plx"));
        assert_true(files_are_equal("first.plx", "second.plx"));
        free(before);
        free(after);
    }
}

/* The text was spelled out from the net before it was ever saved. */
static void a_version_1_graph_loads_whole(void **state) {
    (void)state;
    plx_model *model;
    assert_ok(plx_model_load(&model, TESTS_DIR "/formats/fixtures/v1-graph.plx", &err));
    file_bytes wanted = slurp_file(TESTS_DIR "/formats/fixtures/v1-graph.txt");
    char *text = spell_out(plx_model_net(model));
    assert_string_equal(text, (char *)wanted.at);
    free(text);
    free(wanted.at);
    plx_model_destroy(model);
}

static plx_status load_bytes(const unsigned char *bytes, size_t size) {
    plx_model *model;
    spill_file("changed.plx", bytes, size);
    plx_status status = plx_model_load(&model, "changed.plx", &err);
    assert_int_equal(model != NULL, status == PLX_OK);
    plx_model_destroy(model);
    return status;
}

static file_bytes small_trained_file(void) {
    plx_data *data = table_from_text("x,c,y\n1,a,no\n2,b,yes\n3,a,no\n5,b,yes\n");
    plx_model_options options = {
        .struct_size = sizeof options, .target = "y", .hidden = (size_t[]){2}, .n_hidden = 1};
    plx_fit_options fit = {.struct_size = sizeof fit, .epochs = 2, .balanced = true};
    plx_model *model;
    assert_ok(plx_model_create(&model, data, &options, &err));
    assert_ok(plx_model_fit(model, data, &fit, &err));
    plx_model_destroy(save_and_load(model, "small.plx"));
    plx_data_destroy(data);
    return slurp_file("small.plx");
}

static void every_cut_and_flip_is_refused(void **state) {
    (void)state;
    file_bytes file = small_trained_file();
    for (size_t i = 0; i < file.size; i++) {
        assert_fails(load_bytes(file.at, i), PLX_ERR_FORMAT, "changed.plx");
        file.at[i] ^= 1 << i % 8;
        assert_fails(load_bytes(file.at, file.size), PLX_ERR_FORMAT, "changed.plx");
        file.at[i] ^= 1 << i % 8;
    }
    assert_fails(load_bytes(file.at, file.size + 1), PLX_ERR_FORMAT, "its header promises");
    assert_ok(load_bytes(file.at, file.size));
    free(file.at);
}

static plx_status load_resealed(file_bytes file) {
    uint32_t checksum = (uint32_t)crc32_z(0, file.at, file.size - sizeof checksum);
    memcpy(file.at + file.size - sizeof checksum, &checksum, sizeof checksum);
    return load_bytes(file.at, file.size);
}

/* Replaces text by as much other text, under a good checksum. */
static plx_status load_edited(file_bytes file, const char *old, const char *new) {
    size_t length = strlen(old);
    unsigned char *at = memmem(file.at, file.size, old, length);
    assert_true(at && length == strlen(new));
    for (size_t i = 0; i < length; i++) at[i] = (unsigned char)new[i];
    plx_status status = load_resealed(file);
    for (size_t i = 0; i < length; i++) at[i] = (unsigned char)old[i];
    return status;
}

static void claims_are_checked(void **state) {
    (void)state;
    static const struct {
        const char *old, *new;
        plx_status status;
        const char *words;
    } edits[] = {
        {"\"version\":\"3\"", "\"version\":\"9\"", PLX_ERR_UNSUPPORTED, "later release"},
        {"\"plexa\"", "\"other\"", PLX_ERR_FORMAT, "not a Plexa model"},
        {"mlp", "xyz", PLX_ERR_UNSUPPORTED, "kind \"xyz\""},
        {"adam", "adax", PLX_ERR_UNSUPPORTED, "optimizer \"adax\""},
        {"bundles\":2", "bundles\":3", PLX_ERR_FORMAT, "bundle2.sources is missing"},
        {"bundles\":2", "bundles\":1", PLX_ERR_FORMAT, "belong to nothing"},
        {"\"epoch\":2", "\"epoch\":9", PLX_ERR_FORMAT, "curve has the wrong type or shape"},
        {"states\":2", "states\":9", PLX_ERR_FORMAT, "state2.biases is missing"},
        {"\"states\":2,\"spare\"", "\"states\":99,\"spar\"", PLX_ERR_FORMAT, "trainer's state"},
        {",8],", ",9],", PLX_ERR_FORMAT, "units has the wrong type or shape"},
        {"[0,", "[4,", PLX_ERR_FORMAT, "does not fit its place"},
    };
    file_bytes file = small_trained_file();
    for (size_t i = 0; i < PLX_COUNT_OF(edits); i++)
        assert_fails(load_edited(file, edits[i].old, edits[i].new), edits[i].status,
                     edits[i].words);
    free(file.at);
}

/* Such a file may well be a good model of something else, but it never gets past the checks into a
 * crash or a huge allocation. */
static void random_changes_under_a_good_checksum_are_safe(void **state) {
    (void)state;
    plx_model_destroy(save_and_load(wrap(random_net(5, 12)), "graph.plx"));
    file_bytes files[] = {slurp_file("graph.plx"), small_trained_file()};
    size_t n_refused = 0;
    for (size_t round = 0; round < 4000; round++) {
        file_bytes file = files[round % 2];
        unsigned char *at = file.at + below(file.size - 4), old = *at;
        *at = old >= '0' && old <= '9' ? "0123456789-"[below(11)] : (unsigned char)below(256);
        plx_status status = load_resealed(file);
        assert_true(status == PLX_OK || status == PLX_ERR_FORMAT || status == PLX_ERR_UNSUPPORTED);
        n_refused += status != PLX_OK;
        *at = old;
    }
    assert_in_range(n_refused, 1000, 3999);
    free(files[0].at);
    free(files[1].at);
}

static void a_rewired_model_is_not_exported(void **state) {
    (void)state;
    plx_model *model;
    assert_ok(plx_model_load(&model, TESTS_DIR "/formats/fixtures/v3-rbf.plx", &err));
    plx_unit_spec spec = {.struct_size = sizeof spec, .role = PLX_OUTPUT};
    assert_ok(plx_net_add_units(plx_model_net(model), 1, &spec, NULL, &err));
    assert_fails(plx_model_export(model, "/dev/null", "c", NULL, &err), PLX_ERR_GRAPH, "rewired");
    plx_model_destroy(model);
}

static void a_name_that_is_not_utf8_is_refused(void **state) {
    (void)state;
    plx_model *model = wrap(random_net(1, 8));
    assert_ok(plx_net_set_attribute(plx_model_net(model), "name", "\xff", &err));
    assert_fails(plx_model_save(model, "bad.plx", &err), PLX_ERR_ARGUMENT, "not UTF-8");
    plx_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_make_the_round_trip),
        cmocka_unit_test(a_version_1_graph_loads_whole),
        cmocka_unit_test(every_cut_and_flip_is_refused),
        cmocka_unit_test(claims_are_checked),
        cmocka_unit_test(random_changes_under_a_good_checksum_are_safe),
        cmocka_unit_test(a_rewired_model_is_not_exported),
        cmocka_unit_test(a_name_that_is_not_utf8_is_refused),
    };
    return cmocka_run_group_tests(tests, enter_model_folder, leave_model_folder);
}
