/* The shell at a terminal: line editing, history and completion, by libedit. */
#include <editline/readline.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "shell/shell.h"

enum { MAX_REMEMBERED = 1000, MAX_OFFERED = 1000 };

/* libedit's callbacks take no context. */
static struct {
    shell *sh;
    const char *typed;
    char *offers[MAX_OFFERED];
    size_t count;
} completion;

static void offer(const char *word, size_t length) {
    size_t n_typed = strlen(completion.typed);
    if (!word || completion.count == MAX_OFFERED || length < n_typed ||
        strncmp(word, completion.typed, n_typed) != 0)
        return;
    for (size_t i = completion.count; i--;)
        if (strncmp(completion.offers[i], word, length) == 0 && !completion.offers[i][length])
            return;
    if ((completion.offers[completion.count] = strndup(word, length))) completion.count++;
}

static void offer_word(const char *word) { offer(word, word ? strlen(word) : 0); }

static void offer_words(const char *const *words) {
    while (*words) offer_word(*words++);
}

static void offer_table(plx_table table) {
    const plx_entry *entry;
    for (size_t i = 0; (entry = plx_catalog_entry(table, i)); i++) offer_word(entry->name);
}

static void offer_values(const char *start, const char *end) {
    const char *name = end;
    while (name > start && name[-1] != ' ') name--;
    if (!strncmp(name, "activation=", 11)) offer_table(PLX_ACTIVATIONS);
    if (!strncmp(name, "output=", 7)) offer_table(PLX_OUTPUT_FUNCTIONS);
    if (!strncmp(name, "function=", 9)) offer_table(PLX_LINK_FUNCTIONS);
    if (!strncmp(name, "rule=", 5)) offer_table(PLX_RULES);
    if (!strncmp(name, "role=", 5)) offer_words(roles);
    if (!strncmp(name, "of=", 3)) offer_words(quantities);
}

/* The lower-case words of a usage are choices and options. */
static void offer_operands(const command *c, bool is_first) {
    shell *sh = completion.sh;
    for (const char *at = c->usage; *(at += strspn(at, " []|")); at += strcspn(at, " []|")) {
        size_t length = strcspn(at, " []|");
        if (*at >= 'a' && *at <= 'z' && (at[length - 1] == '=') != is_first) offer(at, length);
    }
    if (c->run == do_wire && is_first) return;
    if (c->run == do_device) offer_table(PLX_DEVICES);
    if (c->run == do_site && !is_first) offer_table(PLX_SITE_FUNCTIONS);
    if (!strstr(c->usage, "UNITS") && !strstr(c->usage, "FROM")) return;
    for (plx_unit u = 0; u < plx_net_unit_count(net_of(sh)); u++) offer_word(unit_spec(sh, u).name);
    for (size_t i = 0; plx_simulation_name_of_set(sh->sim, i); i++)
        offer_word(plx_simulation_name_of_set(sh->sim, i));
}

static char *next_offer(const char *typed, int state) {
    (void)typed, (void)state;
    return completion.count ? completion.offers[--completion.count] : NULL;
}

static char **complete(const char *typed, int start, int end) {
    (void)end;
    const char *first = rl_line_buffer + strspn(rl_line_buffer, " "),
               *here = rl_line_buffer + start;
    size_t length = strcspn(first, " ");
    const command *c = commands;
    while (c->name && (strlen(c->name) != length || strncmp(c->name, first, length) != 0)) c++;
    bool is_first = first + length + strspn(first + length, " ") >= here;
    if (here > first && c->name && is_first && !strncmp(c->usage, "FILE", 4)) return NULL;
    completion.typed = typed;
    if (here <= first || (c->name && !strcmp(c->name, "help")))
        for (c = commands; c->name; c++) offer_word(c->name);
    else if (here[-1] == '=')
        offer_values(first, here);
    else if (c->name)
        offer_operands(c, is_first);
    rl_attempted_completion_over = 1;
    rl_completion_append_character =
        completion.count == 1 && strchr(completion.offers[0], '=') ? '\0' : ' ';
    return rl_completion_matches(typed, next_offer);
}

void converse(shell *sh) {
    static char breaks[] = " \t\"=,&!";
    char history[PATH_MAX] = "";
    const char *home = getenv("HOME");
    if (home) snprintf(history, sizeof history, "%s/.plexa_history", home);
    setlocale(LC_CTYPE, "");
    completion.sh = sh;
    rl_readline_name = "plexa";
    rl_basic_word_break_characters = rl_completer_word_break_characters = breaks;
    rl_attempted_completion_function = complete;
    using_history();
    stifle_history(MAX_REMEMBERED);
    if (home) read_history(history);
    note("Plexa %s on %s. Type help for the commands.", plx_version(),
         plx_simulation_device(sh->sim));
    while (!sh->has_quit) {
        interrupted = false;
        char *text = readline("plexa> ");
        if (!text) putchar('\n');
        if (!text && !interrupted) break;
        if (text && *text) add_history(text);
        interrupted = sh->has_complained = false;
        if (text && !run_line(sh, text) && !sh->has_complained) complain("%s", sh->err.message);
        fflush(stdout);
        free(text);
    }
    if (home) write_history(history);
}
