#include "formats/data_formats.h"

#include "core/error.h"
#include "core/options.h"
#include "formats/batches.h"
#include "formats/fann/fann.h"
#include "models/model.h"
#include "runtime/pool.h"
#include "snns/files/set.h"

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
    {"libsvm", plx_is_libsvm, plx_read_libsvm},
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
        {"PAR1\x15", "a Parquet file, which Python reads: pip install pyarrow, and call "
                     "plexa.train(PATH, target=...), or plexa.Data.open(PATH).save(\"rows.csv\")"}};
    if (!input->size) return plx_fail(err, PLX_ERR_FORMAT, "%s is empty", input->path);
    for (size_t i = 0; i < PLX_COUNT_OF(strangers); i++) {
        size_t length = strlen(strangers[i].magic);
        if (input->size >= length && memcmp(input->bytes, strangers[i].magic, length) == 0)
            return plx_fail(err, PLX_ERR_FORMAT, "%s is %s", input->path, strangers[i].what);
    }
    return PLX_OK;
}

plx_status plx_take_request(plx_data *data, const plx_read_request *request, plx_error *err) {
    data->date_order = request->options->date_order;
    PLX_TRY(plx_notation_add_list(&data->notation, request->options->missing, &data->owned, err));
    if (!request->pipeline) return PLX_OK;
    return plx_notation_add_marks_of(&data->notation, &request->pipeline->notation, &data->owned,
                                     err);
}

plx_status plx_select_copies(plx_data *data, const plx_read_request *request, plx_error *err) {
    if (!request->options->copy) return PLX_OK;
    return plx_table_select(data, request->options->copy, &data->copies.columns,
                            &data->copies.n_columns, err);
}

static const data_format *format_of(const plx_read_request *request) {
    const data_format *format = formats;
    while (!format->recognises(request->input) ||
           (format->read == plx_read_libsvm && request->options->separator))
        format++;
    return format->recognises == is_anything && plx_is_bare_patterns(request) ? formats : format;
}

/* A model's binding tells what is wrong with the columns that it reads. */
static plx_status finish(plx_data *data, const plx_read_request *request, const char *format,
                         plx_error *err) {
    data->format = format;
    data->is_for_model = request->pipeline;
    PLX_TRY(plx_take_request(data, request, err));
    return plx_table_finish(data, request->pool,
                            request->pipeline ? NULL : &request->options->listener, err);
}

/* Closes the input, or leaves it to the table. */
static plx_status read_whole(plx_data **out, plx_read_request request, plx_error *err) {
    plx_input *input = request.input;
    plx_status status = plx_input_read_rest(input, err);
    const data_format *format = status == PLX_OK ? format_of(&request) : formats;
    if (status == PLX_OK) status = refuse_strangers(input, err);
    if (status == PLX_OK) status = format->read(out, &request, err);
    if (status != PLX_OK) {
        plx_input_close(input);
        return status;
    }
    plx_part *part = &(*out)->parts[PLX_MAIN_PART];
    if (part->storage) {
        plx_input_close(input);
    } else {
        part->storage = input;
        part->release = plx_input_close;
        part->is_mapped = input->is_mapped;
    }
    PLX_TRY(finish(*out, &request, format->name, err));
    if (format->read == plx_read_csv) return PLX_OK;
    PLX_TRY(plx_select_copies(*out, &request, err));
    return plx_copies_format(*out) ? PLX_OK : plx_fail_memory(err);
}

static plx_status add_labels(plx_data *data, plx_read_request request, plx_error *err) {
    /* A labels file has a layout of its own. */
    const plx_data_options *given = request.options;
    plx_data_options options = {.encoding = given->encoding,
                                .decimal = given->decimal,
                                .listener = given->listener,
                                .missing = given->missing};
    plx_data *labels = NULL;
    request.options = &options;
    request.n_rows_wanted = data->n_rows;
    PLX_TRY(plx_input_open(&request.input, given->labels, err));
    plx_status status = read_whole(&labels, request, err);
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

enum { SHARED_BYTES = 1 << 20 }; /* the fewest that pay for starting threads */

/* `options` must outlive the request, whose pool the caller destroys. */
static plx_status start_request(plx_read_request *request, const char *path,
                                plx_data_options *options, size_t size, plx_error *err) {
    const plx_model *model = options->model;
    PLX_TRY(check_options(options, err));
    if (model && !options->n_inputs) {
        options->n_inputs = model->net->n_inputs;
        options->n_outputs = model->net->n_outputs;
    }
    *request = (plx_read_request){
        .options = options, .pipeline = model ? model->pipeline : NULL, .use = PLX_BIND_LEARNED};
    PLX_TRY(plx_input_open_start(&request->input, path, size, err));
    if (!request->input->source && request->input->size < SHARED_BYTES) return PLX_OK;
    plx_status status =
        plx_pool_create(&request->pool, options->threads ? options->threads : PLX_ALL_CORES, err);
    if (status != PLX_OK) plx_input_close(request->input);
    return status;
}

static plx_status read_table(plx_data **out, const plx_read_request *request, plx_error *err) {
    PLX_TRY(read_whole(out, *request, err));
    if (request->options->labels) PLX_TRY(add_labels(*out, *request, err));
    return plx_table_declare(*out, request->options->categorical, err);
}

plx_status plx_data_open(plx_data **out, const char *path, const plx_data_options *given,
                         plx_error *err) {
    plx_data_options options;
    plx_read_request request;
    plx_data *data = NULL;
    *out = NULL;
    PLX_TRY(plx_options_read(&options, given, err));
    PLX_TRY(start_request(&request, path, &options, SIZE_MAX, err));
    plx_status status = read_table(&data, &request, err);
    plx_pool_destroy(request.pool);
    if (status == PLX_OK)
        *out = data;
    else
        plx_data_destroy(data);
    return status;
}

static plx_status take_batches(plx_csv_reader *reader, const plx_read_request *request,
                               plx_batch_fn *take, void *context, plx_error *err) {
    plx_status status = PLX_OK;
    for (bool stops = false; status == PLX_OK && !stops && !plx_csv_reader_is_done(reader);) {
        plx_data *batch = NULL;
        status = plx_csv_reader_next(reader, &batch, err);
        if (status == PLX_OK) status = plx_table_declare(batch, request->options->categorical, err);
        if (status == PLX_OK && batch->n_rows) status = finish(batch, request, "csv", err);
        if (status == PLX_OK && batch->n_rows) status = take(context, batch, false, &stops, err);
        plx_data_destroy(batch);
    }
    return status;
}

plx_status plx_read_batches(const char *path, const plx_data_options *given, plx_binding_use use,
                            plx_batch_fn *take, void *context, plx_error *err) {
    plx_data_options options = *given;
    plx_read_request request;
    PLX_TRY(start_request(&request, path, &options, PLX_BATCH_BYTES, err));
    request.use = use;
    request.skips_unused = !options.labels;
    if (!request.input->source || options.labels || plx_starts_like_fann_data(request.input) ||
        format_of(&request)->read != plx_read_csv) {
        plx_data *data = NULL;
        plx_status status = read_table(&data, &request, err);
        plx_pool_destroy(request.pool);
        if (status == PLX_OK) status = take(context, data, true, &(bool){false}, err);
        plx_data_destroy(data);
        return status;
    }
    plx_csv_reader *reader = NULL;
    plx_status status = refuse_strangers(request.input, err);
    if (status == PLX_OK) status = plx_csv_reader_open(&reader, &request, err);
    if (status == PLX_OK) status = take_batches(reader, &request, take, context, err);
    plx_csv_reader_close(reader);
    plx_pool_destroy(request.pool);
    plx_input_close(request.input);
    return status;
}
