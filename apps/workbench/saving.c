/* Downloads. The library writes into our own folder, and the bytes go out as the payload. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/predictions.h"
#include "workbench/session.h"

static const struct download {
    const char *name, *format;
    const char *written, *sent; /* the second, if it is another file that comes with the first */
    enum { OF_MODEL, OF_SMALL, OF_DATA, OF_PREDICTIONS } source;
} downloads[] = {
    {"plx", "plexa", "model.plx", NULL, OF_MODEL},
    {"start", "plexa", "model.plx", NULL, OF_MODEL},
    {"net", "snns", "model.net", NULL, OF_MODEL},
    {"fann", "fann", "model.fann", NULL, OF_MODEL},
    {"c", "c", "model.c", NULL, OF_MODEL},
    {"h", "c", "model.c", "model.h", OF_MODEL},
    {"dot", "dot", "model.dot", NULL, OF_MODEL},
    {"small-plx", "plexa", "small.plx", NULL, OF_SMALL},
    {"small-c", "c", "small.c", NULL, OF_SMALL},
    {"small-h", "c", "small.c", "small.h", OF_SMALL},
    {"csv", "csv", "data.csv", NULL, OF_DATA},
    {"pat", "snns", "data.pat", NULL, OF_DATA},
    {"data", "fann", "train.data", NULL, OF_DATA},
    {"predictions", NULL, "predictions.csv", NULL, OF_PREDICTIONS},
    {"forecast", NULL, "forecast.csv", NULL, OF_PREDICTIONS},
    {0},
};

static plx_status send_file(call *c, const char *file) {
    struct stat about;
    FILE *stream = fopen(file, "rb");
    size_t size = stream && fstat(fileno(stream), &about) == 0 ? (size_t)about.st_size : 0;
    void *bytes = size ? add_bytes(c, size) : NULL;
    bool is_read = bytes && fread(bytes, 1, size, stream) == size;
    if (!is_read) explain(&c->err, "cannot read the file back: %s", strerror(errno));
    if (stream) fclose(stream);
    return is_read ? PLX_OK : PLX_ERR_IO;
}

typedef struct predicting {
    session *session;
    const json_t *request;
    plx_listener listener;
} predicting;

static plx_status write_predictions(FILE *stream, void *context, plx_error *err) {
    const predicting *job = context;
    session *s = job->session;
    bool forecasts = strcmp(text_in(job->request, "as"), "forecast") == 0, has_bounds, has_any;
    const table *rows = s->fresh || !forecasts ? s->fresh : s->table;
    plx_predictor *predictor;
    if (!rows) return refuse(err, "there are no new rows yet");
    plx_data_options reading = reading_of(json_object_get(rows->about, "reading"));
    reading.model = s->model;
    reading.copy = text_in(job->request, "copy");
    TRY(open_predictor(&predictor, &has_bounds, s, job->request, job->listener, err));
    plx_status status = forecasts ? print_forecasts(stream, s->model, predictor, rows->data,
                                                    steps_in(job->request), &has_any, err)
                                  : print_predictions(stream, s->model, predictor, has_bounds,
                                                      rows->file, &reading, err);
    plx_predictor_destroy(predictor);
    return status;
}

plx_status op_save(session *s, call *c) {
    const char *name = text_in(c->request, "as");
    const struct download *row = downloads;
    while (name && row->name && strcmp(row->name, name) != 0) row++;
    if (!name || !row->name) return refuse(&c->err, "there is no such format");
    TRY((row->source == OF_DATA ? need_data : need_model)(s, &c->err));
    if (row->source == OF_SMALL && !s->small)
        return refuse(&c->err, "the model has changed; compress it again");
    collector warnings = warnings_in(s, c->reply);
    if (strcmp(name, "start") == 0 && s->run.has_start)
        return send_file(c, path_in(s, "start.plx").text);

    plx_export_options options = {.struct_size = sizeof options,
                                  .listener = collect_warnings(&warnings)};
    path file = path_in(s, row->written);
    if (row->source == OF_PREDICTIONS) {
        predicting job = {s, c->request, options.listener};
        TRY(plx_write_file(file.text, write_predictions, &job, &c->err));
    } else if (row->source == OF_DATA) {
        if (strcmp(name, "csv") != 0) options.target = text_in(s->setup, "target");
        TRY(plx_data_export(s->table->data, file.text, row->format, &options, &c->err));
    } else {
        TRY(plx_model_export(row->source == OF_SMALL ? s->small : s->model, file.text, row->format,
                             &options, &c->err));
    }
    return send_file(c, row->sent ? path_in(s, row->sent).text : file.text);
}

/* The size of the model as C source. */
plx_status view_source(session *s, call *c, const json_t *request, json_t *view) {
    path file = path_in(s, "model.c");
    struct stat about;
    (void)request;
    TRY(plx_model_export(s->model, file.text, "c", NULL, &c->err));
    if (stat(file.text, &about) != 0)
        return refuse(&c->err, "cannot read the file back: %s", strerror(errno));
    put(view, "bytes", json_integer(about.st_size));
    return PLX_OK;
}

static bool is_open(void *context, const plx_progress *progress) {
    (void)progress;
    return !mailbox_is_closed(context);
}

/* The reply has the footprint, and the scores before and after where the rows have targets. */
plx_status op_compress(session *s, call *c) {
    TRY(need_model(s, &c->err));
    TRY(need_data(s, &c->err));
    collector warnings = warnings_in(s, c->reply);
    plx_compress_options options = {
        .struct_size = sizeof options,
        .flash = (size_t)fmin(fmax(number_in(c->request, "flash", 0), 0), 0x1p40),
        .progress = is_open,
        .context = &s->box,
        .listener = collect_warnings(&warnings)};
    plx_footprint footprint = {.struct_size = sizeof footprint};
    plx_model *small;
    TRY(plx_model_compress(&small, s->model, s->table->data, &options, &c->err));
    plx_model_destroy(s->small);
    s->small = small;
    TRY(plx_model_footprint(small, &footprint, &c->err));
    put(c->reply, "flash", json_integer((json_int_t)footprint.flash));
    put(c->reply, "ram", json_integer((json_int_t)footprint.ram));
    for (int is_after = 0; is_after < 2; is_after++) {
        json_t *metrics;
        if (score_table(&metrics, is_after ? small : s->model, (s->test ? s->test : s->table)->data,
                        PLX_ASSESS_ALL, &c->err) == PLX_OK)
            put(c->reply, is_after ? "after" : "before", metrics);
    }
    return PLX_OK;
}
