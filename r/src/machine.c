/* RSNNS's functions run on the machine of the batch language, which does as SNNS's kernel does.
 * Here its patterns come from matrices, and its random numbers from R. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/guard.h"
#include "cli/report.h"
#include "glue.h"
#include "script/functions.h"
#include "script/sets.h"

/* What the machine asks of its host. It is quiet, and so never prints. */
void warn_user(const char *format, ...) { (void)format; }
void print_text(FILE *stream, const char *text, int width) {
    (void)stream, (void)text, (void)width;
}
plx_status guard_output(const char *path, const char *extensions, plx_error *err) {
    (void)extensions;
    return plx_check_writable(path, err);
}

void destroy_machine(void *object) {
    if (object) stop_machine(object);
    free(object);
}

static void insist(machine *m, bool has_succeeded) {
    check(has_succeeded ? PLX_OK : PLX_ERR_ARGUMENT, &m->problem.err);
}

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory) Rf_error("out of memory");
    return memory;
}

SEXP r_machine(SEXP description) {
    static const program none = {.n_variables = N_SYSTEM_VARIABLES};
    SEXP handle = PROTECT(new_handle(MACHINE_HANDLE));
    machine *m = allocate(1, sizeof *m);
    R_SetExternalPtrAddr(handle, m);
    machine_options options = {.quiet = true, .uniform = unif_rand};
    options.threads = (int64_t)number_in(description, "threads");
    insist(m, start_machine(m, &none, &options));
    build_net(&m->net, description);
    const char *name = text_in(description, "title");
    insist(m, plx_net_set_attribute(m->net, "name", name, &m->problem.err) == PLX_OK);
    UNPROTECT(1);
    return handle;
}

/* A function of the batch language, whose arguments are the texts and then the numbers. */
SEXP r_machine_call(SEXP handle, SEXP name, SEXP texts, SEXP numbers) {
    static const struct {
        const char *name;
        function_fn *run;
    } functions[] = {{"setInitFunc", run_set_initialiser},
                     {"initNet", run_initialise},
                     {"setLearnFunc", run_set_rule},
                     {"setUpdateFunc", run_set_update},
                     {"setShuffle", run_set_shuffle},
                     {"setPruningFunc", run_set_pruning},
                     {"pruneNet", run_prune},
                     {"saveNet", run_save_net},
                     {NULL, NULL}};
    machine *m = object_of(handle, MACHINE_HANDLE);
    R_xlen_t n_texts = Rf_xlength(texts), count = n_texts + Rf_xlength(numbers);
    call args = {.at = (value *)R_alloc((size_t)count, sizeof(value)), .count = (size_t)count};
    for (R_xlen_t i = 0; i < count; i++)
        args.at[i] = i < n_texts
                         ? (value){TYPE_STRING, 0, (char *)Rf_translateChar(STRING_ELT(texts, i))}
                         : real_value(REAL(numbers)[i - n_texts]);
    size_t f = 0;
    while (functions[f].name && strcmp(functions[f].name, CHAR(STRING_ELT(name, 0))) != 0) f++;
    if (!functions[f].name) Rf_error("the machine has no such function");
    GetRNGstate();
    bool has_succeeded = functions[f].run(m, &args);
    PutRNGstate();
    insist(m, has_succeeded);
    return R_NilValue;
}

static void copy_rows(SEXP matrix, float *rows) {
    size_t n_rows = (size_t)Rf_nrows(matrix), width = (size_t)Rf_ncols(matrix);
    const double *cells = REAL(matrix);
    for (size_t row = 0; row < n_rows; row++)
        for (size_t c = 0; c < width; c++) *rows++ = (float)cells[c * n_rows + row];
}

/* The first set is learned, and a second is tested after each epoch. */
SEXP r_machine_patterns(SEXP handle, SEXP inputs, SEXP targets) {
    machine *m = object_of(handle, MACHINE_HANDLE);
    pattern_set **place = m->sets ? &m->sets->next : &m->sets;
    pattern_set *set = *place = allocate(1, sizeof *set);
    set->name = memcpy(allocate(sizeof "of patterns", 1), "of patterns", sizeof "of patterns");
    m->set = m->sets;
    pattern_table *t = &set->table;
    t->count = t->n_places = (size_t)Rf_nrows(inputs);
    t->n_inputs = (size_t)Rf_ncols(inputs);
    t->n_outputs = Rf_isNull(targets) ? 0 : (size_t)Rf_ncols(targets);
    t->first_rows = allocate(t->count + 1, sizeof *t->first_rows);
    for (size_t row = 0; row <= t->count; row++) t->first_rows[row] = row;
    copy_rows(inputs, t->inputs = allocate(t->count * t->n_inputs, sizeof(float)));
    if (!t->n_outputs) return R_NilValue;
    copy_rows(targets, t->targets = allocate(t->count * t->n_outputs, sizeof(float)));
    plx_patterns_spec spec = rows_of(t);
    insist(m, plx_patterns_create(&t->patterns, &spec, &m->problem.err) == PLX_OK);
    return R_NilValue;
}

static bool pass(machine *m, pattern_set *set, function_fn *run, double *error) {
    if (set != m->set) choose_set(m, set);
    bool has_succeeded = run(m, NULL);
    *error = m->variables[V_SSE].number;
    return has_succeeded;
}

/* A column for each epoch, with its summed squared error, and that of any test set. */
SEXP r_machine_train(SEXP handle, SEXP epochs) {
    machine *m = object_of(handle, MACHINE_HANDLE);
    insist(m, need_set(m));
    pattern_set *learned = m->sets, *tested = learned->next;
    SEXP errors = PROTECT(Rf_allocMatrix(REALSXP, tested ? 2 : 1, Rf_asInteger(epochs)));
    double *error = REAL(errors);
    double parameters[N_LEARN_PARAMETERS];
    memcpy(parameters, m->learn_parameters, sizeof parameters);
    GetRNGstate();
    for (int left = Rf_asInteger(epochs); left > 0; left--) {
        /* RSNNS starts each epoch from the given parameters, which Kohonen lets decay. */
        memcpy(m->learn_parameters, parameters, sizeof parameters);
        insist(m, pass(m, learned, run_train, error++));
        if (tested) insist(m, pass(m, tested, run_test, error++));
        R_CheckUserInterrupt();
    }
    PutRNGstate();
    if (tested) choose_set(m, learned);
    UNPROTECT(1);
    return errors;
}

/* For each row, the outputs; or, with `units`, their activations. */
SEXP r_machine_update(SEXP handle, SEXP inputs, SEXP units) {
    machine *m = object_of(handle, MACHINE_HANDLE);
    size_t n_rows = (size_t)Rf_nrows(inputs), n_inputs = plx_net_input_count(m->net);
    size_t n_outputs = plx_net_output_count(m->net);
    size_t width = Rf_isNull(units) ? n_outputs : (size_t)Rf_xlength(units);
    if ((size_t)Rf_ncols(inputs) != n_inputs) Rf_error("the net has %d inputs", (int)n_inputs);
    float *rows = (float *)R_alloc(n_rows * n_inputs + 1, sizeof(float));
    float *outputs = (float *)R_alloc(n_rows * n_outputs + 1, sizeof(float));
    SEXP result = PROTECT(Rf_allocMatrix(REALSXP, (int)n_rows, (int)width));
    double *cells = REAL(result);
    copy_rows(inputs, rows);
    if (Rf_isNull(units)) insist(m, update_net(m, rows, n_rows, outputs));
    for (size_t row = 0; row < n_rows; row++) {
        if (Rf_isNull(units)) {
            for (size_t k = 0; k < width; k++) cells[k * n_rows + row] = outputs[row * width + k];
            continue;
        }
        insist(m, update_net(m, rows + row * n_inputs, 1, outputs) && sync_state(m));
        const int *numbers = INTEGER(units);
        for (size_t k = 0; k < width; k++)
            cells[k * n_rows + row] = m->state.activations[numbers[k] - 1];
        R_CheckUserInterrupt();
    }
    UNPROTECT(1);
    return result;
}

SEXP r_machine_net(SEXP handle) {
    machine *m = object_of(handle, MACHINE_HANDLE);
    insist(m, sync_state(m));
    bool has_state = m->state.n_units == plx_net_unit_count(m->net);
    return describe_net(m->net, has_state ? m->state.activations : NULL);
}
