/* plexa selftest */
#include "cli/arguments.h"

static void print_check(void *context, plx_severity severity, const char *message) {
    (void)context;
    if (severity == PLX_NOTE)
        puts(message);
    else
        warn_user("%s", message);
}

int selftest_main(int argc, char **argv) {
    const char *device = NULL;
    option_spec options[] = {HEADING("running"),
                             OPTION("device", "NAME", parse_text, &device,
                                    "the device to check; see plexa list devices"),
                             {0}};
    verb_spec verb = {
        .operands = "",
        .n_operands = 0,
        .summary = "Checks a device against the reference interpreter on seeded random nets.",
        .example = "plexa selftest --device cpu",
        .options = options};
    int status;
    if (!parse_arguments(&verb, argc, argv, &status)) return status;
    plx_error err;
    status = exit_status(plx_selftest(device, &(plx_listener){.hear = print_check}, &err), &err);
    if (status == EXIT_DONE) puts("all checks passed");
    return status;
}
