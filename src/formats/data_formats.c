#include "formats/data_formats.h"

#include "core/error.h"
#include "core/options.h"
#include "formats/fann/fann.h"
#include "formats/snns/set.h"

typedef struct data_format {
    const char *name;
    plx_data_recogniser *recognises;
    plx_data_reader *read;
} data_format;

static bool is_anything(const plx_input *input) { return input != NULL; }

/* The first that recognises a file reads it. SNNS's patterns stay at the top. */
static const data_format formats[] = {
    {"snns", plx_is_snns_patterns, plx_read_snns_patterns},
    {"snns-results", plx_is_snns_results, plx_read_snns_result_table},
    {"npy", plx_is_npy, plx_read_npy},
    {"idx", plx_is_idx, plx_read_idx},
    {"fann", plx_is_fann_data, plx_read_fann_data},
    {"csv", is_anything, plx_read_csv},
};

static plx_status refuse_strangers(const plx_input *input, plx_error *err) {
    static const struct {
        const char *magic, *what;
    } strangers[] = {
        {"PK\3\4", "a zip archive, such as .xlsx or .npz; unpack it, or save it as CSV or npy"},
        {"\xd0\xcf\x11\xe0", "an Excel workbook; save it as CSV"},
        {"BZh91AY", "compressed with bzip2; unpack it, or use gzip"},
        {"\3757zXZ", "compressed with xz; unpack it, or use gzip"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip"},
        {"PAR1\x15", "a Parquet file; save it as CSV or npy"}};
    if (!input->size) return plx_fail(err, PLX_ERR_FORMAT, "%s is empty", input->path);
    for (size_t i = 0; i < PLX_COUNT_OF(strangers); i++) {
        size_t length = strlen(strangers[i].magic);
        if (input->size >= length && memcmp(input->bytes, strangers[i].magic, length) == 0)
            return plx_fail(err, PLX_ERR_FORMAT, "%s is %s", input->path, strangers[i].what);
    }
    return PLX_OK;
}

static plx_status read_table(plx_data **out, const char *path, const plx_data_options *options,
                             size_t n_rows_wanted, plx_error *err) {
    plx_input *input;
    PLX_TRY(plx_input_open(&input, path, err));
    const data_format *format = formats;
    plx_read_request request = {input, options, n_rows_wanted};
    while (!format->recognises(input)) format++;
    if (format->recognises == is_anything && plx_is_bare_patterns(&request)) format = formats;
    plx_status status = refuse_strangers(input, err);
    if (status == PLX_OK) status = format->read(out, &request, err);
    if (status == PLX_OK) {
        plx_part *part = &(*out)->parts[PLX_MAIN_PART];
        (*out)->format = format->name;
        (*out)->date_order = options->date_order;
        if (!part->storage) {
            part->storage = input, part->release = plx_input_close;
            part->is_mapped = input->is_mapped;
            input = NULL;
        }
    }
    plx_input_close(input);
    return status == PLX_OK ? plx_table_finish(*out, err) : status;
}

static plx_status add_labels(plx_data *data, const plx_data_options *given, plx_error *err) {
    /* A labels file has a layout of its own. */
    plx_data_options options = {
        .encoding = given->encoding, .decimal = given->decimal, .listener = given->listener};
    plx_data *labels = NULL;
    plx_status status = read_table(&labels, given->labels, &options, data->n_rows, err);
    if (status == PLX_OK) return plx_table_take_labels(data, labels, err);
    plx_data_destroy(labels);
    return status;
}

static plx_status check_options(const plx_data_options *options, plx_error *err) {
    if ((unsigned)options->header > PLX_HEADER_ABSENT)
        return plx_fail(err, PLX_ERR_ARGUMENT, "unknown value for the header option");
    if ((unsigned)options->date_order > PLX_DATE_ORDER_YMD)
        return plx_fail(err, PLX_ERR_ARGUMENT, "unknown order of dates");
    if (options->decimal && options->decimal != '.' && options->decimal != ',')
        return plx_fail(err, PLX_ERR_ARGUMENT, "the decimal mark is a point or a comma");
    if (options->separator &&
        ((unsigned char)options->separator > 127 || strchr("\"\r\n", options->separator)))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the separator is an ASCII character other than a quote or a line end");
    return PLX_OK;
}

plx_status plx_data_open(plx_data **out, const char *path, const plx_data_options *given,
                         plx_error *err) {
    plx_data_options options;
    plx_data *data = NULL;
    *out = NULL;
    PLX_TRY(plx_options_read(&options, given, err));
    PLX_TRY(check_options(&options, err));
    plx_status status = read_table(&data, path, &options, 0, err);
    if (status == PLX_OK && options.labels) status = add_labels(data, &options, err);
    if (status == PLX_OK) status = plx_table_declare(data, options.categorical, err);
    if (status == PLX_OK)
        *out = data;
    else
        plx_data_destroy(data);
    return status;
}
