/* FANN's networks and training data. */
#ifndef PLX_FORMATS_FANN_H
#define PLX_FORMATS_FANN_H

#include "formats/data_formats.h"
#include "formats/writers.h"
#include "models/model.h"

plx_data_recogniser plx_is_fann_net, plx_is_fann_data;
plx_data_reader plx_read_fann_data;
plx_status plx_read_fann_net(plx_model *model, const plx_input *input, plx_error *err);

/* With steepness k, a neuron gives F(x), where x is k * sum clipped to +-PLX_FANN_CLIP / k. F(x) is
 * our activation of factor * x. */
typedef struct plx_fann_function {
    const char *activation;
    double factor;
    double saturation; /* F is constant, as a float, from this |x| on; infinite if it never is */
    bool is_bounded;   /* |F| is at most 1; otherwise it is at most |x| */
} plx_fann_function;

#define PLX_FANN_CLIP 150.0
/* Its clip lies about where the sum overflows, and so stands for none. */
#define PLX_FANN_FLATTEST 0x1p-60

/* Where the clip can show, a neuron is two units: a limiter, which has its links, and then a frozen
 * one with its function. The limiter's activation clips at +-PLX_LIMITER_CLIP. */
#define PLX_LIMITER "wide-ramp"
#define PLX_LIMITER_CLIP 300.0

/* By FANN's code; NULL past the last. */
const plx_fann_function *plx_fann_function_at(size_t code);

/* The lines of a file that only FANN's own training reads, in its order, with its defaults. A net
 * keeps those that it came with as attributes, each under its key after this prefix. */
#define PLX_FANN_PREFIX "fann."
/* This attribute lists the keys of the file that were skipped. */
#define PLX_FANN_SKIPPED PLX_FANN_PREFIX "skipped_keys"
typedef struct plx_fann_setting {
    const char *key, *fallback;
} plx_fann_setting;

/* NULL past the last. */
const plx_fann_setting *plx_fann_setting_at(size_t index);

/* A place in a text. */
typedef struct plx_fann_text {
    const char *path, *start, *at, *end;
    plx_error *err;
} plx_fann_text;

size_t plx_fann_line(const plx_fann_text *text);
/* Fails with the line and column, what was found there, and what was expected. */
plx_status plx_fann_expected(const plx_fann_text *text, const char *what);
/* Passes over white space, and tells whether anything is left. */
bool plx_fann_has_more(plx_fann_text *text);
/* These pass over white space first. A number is finite as a float, with a point or, as FANN writes
 * it in some locales, a comma. */
plx_status plx_fann_number(plx_fann_text *text, const char *what, double *value);
plx_status plx_fann_count(plx_fann_text *text, const char *what, size_t most, size_t *count);
plx_status plx_fann_mark(plx_fann_text *text, char mark);

/* Without a byte-order mark. */
plx_fann_text plx_fann_text_of(const plx_input *input, plx_error *err);

#endif
