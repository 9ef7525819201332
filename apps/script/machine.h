/* Everything that a running batch program has: variables, a net, pattern sets and settings. */
#ifndef SCRIPT_MACHINE_H
#define SCRIPT_MACHINE_H

#include "plexa/growing.h"
#include "plexa/plexa.h"
#include "script/program.h"
#include "script/state.h"

enum {
    N_LEARN_PARAMETERS = 28,
    N_UPDATE_PARAMETERS = 10,
    N_INIT_PARAMETERS = 10,
    N_REMAP_PARAMETERS = 5,
    N_WINDOW_NUMBERS = 8,
    NAME_ROOM = 128
};

typedef struct machine_options {
    const char *source; /* the program's name in warnings */
    FILE *output;       /* for print and the status lines */
    bool quiet, no_warnings;
    const char *device;
    int64_t threads;
    double (*uniform)(void); /* the host's random numbers from 0 to 1, in place of drand48's */
} machine_options;

/* What setPruningFunc said. */
typedef struct pruning_setup {
    const char *method, *rule;
    double increase, accepted, first_epochs, later_epochs, goal;
    bool restores;
    plx_pruner_options options;
    plx_pruner *pruner; /* both are made on first use */
    plx_trainer *trainer;
} pruning_setup;

typedef struct machine {
    machine_options options;
    problem problem;
    const program *code;
    value *variables;
    size_t n_warnings;
    bool has_ended; /* by exit() */
    int exit_status;

    unsigned short random[3]; /* the drand48 stream, which serves every draw */
    bool is_seeded;

    plx_net *net;
    net_state state;
    plx_trainer *trainer;       /* made on first use */
    plx_prototypes *prototypes; /* likewise */
    char rule[NAME_ROOM], update[NAME_ROOM];
    double learn_parameters[N_LEARN_PARAMETERS];
    size_t n_learn_parameters; /* as given */
    double update_parameters[N_UPDATE_PARAMETERS];
    pruning_setup pruning;
    const char *initialiser;
    double init_parameters[N_INIT_PARAMETERS];

    struct pattern_set *sets, *set; /* from the oldest on; the current one */
    size_t windows[N_WINDOW_NUMBERS], n_window_dimensions;
    bool shuffles, shuffles_subpatterns;
} machine;

/* The machine needs stop_machine even after a failure. */
bool start_machine(machine *m, const program *code, const machine_options *options);
void stop_machine(machine *m);

/* evaluate.c. False if the program failed; otherwise exit_status is set. */
bool run_program(machine *m);
/* Takes the value over, also on failure. */
bool assign(machine *m, size_t variable, value *v);

/* A status line, and a warning about the current line. */
__attribute__((format(printf, 2, 3))) void announce(machine *m, const char *format, ...);
__attribute__((format(printf, 2, 3))) void warn_of(machine *m, const char *format, ...);

/* Cuts a number to an integer, which must be from `least` to `most`. */
bool whole_argument(machine *m, double number, const char *what, size_t least, size_t most,
                    size_t *out);

bool need_net(machine *m);
/* Drops the trainer and the runners, which come back when they are next needed. */
void drop_engines(machine *m);
/* As srand48. */
void seed_random(machine *m, int64_t seed);
/* As drand48 and lrand48. */
double draw_real(machine *m);
uint32_t draw_integer(machine *m);

/* signals.c. The first of each signal is only noted, so that a program can save its work. */
void catch_signals(void);
/* The signal caught since the last call, or 0. */
int take_signal(void);

#endif
