/* A table goes through typing, a model's making, one epoch and prediction. The first byte picks the
 * kind. The last column is the target, and the columns "s" and "f" are the sequence or the group,
 * and the future. */
#include <string.h>

#include "fuzz/fuzz.h"

enum { MAX_COLUMNS = 12 };

static const char *if_present(const plx_data *data, const char *name) {
    for (size_t c = 0; c < plx_data_column_count(data); c++)
        if (!strcmp(plx_data_column(data, c)->name, name)) return name;
    return NULL;
}

static void train(const plx_data *data, size_t choice) {
    static const struct {
        const char *kind;
        bool is_series;
        plx_setting settings[2];
    } jobs[] = {{"tabular", false, {{"members", 2}, {"frequency", 0}}},
                {"forecast", true, {{"members", 1}, {"horizon", 2}}},
                {"gru", true, {{"window", 2}, {"horizon", 1}}},
                {"tdnn", true, {{"window", 2}, {"horizon", 0}}}};
    static const size_t hidden = 2;
    choice %= sizeof jobs / sizeof *jobs;
    bool is_series = jobs[choice].is_series;
    plx_model_options options = {.struct_size = sizeof options,
                                 .kind = jobs[choice].kind,
                                 .target =
                                     plx_data_column(data, plx_data_column_count(data) - 1)->name,
                                 .hidden = &hidden,
                                 .n_hidden = 1,
                                 .settings = jobs[choice].settings,
                                 .n_settings = 2,
                                 .sequence = is_series ? if_present(data, "s") : NULL,
                                 .group = is_series ? NULL : if_present(data, "s"),
                                 .future = is_series ? if_present(data, "f") : NULL};
    plx_fit_options fit = {.struct_size = sizeof fit, .epochs = 1, .device = "cpu", .threads = 1};
    plx_model *model;
    plx_error err = {0};
    if (fuzz_check(plx_model_create(&model, data, &options, &err), &err) &&
        fuzz_check(plx_model_fit(model, data, &fit, &err), &err))
        fuzz_use(model, data);
    plx_model_destroy(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (!size) return 0;
    plx_data *data;
    plx_data_options options = {.struct_size = sizeof options, .threads = 1};
    plx_error err = {0};
    if (fuzz_check(plx_data_open(&data, fuzz_file(bytes + 1, size - 1), &options, &err), &err) &&
        plx_data_column_count(data) <= MAX_COLUMNS)
        train(data, *bytes);
    plx_data_destroy(data);
    return 0;
}
