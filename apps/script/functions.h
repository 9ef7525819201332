/* The functions of the batch language. A new one is a run_* function and a row in functions.c. */
#ifndef SCRIPT_FUNCTIONS_H
#define SCRIPT_FUNCTIONS_H

#include "script/machine.h"

/* Arguments whose number and types suit the function's row. */
typedef struct call {
    value *at;
    size_t count;
    const node *nodes; /* as they were written */
} call;

typedef bool function_fn(machine *m, const call *args);

typedef struct function {
    const char *name;
    function_fn *run;
    /* A letter for each argument, and the last letter for all further ones: s string, b boolean,
     * i integer, r real, n either number, v variable, a anything. */
    const char *types;
    size_t least, most;
} function;

const function *find_function(const char *name, size_t length);
/* From 0 on, then NULL. */
const function *function_at(size_t index);

/* Checks the arguments and drops spare ones, then runs the function. */
bool call_function(machine *m, const function *f, call args);

static inline double number_or(const call *args, size_t place, double fallback) {
    return place < args->count ? args->at[place].number : fallback;
}

/* general.c */
function_fn run_print, run_execute, run_exit, run_set_seed, run_dump_variables, run_nothing,
    run_set_parallel_mode;
/* nets.c */
function_fn run_load_net, run_save_net, run_reset_net, run_set_activation, run_set_update;
/* weights.c */
function_fn run_set_initialiser, run_initialise, run_jog, run_jog_correlated;
/* sets.c */
function_fn run_load_set, run_choose_set, run_delete_set, run_set_windows, run_set_remap,
    run_set_shares;
/* order.c */
function_fn run_set_shuffle, run_set_sub_shuffle;
/* learning.c */
function_fn run_set_rule, run_train, run_test;
/* cascade.c and pruning.c */
function_fn run_set_cascade, run_set_pruning, run_prune, run_prune_train, run_prune_now;
/* results.c */
function_fn run_save_result;

#endif
