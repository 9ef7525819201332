/* A net as a Graphviz graph. */
#include "core/error.h"
#include "data/projection.h"
#include "formats/output.h"
#include "formats/writers.h"
#include "models/model.h"

enum { MAX_READABLE_LINKS = 5000 };

/* Graphviz reads escapes and HTML entities within a quoted label. */
static void write_text(FILE *out, const char *text) {
    for (; *text; text++) {
        if (*text == '"' || *text == '\\') fputc('\\', out);
        if (*text == '&')
            fputs("&amp;", out);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, out);
    }
}

/* The column that an input unit, or an output unit, stands for. */
static void write_column(FILE *out, const plx_field *fields, size_t count, size_t place) {
    for (const plx_field *field = fields; field < fields + count; field++) {
        if (place < field->first || place >= field->first + field->width) continue;
        plx_unit_name name = plx_name_unit(field, place - field->first);
        write_text(out, field->name);
        write_text(out, name.link);
        write_text(out, name.category);
        return;
    }
}

static void write_units(FILE *out, const plx_model *model) {
    const plx_net *net = model->net;
    const plx_pipeline *pipeline = model->pipeline;
    size_t n_inputs = 0, n_outputs = 0;
    bool is_mapped = pipeline->projection && pipeline->projection->matrix;
    for (size_t u = 0; u < net->n_units; u++) {
        const plx_unit_record *unit = &net->units[u];
        fprintf(out, "    u%zu [label=\"", u);
        if (unit->name)
            write_text(out, unit->name);
        else if (plx_is_input(unit) && is_mapped)
            fprintf(out, "component %zu", n_inputs + 1);
        else if (plx_is_input(unit))
            write_column(out, pipeline->features, pipeline->n_features, n_inputs);
        else if (plx_is_output(unit))
            write_column(out, pipeline->targets, pipeline->n_targets, n_outputs);
        else
            fprintf(out, "%zu", u);
        if (plx_is_computed(unit)) {
            fputs("\\n", out);
            write_text(out, plx_net_function_name(net, plx_activation_entry, unit->activation));
            fprintf(out, ", bias %.3g", *plx_param(&net->weights, unit->bias));
        }
        fprintf(out, "\"%s%s];\n", plx_is_input(unit) ? ", shape=box" : "",
                plx_is_output(unit) ? ", peripheries=2" : "");
        n_inputs += plx_is_input(unit);
        n_outputs += plx_is_output(unit);
    }
}

/* Blue for positive and vermilion for negative, which colour-blind readers can tell apart. */
static void write_links(FILE *out, const plx_net *net) {
    for (plx_link link = 0; (link = plx_net_next_link(net, link));) {
        plx_link_info info = {.struct_size = sizeof info};
        plx_net_get_link(net, link, &info, NULL);
        fprintf(out, "    u%u -> u%u [label=\"%.3g", info.source, info.target, info.weight);
        if (info.site && net->sites[info.site - 1].name) {
            fputs(" to ", out);
            write_text(out, net->sites[info.site - 1].name);
        }
        fprintf(out, "\", color=\"%s\"%s];\n", info.weight < 0 ? "#d55e00" : "#0072b2",
                info.frozen ? ", style=dashed" : "");
    }
}

plx_status plx_write_dot(const plx_model *model, const char *path,
                         const plx_export_options *options, plx_error *err) {
    const char *name = options->name ? options->name : plx_net_attribute(model->net, "name");
    plx_output_file file;
    PLX_TRY(plx_model_check_widths(model, err));
    PLX_TRY(plx_output_open(&file, path, err));
    fputs("digraph net {\n    rankdir=LR;\n    ranksep=1.5;\n    edge [fontsize=10];\n    label=\"",
          file.stream);
    write_text(file.stream, name ? name : "");
    fputs("\";\n", file.stream);
    write_units(file.stream, model);
    write_links(file.stream, model->net);
    fputs("}\n", file.stream);
    PLX_TRY(plx_output_finish(&file, PLX_OK, err));
    if (model->net->n_links > MAX_READABLE_LINKS)
        plx_tell(&options->listener, PLX_WARNING, "Graphviz will be slow to lay out %zu links",
                 model->net->n_links);
    return PLX_OK;
}
