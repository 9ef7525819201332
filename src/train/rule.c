/* The table of rules. */
#include "train/rule.h"

#include "core/memory.h"
#include "core/names.h"

static const plx_rule *const rules[] = {
#define PLX_RULE(name) &plx_rule_##name,
#include "train/rules/table.def"
#undef PLX_RULE
    NULL};

const plx_rule *plx_rule_at(size_t index) {
    return index < PLX_COUNT_OF(rules) ? rules[index] : NULL;
}

const plx_entry *plx_rule_entry(size_t index) {
    return plx_rule_at(index) ? &plx_rule_at(index)->entry : NULL;
}

const plx_rule *plx_rule_named(const char *name) {
    size_t row;
    return plx_entry_find(plx_rule_entry, "optimizer", name, &row, NULL) == PLX_OK ? rules[row]
                                                                                   : NULL;
}
