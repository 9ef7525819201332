/* What exported C keeps from one row to the next: a recurrent net's state, or a window of rows. */
#include "formats/c/source.h"
#include "graph/interpreter.h"
#include "models/series/series.h"

size_t plx_c_memory_size(const plx_model *model, const plx_operations *net) {
    const plx_operation *state = plx_c_find(net, "state");
    return plx_is_time_delay(model) ? model->net->n_inputs : state ? state->n_to : 0;
}

void plx_c_write_step(FILE *out, const plx_model *model, const char *name, size_t size) {
    fprintf(out,
            "\nstatic void plx_%s(float *memory, int has_started, const float *inputs, float "
            "*outputs) {\n",
            name);
    if (plx_is_time_delay(model)) {
        size_t width = size / plx_series_window(model);
        fprintf(out,
                "    for (long i = 0; i < %zu; i++)\n"
                "        memory[i] = has_started && i < %zu ? memory[i + %zu] : inputs[i %% %zu];\n"
                "    plx_run(memory, outputs);\n}\n",
                size, size - width, width, width);
        return;
    }
    if (plx_update_of(model->net) == PLX_UPDATE_BPTT && !model->kind->serial)
        fprintf(out,
                "    int is_blank = 1; /* as in SNNS, inputs of all 0 clear the memory */\n"
                "    for (long i = 0; i < %zu; i++) is_blank &= fabsf(inputs[i]) <= 1e-4f;\n"
                "    for (long i = 0; is_blank && i < %zu; i++) memory[i] = 0.0f;\n"
                "    has_started |= is_blank;\n",
                model->net->n_inputs, size);
    fputs("    plx_run(memory, has_started, inputs, outputs);\n}\n", out);
}
