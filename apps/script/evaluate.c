/* Walks a program's tree. */
#include <stdlib.h>

#include "cli/report.h"
#include "script/functions.h"
#include "script/operators.h"

static bool read_variable(machine *m, size_t variable, value *out) {
    if (m->variables[variable].type == TYPE_UNDEFINED)
        return fail(&m->problem, "the variable %.80s has no value", m->code->names[variable]);
    return copy_value(out, &m->variables[variable], &m->problem);
}

/* *out comes undefined, and the caller frees it even after a failure. */
static bool evaluate(machine *m, const node *n, value *out) {
    if (n->kind == N_LITERAL) return copy_value(out, &n->literal, &m->problem);
    if (n->kind == N_VARIABLE) return read_variable(m, n->variable, out);
    bool ok = evaluate(m, n->first, out);
    if (n->kind == N_PREFIX) return ok && apply_prefix(n->op, out, &m->problem);
    for (const node *link = n->body; ok && link; link = link->next) {
        value right = {0};
        ok = evaluate(m, link->first, &right) && apply_binary(link->op, out, &right, &m->problem);
        free_value(&right);
    }
    return ok;
}

bool assign(machine *m, size_t variable, value *v) {
    if (variable < N_SYSTEM_VARIABLES) {
        free_value(v);
        return fail(&m->problem, "%s is read-only", m->code->names[variable]);
    }
    free_value(&m->variables[variable]);
    m->variables[variable] = *v;
    *v = (value){0};
    return true;
}

static bool run_assignment(machine *m, const node *n) {
    value v = {0};
    bool ok = evaluate(m, n->first, &v) && assign(m, n->variable, &v);
    free_value(&v);
    return ok;
}

/* A lone variable may be passed while it is undefined, as to print or execute. */
static bool run_call(machine *m, const node *n) {
    call args = {.nodes = n->body};
    for (const node *argument = n->body; argument; argument = argument->next) args.count++;
    if (!(args.at = calloc(args.count + 1, sizeof *args.at))) return fail_memory(&m->problem);
    bool ok = true;
    value *v = args.at;
    for (const node *argument = n->body; ok && argument; argument = argument->next, v++)
        ok = argument->kind == N_VARIABLE
                 ? copy_value(v, &m->variables[argument->variable], &m->problem)
                 : evaluate(m, argument, v);
    ok = ok && call_function(m, n->function, args);
    for (size_t i = 0; i < args.count; i++) free_value(&args.at[i]);
    free(args.at);
    return ok;
}

static void arrive_at(machine *m, const node *n) {
    m->problem.line = n->line;
    int number = take_signal();
    if (!number) return;
    m->variables[V_SIGNAL] = integer_value(number);
    note("caught signal %d, which is now in SIGNAL; the same again ends the run", number);
}

static bool test_condition(machine *m, const node *condition, bool *holds) {
    value v = {0};
    arrive_at(m, condition);
    bool ok = evaluate(m, condition, &v);
    if (ok && v.type != TYPE_BOOLEAN)
        ok = fail(&m->problem, "a condition must be a boolean, not %s", type_name(v.type));
    *holds = v.number != 0;
    free_value(&v);
    return ok;
}

typedef enum flow { GO_ON, BREAK, CONTINUE, ENDED, FAILED } flow;

static flow run_body(machine *m, const node *n, bool is_in_loop);

/* One pass of a loop. False if the loop is over, and *after then says how. */
static bool run_pass(machine *m, const node *loop, flow *after) {
    flow how = run_body(m, loop->body, true);
    *after = how == BREAK ? GO_ON : how;
    return how == GO_ON || how == CONTINUE;
}

static flow run_conditional_loop(machine *m, const node *n) {
    bool is_repeat = n->kind == N_REPEAT, holds;
    flow after;
    if (is_repeat && !run_pass(m, n, &after)) return after;
    do {
        if (!test_condition(m, n->first, &holds)) return FAILED;
        if (holds == is_repeat) return GO_ON;
    } while (run_pass(m, n, &after));
    return after;
}

static bool need_number(machine *m, const value *v) {
    return is_number(v) ||
           fail(&m->problem, "'for' counts with numbers, not with %s", type_name(v->type));
}

static flow count_up(machine *m, const node *n, const value *bound) {
    value *counter = &m->variables[n->variable], one = integer_value(1);
    for (flow after;;) {
        if (!need_number(m, counter) || !need_number(m, bound)) return FAILED;
        if (!(counter->number <= bound->number)) return GO_ON;
        if (!run_pass(m, n, &after)) return after;
        arrive_at(m, n);
        if (!need_number(m, counter) || !apply_binary(T_PLUS, counter, &one, &m->problem))
            return FAILED;
    }
}

/* As in SNNS, a bound that is a lone variable is read again for each pass. */
static flow run_for(machine *m, const node *n) {
    value bound = {0};
    flow how = FAILED;
    if (run_assignment(m, n) && evaluate(m, n->second, &bound))
        how = count_up(m, n,
                       n->second->kind == N_VARIABLE ? &m->variables[n->second->variable] : &bound);
    free_value(&bound);
    return how;
}

static flow run_statement(machine *m, const node *n, bool is_in_loop) {
    bool holds;
    arrive_at(m, n);
    switch (n->kind) {
    case N_ASSIGN: return run_assignment(m, n) ? GO_ON : FAILED;
    case N_CALL: return !run_call(m, n) ? FAILED : m->has_ended ? ENDED : GO_ON;
    case N_IF:
        if (!test_condition(m, n->first, &holds)) return FAILED;
        return run_body(m, holds ? n->body : n->second, is_in_loop);
    case N_FOR: return run_for(m, n);
    case N_BREAK: return is_in_loop ? BREAK : ENDED;
    case N_CONTINUE:
        if (!is_in_loop) warn_of(m, "'continue' outside a loop is ignored");
        return is_in_loop ? CONTINUE : GO_ON;
    default: return run_conditional_loop(m, n);
    }
}

static flow run_body(machine *m, const node *n, bool is_in_loop) {
    flow how = GO_ON;
    for (; n && how == GO_ON; n = n->next) how = run_statement(m, n, is_in_loop);
    return how;
}

bool run_program(machine *m) { return run_body(m, m->code->statements, false) != FAILED; }
