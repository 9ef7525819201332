/* The command under the name snns2c. */
#include <stdlib.h>
#include <string.h>

#include "cli/guard.h"
#include "cli/report.h"

/* NET's name, with .c in the place of .net. */
static char *source_name(const char *net) {
    size_t length = strlen(net);
    if (length > 4 && strcmp(net + length - 4, ".net") == 0) length -= 4;
    char *name;
    return asprintf(&name, "%.*s.c", (int)length, net) < 0 ? NULL : name;
}

int snns2c_main(int argc, char **argv) {
    bool wants_help = argc == 2 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"));
    if (wants_help || argc < 2 || argc > 4) {
        fputs("usage: snns2c NET [OUT.c [NAME]]\n\n"
              "Writes a net as the C function int NAME(float *in, float *out, int init), with a "
              "header.\nOUT.c is named after NET, and NAME after OUT.c, unless they are given.\n\n"
              "example:\n  snns2c letters.net\n",
              wants_help ? stdout : stderr);
        return wants_help ? EXIT_DONE : EXIT_WRONG_CALL;
    }
    char *path = argc > 2 ? strdup(argv[2]) : source_name(argv[1]);
    plx_export_options options = {
        .struct_size = sizeof options, .name = argc > 3 ? argv[3] : NULL, .listener = console};
    plx_model *model = NULL;
    plx_error err = {PLX_ERR_MEMORY, "out of memory"};
    plx_status status =
        path && guard_file(argv[1]) ? guard_output(path, ".c", &err) : PLX_ERR_MEMORY;
    if (status == PLX_OK) status = plx_model_load(&model, argv[1], &err);
    if (status == PLX_OK) status = plx_model_export(model, path, "snns2c", &options, &err);
    plx_model_destroy(model);
    free(path);
    return exit_status(status, &err);
}
