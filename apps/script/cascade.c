/* setCascadeParams, and what cascade correlation takes from the learning parameters. */
#include <string.h>

#include "script/functions.h"
#include "script/growing.h"

/* Places among the learning parameters. */
// clang-format off
enum {
    MARGIN = 6, INNER, PRINTS, CANDIDATE_CHANGE, CANDIDATE_PATIENCE, CANDIDATE_EPOCHS, CANDIDATES,
    FUNCTION, OUTPUT_CHANGE, OUTPUT_PATIENCE, OUTPUT_EPOCHS, PRUNES, CRITERION = 20, TACOMA = 22
};
// clang-format on

/* In the order of the rule's own words. */
static const char *const inner_rules[] = {"Quickprop", "Rprop", "Backprop", NULL};
static const char *const activations[] = {"Act_LogSym", "Act_Logistic", "Act_TanH", "Act_Random",
                                          NULL};
static const char *const criteria[] = {"SBC", "AIC", "CMSEP", NULL};

static const struct argument {
    size_t place;
    double fallback;
    const char *const *words;
} arguments[] = {{MARGIN, 0.2, NULL},
                 {INNER, 0, inner_rules},
                 {PRINTS, 1, NULL},
                 {PRUNES, 0, NULL},
                 {CRITERION, 0, criteria},
                 {CANDIDATE_CHANGE, 0.04, NULL},
                 {CANDIDATE_PATIENCE, 25, NULL},
                 {CANDIDATE_EPOCHS, 200, NULL},
                 {CANDIDATES, 8, NULL},
                 {FUNCTION, 0, activations},
                 {OUTPUT_CHANGE, 0.01, NULL},
                 {OUTPUT_PATIENCE, 50, NULL},
                 {OUTPUT_EPOCHS, 200, NULL}};
enum { N_ARGUMENTS = sizeof arguments / sizeof *arguments };

bool run_set_cascade(machine *m, const call *args) {
    for (size_t i = 0; i < N_ARGUMENTS; i++) {
        const char *const *words = i < args->count ? arguments[i].words : NULL;
        size_t word = 0;
        while (words && words[word] && strcmp(words[word], args->at[i].text) != 0) word++;
        if (words && !words[word])
            return fail(
                &m->problem,
                "argument %zu of setCascadeParams is \"%.80s\", not a name such as %s or %s", i + 1,
                args->at[i].text, words[0], words[1]);
        m->learn_parameters[arguments[i].place] =
            words ? (double)word : number_or(args, i, arguments[i].fallback);
    }
    return refresh_trainer(m);
}

size_t list_cascade_settings(const machine *m, const plx_entry *rule, plx_setting *settings) {
    static const size_t places[] = {0,
                                    1,
                                    2,
                                    3,
                                    4,
                                    MARGIN,
                                    INNER,
                                    CANDIDATE_CHANGE,
                                    CANDIDATE_PATIENCE,
                                    CANDIDATE_EPOCHS,
                                    CANDIDATES,
                                    FUNCTION,
                                    OUTPUT_CHANGE,
                                    OUTPUT_PATIENCE,
                                    OUTPUT_EPOCHS,
                                    PRUNES,
                                    TACOMA,
                                    TACOMA + 1,
                                    TACOMA + 2,
                                    TACOMA + 3,
                                    TACOMA + 4};
    if (strcmp(rule->name, "cascade") != 0 && strcmp(rule->name, "tacoma") != 0) return 0;
    double given[N_LEARN_PARAMETERS];
    memcpy(given, m->learn_parameters, sizeof given);
    /* Without setCascadeParams, its defaults hold; and so do TACOMA's. */
    for (size_t i = 0; m->learn_parameters[CANDIDATES] == 0 && i < N_ARGUMENTS; i++)
        given[arguments[i].place] = arguments[i].fallback;
    if (!m->n_learn_parameters) given[0] = 0;
    if (given[PRUNES] != 0) given[PRUNES] = 1 + given[CRITERION];
    for (size_t i = 0; i < rule->n_parameters; i++)
        settings[i] = (plx_setting){.value = places[i] >= TACOMA && given[TACOMA] == 0
                                                 ? rule->parameters[i].fallback
                                                 : given[places[i]]};
    return rule->n_parameters;
}

bool remove_hidden_units(machine *m) {
    drop_engines(m);
    reset_state(&m->state);
    for (plx_unit u = (plx_unit)plx_net_unit_count(m->net); u--;) {
        plx_unit_spec spec = {.struct_size = sizeof spec};
        plx_net_get_unit(m->net, u, &spec, NULL);
        if ((spec.role == PLX_HIDDEN || spec.role == PLX_CONSTANT) &&
            plx_net_remove_unit(m->net, u, &m->problem.err) != PLX_OK)
            return false;
    }
    return true;
}
