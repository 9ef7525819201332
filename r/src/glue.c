#include "glue.h"

#include <R_ext/Rdynload.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

static void release(SEXP handle) {
    void *object = R_ExternalPtrAddr(handle);
    SEXP inner = R_ExternalPtrProtected(handle);
    R_ClearExternalPtr(handle);
    R_SetExternalPtrProtected(handle, R_NilValue);
    kept_predictor *kept = Rf_isNull(inner) ? NULL : R_ExternalPtrAddr(inner);
    if (kept) plx_predictor_destroy(kept->predictor);
    free(kept);
    switch ((handle_kind)Rf_asInteger(R_ExternalPtrTag(handle))) {
    case DATA_HANDLE: plx_data_destroy(object); break;
    case MODEL_HANDLE: plx_model_destroy(object); break;
    case MACHINE_HANDLE: destroy_machine(object); break;
    }
}

SEXP new_handle(handle_kind kind) {
    SEXP tag = PROTECT(Rf_ScalarInteger((int)kind));
    SEXP handle = PROTECT(R_MakeExternalPtr(NULL, tag, R_NilValue));
    R_RegisterCFinalizerEx(handle, release, TRUE);
    UNPROTECT(2);
    return handle;
}

SEXP r_is_open(SEXP handle) {
    return Rf_ScalarLogical(TYPEOF(handle) == EXTPTRSXP && R_ExternalPtrAddr(handle));
}

void *object_of(SEXP handle, handle_kind kind) {
    if (!Rf_asLogical(r_is_open(handle)) || Rf_asInteger(R_ExternalPtrTag(handle)) != (int)kind)
        Rf_error("the handle is closed, or of another kind");
    return R_ExternalPtrAddr(handle);
}

kept_predictor *predictor_of(SEXP model) {
    if (Rf_isNull(R_ExternalPtrProtected(model)))
        R_SetExternalPtrProtected(model, R_MakeExternalPtr(NULL, R_NilValue, R_NilValue));
    SEXP inner = R_ExternalPtrProtected(model);
    if (!R_ExternalPtrAddr(inner)) R_SetExternalPtrAddr(inner, calloc(1, sizeof(kept_predictor)));
    if (!R_ExternalPtrAddr(inner)) Rf_error("out of memory");
    return R_ExternalPtrAddr(inner);
}

SEXP r_close(SEXP handle) {
    if (TYPEOF(handle) == EXTPTRSXP) release(handle);
    return R_NilValue;
}

SEXP utf8(const char *text) { return text ? Rf_mkCharCE(text, CE_UTF8) : NA_STRING; }

static void call_package(const char *function, const char *message) {
    SEXP package = PROTECT(R_FindNamespace(PROTECT(Rf_mkString("plexa"))));
    SEXP text = PROTECT(Rf_ScalarString(utf8(message)));
    Rf_eval(PROTECT(Rf_lang2(Rf_install(function), text)), package);
    UNPROTECT(4);
}

void check(plx_status status, const plx_error *err) {
    if (status != PLX_OK) call_package("library_error", err->message);
}

static void hear(void *context, plx_severity severity, const char *message) {
    inbox *messages = context;
    size_t size = strlen(message) + 1;
    if (size + 1 > sizeof messages->text - messages->used) return;
    messages->text[messages->used] = (char)severity;
    memcpy(messages->text + messages->used + 1, message, size);
    messages->used += size + 1;
}

plx_listener listener_of(inbox *messages) { return (plx_listener){hear, messages}; }

void deliver(inbox *messages) {
    const char *end = messages->text + messages->used;
    messages->used = 0;
    for (const char *at = messages->text; at < end; at += strlen(at + 1) + 2)
        call_package(*at == PLX_WARNING ? "library_warning" : "library_note", at + 1);
}

static SEXP poll_interrupt(void *unused) {
    (void)unused;
    R_CheckUserInterrupt();
    return R_NilValue;
}

static void come_back(void *place, Rboolean is_jumping) {
    if (is_jumping) longjmp(*(jmp_buf *)place, 1);
}

bool may_continue(void *context, const plx_progress *progress) {
    watch *volatile self = context;
    jmp_buf place;
    (void)progress;
    if (self->has_jumped) return false;
    if (setjmp(place))
        self->has_jumped = true;
    else
        R_UnwindProtect(poll_interrupt, NULL, come_back, &place, self->token);
    return !self->has_jumped;
}

SEXP element(SEXP list, const char *name) {
    SEXP names = Rf_getAttrib(list, R_NamesSymbol);
    for (R_xlen_t i = 0; i < Rf_xlength(names); i++)
        if (strcmp(CHAR(STRING_ELT(names, i)), name) == 0) return VECTOR_ELT(list, i);
    return R_NilValue;
}

const char *text_in(SEXP list, const char *name) {
    SEXP value = element(list, name);
    return Rf_xlength(value) ? Rf_translateCharUTF8(STRING_ELT(value, 0)) : NULL;
}

double number_in(SEXP list, const char *name) {
    SEXP value = element(list, name);
    return Rf_xlength(value) ? Rf_asReal(value) : 0;
}

const char *path_of(SEXP path) {
    if (!Rf_isString(path) || Rf_xlength(path) != 1 || STRING_ELT(path, 0) == NA_STRING)
        Rf_errorcall(R_NilValue, "the file must be one name");
    return R_ExpandFileName(Rf_translateChar(STRING_ELT(path, 0)));
}

SEXP add_vector(SEXP list, int place, SEXPTYPE type, size_t length) {
    return SET_VECTOR_ELT(list, place, Rf_allocVector(type, (R_xlen_t)length));
}

#define CALL(name, count)                                                                          \
    { #name, (DL_FUNC)(void (*)(void))r_##name, count }

void R_init_plexa(DllInfo *library);
void R_init_plexa(DllInfo *library) {
    static const R_CallMethodDef calls[] = {CALL(close, 1),          CALL(is_open, 1),
                                            CALL(frame, 3),          CALL(read_patterns, 1),
                                            CALL(write_patterns, 2), CALL(read_results, 1),
                                            CALL(parameters, 2),     CALL(fit, 2),
                                            CALL(load, 1),           CALL(save, 3),
                                            CALL(describe, 1),       CALL(predict, 3),
                                            CALL(forecast, 3),       CALL(evaluate, 3),
                                            CALL(importances, 3),    CALL(machine, 1),
                                            CALL(machine_call, 4),   CALL(machine_patterns, 3),
                                            CALL(machine_train, 2),  CALL(machine_update, 3),
                                            CALL(machine_net, 1),    {NULL, NULL, 0}};
    R_registerRoutines(library, NULL, calls, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
}
