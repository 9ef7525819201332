/* Commands that set the state, step, train, and move the simulation between devices and files. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/guard.h"
#include "shell/shell.h"

static bool take_value(shell *sh, plx_quantity quantity, const char *text, float *value) {
    for (uint32_t state = 0; quantity == PLX_UNIT_STATE && state < 256; state++) {
        const char *name = plx_simulation_name_of_state(sh->sim, state);
        if (!name || strcmp(name, text) != 0) continue;
        *value = (float)state;
        return true;
    }
    return take_float(sh, text, value);
}

/* The words from the third on: one value for all the picked units, or one each. */
static bool write_values(shell *sh, const line *l, plx_quantity quantity) {
    size_t n_values = l->n_words - 2;
    float values[MAX_WORDS] = {0};
    if (n_values != 1 && n_values != sh->picked->count)
        return refuse(sh, "%zu values for %zu units; give one, or one each", n_values,
                      sh->picked->count);
    for (size_t i = 0; i < n_values; i++)
        if (!take_value(sh, quantity, l->words[2 + i], &values[i])) return false;
    for (size_t i = 0; i < sh->picked->count; i++)
        if (plx_simulation_write(sh->sim, quantity, sh->picked->units[i], 1,
                                 &values[n_values > 1 ? i : 0], &sh->err) != PLX_OK)
            return false;
    return true;
}

bool do_value(shell *sh, const line *l) {
    return pick(sh, l->words[1], 0) &&
           write_values(sh, l, (plx_quantity)place_of_word(l->words[0], quantities));
}

bool do_clamp(shell *sh, const line *l) {
    float is_clamped = strcmp(l->words[0], "clamp") == 0;
    bool ok =
        pick(sh, l->words[1], 0) && (l->n_words == 2 || write_values(sh, l, PLX_UNIT_POTENTIAL));
    for (size_t i = 0; ok && i < sh->picked->count; i++)
        ok = plx_simulation_write(sh->sim, PLX_UNIT_CLAMPED, sh->picked->units[i], 1, &is_clamped,
                                  &sh->err) == PLX_OK;
    return ok;
}

bool do_order(shell *sh, const line *l) {
    plx_schedule schedule = *plx_simulation_get_schedule(sh->sim);
    uint64_t limit = schedule.limit;
    schedule.order = (plx_step_order)place_of_word(
        l->words[0], (const char *const[]){"sync", "async", "fair", NULL});
    if (!take_number(sh, word_at(l, 1), &schedule.share) ||
        !take_whole(sh, word_at(l, 2), UINT32_MAX, &limit))
        return false;
    if (schedule.share == 0 || !limit) return refuse(sh, "the share and the limit must be above 0");
    schedule.limit = (uint32_t)limit;
    return plx_simulation_set_schedule(sh->sim, &schedule, &sh->err) == PLX_OK;
}

bool do_seed(shell *sh, const line *l) {
    plx_schedule schedule = *plx_simulation_get_schedule(sh->sim);
    return take_whole(sh, l->words[1], UINT64_MAX, &schedule.seed) &&
           plx_simulation_set_schedule(sh->sim, &schedule, &sh->err) == PLX_OK;
}

/* It goes in runs of about a tenth of a second, so that Ctrl-C is heard. */
bool do_step(shell *sh, const line *l) {
    uint64_t left = 1, run = 1;
    if (!take_whole(sh, word_at(l, 1), UINT64_MAX, &left)) return false;
    while (left && !interrupted) {
        double started = seconds_now();
        if (run > left) run = left;
        if (plx_simulation_step(sh->sim, run, &sh->err) != PLX_OK || !record_row(sh)) return false;
        left -= run;
        if (!sh->recording && seconds_now() - started < 0.05) run *= 2;
    }
    if (sh->recording) fflush(sh->recording);
    return !left || refuse(sh, "interrupted at time %" PRIu64, plx_simulation_time(sh->sim));
}

bool do_reset(shell *sh, const line *l) {
    (void)l;
    return plx_simulation_reset(sh->sim, &sh->err) == PLX_OK;
}

/* A row has a number for each input unit, and then for each output unit. */
static bool make_patterns(shell *sh, const plx_data *data, float **cells, plx_patterns **patterns) {
    size_t n_in = plx_net_input_count(net_of(sh)), n_out = plx_net_output_count(net_of(sh));
    size_t n_rows = plx_data_row_count(data);
    if (!n_in || !n_out || plx_data_column_count(data) != n_in + n_out)
        return refuse(sh,
                      "the net has %zu units with role=input and %zu with role=output, but the "
                      "data has %zu columns",
                      n_in, n_out, plx_data_column_count(data));
    if (!(*cells = calloc(n_rows + 1, (n_in + n_out) * sizeof **cells)))
        return refuse(sh, "out of memory");
    float *targets = *cells + n_rows * n_in;
    for (size_t c = 0; c < n_in + n_out; c++) {
        const plx_column_info *column = plx_data_column(data, c);
        if (column->is_text || column->n_missing)
            return refuse(
                sh,
                "the column \"%.80s\" has text or missing values; plexa train takes such tables",
                column->name);
        for (size_t row = 0; row < n_rows; row++)
            *(c < n_in ? *cells + row * n_in + c : targets + row * n_out + c - n_in) =
                (float)plx_data_number(data, row, c);
    }
    plx_patterns_spec spec = {.struct_size = sizeof spec,
                              .count = n_rows,
                              .n_inputs = n_in,
                              .n_outputs = n_out,
                              .inputs = *cells,
                              .targets = targets};
    return plx_patterns_create(patterns, &spec, &sh->err) == PLX_OK;
}

static bool goes_on(void *context, const plx_progress *progress) {
    (void)context, (void)progress;
    return !interrupted;
}

static const char *either_option(const line *l, const char *name, const char *synonym) {
    return option_of(l, name) ? option_of(l, name) : option_of(l, synonym);
}

/* A schedule and a gradient source may be given by name. */
static bool take_setting(shell *sh, const char *text, plx_setting *setting) {
    static const plx_table tables[] = {PLX_SCHEDULES, PLX_GRADIENTS};
    int table = place_of_word(setting->name, (const char *const[]){"schedule", "gradient", NULL});
    size_t row;
    if (table < 0 || read_number(text, &setting->value))
        return take_number(sh, text, &setting->value);
    if (plx_catalog_find(tables[table], text, &row, &sh->err) != PLX_OK) return false;
    setting->value = (double)row;
    return true;
}

static bool make_trainer(shell *sh, const line *l, plx_trainer **trainer) {
    plx_setting settings[MAX_OPTIONS] = {0};
    plx_trainer_options options = {.struct_size = sizeof options,
                                   .rule = either_option(l, "optimizer", "rule"),
                                   .settings = settings,
                                   .seed = plx_simulation_get_schedule(sh->sim)->seed,
                                   .device = sh->running.device,
                                   .threads = sh->running.threads};
    uint64_t batch = 0;
    if (!take_whole(sh, either_option(l, "batch-size", "batch"), UINT32_MAX, &batch)) return false;
    options.batch = batch;
    size_t loss;
    if (option_of(l, "loss")) {
        if (plx_catalog_find(PLX_LOSSES, option_of(l, "loss"), &loss, &sh->err) != PLX_OK)
            return false;
        options.loss = (plx_loss)(loss + 1);
    }
    for (size_t i = 0; i < l->n_options; i++) {
        if (place_of_word(l->options[i].name,
                          (const char *const[]){"optimizer", "rule", "batch-size", "batch", "loss",
                                                NULL}) >= 0)
            continue;
        settings[options.n_settings].name = l->options[i].name;
        if (!take_setting(sh, l->options[i].value, &settings[options.n_settings++])) return false;
    }
    return plx_trainer_create(trainer, net_of(sh), &options, &sh->err) == PLX_OK;
}

bool do_train(shell *sh, const line *l) {
    plx_data_options reading = {.struct_size = sizeof reading,
                                .listener = console,
                                .n_inputs = plx_net_input_count(net_of(sh)),
                                .n_outputs = plx_net_output_count(net_of(sh))};
    plx_run_options run = {.struct_size = sizeof run, .epochs = 100, .progress = goes_on};
    plx_data *data = NULL;
    plx_patterns *patterns = NULL;
    plx_trainer *trainer = NULL;
    float *cells = NULL;
    bool ok = take_whole(sh, word_at(l, 2), UINT32_MAX, &run.epochs) &&
              (run.epochs || refuse(sh, "the number of epochs must be above 0")) &&
              open_data(&data, l->words[1], &reading, &sh->err) == PLX_OK &&
              make_patterns(sh, data, &cells, &patterns) && make_trainer(sh, l, &trainer) &&
              plx_trainer_run(trainer, patterns, &run, &sh->err) == PLX_OK;
    if (ok) {
        const plx_progress *end = plx_trainer_progress(trainer);
        printf("loss %.6g after %" PRIu64 " epochs\n", end->loss, end->epoch);
        ok = end->outcome != PLX_INTERRUPTED || refuse(sh, "interrupted");
    }
    plx_trainer_destroy(trainer);
    plx_patterns_destroy(patterns);
    plx_data_destroy(data);
    free(cells);
    return ok;
}

bool do_device(shell *sh, const line *l) {
    plx_simulation_options options = sh->running;
    if (l->n_words > 1) options.device = l->words[1];
    const char *expected = l->n_words > 2 ? parse_threads(l->words[2], &options.threads) : NULL;
    if (expected) return refuse(sh, "the threads are %s", expected);
    if (plx_simulation_set_options(sh->sim, &options, &sh->err) != PLX_OK) return false;
    if (l->n_words > 1)
        snprintf(sh->device, sizeof sh->device, "%s", l->words[1]), options.device = sh->device;
    sh->running = options;
    note("device: %s", plx_simulation_device(sh->sim));
    return true;
}

static bool replace(shell *sh, plx_simulation *sim) {
    plx_simulation_destroy(sh->sim);
    sh->sim = sim;
    return stop_recording(sh);
}

bool do_new(shell *sh, const line *l) {
    plx_simulation *sim;
    (void)l;
    return plx_simulation_create(&sim, NULL, &sh->running, &sh->err) == PLX_OK && replace(sh, sim);
}

bool do_load(shell *sh, const line *l) {
    plx_simulation *sim;
    return plx_simulation_load(&sim, l->words[1], &sh->running, &sh->err) == PLX_OK &&
           replace(sh, sim);
}

bool do_save(shell *sh, const line *l) {
    const char *extension = strrchr(l->words[1], '.');
    if (extension && place_of_word(extension, (const char *const[]){".net", ".fann", ".c", ".dot",
                                                                    ".csv", NULL}) >= 0)
        return refuse(sh,
                      "save writes a .plx file; plexa convert then makes other formats from it");
    return guard_output(l->words[1], ".plx", &sh->err) == PLX_OK &&
           plx_simulation_save(sh->sim, l->words[1], &sh->err) == PLX_OK;
}
