/* Between R and the library. R leaves by longjmp on an error or an interrupt, so whatever C
 * allocates belongs to a handle, or to a cleanup function. */
#ifndef R_PLEXA_GLUE_H
#define R_PLEXA_GLUE_H

#define R_NO_REMAP
#include <R.h>
#include <Rinternals.h>

#include "plexa/plexa.h"

typedef enum handle_kind { DATA_HANDLE, MODEL_HANDLE, MACHINE_HANDLE } handle_kind;

/* It starts empty, so that making it cannot lose the object. */
SEXP new_handle(handle_kind kind);
void *object_of(SEXP handle, handle_kind kind);
void destroy_machine(void *object);

/* Raises the message as an R error, unless the status is PLX_OK. */
void check(plx_status status, const plx_error *err);

/* Keeps messages while the library runs, since R may not be entered then. */
typedef struct inbox {
    size_t used;
    char text[16384];
} inbox;
plx_listener listener_of(inbox *messages);
void deliver(inbox *messages);

/* A predictor for a few rows, which takes longer to make than to run. It has no threads, so it
 * survives a fork. A model's handle owns one, which starts zeroed. */
typedef struct kept_predictor {
    plx_predictor *predictor;
    double level;
    inbox messages;
} kept_predictor;
kept_predictor *predictor_of(SEXP model);

/* Lets R act on an interrupt from within a callback. If it does, `has_jumped` is set, and the
 * caller must let the library return and then call R_ContinueUnwind(token). */
typedef struct watch {
    SEXP token;
    bool has_jumped;
} watch;
bool may_continue(void *context, const plx_progress *progress);

/* A list's element by name, or R_NilValue; as text or NULL; as a number or 0. */
SEXP element(SEXP list, const char *name);
const char *text_in(SEXP list, const char *name);
double number_in(SEXP list, const char *name);

const char *path_of(SEXP path);
SEXP utf8(const char *text);
/* Makes a vector and puts it in the list, which protects it. */
SEXP add_vector(SEXP list, int place, SEXPTYPE type, size_t length);

SEXP r_close(SEXP handle);
SEXP r_is_open(SEXP handle);
/* frames.c */
SEXP r_frame(SEXP columns, SEXP targets, SEXP options);
SEXP r_read_patterns(SEXP path);
SEXP r_write_patterns(SEXP data, SEXP path);
SEXP r_read_results(SEXP path);
/* models.c */
SEXP r_parameters(SEXP table, SEXP name);
SEXP r_fit(SEXP data, SEXP options);
SEXP r_load(SEXP path);
SEXP r_save(SEXP model, SEXP path, SEXP format);
SEXP r_describe(SEXP model);
/* answers.c */
SEXP r_predict(SEXP model, SEXP data, SEXP options);
SEXP r_forecast(SEXP model, SEXP data, SEXP options);
SEXP r_evaluate(SEXP model, SEXP data, SEXP options);
SEXP r_importances(SEXP model, SEXP data, SEXP options);
/* nets.c */
void build_net(plx_net **net, SEXP description);
SEXP describe_net(const plx_net *net, const float *activations);
/* machine.c */
SEXP r_machine(SEXP description);
SEXP r_machine_call(SEXP handle, SEXP name, SEXP texts, SEXP numbers);
SEXP r_machine_patterns(SEXP handle, SEXP inputs, SEXP targets);
SEXP r_machine_train(SEXP handle, SEXP epochs);
SEXP r_machine_update(SEXP handle, SEXP inputs, SEXP units);
SEXP r_machine_net(SEXP handle);

#endif
