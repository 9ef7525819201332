/* Usage: logcosh DEVICE. It reads four rows of two inputs and then four targets, as floats, and
 * prints the guide's loss before and after one step. It builds only once the guide is followed. */
#include <plexa/plexa.h>
#include <stdio.h>

int main(int argc, char **argv) {
    float cells[12];
    if (argc != 2 || fread(cells, sizeof cells, 1, stdin) != 1) return 2;
    plx_patterns_spec spec = {sizeof spec, 4, 2, 1, cells, .targets = cells + 8};
    plx_unit_spec input = {sizeof input, .role = PLX_INPUT};
    plx_unit_spec output = {sizeof output, PLX_OUTPUT, .activation = "identity"};
    plx_trainer_options options = {.struct_size = sizeof options,
                                   .rule = "batch",
                                   .settings = &(plx_setting){"rate", 0.1},
                                   .n_settings = 1,
                                   .loss = PLX_LOSS_LOGCOSH,
                                   .device = argv[1]};
    plx_net *net = NULL;
    plx_patterns *patterns = NULL;
    plx_trainer *trainer = NULL;
    plx_error err;
    double before, after;
    bool failed = plx_net_create(&net, &err) || plx_net_add_units(net, 2, &input, NULL, &err) ||
                  plx_net_add_units(net, 1, &output, NULL, &err) ||
                  plx_net_connect(net, 0, 2, 2, 1, (float[]){0.5f, -0.25f}, &err) ||
                  plx_patterns_create(&patterns, &spec, &err) ||
                  plx_trainer_create(&trainer, net, &options, &err) ||
                  plx_trainer_test(trainer, patterns, &before, &err) ||
                  plx_trainer_run(trainer, patterns, NULL, &err) ||
                  plx_trainer_test(trainer, patterns, &after, &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    else
        printf("%.9g %.9g\n", before, after);
    plx_trainer_destroy(trainer);
    plx_patterns_destroy(patterns);
    plx_net_destroy(net);
    return failed;
}
