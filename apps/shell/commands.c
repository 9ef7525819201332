/* The table of commands, and running lines and scripts. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "shell/shell.h"

enum { MAX_NESTED = 16 };

static command_fn do_read, do_echo, do_help, do_quit;

#define UNIT_OPTIONS "[activation=] [output=] [role=] [bias=] [initial=]"

// clang-format off
const command commands[] = {
    {"units", do_units, "NAME [COUNT|ROWSxCOLUMNS] " UNIT_OPTIONS, "add units; their activation is identity by default\n"
     "They are laid out in rows, below the earlier ones. A constant unit keeps its initial\n"
     "value, and a dual one is updated like any other."},
    {"edit", do_edit, "UNITS [name=] " UNIT_OPTIONS, "change units"},
    {"remove", do_remove, "UNITS", "remove units, with their links"},
    {"site", do_site, "UNITS NAME [FUNCTION]", "add a site to each unit"},
    {"link", do_link, "FROM TO [WEIGHT] [both-ways=] [site=] [function=] [data=]", "link each source to each target; both-ways=yes links back too"},
    {"wire", do_wire, "full|one-to-one|random|field|lateral FROM [TO] [weight=] [spread=] [fan-in=] [density=] [size=] [stride=] [self-links=] [site=]", "make many links by a pattern\n"
     "- full: each source to each target; self-links=yes links a unit to itself too\n"
     "- one-to-one: the nth source to the nth target\n"
     "- random: fan-in different sources for each target, or each link by the chance density\n"
     "- field: to each target a square of size sources, or a window of one row, stride apart\n"
     "- lateral: within FROM, between units up to size rows and columns apart (default: all)\n"
     "Weights are uniform within spread of weight. Its default is 1, or -1 for lateral,\n"
     "or 0 if there is a spread. site names a site of the targets."},
    {"edges", do_edges, "FILE [both-ways=] [header=] " UNIT_OPTIONS, "make the links of an edge list, and any units that it lacks\n"
     "The file is as plexa anneal reads it. A node is the unit of that name, or else of\n"
     "that number, or else a new unit."},
    {"weight", do_weight, "FROM TO WEIGHT", "change the links between two selections"},
    {"unlink", do_unlink, "FROM TO", "remove the links between two selections"},
    {"randomize", do_randomize, "[RANGE]", "draw all weights and biases"},
    {"set", do_set, "NAME UNITS", "name a set of units"},
    {"states", do_states, "NAME...", "name the states from 0 on"},
    {"input", do_value, "UNITS VALUE...", "give a sustained input\n"
     "It is added to the unit's sum in every update. An input unit's potential is just\n"
     "this."},
    {"output", do_value, "UNITS VALUE...", "give a momentary input, by setting outputs\n"
     "Other units see it until the unit's next update."},
    {"potential", do_value, "UNITS VALUE...", "set potentials, and the outputs that follow"},
    {"state", do_value, "UNITS VALUE...", "set states, by number or name\n"
     "A state is a whole number, for selections and callbacks."},
    {"data", do_value, "UNITS VALUE...", "set the user's data"},
    {"clamp", do_clamp, "UNITS [VALUE...]", "hold units as they are, or at a potential"},
    {"release", do_clamp, "UNITS", "unclamp units"},
    {"sync", do_order, "", "update all units at once\n"
     "Each reads the outputs of the step before. This is the only order that a GPU runs."},
    {"async", do_order, "", "update each unit in turn, in random order\n"
     "The order is new in each step, and an output counts at once. It follows from the\n"
     "seed and the time, so it is the same on each device and after a load."},
    {"fair", do_order, "[SHARE] [LIMIT]", "update a random share, and each unit once in LIMIT steps at least\n"
     "As async, but each unit updates with the chance SHARE (default: 0.5). LIMIT is 10 by\n"
     "default."},
    {"seed", do_seed, "N", "set the seed of random orders, links and weights"},
    {"step", do_step, "[COUNT]", "run COUNT steps\n"
     "In an update, each link's function turns its source's output into a signal, and each\n"
     "site joins its weighted signals. The unit joins its sites and direct links, usually\n"
     "by a sum, and adds its input. Its activation function makes the potential from that\n"
     "and the bias, and its output function makes the output. A signal moves one link a\n"
     "step. Ctrl-C stops the steps."},
    {"reset", do_reset, "", "go back to time 0 and the initial potentials"},
    {"train", do_train, "FILE [EPOCHS] [optimizer=] [rule=] [batch=] [loss=] [PARAMETER=]", "learn from rows of inputs and targets\n"
     "The net must be feed-forward. A row has a number for each input unit, and then for\n"
     "each output unit. Nothing is scaled, and link functions and sustained inputs are\n"
     "ignored. The other options are the optimizer's parameters."},
    {"show", do_show, "[UNITS]", "list units with their values"},
    {"grid", do_grid, "[UNITS]", "print outputs in the units' rows"},
    {"links", do_links, "UNITS", "list the links into units"},
    {"status", do_status, "", "show the size, time, order and device"},
    {"record", do_record, "FILE|off [UNITS] [of=]", "write a row of CSV now and after each step; of=output by default"},
    {"device", do_device, "[NAME] [THREADS]", "move to another device, with the state"},
    {"save", do_save, "FILE", "store the net and its whole state\n"
     "It loads on any device. Link functions belong to the simulation, so plexa predict\n"
     "and plexa convert see the net without them."},
    {"load", do_load, "FILE", "take a saved simulation, or any model"},
    {"new", do_new, "", "start again with an empty net"},
    {"read", do_read, "FILE", "run a script"},
    {"echo", do_echo, "[WORD...]", "print a line"},
    {"help", do_help, "[COMMAND]", "list the commands, or tell how to call one"},
    {"quit", do_quit, "", "leave; so does Ctrl-D"},
    {0},
};
// clang-format on

/* Other names, among them the Rochester simulator's. */
static const char *const aliases[][2] = {{"go", "step"},       {"g", "step"},     {"out", "output"},
                                         {"pot", "potential"}, {"fsync", "fair"}, {"?", "help"},
                                         {"exit", "quit"},     {"unit", "units"}};

static const command *find_command(shell *sh, const char *name) {
    for (size_t i = 0; i < sizeof aliases / sizeof *aliases; i++)
        if (strcmp(name, aliases[i][0]) == 0) name = aliases[i][1];
    for (const command *c = commands; c->name; c++)
        if (strcmp(name, c->name) == 0) return c;
    refuse(sh, "there is no command \"%.80s\"; help lists them", name);
    return NULL;
}

static bool suits_usage(shell *sh, const command *c, const line *l) {
    size_t least = 1, most = 1;
    for (const char *at = c->usage; *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        if (!memchr(at, '=', length)) least += *at != '[', most++;
        at += length;
    }
    for (size_t i = 0; i < l->n_options && !strstr(c->usage, "PARAMETER="); i++) {
        char option[64];
        snprintf(option, sizeof option, "[%.40s=]", l->options[i].name);
        if (!strstr(c->usage, option))
            return refuse(sh, "there is no option \"%.40s\"; usage: %s %s", l->options[i].name,
                          c->name, c->usage);
    }
    return (l->n_words >= least && (l->n_words <= most || strstr(c->usage, "..."))) ||
           refuse(sh, "usage: %s %s", c->name, c->usage);
}

bool run_line(shell *sh, char *text) {
    line l;
    const char *fault = cut_line(text, &l);
    if (fault) return refuse(sh, "%s", fault);
    if (!l.n_words)
        return !l.n_options || refuse(sh, "a line starts with a command; help lists them");
    const command *c = find_command(sh, l.words[0]);
    if (!c || !suits_usage(sh, c, &l)) return false;
    l.words[0] = (char *)c->name;
    return c->run(sh, &l);
}

bool run_script(shell *sh, FILE *file, const char *name) {
    char *text = NULL;
    size_t capacity = 0, number = 0;
    bool ok = true;
    for (ssize_t length; ok && !sh->has_quit && (length = getline(&text, &capacity, file)) >= 0;) {
        size_t mark = !number++ && strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        ok = interrupted                      ? refuse(sh, "interrupted")
             : strlen(text) != (size_t)length ? refuse(sh, "this is not a script in UTF-8")
                                              : run_line(sh, text + mark);
    }
    if (ok && !sh->has_quit && !feof(file)) ok = refuse(sh, "cannot read: %s", strerror(errno));
    fflush(stdout);
    if (!ok && !sh->has_complained) complain("%s:%zu: %s", name, number, sh->err.message);
    sh->has_complained = !ok;
    free(text);
    return ok;
}

static bool do_read(shell *sh, const line *l) {
    if (sh->depth == MAX_NESTED)
        return refuse(sh, "scripts read each other at most %d deep", MAX_NESTED);
    FILE *file = fopen(l->words[1], "r");
    if (!file) return refuse(sh, "cannot open %.200s: %s", l->words[1], strerror(errno));
    sh->depth++;
    bool ok = run_script(sh, file, l->words[1]);
    sh->depth--;
    fclose(file);
    return ok;
}

static bool do_echo(shell *sh, const line *l) {
    (void)sh;
    for (size_t i = 1; i < l->n_words; i++)
        fputs(i > 1 ? " " : "", stdout), print_text(stdout, l->words[i], 0);
    putchar('\n');
    return true;
}

static void describe(const command *c) {
    printf("%s %s\n\n%s\n", c->name, c->usage, c->help);
    for (size_t i = 0; i < sizeof aliases / sizeof *aliases; i++)
        if (strcmp(c->name, aliases[i][1]) == 0) printf("\nalias: %s\n", aliases[i][0]);
}

static bool do_help(shell *sh, const line *l) {
    if (l->n_words > 1) {
        const command *c = find_command(sh, l->words[1]);
        if (c) describe(c);
        return c;
    }
    for (const command *c = commands; c->name; c++)
        printf("  %-10s%.*s\n", c->name, (int)strcspn(c->help, "\n"), c->help);
    puts("\nhelp COMMAND tells more, and plexa list functions shows the functions.\n\n"
         "UNITS, FROM and TO are selections:\n"
         "- all, 7, 3..9: by number, from 0\n"
         "- eye: the units of that name, or in the set or the state of that name\n"
         "- eye[2], eye[2..4], eye[1][0..3]: by place among those, or by row and column\n"
         "- a,b and a&b and !a: in either, in both, not in it");
    return true;
}

static bool do_quit(shell *sh, const line *l) {
    (void)l;
    return sh->has_quit = true;
}
