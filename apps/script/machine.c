#include "script/machine.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>

#include "cli/report.h"
#include "script/growing.h"
#include "script/prototypes.h"
#include "script/sets.h"

enum { MAX_WARNINGS = 10 };

bool start_machine(machine *m, const program *code, const machine_options *options) {
    *m = (machine){.options = *options,
                   .code = code,
                   .variables = calloc(code->n_variables, sizeof(value)),
                   .rule = "Std_Backpropagation",
                   .update = "Topological_Order",
                   .learn_parameters = {0.2},
                   .initialiser = "Randomize_Weights",
                   .init_parameters = {1, -1}};
    if (!m->variables) return fail_memory(&m->problem);
    for (size_t i = 0; i < N_SYSTEM_VARIABLES; i++)
        m->variables[i] = i <= V_SSEPU ? real_value(FLT_MAX) : integer_value(0);
    seed_random(m, time(NULL));
    return true;
}

void drop_engines(machine *m) {
    plx_trainer_destroy(m->trainer);
    m->trainer = NULL;
    drop_prototypes(m);
    drop_pruner(m);
    drop_runners(&m->state);
}

void stop_machine(machine *m) {
    drop_engines(m);
    reset_state(&m->state);
    plx_net_destroy(m->net);
    while (m->sets) remove_set(m, m->sets);
    for (size_t i = 0; m->variables && i < m->code->n_variables; i++) free_value(&m->variables[i]);
    free(m->variables);
}

void announce(machine *m, const char *format, ...) {
    if (m->options.quiet) return;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fputs("# ", m->options.output);
    print_text(m->options.output, line, 0);
    fputc('\n', m->options.output);
}

void warn_of(machine *m, const char *format, ...) {
    if (m->options.quiet || m->options.no_warnings || m->n_warnings == MAX_WARNINGS) return;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    warn_user("%s:%zu: %s%s", m->options.source, m->problem.line, line,
              ++m->n_warnings == MAX_WARNINGS ? " (no more will be shown)" : "");
}

bool need_net(machine *m) {
    return m->net || fail(&m->problem, "there is no net; call loadNet first");
}

void seed_random(machine *m, int64_t seed) {
    m->random[0] = 0x330E;
    m->random[1] = (unsigned short)seed;
    m->random[2] = (unsigned short)((uint64_t)seed >> 16);
}

double draw_real(machine *m) {
    return m->options.uniform ? m->options.uniform() : erand48(m->random);
}

uint32_t draw_integer(machine *m) {
    return (uint32_t)(m->options.uniform ? draw_real(m) * INT32_MAX : (double)nrand48(m->random));
}

bool whole_argument(machine *m, double number, const char *what, size_t least, size_t most,
                    size_t *out) {
    if (!(trunc(number) >= (double)least && trunc(number) <= (double)most))
        return fail(&m->problem, "%s must be from %zu to %zu, not %g", what, least, most, number);
    *out = (size_t)number;
    return true;
}
