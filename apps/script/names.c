#include "script/names.h"

#include <string.h>

// clang-format off
static const char *const other_rules[] = {
    "ART1", "ART2", "ARTMAP",
    "Counterpropagation", "Dynamic_LVQ", "Hebbian",
    "Kohonen", "PruningFeedForward", "RBF-DDA", "RM_delta",
    "RadialBasisLearning",
    NULL};

static const char *const other_updates[] = {
    "ART1_Stable", "ART1_Synchronous", "ART2_Stable", "ART2_Synchronous", "ARTMAP_Stable",
    "ARTMAP_Synchronous",
    "CounterPropagation", "Dynamic_LVQ",
    "Kohonen_Order", NULL};

static const char *const initialisers[] = {
    "Randomize_Weights", "Random_Weights_Perc", "ART1_Weights", "ART2_Weights", "ARTMAP_Weights",
    "CC_Weights", "CPN_Rand_Pat", "CPN_Weights_v3.2", "CPN_Weights_v3.3", "ClippHebb",
    "DLVQ_Weights", "Hebb", "Hebb_Fixed_Act", "JE_Weights", "Kohonen_Const", "Kohonen_Rand_Pat",
    "Kohonen_Weights_v3.2", "PseudoInv", "RBF_Weights", "RBF_Weights_Kohonen", "RBF_Weights_Redo",
    "RM_Random_Weights", NULL};
// clang-format on

const plx_entry *find_entry(plx_table table, const char *name) {
    const plx_entry *entry;
    for (size_t i = 0; (entry = plx_catalog_entry(table, i)); i++)
        if (!strcmp(name, entry->name) || (entry->snns_name && !strcmp(name, entry->snns_name)))
            break;
    return entry;
}

static const char *find_word(const char *const *words, const char *name) {
    while (*words && strcmp(*words, name) != 0) words++;
    return *words;
}

static const char *known_name(plx_table table, const char *const *others, const char *name) {
    const plx_entry *entry = find_entry(table, name);
    if (!entry) return find_word(others, name);
    return entry->snns_name ? entry->snns_name : entry->name;
}

const char *rule_name(const char *name) { return known_name(PLX_RULES, other_rules, name); }
const char *update_name(const char *name) { return known_name(PLX_UPDATES, other_updates, name); }
const char *initialiser_name(const char *name) { return find_word(initialisers, name); }
