#include "models/many/scores.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "core/error.h"
#include "core/options.h"
#include "data/table.h"
#include "plexa/projection.h"

typedef struct header {
    char magic[8];
    uint64_t fingerprint;
} header;

typedef struct record {
    double value;
    uint32_t task, checksum;
} record;

static const char magic[8] = "plxfold";

static void add_bytes(uLong *sum, const void *bytes, size_t size) {
    *sum = crc32_z(*sum, (const Bytef *)&size, sizeof size);
    if (size) *sum = crc32_z(*sum, bytes, size);
}

static void add_text(uLong *sum, const char *text) {
    add_bytes(sum, text, text ? strlen(text) + 1 : 0);
}

#define ADD_NUMBERS(sum, ...)                                                                      \
    add_bytes(sum, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}))

static void add_settings(uLong *sum, const plx_setting *settings, size_t count) {
    ADD_NUMBERS(sum, (double)count);
    for (size_t i = 0; settings && i < count; i++) {
        add_text(sum, settings[i].name);
        ADD_NUMBERS(sum, settings[i].value);
    }
}

static void add_table(uLong *sum, const plx_data *data) {
    for (size_t c = 0; data && c < data->n_columns; c++) {
        add_text(sum, data->columns[c].info.name);
        ADD_NUMBERS(sum, data->columns[c].type, data->columns[c].is_declared);
    }
    for (size_t row = 0; data && row < data->n_rows; row++)
        for (size_t c = 0; c < data->n_columns; c++) {
            double cell = plx_table_cell(data, row, c);
            if (isnan(cell))
                add_text(sum, NULL);
            else if (data->columns[c].words)
                add_text(sum, plx_data_text(data, row, c));
            else
                *sum = crc32_z(*sum, (const Bytef *)&cell, sizeof cell);
        }
}

static plx_status add_model(uLong *sum, const plx_model_options *given, plx_error *err) {
    plx_model_options m;
    plx_projection_options p;
    PLX_TRY(plx_options_read(&m, given, err));
    PLX_TRY(plx_options_read(&p, m.projection, err));
    const char *texts[] = {m.kind, m.target,     m.weight,   m.ignore,
                           m.keep, m.activation, m.sequence, m.group};
    for (size_t i = 0; i < PLX_COUNT_OF(texts); i++) add_text(sum, texts[i]);
    add_bytes(sum, &m.seed, sizeof m.seed);
    add_bytes(sum, m.hidden, m.hidden ? m.n_hidden * sizeof *m.hidden : 0);
    add_settings(sum, m.settings, m.n_settings);
    ADD_NUMBERS(sum, m.task, m.scaling, m.hidden != NULL, m.loss, m.layer_norm,
                (double)p.n_components, p.variance, p.whiten, p.normalisation);
    add_bytes(sum, p.matrix, p.matrix ? p.n_components * p.n_values * sizeof *p.matrix : 0);
    add_bytes(sum, p.mean, p.mean ? p.n_values * sizeof *p.mean : 0);
    return PLX_OK;
}

/* Trials mostly share their validation rows, which are then read once. */
static plx_status add_fit(uLong *sum, const plx_fit_options *given, const plx_data **validation,
                          plx_error *err) {
    plx_fit_options f;
    PLX_TRY(plx_options_read(&f, given, err));
    add_text(sum, f.rule);
    ADD_NUMBERS(sum, f.seconds);
    add_text(sum, f.device);
    add_bytes(sum, &f.seed, sizeof f.seed);
    add_settings(sum, f.settings, f.n_settings);
    add_settings(sum, f.class_weights, f.n_class_weights);
    ADD_NUMBERS(sum, (double)f.batch, f.loss, (double)f.epochs, (double)f.patience,
                f.validation_share, f.balanced, f.validation != NULL);
    if (f.validation != *validation) add_table(sum, f.validation);
    *validation = f.validation;
    return PLX_OK;
}

plx_status plx_trials_fingerprint(uint64_t *out, const plx_data *data, const plx_trial *trials,
                                  size_t count, const plx_trial_options *options, plx_error *err) {
    uLong of_data = 0, of_options = 0;
    const plx_data *validation = NULL;
    add_table(&of_data, data);
    add_text(&of_options, PLX_VERSION);
    if (options->metric) add_text(&of_options, options->metric);
    add_bytes(&of_options, &options->seed, sizeof options->seed);
    ADD_NUMBERS(&of_options, (double)options->folds, (double)count);
    for (size_t t = 0; t < count; t++) {
        PLX_TRY(add_model(&of_options, trials[t].model, err));
        PLX_TRY(add_fit(&of_options, trials[t].fit, &validation, err));
    }
    *out = (uint64_t)of_data << 32 | of_options;
    return PLX_OK;
}

static uint32_t checksum_of(const record *one) {
    return (uint32_t)crc32(0, (const Bytef *)one, offsetof(record, checksum));
}

static plx_status check_header(const plx_score_file *file, const header *found, plx_error *err) {
    if (memcmp(found->magic, magic, sizeof magic) != 0)
        return plx_fail(err, PLX_ERR_ARGUMENT, "%.300s exists, and is no file of fold scores",
                        file->path);
    if (found->fingerprint == file->fingerprint) return PLX_OK;
    return plx_fail(
        err, PLX_ERR_ARGUMENT,
        "%.300s has the scores of a cross-validation with other %s; remove it to start anew",
        file->path, found->fingerprint >> 32 == file->fingerprint >> 32 ? "options" : "data");
}

/* A run that was killed may have left an empty file, or a part of a record. */
plx_status plx_score_file_read(plx_score_file *file, double *values, double *done, size_t n_tasks,
                               plx_error *err) {
    FILE *stream = file->path ? fopen(file->path, "rbe") : NULL;
    if (!stream && (!file->path || errno == ENOENT)) return PLX_OK;
    if (!stream)
        return plx_fail(err, PLX_ERR_IO, "cannot read %.300s: %s", file->path, strerror(errno));
    header found = {0};
    record one;
    plx_status status = PLX_OK;
    if (fread(&found, 1, sizeof found, stream)) {
        status = check_header(file, &found, err);
        file->size = sizeof found;
    }
    while (status == PLX_OK && file->size && fread(&one, sizeof one, 1, stream) == 1 &&
           one.checksum == checksum_of(&one) && one.task < n_tasks) {
        values[one.task] = one.value;
        done[one.task] = 1;
        file->size += sizeof one;
    }
    fclose(stream);
    return status;
}

static bool start_writing(plx_score_file *file) {
    header first = {.fingerprint = file->fingerprint};
    memcpy(first.magic, magic, sizeof magic);
    file->stream = fopen(file->path, "abe");
    return file->stream && ftruncate(fileno(file->stream), (off_t)file->size) == 0 &&
           (file->size || fwrite(&first, sizeof first, 1, file->stream) == 1);
}

plx_status plx_score_file_add(plx_score_file *file, size_t task, double value, plx_error *err) {
    record one = {.value = value, .task = (uint32_t)task};
    one.checksum = checksum_of(&one);
    if (!file->path ||
        ((file->stream || start_writing(file)) && fwrite(&one, sizeof one, 1, file->stream) == 1 &&
         fflush(file->stream) == 0)) {
        file->n_added++;
        return PLX_OK;
    }
    return plx_fail(err, PLX_ERR_IO, "cannot write %.300s: %s", file->path, strerror(errno));
}

void plx_score_file_close(plx_score_file *file, bool discards) {
    if (!file->stream) return;
    fclose(file->stream);
    if ((discards || !file->n_added) && !file->size) unlink(file->path);
}
