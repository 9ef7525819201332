/* The functions that need neither a net nor patterns. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#include "script/functions.h"

bool run_print(machine *m, const call *args) {
    for (size_t i = 0; i < args->count; i++) print_value(m->options.output, &args->at[i]);
    return fputc('\n', m->options.output) != EOF ||
           fail(&m->problem, "cannot print: %s", strerror(errno));
}

static bool value_by_look(const char *word, value *out, problem *p) {
    const char *digits = word + (*word == '+' || *word == '-');
    bool is_integer;
    size_t length = number_length(digits, &is_integer);
    if (length && !digits[length]) {
        double x = strtod(word, NULL);
        bool fits = is_integer && x >= INT32_MIN && x <= INT32_MAX;
        *out = fits ? integer_value((int64_t)x) : real_value(x);
    } else if (strcmp(word, "TRUE") == 0 || strcmp(word, "FALSE") == 0) {
        *out = boolean_value(*word == 'T');
    } else {
        return string_value(out, word, strlen(word), p);
    }
    return true;
}

/* Reads to the end, so that the command never meets a closed pipe. */
static bool read_words(machine *m, FILE *pipe, const node *variable) {
    bool ok = true;
    for (char *word; ok && variable && fscanf(pipe, "%ms", &word) == 1; variable = variable->next) {
        value v = {0};
        ok = value_by_look(word, &v, &m->problem) && assign(m, variable->variable, &v);
        free(word);
    }
    while (getc(pipe) != EOF) continue;
    return ok;
}

/* Whoever starts the machine decides whether a program may have a shell: see program.shell_line. */
bool run_execute(machine *m, const call *args) {
    fflush(NULL);
    FILE *pipe = popen(args->at[0].text, "r"); // NOLINT(cert-env33-c): a shell is the purpose
    if (!pipe) return fail(&m->problem, "cannot start a shell: %s", strerror(errno));
    bool ok = read_words(m, pipe, args->nodes->next);
    int status = pclose(pipe);
    m->variables[V_EXIT_CODE] =
        integer_value(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    return ok;
}

bool run_exit(machine *m, const call *args) {
    m->exit_status = (int)number_or(args, 0, 0);
    m->has_ended = true;
    announce(m, "Exiting with status %d", m->exit_status);
    return true;
}

bool run_set_seed(machine *m, const call *args) {
    double now = (double)time(NULL), seed = trunc(number_or(args, 0, now));
    if (!(fabs(seed) < 0x1p63)) return fail(&m->problem, "%g cannot be a seed", seed);
    if (seed == 0 && m->is_seeded) return true;
    if (seed == 0) seed = now;
    seed_random(m, (int64_t)seed);
    m->is_seeded = true;
    announce(m, "The seed is %.0f", seed);
    return true;
}

bool run_dump_variables(machine *m, const call *args) {
    (void)args;
    for (size_t i = 0; i < m->code->n_variables; i++) {
        fprintf(m->options.output, "# %s = ", m->code->names[i]);
        print_value(m->options.output, &m->variables[i]);
        fputc('\n', m->options.output);
    }
    return true;
}

bool run_nothing(machine *m, const call *args) {
    (void)m, (void)args;
    return true;
}

bool run_set_parallel_mode(machine *m, const call *args) {
    bool is_on = args->at[0].number != 0;
    int64_t threads = is_on ? PLX_ALL_CORES : 1;
    if (threads != m->options.threads || m->options.device) drop_engines(m);
    m->options.threads = threads, m->options.device = NULL;
    announce(m, "Parallel mode is %s", is_on ? "on" : "off");
    return true;
}
