/* The shell: a simulation, and the commands that build, step and show it. */
#ifndef SHELL_SHELL_H
#define SHELL_SHELL_H

#include <signal.h>

#include "cli/arguments.h"
#include "shell/line.h"

typedef struct selection {
    plx_unit *units;
    size_t count;
} selection;

typedef struct shell {
    plx_simulation *sim;
    plx_simulation_options running;
    char device[32];
    selection picked[2]; /* they last until the next command */
    FILE *recording;
    selection recorded;
    plx_quantity recorded_quantity;
    int depth; /* of scripts within scripts */
    bool has_quit, has_complained;
    plx_error err;
} shell;

/* Set by Ctrl-C. */
extern volatile sig_atomic_t interrupted;

/* It gives false with sh->err set. The line's first word is the command. */
typedef bool command_fn(shell *sh, const line *l);

typedef struct command {
    const char *name;
    command_fn *run;
    /* In the usage, [brackets] mark what may be left out, ... a run, and NAME= an option. */
    const char *usage;
    const char *help; /* the list of commands shows only its first line */
} command;

/* commands.c. The table ends with a zeroed row. */
extern const command commands[];
bool run_line(shell *sh, char *text);
/* Stops at the first failure, and complains of it. */
bool run_script(shell *sh, FILE *file, const char *name);

/* operands.c. A NULL text leaves the value as it is. */
__attribute__((format(printf, 2, 3))) bool refuse(shell *sh, const char *format, ...);
bool take_number(shell *sh, const char *text, double *number);
bool take_float(shell *sh, const char *text, float *number);
bool take_whole(shell *sh, const char *text, uint64_t most, uint64_t *number);
bool take_word(shell *sh, const char *text, const char *const *words, int *place);
/* Into sh->picked[which]. */
bool pick(shell *sh, const char *text, int which);
/* How many lie in the first row, if all rows are as long; else all of them. */
size_t width_of(shell *sh, selection s);
plx_unit_spec unit_spec(shell *sh, plx_unit unit);
plx_link_info link_info(shell *sh, plx_link link);
bool holds(selection s, plx_unit unit);

static inline plx_net *net_of(shell *sh) { return plx_simulation_net(sh->sim); }
static inline const char *word_at(const line *l, size_t i) {
    return i < l->n_words ? l->words[i] : NULL;
}

extern const char *const roles[], *const quantities[];

/* building.c */
command_fn do_units, do_edit, do_remove, do_site, do_link, do_weight, do_unlink, do_wire, do_edges,
    do_randomize, do_set, do_states;
/* driving.c */
command_fn do_value, do_clamp, do_order, do_seed, do_step, do_reset, do_train, do_device, do_new,
    do_save, do_load;
/* showing.c */
command_fn do_show, do_links, do_grid, do_status, do_record;
bool record_row(shell *sh);
bool stop_recording(shell *sh);

/* terminal.c */
void converse(shell *sh);

#endif
