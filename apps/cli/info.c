/* plexa info */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/model_or_data.h"
#include "cli/projection_options.h"
#include "cli/settings.h"
#include "cli/words.h"

enum { MAX_SHOWN_COLUMNS = 60, MAX_SHOWN_LABELS = 12, MAX_SHOWN_LAYERS = 20, NAME_WIDTH = 24 };

static void print_column(const plx_model_column *column) {
    fputs("  ", stdout);
    print_text(stdout, column->name, NAME_WIDTH);
    fputs(column->labels ? " one of " : " number", stdout);
    for (size_t i = 0; column->labels && i < column->n_labels && i < MAX_SHOWN_LABELS; i++) {
        if (i) fputs(", ", stdout);
        print_text(stdout, column->labels[i], 0);
    }
    if (column->n_labels > MAX_SHOWN_LABELS)
        printf(" and %zu more", column->n_labels - MAX_SHOWN_LABELS);
    putchar('\n');
}

/* Of very many columns, such as pixels, only the first and the last few are shown. */
static bool is_shown(size_t index, size_t count) {
    enum { FEW = 3 };
    if (count <= MAX_SHOWN_COLUMNS || index < FEW || index + FEW >= count) return true;
    if (index == FEW) puts("  ...");
    return false;
}

static void print_columns(const char *title, const plx_model *model, size_t count,
                          const plx_model_column *(*column)(const plx_model *, size_t)) {
    printf("%s: %zu\n", title, count);
    for (size_t i = 0; i < count; i++)
        if (is_shown(i, count)) print_column(column(model, i));
}

static plx_unit_spec unit_at(const plx_net *net, size_t unit) {
    plx_unit_spec spec = {.struct_size = sizeof spec};
    plx_net_get_unit(net, (plx_unit)unit, &spec, NULL);
    return spec;
}

static bool same_layer(plx_unit_spec a, plx_unit_spec b, bool by_place) {
    return a.role == b.role && (a.role == PLX_INPUT || strcmp(a.activation, b.activation) == 0) &&
           (!by_place || a.x == b.x);
}

/* Runs of like units. Where Plexa laid out the net, a unit's x is its layer. */
static void print_layers(const plx_net *net, bool is_layered) {
    static const char *const roles[] = {"hidden", "input", "output", "dual", "constant"};
    size_t n_units = plx_net_unit_count(net), first = 0;
    for (size_t shown = 0, end; first < n_units && shown < MAX_SHOWN_LAYERS; shown++, first = end) {
        plx_unit_spec unit = unit_at(net, first);
        for (end = first; end < n_units && same_layer(unit, unit_at(net, end), is_layered);) end++;
        printf("  %zu %s", end - first, roles[unit.role]);
        if (unit.role == PLX_HIDDEN || unit.role == PLX_OUTPUT) {
            fputs(", ", stdout);
            print_text(stdout, unit.activation, 0);
        }
        putchar('\n');
    }
    if (first < n_units) printf("  %zu more\n", n_units - first);
}

static void print_parameters(const plx_model_info *info) {
    const plx_entry *kind = entry_named(PLX_MODEL_KINDS, info->kind);
    if (info->n_settings) puts("parameters:");
    for (size_t i = 0; i < info->n_settings; i++) {
        char setting[80];
        format_setting(setting, sizeof setting, kind, info->settings[i], '=');
        printf("  %s\n", setting);
    }
}

static void print_trainer(const plx_model_info *info) {
    const plx_trainer_options *trainer = info->trainer;
    printf("  optimizer %s", trainer->rule);
    for (size_t i = 0; i < trainer->n_settings; i++) {
        char setting[80];
        format_setting(setting, sizeof setting, entry_named(PLX_RULES, trainer->rule),
                       trainer->settings[i], ' ');
        printf(", %s", setting);
    }
    if (trainer->batch == PLX_FULL_BATCH)
        printf("\n  batch all");
    else
        printf("\n  batch %zu", trainer->batch);
    printf(", loss %s, seed %" PRIu64 ", validation %.3g\n", loss_name(trainer->loss),
           trainer->seed, info->validation_share);
}

static void print_training(const plx_model_info *info) {
    static const char *const outcomes[] = {"under way", "finished", "stopped early", "interrupted",
                                           "diverged"};
    const plx_progress *end = info->progress;
    printf("training: %" PRIu64 " epochs, %s\n", end->epoch, outcomes[end->outcome]);
    if (info->trainer) print_trainer(info);
    if (!isnan(end->loss)) printf("  last training loss %.4g\n", end->loss);
    if (info->metric)
        printf("  held-out %s %.4g, where %s has %.4g\n", info->metric, info->held_out_score,
               strcmp(info->metric, "mase") ? "a constant" : "seasonal naive",
               info->constant_score);
    else if (!isnan(end->validation_loss))
        printf("  best validation loss %.4g, in epoch %" PRIu64 "\n", end->best_loss,
               end->best_epoch);
}

static void print_decision(const plx_model_column *target, const double *weights) {
    if (target->n_labels == 2) {
        printf("threshold: %.6g for ", weights[0] / (weights[0] + weights[1]));
        print_text(stdout, target->labels[1], 0);
        putchar('\n');
        return;
    }
    puts("decision weights:");
    for (size_t i = 0; i < target->n_labels; i++) {
        if (!is_shown(i, target->n_labels)) continue;
        fputs("  ", stdout);
        print_text(stdout, target->labels[i], NAME_WIDTH);
        printf(" %.6g\n", weights[i]);
    }
}

static void print_model(plx_model *model) {
    const plx_model_info *info = plx_model_describe(model);
    printf("format: %s\nkind: %s\ntask: %s\nscaling: %s\n", info->format, info->kind,
           task_words[info->task], scaling_words[info->scaling]);
    print_parameters(info);
    print_columns("targets", model, info->n_targets, plx_model_target);
    if (info->decision_weights) print_decision(plx_model_target(model, 0), info->decision_weights);
    print_columns("inputs", model, info->n_inputs, plx_model_input);
    print_projection(model);
    const plx_net *net = plx_model_net(model);
    plx_footprint small = {.struct_size = sizeof small};
    if (plx_model_footprint(model, &small, NULL) == PLX_OK) {
        printf("weights: %zu\nflash: %zu bytes\nRAM: %zu bytes\n", small.n_weights, small.flash,
               small.ram);
        return;
    }
    printf("net: %zu units, %zu links\n", plx_net_unit_count(net), plx_net_link_count(net));
    if (!is_tabular(model)) print_layers(net, strcmp(info->kind, "mlp") == 0);
    if (info->trainer || info->progress->last_epoch) print_training(info);
}

static void print_curve(const plx_model_info *info) {
    puts("epoch,loss,validation_loss");
    for (uint64_t i = 0; i < info->progress->epoch; i++) {
        printf("%" PRIu64 ",%.9g,", i + 1, info->curve[i].loss);
        if (!isnan(info->curve[i].validation_loss)) printf("%.9g", info->curve[i].validation_loss);
        putchar('\n');
    }
}

static void print_data(const plx_data *data) {
    size_t n_columns = plx_data_column_count(data);
    printf("format: %s\nrows: %zu\ncolumns: %zu\n", plx_data_format(data), plx_data_row_count(data),
           n_columns);
    for (size_t c = 0; c < n_columns; c++) {
        const plx_column_info *column = plx_data_column(data, c);
        if (!is_shown(c, n_columns)) continue;
        fputs("  ", stdout);
        print_text(stdout, column->name, NAME_WIDTH);
        printf(" %s", column->type);
        if (column->is_text) printf(", %zu distinct", column->n_distinct);
        if (column->n_missing) printf(", %zu missing", column->n_missing);
        puts(column->is_target ? ", target" : "");
    }
}

int info_main(int argc, char **argv) {
    plx_data_options reading = {.struct_size = sizeof reading, .listener = console};
    bool curve = false;
    option_spec options[] = {
        HEADING("for a model"),
        OPTION("curve", NULL, parse_flag, &curve, "write its learning curve as CSV instead"),
        DATA_OPTIONS(reading),
        {0}};
    verb_spec verb = {.operands = "FILE",
                      .n_operands = 1,
                      .summary = "Describes a model, or shows how a data file is read.",
                      .example = "plexa info penguins.plx",
                      .options = options};
    int status;
    char **operands = parse_arguments(&verb, argc, argv, &status);
    if (!operands) return status;

    plx_model *model = NULL;
    plx_data *data = NULL;
    plx_error err;
    plx_status loaded = curve ? plx_model_load(&model, operands[0], &err)
                              : open_model_or_data(&model, &data, operands[0], &reading, &err);
    if (model && curve) print_curve(plx_model_describe(model));
    if (model && !curve) print_model(model);
    if (data) print_data(data);
    plx_model_destroy(model);
    plx_data_destroy(data);
    return exit_status(loaded, &err);
}
