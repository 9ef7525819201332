/* plexa convert */
#include <string.h>

#include "cli/arguments.h"
#include "cli/guard.h"
#include "cli/model_or_data.h"

/* The extensions that suit a format; without one, OUT's own tells the format. */
static const char *extensions_for(const char *format, const char *path) {
    static const char *const formats[] = {"plexa",  "snns", "fann", "c",
                                          "snns2c", "dot",  "csv",  NULL};
    static const char *const extensions[] = {".plx", ".net .pat", ".fann .net .data", ".c",
                                             ".c",   ".dot",      ".csv .data"};
    if (format && !strcmp(format, "arduino")) return NULL;
    if (!format) return strrchr(path, '.');
    int place = place_of_word(format, formats);
    return place < 0 ? NULL : extensions[place];
}

static const char details[] =
    "Patterns (.pat and .data) are encoded as for training but not scaled, so that they suit\n"
    "a converted net. A .dot file is the graph for Graphviz. --to snns2c writes that tool's\n"
    "int NAME(float *in, float *out, int init) for the bare net, and a header with NAMEREC;\n"
    "so does the link snns2c NET [OUT.c [NAME]].";

int convert_main(int argc, char **argv) {
    plx_data_options reading = {.struct_size = sizeof reading, .listener = console};
    plx_export_options writing = {.struct_size = sizeof writing, .listener = console};
    const char *format = NULL, *test_path = NULL;
    option_spec options[] = {
        HEADING("writing"),
        OPTION("to", "FORMAT", parse_text, &format,
               "output format (default: from OUT's extension)"),
        OPTION("name", "NAME", parse_text, &writing.name,
               "the model's name in the file; in C, the prefix (default: OUT's name)"),
        OPTION("test-rows", "FILE", parse_text, &test_path,
               "for C: store its first rows and their outputs in NAME_self_test"),
        OPTION("target", "COLUMNS", parse_text, &writing.target, "for data: the target columns"),
        OPTION("ignore", "COLUMNS", parse_text, &writing.ignore,
               "for .pat and .data: columns to leave out"),
        OPTION("keep", "COLUMNS", parse_text, &writing.keep,
               "for .pat and .data: columns to keep, even if ids or dates"),
        DATA_OPTIONS(reading),
        {0}};
    verb_spec verb = {.operands = "IN OUT",
                      .n_operands = 2,
                      .summary =
                          "Writes a model or data in another format, and says what that loses.\n"
                          "Models: plexa (.plx), snns (.net), fann (.fann), c (.c), dot (.dot),\n"
                          "arduino (a folder).\n"
                          "Data: csv (.csv), snns (.pat), fann (.data).",
                      .example = "plexa convert penguins.plx penguins.c",
                      .options = options,
                      .details = details};
    int status;
    char **operands = parse_arguments(&verb, argc, argv, &status);
    if (!operands) return status;

    plx_model *model = NULL;
    plx_data *data = NULL, *test_rows = NULL;
    plx_error err;
    plx_status done = guard_output(operands[1], extensions_for(format, operands[1]), &err);
    if (done == PLX_OK) done = open_model_or_data(&model, &data, operands[0], &reading, &err);
    if (done == PLX_OK && test_path) {
        reading.model = model;
        done = open_data(&test_rows, test_path, &reading, &err);
        writing.test_rows = test_rows;
    }
    if (done == PLX_OK && model)
        done = plx_model_export(model, operands[1], format, &writing, &err);
    if (done == PLX_OK && data) done = plx_data_export(data, operands[1], format, &writing, &err);
    plx_model_destroy(model);
    plx_data_destroy(data);
    plx_data_destroy(test_rows);
    return exit_status(done, &err);
}
