#include "script/functions.h"

#include <math.h>
#include <string.h>

#define ANY SIZE_MAX

static const function functions[] = {
    {"print", run_print, "a", 0, ANY},
    {"execute", run_execute, "sv", 1, ANY},
    {"exit", run_exit, "i", 0, 1},
    {"setSeed", run_set_seed, "n", 0, 1},
    {"st_out", run_dump_variables, "", 0, 0},
    {"delCandUnits", run_nothing, "", 0, 0},
    {"setParallelMode", run_set_parallel_mode, "b", 1, 1},

    {"loadNet", run_load_net, "s", 1, 1},
    {"saveNet", run_save_net, "s", 1, 1},
    {"resetNet", run_reset_net, "", 0, 0},
    {"setActFunc", run_set_activation, "ns", 2, 2},
    {"setUpdateFunc", run_set_update, "sn", 1, 1 + N_UPDATE_PARAMETERS},
    {"setInitFunc", run_set_initialiser, "sn", 1, 1 + N_INIT_PARAMETERS},
    {"initNet", run_initialise, "", 0, 0},
    {"jogWeights", run_jog, "r", 0, 2},
    {"jogCorrWeights", run_jog_correlated, "r", 0, 3},

    {"loadPattern", run_load_set, "s", 1, 1},
    {"setPattern", run_choose_set, "s", 1, 1},
    {"delPattern", run_delete_set, "s", 1, 1},
    {"setSubPattern", run_set_windows, "n", 4, N_WINDOW_NUMBERS},
    {"setRemapFunc", run_set_remap, "sn", 1, 1 + N_REMAP_PARAMETERS},
    {"setClassDistrib", run_set_shares, "bn", 1, ANY},
    {"setShuffle", run_set_shuffle, "b", 1, 1},
    {"setSubShuffle", run_set_sub_shuffle, "b", 1, 1},

    {"setLearnFunc", run_set_rule, "sn", 1, 1 + N_LEARN_PARAMETERS},
    {"trainNet", run_train, "", 0, 0},
    {"testNet", run_test, "", 0, 0},
    {"saveResult", run_save_result, "snnbbs", 1, 6},

    {"setCascadeParams", run_set_cascade, "nsbbsnnnnsn", 0, 13},
    {"setPruningFunc", run_set_pruning, "ssnnbnnnnb", 2, 11},
    {"pruneNet", run_prune, "", 0, 0},
    {"pruneTrainNet", run_prune_train, "", 0, 0},
    {"pruneNetNow", run_prune_now, "", 0, 0},
    {0},
};

const function *function_at(size_t index) {
    return functions[index].name ? &functions[index] : NULL;
}

const function *find_function(const char *name, size_t length) {
    for (const function *f = functions; f->name; f++)
        if (strlen(f->name) == length && memcmp(f->name, name, length) == 0) return f;
    return NULL;
}

/* NULL if the argument suits the letter, or else what it should be. */
static const char *wanted_instead(char letter, const value *v, const node *written) {
    switch (letter) {
    case 's': return v->type == TYPE_STRING ? NULL : "a string";
    case 'b': return v->type == TYPE_BOOLEAN ? NULL : "TRUE or FALSE";
    case 'i': return v->type == TYPE_INTEGER ? NULL : "an integer";
    case 'r': return v->type == TYPE_REAL ? NULL : "a real, such as 1.0";
    case 'n': return is_number(v) ? NULL : "a number";
    case 'v': return written->kind == N_VARIABLE ? NULL : "a variable";
    default: return NULL;
    }
}

bool call_function(machine *m, const function *f, call args) {
    if (args.count < f->least)
        return fail(&m->problem, "%s needs %zu argument%s, but has %zu", f->name, f->least,
                    f->least == 1 ? "" : "s", args.count);
    if (args.count > f->most) {
        warn_of(m, "%s takes at most %zu argument%s; the rest are ignored", f->name, f->most,
                f->most == 1 ? "" : "s");
        args.count = f->most;
    }
    const char *letter = f->types;
    const node *written = args.nodes;
    for (size_t i = 0; i < args.count; i++, written = written->next) {
        const char *wanted = wanted_instead(*letter, &args.at[i], written);
        if (wanted)
            return fail(&m->problem, "argument %zu of %s must be %s, not %s", i + 1, f->name,
                        wanted, type_name(args.at[i].type));
        if (letter[1]) letter++;
    }
    return f->run(m, &args);
}
